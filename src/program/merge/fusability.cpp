#include "program/merge/fusability.hpp"

#include "common/table.hpp"
#include "program/analyse/analysis.hpp"
#include "program/rewrite/heads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

namespace clmulti::detail {
namespace {

/// What code needs in order to wait for another work-item: a loop, and a way to see its stores.
struct Waiting {
    bool loops = false;
    bool watches_memory = false;

    void visit(const Tree& tree, const Node& body) {
        std::vector<const Node*> open{&body};
        while (!open.empty()) {
            const Node& node = *open.back();
            open.pop_back();
            loops |= node.is(Node::Kind::Loop) && node[0].constant != 0;
            for (std::size_t c = 0; c < node.children.size(); ++c) {
                watches_memory |= node[c].is(Node::Kind::Call) && !is_statement(tree, node, c) &&
                                  tree[node[c].token].starts_with_any({"atomic_", "atom_"});
                open.push_back(node.children[c]);
            }
        }
    }

    /// Whether a child's value is thrown away. A block in brackets has that of its last statement.
    static bool is_statement(const Tree& tree, const Node& parent, std::size_t child) {
        using enum Node::Kind;
        return parent.is(Block)
                   ? tree[parent.token - 1] != "("
                   : child > 0 && (parent.is(If) || parent.is(Loop) || parent.is(Switch));
    }
};

/// Whether the functions, or a declaration outside all functions, say `volatile` of anything but
/// local memory.
bool names_volatile(const Tree& tree, std::span<const std::size_t> reached) {
    std::vector<bool> counts(tree.source().tokens.size(), true);
    const auto mark = [&](const Function& function, bool value) {
        std::fill(counts.begin() + function.whole.first, counts.begin() + function.whole.last,
                  value);
    };
    for (const Function& function : tree.functions()) {
        mark(function, false);
    }
    for (const std::size_t index : reached) {
        mark(tree.functions()[index], true);
    }
    for (Position i = 0; i < counts.size(); ++i) {
        if (counts[i] && tree[i].among({"volatile", "__volatile", "__volatile__"}) &&
            !tree[i - 1].among({"local", "__local"}) && !tree[i + 1].among({"local", "__local"})) {
            return true;
        }
    }
    return false;
}

bool may_wait_for_others(const Tree& tree, std::span<const std::size_t> reached) {
    Waiting waiting;
    for (const std::size_t index : reached) {
        const Function& function = tree.functions()[index];
        waiting.loops |= function.jumps_back;
        if (function.body != nullptr) {
            waiting.visit(tree, *function.body);
        }
    }
    return waiting.loops && (waiting.watches_memory || names_volatile(tree, reached));
}

bool is_called(const Tree& tree, std::string_view kernel) {
    return std::ranges::any_of(tree.functions(), [&](const Function& function) {
        return std::ranges::any_of(function.mentions, [&](const Mention& mention) {
            return tree[mention.name] == kernel;
        });
    });
}

} // namespace

std::string why_not_fusable(const Signature& signature) {
    try {
        require_mergeable(signature);
    } catch (const Unclear& reason) {
        return reason.what();
    }
    if (words_for(signature) > most_argument_words) {
        return fmt::format("its arguments take more than {} bytes; a buffer for the largest would "
                           "help",
                           most_argument_words * sizeof(Word));
    }
    if (signature.prints) {
        return "it calls printf";
    }
    return signature.barriers_are_uniform
               ? ""
               : "it calls a work-group or sub-group function, or its source does not show that "
                 "all work-items of a group reach each barrier";
}

void require_fusable(const Tree& tree, const Signature& signature) {
    if (is_called(tree, signature.name)) {
        throw Unclear("another function calls it; a helper that both call would help");
    }
    const std::vector<std::size_t> reached =
        reachable_from(tree, definitions_of(tree, signature.name));
    for (const std::size_t index : reached) {
        const Function& function = tree.functions()[index];
        for (Position i = function.whole.first; i < function.whole.last; ++i) {
            if (tree[i].among({"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"})) {
                throw Unclear(fmt::format("it uses `{}`, which would change", tree[i].text));
            }
        }
        if (!function.local_declarations.empty() && tree[function.name] != signature.name) {
            throw Unclear(fmt::format("it calls `{}`, which declares `local` variables",
                                      tree[function.name].text));
        }
    }
    if (may_wait_for_others(tree, reached)) {
        throw Unclear("it has a loop, and reads atomic or volatile memory, so it might wait for "
                      "other work-items");
    }
}

void require_no_estimates(const Tree& tree, const Signature& signature) {
    for (const std::size_t index : reachable_from(tree, definitions_of(tree, signature.name))) {
        for (const Mention& mention : tree.functions()[index].mentions) {
            const Token& name = tree[mention.name];
            if (name.among({"rsqrt", "native_rsqrt", "native_recip", "native_divide", "half_rsqrt",
                            "half_recip", "half_divide", "fast_normalize"})) {
                throw Unclear(fmt::format(
                    "it calls `{}`, which this CPU driver would round differently", name.text));
            }
        }
    }
}

SharedFlags shared_flags(const ProgramCode& code) {
    // Drivers differ on what quotes and backslashes mean, so such flags are left to them.
    if (code.flags.find_first_of("\"'\\") != std::string::npos) {
        return {"", code.flags};
    }
    const Flags parsed = parse_flags(code.flags);
    SharedFlags flags{parsed.definitions, ""};
    std::istringstream words(parsed.without_folders);
    for (std::string word; words >> word;) {
        if (!word.starts_with("-D") && !word.starts_with("-U")) {
            flags.rest += ' ' + word;
        }
    }
    return flags;
}

std::size_t family_of(const ProgramCode& code) {
    const SharedFlags flags = shared_flags(code);
    const std::string text = flags.definitions + code.source.text;
    // A pragma holds for the programs that follow it too. That is harmless if all enable the same
    // extensions and have no other pragmas but those for loops.
    std::set<std::string_view> extensions;
    constexpr std::string_view stem = "ragma";
    std::size_t family = boost::hash_value(flags.rest);
    for (std::size_t at = text.find(stem); at != std::string::npos; at = text.find(stem, at)) {
        at += stem.size();
        Tokens words = tokenize(std::string_view(text).substr(at, text.find('\n', at) + 1 - at));
        words.resize(5);
        if (words[1] == "EXTENSION" && words[4] == "enable") {
            extensions.insert(words[2].text);
        } else if (!words[0].among({"unroll", "nounroll"}) &&
                   !words[1].starts_with_any({"\"unroll", "\"nounroll"})) {
            boost::hash_combine(family, text);
            break;
        }
    }
    boost::hash_range(family, extensions.begin(), extensions.end());
    return family | 1U;
}

} // namespace clmulti::detail
