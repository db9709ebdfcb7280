#include "program/build/source_parameters.hpp"

#include <clmulti/error.hpp>

#include "program/analyse/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace clmulti::detail {
namespace {

/// As written or with two underscores before.
bool is_keyword(const Token& token, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, token.text.substr(token.text.starts_with("__") ? 2 : 0)) > 0;
}

Parameter::Kind kind_for(Space space) {
    return space == Space::Global     ? Parameter::Kind::Global
           : space == Space::Constant ? Parameter::Kind::Constant
                                      : Parameter::Kind::Local;
}

/// Nothing if it depends on a macro that only the device can decide.
std::optional<Parameter> parameter_at(const Tree& at, TokenRange tokens, const Variable& variable) {
    Parameter parameter;
    parameter.name = at[variable.name].text;
    bool is_written = false;
    for (Position i = tokens.first; i < std::min(variable.name, tokens.last); ++i) {
        const Token& token = at[i];
        if (token.uncertain || token.among({either_open, "__attribute__", "("})) {
            return std::nullopt;
        }
        is_written |= is_keyword(token, {"write_only", "read_write", "pipe"});
        if (token == "pipe" || (token.text.starts_with("image") && token.text.ends_with("_t"))) {
            parameter.kind = Parameter::Kind::Image;
        }
        if (!is_keyword(token, {"global", "constant", "local", "private", "const", "volatile",
                                "restrict", "restrict__", "register", "read_only", "write_only",
                                "read_write", "pipe"})) {
            parameter.type_name.append(token == "*" || parameter.type_name.empty() ? "" : " ")
                .append(token.text);
        }
    }
    parameter.type_name += at[variable.name + 1] == "[" ? "*" : "";
    parameter.type_name = parameter.type_name == "unsigned"    ? "uint"
                          : parameter.type_name == "unsigned*" ? "uint*"
                                                               : parameter.type_name;
    if (parameter.kind == Parameter::Kind::Image) {
        parameter.writes = is_written;
    } else if (const Type& type = variable.type(); type.is_address()) {
        parameter.kind = kind_for(type.target.space);
        parameter.writes = parameter.kind == Parameter::Kind::Global && !type.target.is_const;
    } else if (type.is(Type::Kind::Sampler)) {
        parameter.kind = Parameter::Kind::Sampler;
    }
    return parameter;
}

std::optional<std::vector<Parameter>> parameters_of(const Tree& tree, const Function& kernel) {
    std::vector<Parameter> parameters;
    for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
        const auto parameter = p < kernel.variables.size()
                                   ? parameter_at(tree, kernel.parameters[p], *kernel.variables[p])
                                   : std::nullopt;
        if (!parameter) {
            return std::nullopt;
        }
        parameters.push_back(*parameter);
    }
    return parameters;
}

} // namespace

std::vector<Parameter> parameters_in_source(const Tree& tree, std::string_view kernel,
                                            std::size_t count) {
    const auto key = [](const Parameter& each) {
        return std::tie(each.type_name, each.kind, each.writes);
    };
    std::vector<Parameter> found;
    bool is_certain = true;
    // The device may pick one of several definitions.
    for (const std::size_t index : definitions_of(tree, kernel)) {
        const auto parameters = parameters_of(tree, tree.functions()[index]);
        if (parameters && parameters->size() == count) {
            is_certain &= found.empty() || std::ranges::equal(found, *parameters, {}, key, key);
            found = *parameters;
        }
        is_certain &= parameters.has_value();
    }
    if (!is_certain || found.empty()) {
        throw Error(fmt::format(
            "the driver does not describe the parameters of '{}', and they cannot be read from its "
            "source, because {}",
            kernel,
            tree.unclear().empty()
                ? "they have attributes or depend on the device; a typedef for each type would help"
                : tree.unclear()));
    }
    return found;
}

} // namespace clmulti::detail
