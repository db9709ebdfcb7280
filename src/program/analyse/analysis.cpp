#include "program/analyse/analysis.hpp"

#include "program/analyse/uniformity.hpp"
#include "program/analyse/walker.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clmulti::detail {
namespace {

/// The steps that following a kernel may take: some for any kernel, and more for each token.
constexpr std::size_t least_budget = 200'000;
constexpr std::size_t budget_per_token = 30;

std::string why_unclear(const Tree& tree, std::span<const std::size_t> reached) {
    for (const std::size_t index : reached) {
        const Function& function = tree.functions()[index];
        if (!function.unclear.empty()) {
            return function.unclear;
        }
    }
    std::unordered_set<std::string_view> checked;
    for (const std::size_t index : reached) {
        for (const Mention& mention : tree.functions()[index].mentions) {
            const std::string_view name = tree[mention.name].text;
            const bool is_declared = mention.declares || !tree.functions_named(name).empty();
            if (is_declared && checked.insert(name).second && definitions_of(tree, name).empty()) {
                return unknown_effect_of(name);
            }
        }
    }
    return "";
}

/// Whether a definition has parameters of the kinds, or else of the sizes, that the driver gives.
bool agrees(const Function& kernel, const Signature& signature, bool in_sizes) {
    if (kernel.parameters.size() != signature.parameters.size()) {
        return false;
    }
    return std::ranges::equal(
        signature.parameters, std::span(kernel.variables).first(kernel.parameters.size()),
        [&](const Parameter& parameter, const Variable* variable) {
            const Type& type = variable->type();
            if (!type.is(Type::Kind::Pointer)) {
                return !is_buffer(parameter) &&
                       (!in_sizes || type.size == 0 || parameter.size == 0 ||
                        type.size == parameter.size);
            }
            const std::uint64_t size = type.target.type->size;
            return !in_sizes || size == 0 || parameter.size == 0 || size == parameter.size;
        });
}

/// False if nothing can be told.
bool find_accesses(const Tree& tree, std::span<const std::size_t> reached, Signature& signature,
                   Likeness devices) {
    std::vector<const Function*> kernels;
    std::vector<const Function*> of_right_sizes;
    for (const std::size_t index : definitions_of(tree, signature.name)) {
        const Function& kernel = tree.functions()[index];
        if (kernel.parameters.size() == signature.parameters.size()) {
            if (!agrees(kernel, signature, false)) {
                return false;
            }
            kernels.push_back(&kernel);
        }
        if (agrees(kernel, signature, true)) {
            of_right_sizes.push_back(&kernel);
        }
    }
    if (devices == Likeness::Alike && !of_right_sizes.empty()) {
        kernels = of_right_sizes;
    }
    std::size_t budget = least_budget;
    for (const std::size_t index : reached) {
        const TokenRange whole = tree.functions()[index].whole;
        budget += budget_per_token * (whole.last - whole.first);
    }
    Walker walker(tree, signature, budget, devices == Likeness::Alike);
    try {
        std::ranges::for_each(kernels, [&](const Function* kernel) { walker.walk(*kernel); });
    } catch (const Unclear&) {
        return false;
    }
    if (kernels.empty()) {
        return false;
    }
    for (std::size_t p = 0; p < signature.parameters.size(); ++p) {
        if (Parameter& parameter = signature.parameters[p]; is_buffer(parameter)) {
            parameter.reads = walker.accesses().has(p, false);
            parameter.writes = walker.accesses().has(p, true);
        }
    }
    const bool proves = devices != Likeness::UnlikeInWidth && !of_right_sizes.empty();
    const Register effort = walker.effort();
    signature.footprint =
        Footprint(walker.accesses().compile(tree, effort, proves, kernels.size() == 1));
    return true;
}

} // namespace

std::vector<std::size_t> reachable_from(const Tree& tree, std::vector<std::size_t> roots) {
    std::unordered_set<std::size_t> reached;
    std::unordered_set<std::string_view> called;
    std::vector<std::size_t> found;
    for (std::size_t next = 0; next < roots.size(); ++next) {
        if (!reached.insert(roots[next]).second) {
            continue;
        }
        found.push_back(roots[next]);
        for (const Mention& mention : tree.functions()[found.back()].mentions) {
            const auto callees = tree.functions_named(tree[mention.name].text);
            if (!callees.empty() && called.insert(tree[mention.name].text).second) {
                roots.insert(roots.end(), callees.begin(), callees.end());
            }
        }
    }
    return found;
}

std::vector<std::size_t> definitions_of(const Tree& tree, std::string_view name) {
    std::vector<std::size_t> definitions;
    for (const std::size_t index : tree.functions_named(name)) {
        if (tree.functions()[index].is_defined()) {
            definitions.push_back(index);
        }
    }
    return definitions;
}

std::string why_unclear(const Tree& tree, std::string_view kernel) {
    if (!tree.unclear().empty()) {
        return fmt::format("its program cannot be analysed, because {}", tree.unclear());
    }
    const std::vector<std::size_t> definitions = definitions_of(tree, kernel);
    return definitions.empty() ? "its definition was not found in the source"
                               : why_unclear(tree, reachable_from(tree, definitions));
}

void analyse(const Tree& tree, Signature& signature, Likeness devices) {
    const std::vector<std::size_t> reached =
        reachable_from(tree, definitions_of(tree, signature.name));
    signature.why_unclear = why_unclear(tree, signature.name);
    const bool is_clear = signature.why_unclear.empty();
    const auto any_function = [&](auto test) {
        return std::ranges::any_of(reached,
                                   [&](std::size_t f) { return test(tree.functions()[f]); });
    };
    const auto may_mention = [&](auto test) {
        return !is_clear || any_function([&](const Function& function) {
            return std::ranges::any_of(function.mentions, [&](const Mention& mention) {
                return test(tree[mention.name]);
            });
        });
    };
    signature.sees_groups =
        signature.required_local || may_mention(reveals_groups) ||
        std::ranges::count(signature.parameters, Parameter::Kind::Local, &Parameter::kind) > 0 ||
        any_function([](const Function& function) { return function.uses_local_memory; });
    signature.sees_extent = may_mention(reveals_extent);
    signature.has_program_state = reached.empty() || any_function([](const Function& function) {
                                      return function.uses_state;
                                  });
    signature.prints = may_mention([](const Token& name) { return name == "printf"; });
    signature.has_local_variables = !is_clear || any_function([](const Function& function) {
        return !function.local_declarations.empty();
    });
    const bool acts_as_group = may_mention(is_group_function);
    signature.has_barriers = acts_as_group || may_mention(is_barrier);
    signature.barriers_are_uniform =
        !signature.has_barriers ||
        (!acts_as_group && barriers_are_uniform(tree, reached, signature.name));

    for (Parameter& parameter : signature.parameters) {
        parameter.reads = is_buffer(parameter) || parameter.kind == Parameter::Kind::Image;
        parameter.writes |= is_buffer(parameter);
    }
    if (!is_clear || !find_accesses(tree, reached, signature, devices)) {
        signature.footprint = Footprint(signature.parameters);
    }
}

} // namespace clmulti::detail
