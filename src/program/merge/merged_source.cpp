#include "program/merge/merged_source.hpp"

#include "batch_main.cl.hpp"
#include "common/table.hpp"
#include "fused_main.cl.hpp"
#include "fused_member.cl.hpp"
#include "fused_prelude.cl.hpp"
#include "fused_rows.cl.hpp"
#include "program/analyse/analysis.hpp"
#include "program/merge/fusability.hpp"
#include "program/rewrite/heads.hpp"
#include "row.cl.hpp"
#include "work_item.cl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace clmulti::detail {
namespace {

/// Sorted, so that the source does not depend on how names hash.
using SortedNames = std::set<std::string_view>;

/// How many words of rows a work-group fetches at a time.
constexpr std::size_t window_words = 256;

/// The names that a program declares outside functions, and those that it takes from the driver.
SortedNames outer_names(const Tree& tree) {
    SortedNames names;
    for (const auto& [name, uses] : tree.program_names()) {
        names.insert(name);
    }
    for (const Function& function : tree.functions()) {
        for (const Mention& mention : function.mentions) {
            names.insert(tree[mention.name].text);
        }
    }
    return names;
}

SortedNames macros_in(std::string_view text) {
    SortedNames names;
    const Tokens tokens = tokenize(text);
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i] == "#" && tokens[i].starts_line && tokens[i + 1].among({"define", "undef"})) {
            names.insert(tokens[i + 2].text);
        }
    }
    return names;
}

/// The names in `__attribute__((name, name(...)))`.
SortedNames attributes_in(const Tree& tree) {
    SortedNames names;
    int depth = 0;
    for (const Token& token : tree.source().tokens) {
        if (depth == 0) {
            depth = token.among({"__attribute__", "__attribute"}) ? 1 : 0;
        } else if (token == "(") {
            ++depth;
        } else if (token == ")") {
            depth = depth == 2 ? 0 : depth - 1;
        } else if (depth == 3) {
            names.insert(token.text);
        }
    }
    return names;
}

/// The words whose spelling matters: attributes, those that an `#if` asks about, and those that a
/// macro turns into strings.
SortedNames fixed_words_in(const Tree& tree) {
    SortedNames names = attributes_in(tree);
    const Tokens unexpanded = tokenize(tree.source().text);
    bool is_in_condition = false;
    for (std::size_t i = 0; i + 1 < unexpanded.size(); ++i) {
        if (unexpanded[i].starts_line) {
            is_in_condition =
                unexpanded[i] == "#" && unexpanded[i + 1].starts_with_any({"if", "elif"});
        } else if (is_in_condition) {
            names.insert(unexpanded[i].text);
        }
    }
    for (const Token& token : tree.source().tokens) {
        if (token.kind == Token::Kind::Quoted && token.offset == Token::nowhere) {
            for (const Token& word : tokenize(token.text.substr(1, token.text.size() - 2))) {
                names.insert(word.text);
            }
        }
    }
    return names;
}

/// A macro renames every use of a word, also where it means something of the compiler's.
void require_renamable(const Tree& tree, std::string_view name, const SortedNames& fixed_words) {
    if (!tree.functions_named(name).empty()) {
        require_no_overload({.text = name});
    }
    if (fixed_words.contains(name)) {
        throw Unclear(fmt::format("its program uses `{}` as more than a name", name));
    }
}

/// A program's text as one of several. Its macros end with it, and the names that it declares get a
/// prefix if `users`, which counts programs, shows that another program has them too.
std::string enclosed(const MergedPart& part, const std::map<std::string_view, std::size_t>& users) {
    const Tree& tree = *part.tree;
    const SortedNames fixed_words = fixed_words_in(tree);
    std::string text;
    for (const std::string_view name : outer_names(tree)) {
        if (users.at(name) > 1 && tree.program_names().contains(name)) {
            require_renamable(tree, name, fixed_words);
            text += fmt::format("#undef {0}\n#define {0} clmulti_{1}_{0}\n", name,
                                part.members.front().index);
        }
    }
    text += part.definitions + members_source(tree, part.members, MemberRole::Function) + '\n';
    std::string before;
    std::string after;
    for (const std::string_view name : macros_in(text)) {
        before += save_macro(name);
        after += restore_macro(name);
    }
    return before + text + after;
}

