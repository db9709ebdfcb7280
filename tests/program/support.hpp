// What the tests of the program layer share.
#pragma once

#include <clmulti/error.hpp>

#include "program/build/builder.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <random>

namespace clmulti::detail::test {

inline std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

inline unsigned long number_from(const char* variable, unsigned long otherwise) {
    return environment(variable).empty() ? otherwise : std::stoul(environment(variable));
}

/// All tests share the contexts, since the first build in one is slow. They are never released,
/// since a call into Oclgrind from a static destructor corrupts the heap.
inline Topology test_devices() {
    static const auto* const shared =
        new Topology(open_devices({.selection = environment("CLMULTI_DEVICES"),
                                   .sub_devices = environment("CLMULTI_SUB_DEVICES")}));
    return *shared;
}

inline constexpr DeviceIndex first_device{0};

/// A folder, with a space in its name, that goes away with this object.
class Folder {
public:
    Folder() { std::filesystem::create_directories(path); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { std::filesystem::remove_all(path); }

    std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const {
        std::filesystem::create_directories((path / name).parent_path());
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }

    const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                       ("clmulti test " + std::to_string(std::random_device()()));
};

template <class Call> std::string error_from(Call call) {
    try {
        call();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

inline testing::AssertionResult contains(const std::string& text, std::string_view part) {
    if (text.find(part) != std::string::npos) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
}

} // namespace clmulti::detail::test
