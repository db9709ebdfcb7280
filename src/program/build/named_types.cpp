#include "program/build/named_types.hpp"

#include "program/build/declarations.hpp"
#include "program/parse/vocabulary.hpp"
#include "program/rewrite/rewrite.hpp"
#include "type_query.cl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

void ask_about(std::span<const UsesOfType> types, Compilation job, Compiler& compiler,
               const Target& target) {
    for (std::size_t t = 0; t < types.size(); ++t) {
        job.text += fmt::format("typedef __typeof__({0}) clmulti_type_{1};\nclmulti_report({1})\n",
                                types[t].first, t);
    }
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

void resolve_named_types(std::vector<Signature>& signatures, const Outline& outline,
                         const std::string& flags, Compiler& compiler, const Target& target) {
    std::map<std::string, std::vector<Parameter*>> uses;
    for (Signature& signature : signatures) {
        for (Parameter& parameter : signature.parameters) {
            if (outline.sampler_types.contains(parameter.type_name)) {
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
    const Compilation job{
        .text = fmt::format("{}\n{}", declarations_source(outline), kernels::type_query),
        .flags = flags + " -w",
        .name = "a query for the types of kernel parameters",
        .cacheable = false};
    try {
        ask_about(types, job, compiler, target);
        return;
    } catch (const Rejected&) {
        // One type without a size spoils the whole query.
    }
    for (const UsesOfType& type : types) {
        try {
            ask_about({&type, 1}, job, compiler, target);
        } catch (const Rejected&) {
            if (std::ranges::count(type.second, Parameter::Kind::Value, &Parameter::kind) > 0) {
                throw;
            }
        }
    }
}

} // namespace clmulti::detail
