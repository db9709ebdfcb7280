#include "probe/measure/arguments.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cstring>
#include <numeric>
#include <utility>

namespace clmulti::probe {
namespace {

using Bytes = std::vector<std::byte>;
using Given = std::optional<std::string>;

[[noreturn]] void refuse(const Parameter& parameter, const std::string& problem) {
    throw UsageError(
        fmt::format("parameter '{}' ({}) {}", parameter.name, parameter.type_name, problem));
}

template <class T> T parse_number(const Parameter& parameter, std::string_view text) {
    std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
    if (std::is_floating_point_v<T> && digits.ends_with('f') && !digits.ends_with("inf")) {
        digits.remove_suffix(1);
    }
    T value{};
    bool is_valid = false;
    if constexpr (std::is_floating_point_v<T>) {
        // The from_chars of libc++ reads only integers before version 20.
        is_valid = boost::conversion::try_lexical_convert(digits.data(), digits.size(), value);
    } else {
        const char* last = digits.data() + digits.size();
        const auto [end, error] = std::from_chars(digits.data(), last, value);
        is_valid = error == std::errc() && end == last;
    }
    if (!is_valid) {
        refuse(parameter, fmt::format("cannot take '{}'", text));
    }
    return value;
}

Bytes parse_hex(const Parameter& parameter, const std::string& text, std::size_t size) {
    Bytes bytes(size);
    if (text.size() == 2 * size && boost::all(text, boost::is_xdigit())) {
        std::memcpy(bytes.data(), boost::algorithm::unhex(text).data(), size);
    } else if (text != "0") {
        refuse(parameter, fmt::format("takes 0, or its {} bytes as {} hexadecimal digits, not '{}'",
                                      size, 2 * size, text));
    }
    return bytes;
}

/// One number fills every component of a vector.
template <class T> Bytes parse_components(const Parameter& parameter, const std::string& text) {
    std::vector<std::string> parts;
    boost::split(parts, text, [](char c) { return c == ','; });
    std::vector<T> values(parameter.size / sizeof(T));
    const bool padded_three = parts.size() == 3 && values.size() == 4;
    if (parts.size() != 1 && parts.size() != values.size() && !padded_three) {
        refuse(parameter, fmt::format("cannot take the {} numbers '{}'", parts.size(), text));
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = parse_number<T>(parameter, parts[i % parts.size()]);
    }
    const auto bytes = std::as_bytes(std::span(values));
    return {bytes.begin(), bytes.end()};
}

Bytes parse_element(const Parameter& parameter, const std::string& text) {
    return with_host_type(parameter.component, [&]<class T>(T) {
        if constexpr (Number<T>) {
            return parse_components<T>(parameter, text);
        } else {
            return parse_hex(parameter, text, std::max<std::size_t>(parameter.size, 1));
        }
    });
}

std::size_t parse_count(const Parameter& parameter, const std::string& text) {
    if (text.empty() || !boost::all(text, boost::is_digit()) ||
        parse_number<std::size_t>(parameter, text) == 0) {
        refuse(parameter, fmt::format("takes a number of elements, not '{}'", text));
    }
    return parse_number<std::size_t>(parameter, text);
}

std::size_t product(const std::vector<std::size_t>& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies());
}

PlannedArgument plan_buffer(const Parameter& parameter, const std::string& text,
                            std::size_t work_items) {
    const std::size_t colon = text.find(':');
    const std::string count_text = text.substr(0, colon);
    const std::size_t count = count_text.empty() ? work_items : parse_count(parameter, count_text);
    // Integers may be indices, and real numbers divisors.
    const bool real =
        parameter.component.scalar == Scalar::Floating && parameter.component.size > 2;
    const char* usual_fill = real ? "1" : "0";
    const std::string fill = colon == std::string::npos ? usual_fill : text.substr(colon + 1);
    return {parameter, parse_element(parameter, fill), count,
            fmt::format("{} = {} elements of {}", parameter.name, count, fill)};
}

PlannedArgument plan_one(const Parameter& parameter, const Given& given,
                         const UserKernelSettings& settings) {
    switch (parameter.kind) {
    case Parameter::Kind::Value:
        if (!given) {
            refuse(parameter, fmt::format("needs a value: add --arg {}=VALUE", parameter.name));
        }
        return {parameter, parse_element(parameter, *given), 0, parameter.name + " = " + *given};
    case Parameter::Kind::Global:
    case Parameter::Kind::Constant:
        return plan_buffer(parameter, given.value_or(""), product(settings.global));
    case Parameter::Kind::Local: {
        if (!given && settings.local.empty()) {
            refuse(parameter,
                   fmt::format("needs a size: add --local, or --arg {}=COUNT", parameter.name));
        }
        const std::size_t count = given ? parse_count(parameter, *given) : product(settings.local);
        return {parameter, parse_element(parameter, "0"), count,
                fmt::format("{} = {} local elements", parameter.name, count)};
    }
    default:
        refuse(parameter, "is an image or a sampler, which the probe cannot make");
    }
}

/// Flags without a name go, in order, to the values that no flag names.
std::vector<Given> match_flags(std::span<const Parameter> parameters,
                               const std::vector<std::string>& flags) {
    std::vector<Given> given(parameters.size());
    std::vector<std::string> unnamed;
    for (const std::string& flag : flags) {
        const std::size_t equals = flag.find('=');
        if (equals == std::string::npos) {
            unnamed.push_back(flag);
            continue;
        }
        const auto found = std::ranges::find(parameters, flag.substr(0, equals), &Parameter::name);
        if (found == parameters.end()) {
            std::vector<std::string> names(parameters.size());
            std::ranges::transform(parameters, names.begin(), &Parameter::name);
            throw UsageError(fmt::format("--arg {} names no parameter. The kernel has: {}", flag,
                                         fmt::join(names, ", ")));
        }
        if (std::exchange(given[found - parameters.begin()], flag.substr(equals + 1))) {
            refuse(*found, "is given twice");
        }
    }
    auto next = unnamed.begin();
    for (std::size_t i = 0; i < parameters.size() && next != unnamed.end(); ++i) {
        if (parameters[i].kind == Parameter::Kind::Value && !given[i]) {
            given[i] = *next++;
        }
    }
    if (next != unnamed.end()) {
        throw UsageError(fmt::format("--arg {} is more values than the kernel takes", *next));
    }
    return given;
}

} // namespace

std::vector<PlannedArgument> plan_arguments(std::span<const Parameter> parameters,
                                            const UserKernelSettings& settings) {
    const std::vector<Given> given = match_flags(parameters, settings.arguments);
    std::vector<PlannedArgument> plan;
    plan.reserve(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        plan.push_back(plan_one(parameters[i], given[i], settings));
    }
    return plan;
}

} // namespace clmulti::probe
