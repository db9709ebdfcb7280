#include "program/compile/build_log.hpp"

#include "program/preprocess/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>
#include <sstream>

namespace clmulti::detail {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) {
        lines.push_back(std::move(line));
    }
    return lines;
}

/// Compilers quote tabs as spaces.
std::string without_blanks(std::string line) {
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t'; });
    return line;
}

/// A line of source as newer compilers quote it: `   3 | text`.
struct Quote {
    std::size_t number = 0;
    /// The position of the `|`.
    std::size_t bar = 0;
};

/// The number is 0 for the lines in between, which have carets and hints.
std::optional<Quote> numbered_quote(const std::string& line) {
    const std::size_t bar = line.find_first_not_of(" 0123456789");
    if (bar == std::string::npos || bar == 0 || line[bar] != '|') {
        return std::nullopt;
    }
    return Quote{std::strtoul(line.c_str(), nullptr, 10), bar};
}

/// Whether the lines that follow a message quote `text`, with this number or with none.
bool quotes(std::span<const std::string> following, const std::string& text, std::size_t number) {
    const std::string wanted = without_blanks(text);
    for (const std::string& line : following) {
        const std::optional<Quote> quote = numbered_quote(line);
        if (!quote) {
            break;
        }
        if (quote->number == number && without_blanks(line.substr(quote->bar + 1)) == wanted) {
            return true;
        }
    }
    return without_blanks(following.front()) == wanted;
}

void renumber_quotes(std::span<std::string> following, std::span<const UserLine> places) {
    for (std::string& line : following) {
        const std::optional<Quote> quote = numbered_quote(line);
        if (!quote) {
            return;
        }
        if (quote->number - 1 < places.size()) {
            line.replace(0, quote->bar,
                         fmt::format("{:>{}} ", places[quote->number - 1].number, quote->bar - 1));
        }
    }
}

} // namespace

std::string with_user_lines(const std::string& log, const std::string& text) {
    const std::vector<std::string> source = lines_of(text);
    const std::vector<UserLine> places = user_lines_of(text);

    std::vector<std::string> messages = lines_of(log);
    for (std::size_t m = 0; m + 1 < messages.size(); ++m) {
        std::istringstream in(messages[m]);
        std::string file;
        std::size_t line = 0;
        std::string rest;
        const std::span<std::string> following = std::span(messages).subspan(m + 1);
        if (!(std::getline(in, file, ':') >> line) || !std::getline(in, rest) || file.empty() ||
            line - 1 >= source.size() ||
            std::ranges::count(places, '"' + file + '"', &UserLine::quoted_file) > 0) {
            continue;
        }
        const UserLine& user = places[line - 1];
        if (quotes(following, source[line - 1], line)) {
            renumber_quotes(following, places);
        } else if (!quotes(following, source[line - 1], user.number)) {
            // Rusticl obeys #line in the quote alone. This message quotes neither way.
            continue;
        }
        messages[m] = fmt::format("{}:{}{}", user.file(), user.number, rest);
    }
    return fmt::format("{}", fmt::join(messages, "\n"));
}

std::string first_error_in(const std::string& log) {
    for (const std::string& line : lines_of(log)) {
        if (line.find("error") != std::string::npos) {
            return line;
        }
    }
    return "no reason given";
}

} // namespace clmulti::detail
