#include "program/build/named_types.hpp"

#include "program/build/declarations.hpp"
#include "program/parse/vocabulary.hpp"
#include "program/rewrite/rewrite.hpp"
#include "type_query.cl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace clmulti::detail {
namespace {

using UsesOfType = std::pair<std::string, std::vector<Parameter*>>;

/// Decodes one byte from the work-group size that a kernel of type_query.cl requires.
std::uint32_t reported_byte(const cl::Program& program, const Target& target, std::size_t type,
                            std::string_view which) {
    const Range::Sizes sizes = required_group_size(
        create_kernel(program, fmt::format("clmulti_{}_{}", which, type)), target.leader->device);
    return static_cast<std::uint32_t>((sizes[0] - 1) | (sizes[1] - 1) << 3 | (sizes[2] - 1) << 6);
}

/// The program's declarations, then `query`, which the program's macros, flags and pragmas cannot
/// change: every name in the query is undefined first, no name stays forbidden, and no warning is
/// an error.
std::string shielded(const std::string& declarations, const std::string& flags,
                     const std::string& query) {
    std::string text = declarations + '\n';
    const std::string whole = text + parse_flags(flags).definitions;
    const Tokens tokens = tokenize(whole);
    std::set<std::string_view> defined;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
        if (tokens[i] == "#" && tokens[i + 1] == "define") {
            defined.insert(tokens[i + 2].text);
        } else if (tokens[i] == "pragma" && tokens[i + 2] == "poison" &&
                   tokens[i + 2].end() < text.size()) {
            text.replace(tokens[i + 2].offset, tokens[i + 2].text.size(), "ignore");
        }
    }
    std::set<std::string_view> names;
    for (const Token& token : tokenize(query)) {
        // A driver may need its own macros, whose names start with two underscores.
        if (token.is_name() && (!token.text.starts_with("__") || defined.contains(token.text))) {
            names.insert(token.text);
        }
    }
    return fmt::format("{}#pragma clang diagnostic ignored \"-Weverything\"\n#undef {}\n{}", text,
                       fmt::join(names, "\n#undef "), query);
}

void ask_about(std::span<const UsesOfType> types, const std::string& declarations,
               const std::string& flags, Compiler& compiler, const Target& target) {
    const bool has_double = std::ranges::count(target.leader->info.extensions, "cl_khr_fp64") > 0;
    std::string query =
        fmt::format("#define clmulti_has_double {:d}\n{}", has_double, kernels::type_query);
    for (std::size_t t = 0; t < types.size(); ++t) {
        query += fmt::format("typedef __typeof__({0}) clmulti_type_{1};\nclmulti_report({1})\n",
                             types[t].first, t);
    }
    const Compilation job{
        .text = shielded(declarations, fmt::format("{} {}", flags, compiler.driver_flags()), query),
        .flags = flags + " -w",
        .name = "a query for the types of kernel parameters",
        .cacheable = false};
    const cl::Program program = compiler.compile(target, job).program;
    for (std::size_t t = 0; t < types.size(); ++t) {
        const auto byte = [&](auto which) { return reported_byte(program, target, t, which); };
        const std::uint32_t size = byte("size0") | byte("size1") << 8 | byte("size2") << 16;
        const std::uint32_t traits = byte("traits");
        const std::size_t scalar = traits % 16;
        for (Parameter* parameter : types[t].second) {
            parameter->size = size;
            parameter->alignment = 1U << (traits / 16);
            parameter->component = scalar == 0 || scalar > scalar_types.size()
                                       ? ElementType{Scalar::Other, size}
                                       : scalar_types[scalar - 1].type;
        }
    }
}

} // namespace

void resolve_named_types(std::vector<Signature>& signatures, const Tree& tree,
                         const std::string& flags, Compiler& compiler, const Target& target) {
    std::map<std::string, std::vector<Parameter*>> uses;
    for (Signature& signature : signatures) {
        for (Parameter& parameter : signature.parameters) {
            if (tree.names_sampler(parameter.type_name)) {
                parameter.kind = Parameter::Kind::Sampler;
            } else if (has_named_type(parameter)) {
                uses[value_type_of(parameter)].push_back(&parameter);
            }
        }
    }
    if (uses.empty()) {
        return;
    }
    const std::vector<UsesOfType> types(uses.begin(), uses.end());
    const std::string declarations = declarations_source(tree);
    try {
        ask_about(types, declarations, flags, compiler, target);
        return;
    } catch (const Rejected&) {
        // One type without a size spoils the whole query.
    }
    for (const UsesOfType& type : types) {
        try {
            ask_about({&type, 1}, declarations, flags, compiler, target);
        } catch (const Rejected&) {
            if (std::ranges::count(type.second, Parameter::Kind::Value, &Parameter::kind) > 0) {
                throw;
            }
        }
    }
}

} // namespace clmulti::detail
