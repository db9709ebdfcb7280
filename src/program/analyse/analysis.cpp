#include "program/analyse/analysis.hpp"

#include "program/analyse/pointer_flow.hpp"
#include "program/parse/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clmulti::detail {
namespace {

/// The first position, in the kernel or in what it calls, that passes `test`.
template <class Test>
std::optional<std::size_t> find_reached(const Outline& outline, const std::vector<bool>& reached,
                                        Test test) {
    for (std::size_t f = 0; f < reached.size(); ++f) {
        const TokenRange whole = reached[f] ? outline.functions()[f].whole : TokenRange{};
        for (std::size_t i = whole.first; i < whole.last; ++i) {
            if (test(i)) {
                return i;
            }
        }
    }
    return std::nullopt;
}

/// A `static` or `extern` variable in a function, other than a table of constants.
bool declares_state(const Outline& at, std::size_t position) {
    if (!at[position].among({"static", "extern"}) || at.enclosing(position) == Token::nowhere) {
        return false;
    }
    constexpr std::size_t longest_type = 8;
    bool fixed = at[position - 1].among({"const", "constant", "__constant"});
    std::size_t i = position;
    for (; at[i].is_name() && i < position + longest_type; ++i) {
        fixed |= at[i].among({"const", "constant", "__constant"});
    }
    return !fixed || !at[i].among({"=", "["});
}

/// Whether an element of a buffer could itself be an array, and so decay to a pointer.
bool involves_array_type(const Outline& at, std::size_t i) {
    const bool in_head = at[i] == "[" && at[at.enclosing(i)] == "(" &&
                         at.enclosing(at.enclosing(i)) == Token::nowhere;
    return at.array_types.contains(at[i].text) || is_typeof(at[i]) ||
           (at[i] == "(" && at[i + 1] == "*" && at[at.partner(i) + 1] == "[") ||
           (in_head && at[i - 1] == "]");
}

} // namespace

std::vector<bool> reachable_from(const Outline& outline, std::vector<std::size_t> roots) {
    std::vector<bool> reached(outline.functions().size());
    Names called;
    while (!roots.empty()) {
        const std::size_t index = roots.back();
        roots.pop_back();
        reached[index] = true;
        const Function& function = outline.functions()[index];
        for (std::size_t i = function.body; function.body != 0 && i < function.whole.last; ++i) {
            const auto callees = outline.functions_named(outline[i].text);
            if (!callees.empty() && called.insert(outline[i].text).second) {
                roots.insert(roots.end(), callees.begin(), callees.end());
            }
        }
    }
    return reached;
}

std::vector<std::size_t> definitions_of(const Outline& outline, std::string_view name) {
    std::vector<std::size_t> definitions;
    for (const std::size_t index : outline.functions_named(name)) {
        if (outline.functions()[index].body != 0) {
            definitions.push_back(index);
        }
    }
    return definitions;
}

std::string why_unclear(const Outline& outline, std::string_view kernel) {
    if (!outline.unclear().empty()) {
        return fmt::format("its program cannot be analysed, because {}", outline.unclear());
    }
    const std::vector<std::size_t> definitions = definitions_of(outline, kernel);
    if (definitions.empty()) {
        return "its definition was not found in the source";
    }
    const std::vector<bool> reached = reachable_from(outline, definitions);
    Names defined;
    for (const Function& function : outline.functions()) {
        if (function.body != 0) {
            defined.insert(outline[function.name].text);
        }
    }
    const auto found = find_reached(outline, reached, [&](std::size_t i) {
        const Token& token = outline[i];
        const bool foreign = !outline.functions_named(token.text).empty() ||
                             (token.text.starts_with("_Z") && outline[i + 1] == "(");
        return token.is_name() &&
               (has_unknown_effect(token) || (foreign && !defined.contains(token.text)));
    });
    return found ? fmt::format("it uses `{}`, whose effect cannot be analysed; standard OpenCL C "
                               "in its place would help",
                               outline[*found].text)
                 : "";
}

void analyse(const Outline& outline, Signature& signature) {
    const bool clear = why_unclear(outline, signature.name).empty();
    const std::vector<std::size_t> definitions = definitions_of(outline, signature.name);
    const std::vector<bool> reached = reachable_from(outline, definitions);
    const auto may = [&](auto test) { return !clear || find_reached(outline, reached, test); };

    signature.sees_groups =
        signature.required_local ||
        may([&](std::size_t i) { return reveals_groups(outline[i]); }) ||
        std::ranges::count(signature.parameters, Parameter::Kind::Local, &Parameter::kind) > 0 ||
        may([&](std::size_t i) { return outline.local_types.contains(outline[i].text); });
    signature.sees_extent = may([&](std::size_t i) { return reveals_extent(outline[i]); });
    signature.has_program_state =
        definitions.empty() || find_reached(outline, reached, [&](std::size_t i) {
            return outline.state.contains(outline[i].text) || declares_state(outline, i);
        });

    PointerFlow flow(outline, may([&](std::size_t i) { return involves_array_type(outline, i); }));
    for (Parameter& parameter : signature.parameters) {
        if (is_buffer(parameter) && !parameter.writes) {
            parameter.writes = !clear || std::ranges::any_of(definitions, [&](std::size_t index) {
                return flow.may_write(index, parameter.name);
            });
        }
        parameter.reads = is_buffer(parameter) || parameter.kind == Parameter::Kind::Image;
    }
    signature.prints = may([&](std::size_t i) { return outline[i] == "printf"; });
    signature.footprint = Footprint(signature.parameters);
}

} // namespace clmulti::detail
