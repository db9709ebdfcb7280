// Analyses a kernel without a driver, and spells out its regions.
#pragma once

#include "program/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti::detail::test {

/// The signature of the kernel, with the kinds and sizes that the source itself gives. A type
/// whose size it leaves open has `open_size`.
inline Signature read_kernel(const std::string& text, const std::string& name = "k",
                             std::uint32_t open_size = 0) {
    const Parsed parsed(text);
    const std::vector<std::size_t> definitions = definitions_of(parsed.tree, name);
    if (const std::string reason = why_unclear(parsed.tree, name); !reason.empty()) {
        throw Unclear(reason);
    }
    const Function& kernel = parsed.tree.functions()[definitions.front()];
    Signature signature;
    signature.name = name;
    for (const Variable* variable : std::span(kernel.variables).first(kernel.parameters.size())) {
        Parameter& parameter = signature.parameters.emplace_back();
        parameter.name = parsed.tree[variable->name].text;
        const Type* type = &variable->type();
        if (type->is(Type::Kind::Pointer)) {
            const bool is_local = type->target.space == Space::Local;
            parameter.kind = is_local ? Parameter::Kind::Local : Parameter::Kind::Global;
            type = type->target.type;
        }
        parameter.size = type->size != 0 ? static_cast<std::uint32_t>(type->size) : open_size;
    }
    analyse(parsed.tree, signature);
    return signature;
}

/// The argument words, with `values` for the words of the parameters that are values.
inline std::vector<Word> words_with(const Signature& signature,
                                    const std::vector<std::int64_t>& values) {
    std::vector<Word> words;
    std::size_t next = 0;
    for (const Parameter& parameter : signature.parameters) {
        for (std::size_t w = 0; w < words_for(parameter); ++w) {
            const bool is_given = parameter.kind == Parameter::Kind::Value && next < values.size();
            words.push_back(is_given ? static_cast<Word>(values[next++]) : 0);
        }
    }
    return words;
}

/// In units of `unit` bytes: `y=0..8` is written, `x:0..8` is read, `x:?` is unproved, and
/// `0..22/2/10` is the first 2 of every 10.
inline std::string spelt(const Signature& signature, Regions regions, std::int64_t unit) {
    std::ranges::sort(regions, {}, [](const Region& region) {
        return std::tuple(region.parameter, !region.writes, region.begin);
    });
    std::vector<std::string> parts;
    const auto in_units = [&](std::int64_t bytes) {
        return bytes % unit == 0 ? std::to_string(bytes / unit) : fmt::format("{}B", bytes);
    };
    for (const Region& region : regions) {
        std::string& part = parts.emplace_back(signature.parameters[region.parameter].name);
        part += region.writes ? '=' : ':';
        part += region.is_proved ? in_units(region.begin) + ".." + in_units(region.end) : "?";
        if (region.is_proved && !region.stripes.is_solid()) {
            part += "/" + in_units(region.stripes.width) + "/" + in_units(region.stripes.pitch);
        }
    }
    return fmt::format("{}", fmt::join(parts, " "));
}

inline std::string regions_of(const Signature& signature, const Range& range,
                              const std::vector<std::int64_t>& values, std::int64_t unit = 4) {
    Regions regions;
    signature.footprint.evaluate(range, words_with(signature, values), regions);
    return spelt(signature, regions, unit);
}

} // namespace clmulti::detail::test
