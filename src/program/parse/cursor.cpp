#include "program/parse/cursor.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

constexpr std::size_t deepest_alternative = 256;
constexpr std::size_t most_readings = 256;
/// For a whole program, beyond a few readings of each declaration.
constexpr std::size_t most_reread_tokens = 1'000'000;
constexpr std::size_t free_readings = 4;

bool ends_alternative(const Token& token) { return token == either_or || token == either_close; }

[[noreturn]] void refuse_uneven() {
    throw Unclear("its brackets pair up only once the device has decided an #if");
}

} // namespace

Cursor::Cursor(const Tree& tree) : at_(tree) {
    // The latest divider of each set that is still open.
    std::vector<Position> latest;
    for (Position i = 0; i < tree.source().tokens.size(); ++i) {
        if (at_[i] == either_open) {
            links_[i].open = i;
            latest.push_back(i);
        } else if (ends_alternative(at_[i]) && !latest.empty()) {
            Link& before = links_[latest.back()];
            before.next = latest.back() = i;
            links_[i].open = before.open;
            latest.resize(latest.size() - (at_[i] == either_close ? 1 : 0));
        } else if (ends_alternative(at_[i])) {
            refuse_uneven();
        }
        if (latest.size() > deepest_alternative) {
            throw Unclear("its macros are nested too deeply");
        }
    }
    if (!latest.empty()) {
        refuse_uneven();
    }
}

bool Cursor::holds_declarations(Position open) const {
    for (Position start = open; at_[start] != either_close; start = links_.at(start).next) {
        const Position last = links_.at(start).next - 1;
        const bool is_whole = at_[last] == either_close
                                  ? holds_declarations(links_.at(last).open)
                                  : last == start || at_[last].among({";", "}"});
        if (!is_whole) {
            return false;
        }
    }
    return true;
}

bool Cursor::start_declaration() {
    while (ends_alternative(at_[position_]) ||
           (at_[position_] == either_open && holds_declarations(position_))) {
        ++position_;
    }
    start_ = position_;
    readings_ = 0;
    choices_.clear();
    return at_[position_].kind != Token::Kind::End;
}

bool Cursor::repeat_declaration() {
    position_ = end_;
    while (ends_alternative(at_[position_]) && links_.at(position_).open >= start_) {
        position_ = after_close(position_);
    }
    if (readings_++ == 0) {
        first_end_ = position_;
    }
    if (position_ != first_end_) {
        refuse_uneven();
    }
    while (!choices_.empty() && ++choices_.back().taken == choices_.back().alternatives) {
        choices_.pop_back();
    }
    if (choices_.empty()) {
        return false;
    }
    position_ = start_;
    return true;
}

bool Cursor::is_repeated_too_often() {
    reread_tokens_ += readings_ > free_readings ? first_end_ - start_ : 0;
    return readings_ >= most_readings ||
           (readings_ > free_readings && reread_tokens_ > most_reread_tokens);
}

void Cursor::stop_repeating() { position_ = first_end_; }

Position Cursor::after_close(Position divider) const {
    while (at_[divider] != either_close) {
        divider = links_.at(divider).next;
    }
    return divider + 1;
}

Position Cursor::choose(Position open) {
    std::vector<Position> starts;
    for (Position start = open; at_[start] != either_close; start = links_.at(start).next) {
        starts.push_back(start + 1);
    }
    const auto made = std::ranges::find_if(choices_, [&](const Choice& choice) {
        return choice.id == at_[open].choice && choice.alternatives == starts.size();
    });
    if (made != choices_.end()) {
        return starts[made->taken];
    }
    if (choices_.size() == most_readings) {
        throw Unclear("a declaration has too many parts that depend on the device");
    }
    choices_.push_back({at_[open].choice, 0, starts.size()});
    return starts.front();
}

/// The first token from there on that the compiler sees.
Position Cursor::resolve(Position position) {
    for (;;) {
        const Token& token = at_[position];
        if (token == either_open) {
            position = choose(position);
        } else if (ends_alternative(token)) {
            if (links_.at(position).open < start_) {
                refuse_uneven();
            }
            position = after_close(position);
        } else if (token == "_Pragma" && at_[position + 1] == "(" &&
                   at_[position + 2].kind == Token::Kind::Quoted && at_[position + 3] == ")") {
            position += 4;
        } else {
            return position;
        }
    }
}

const Token& Cursor::peek(unsigned ahead) {
    Position at = position();
    for (; ahead > 0; --ahead) {
        at = resolve(at + 1);
    }
    return at_[at];
}

Position Cursor::take() {
    const Position taken = position();
    if (at_[taken].kind == Token::Kind::End) {
        throw Unclear("its brackets do not pair up, or its last declaration has no end");
    }
    end_ = ++position_;
    return taken;
}

bool Cursor::accept(std::string_view text) {
    const bool found = peek() == text;
    if (found) {
        take();
    }
    return found;
}

} // namespace clmulti::detail