/// The function `clmulti_run_N`, which runs a part of a row of member N.
std::string runner_of(const MemberSource& member) {
    std::string words;
    std::string renewals;
    std::size_t count = 0;
    for (const Parameter& parameter : member.signature->parameters) {
        for (const std::size_t end = count + words_for(parameter); count < end; ++count) {
            words += fmt::format(" row[{}],", count);
            if (parameter.kind == Parameter::Kind::Value) {
                renewals += fmt::format(" clmulti_renew(\"l\", words[{}])", count);
            }
        }
    }
    return fmt::format("#define clmulti_run clmulti_run_{0}\n"
                       "#define clmulti_body clmulti_body_{0}\n"
                       "#define clmulti_needs_group {1:d}\n"
                       "#define clmulti_word_count {2}\n"
                       "#define clmulti_words(row){3}\n"
                       "#define clmulti_renew_values(words){4}\n{5}",
                       member.index, member.signature->needs_group(), count, words, renewals,
                       kernels::fused_member);
}

/// What a kernel that is its own only member needs before it: cl/library/batch_main.cl.
std::string batch_prelude(const Signature& signature, const TableFormat& format) {
    // Kernels with large structs seldom use all of them.
    constexpr std::size_t most_early_arguments = 19;
    const std::size_t count = words_for(signature);
    std::string loads;
    std::string early = "clmulti_head";
    for (std::size_t w = 0; w < count + shape_words; ++w) {
        loads += fmt::format(" clmulti_load(from, {})", w);
        if (w < most_early_arguments || w >= count) {
            early += fmt::format(" ^ clmulti_word({})", w);
        }
    }
    return fmt::format("#define clmulti_word_count {}\n"
                       "#define clmulti_row_words {}\n"
                       "#define clmulti_each_word(from){}\n"
                       "#define clmulti_early_words {}\n"
                       "#define clmulti_sees_groups {:d}\n"
                       "#define clmulti_exact_boxes {:d}\n{}",
                       count, 1 + count + shape_words, loads, early, signature.sees_groups,
                       needs_exact_boxes(signature, format.inline_bytes > 0), kernels::batch_main);
}

std::string fused_prelude(const Fusing& fusing) {
    return fmt::format("#define clmulti_loops {:d}\n#define clmulti_ptx {:d}\n{}",
                       fusing.style == Fusing::Style::Loops, fusing.has_partial_barriers,
                       kernels::fused_prelude);
}

/// The members as functions, and the kernel that calls them as the table says.
std::string called_members(std::span<const MergedPart> parts) {
    std::map<std::string_view, std::size_t> users;
    for (const MergedPart& part : parts) {
        for (const std::string_view name : outer_names(*part.tree)) {
            ++users[name];
        }
    }
    std::string bodies;
    std::string runners;
    std::string cases;
    std::size_t most_words = 0;
    for (const MergedPart& part : parts) {
        for (const MemberSource& member : part.members) {
            require_fusable(*part.tree, *member.signature);
            most_words = std::max(most_words, words_for(*member.signature));
            runners += runner_of(member);
            cases += fmt::format("    case {0}: clmulti_run_{0}(head, row, first, end, pool, gate "
                                 "clmulti_slab_arguments); break;\n",
                                 member.index);
        }
        bodies += enclosed(part, users);
    }
    return fmt::format(
        "#define clmulti_window_words {}\n"
        "#define clmulti_longest_row {}\n"
        "{}{}#line 1 \"fused kernel\"\n{}"
        "clmulti_function void clmulti_run_row(clmulti_Word head, clmulti_Row row, uint first,\n"
        "                                      uint end, clmulti_Pool pool, clmulti_Gate gate\n"
        "                                      clmulti_slab_parameters) {{\n"
        "    switch (clmulti_member_of(head)) {{\n{}    }}\n}}\n{}",
        window_words, longest_row(most_words), kernels::fused_rows, bodies, runners, cases,
        kernels::fused_main);
}

} // namespace

std::string merged_source(std::span<const MergedPart> parts, const TableFormat& format,
                          const std::optional<Fusing>& fusing) {
    for (const MergedPart& part : parts) {
        for (const MemberSource& member : part.members) {
            if (const auto why = why_unclear(*part.tree, member.signature->name); !why.empty()) {
                throw Unclear(why);
            }
            require_mergeable(*member.signature);
        }
    }
    const MergedPart& first = parts.front();
    return fmt::format("#define clmulti_fuses {:d}\n{}{}{}{}{}", fusing.has_value(),
                       table_prelude(format), kernels::row,
                       fusing ? fused_prelude(*fusing)
                              : batch_prelude(*first.members.front().signature, format),
                       kernels::work_item,
                       fusing ? called_members(parts)
                              : members_source(*first.tree, first.members, MemberRole::Kernel));
}

} // namespace clmulti::detail
