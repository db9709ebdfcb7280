// Reads and writes one field of a JSON object. What a file lacks stays absent, and what it has
// wrong is refused by name.
#pragma once

#include "probe/report/report.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace clmulti::probe {

using Json = nlohmann::ordered_json;

/// A value of the wrong kind.
struct BadField : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// `path` is where the value is, as in `devices[0].name`.
[[noreturn]] inline void refuse_field(const std::string& path, const Json& value,
                                      std::string_view wanted) {
    const std::string found = value.is_structured() ? fmt::format("an {}", value.type_name())
                              : value.is_null()     ? "missing"
                                                    : value.dump(-1, ' ', true);
    throw BadField(fmt::format("{} is {:.60}, but must be {}", path, found, wanted));
}

/// The JSON words of an enum's values, in their order. Absent has none, and is written as null.
template <class Enum> inline constexpr std::array<std::string_view, 0> json_words{};

template <class Enum>
requires std::is_enum_v<Enum>
void to_json(Json& json, Enum value) {
    const auto index = static_cast<std::size_t>(value);
    json = index < json_words<Enum>.size() ? Json(json_words<Enum>[index]) : Json();
}

template <class T> void write_field(Json& object, const char* key, const T& value) {
    object[key] = value;
}

template <class T> void write_field(Json& object, const char* key, const std::optional<T>& value) {
    if (value) {
        object[key] = *value;
    }
}

// Each read_value() takes null for a value that is missing. schema.hpp has those for records.

inline void read_value(const Json& json, const std::string& path, bool& value) {
    if (!json.is_boolean()) {
        refuse_field(path, json, "true or false");
    }
    json.get_to(value);
}

inline void read_value(const Json& json, const std::string& path, std::string& value) {
    if (!json.is_string() && !json.is_null()) {
        refuse_field(path, json, "text in quotes");
    }
    value = json.is_null() ? "" : json.get<std::string>();
}

inline void read_value(const Json& json, const std::string& path, double& value) {
    if (!json.is_number() && !json.is_null()) {
        refuse_field(path, json, "a number");
    }
    value = json.is_null() ? absent<double> : json.get<double>();
}

/// Many programs write 16 as 16.0.
template <std::integral Count>
void read_value(const Json& json, const std::string& path, Count& value) {
    double number = 0;
    read_value(json, path, number);
    if (is_absent(number)) {
        value = absent<Count>;
    } else if (number >= 0 && number < static_cast<double>(absent<Count>) &&
               number == std::floor(number)) {
        value = static_cast<Count>(number);
    } else {
        refuse_field(path, json, "a whole number that is not negative or huge");
    }
}

template <class Enum>
requires std::is_enum_v<Enum>
void read_value(const Json& json, const std::string& path, Enum& value) {
    if constexpr (requires { Enum::Absent; }) {
        if (json.is_null()) {
            value = Enum::Absent;
            return;
        }
    }
    const auto& words = json_words<Enum>;
    const std::string word = json.is_string() ? json.get<std::string>() : "";
    const auto found = std::ranges::find(words, boost::to_lower_copy(boost::trim_copy(word)));
    if (found == words.end()) {
        refuse_field(path, json, fmt::format("one of: {}", fmt::join(words, ", ")));
    }
    value = static_cast<Enum>(found - words.begin());
}

template <class T>
void read_value(const Json& json, const std::string& path, std::optional<T>& value) {
    if (!json.is_null()) {
        read_value(json, path, value.emplace());
    }
}

/// Null elements are left out.
template <class T>
void read_value(const Json& json, const std::string& path, std::vector<T>& values) {
    if (!json.is_array() && !json.is_null()) {
        refuse_field(path, json, "an array");
    }
    for (std::size_t i = 0; i < json.size(); ++i) {
        if (!json[i].is_null()) {
            read_value(json[i], fmt::format("{}[{}]", path, i), values.emplace_back());
        }
    }
}

inline void expect_object(const Json& json, const std::string& path) {
    if (!json.is_object() && !json.is_null()) {
        refuse_field(path, json, "an object");
    }
}

inline void read_value(const Json& json, const std::string& path,
                       std::map<std::string, std::string>& values) {
    expect_object(json, path);
    for (const auto& [key, value] : json.items()) {
        if (!value.is_null()) {
            read_value(value, fmt::format("{}.{}", path, key), values[key]);
        }
    }
}

/// `path` is where `object` is, and is empty for the whole file.
template <class T>
void read_field(const Json& object, const std::string& path, const std::string& key, T& value) {
    static const Json missing;
    expect_object(object, path);
    read_value(object.contains(key) ? object[key] : missing, path.empty() ? key : path + '.' + key,
               value);
}

} // namespace clmulti::probe
