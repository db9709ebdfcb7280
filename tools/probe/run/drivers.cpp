#include "probe/run/drivers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <sstream>

namespace clmulti::probe {

namespace fs = std::filesystem;

/// Between the names in OCL_ICD_FILENAMES, as between those in PATH.
constexpr std::string_view name_separator = fs::path::preferred_separator == '/' ? ":" : ";";

std::vector<fs::path> registered_drivers() {
    fs::path folder = "/etc/OpenCL/vendors";
    for (const char* name : {"OPENCL_VENDOR_PATH", "OCL_ICD_VENDORS"}) {
        if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
            folder = value;
        }
    }
    std::vector<fs::path> drivers;
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_folder)) {
        if (entry.path().extension() == ".icd") {
            drivers.push_back(fs::absolute(entry.path()));
        }
    }
    std::ranges::sort(drivers);
    return drivers;
}

std::vector<std::string> named_drivers() {
    const char* names = std::getenv("OCL_ICD_FILENAMES");
    std::istringstream list(names != nullptr ? names : "");
    std::vector<std::string> drivers;
    for (std::string name; std::getline(list, name, name_separator.front());) {
        drivers.push_back(name);
    }
    return drivers;
}

DriverFolder::DriverFolder(const std::vector<fs::path>& registered, std::vector<std::string> named)
    : path_((fs::temp_directory_path() / fmt::format("clmulti-probe-{:x}", std::random_device()()))
                .string()),
      named_(std::move(named)) {
    // The loader runs what this folder names, so it must be new and ours alone.
    if (!fs::create_directory(path_)) {
        throw std::system_error(std::make_error_code(std::errc::file_exists), path_);
    }
    fs::permissions(path_, fs::perms::owner_all);
    for (const fs::path& driver : registered) {
        std::error_code unreadable; // Then the loader could not have read it either.
        fs::copy_file(driver, path_ / driver.filename(), unreadable);
    }
}

EnvironmentChanges DriverFolder::environment() const {
    const std::string names = fmt::format("{}", fmt::join(named_, name_separator));
    return {{"OCL_ICD_VENDORS", path()},
            {"OCL_ICD_FILENAMES", names.empty() ? std::nullopt : std::optional(names)}};
}

DriverFolder::~DriverFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace clmulti::probe
