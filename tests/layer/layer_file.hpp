// Finds the layer, and asks it what it has merged.
#pragma once

#include <nlohmann/json.hpp>

#include <dlfcn.h>

#include <filesystem>

namespace layer_test {

inline std::filesystem::path beside_this_program(const char* name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

inline std::filesystem::path layer_path() { return beside_this_program("libclmulti-layer.so"); }

/// Loads the layer unless the loader has done so.
inline void* function_of_layer(const char* name) {
    void* library = dlopen(layer_path().c_str(), RTLD_NOW);
    void* function = library == nullptr ? nullptr : dlsym(library, name);
    if (function == nullptr) {
        throw std::runtime_error(dlerror());
    }
    return function;
}

struct LaunchCounts {
    std::int64_t launches = 0;
    std::int64_t driver_launches = 0;
    std::int64_t forwarded = 0;

    /// Since the process began.
    static LaunchCounts now() {
        const auto ask =
            reinterpret_cast<const char* (*)()>(function_of_layer("clmulti_layer_report"));
        const auto report = nlohmann::json::parse(ask());
        return {report.at("launches"), report.at("driver_launches"), report.at("passed_launches")};
    }

    LaunchCounts operator-(const LaunchCounts& earlier) const {
        return {launches - earlier.launches, driver_launches - earlier.driver_launches,
                forwarded - earlier.forwarded};
    }

    /// Whether most launches shared a driver launch with others.
    bool are_merged() const { return 2 * driver_launches < launches; }
};

} // namespace layer_test
