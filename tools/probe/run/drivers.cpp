#include "probe/run/drivers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include <unistd.h>

namespace clmulti::probe {

namespace fs = std::filesystem;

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
    for (std::string name; std::getline(list, name, ':');) {
        drivers.push_back(name);
    }
    return drivers;
}

DriverFolder::DriverFolder(const std::vector<fs::path>& registered, std::vector<std::string> named)
    : path_((fs::temp_directory_path() / "clmulti-probe-XXXXXX").string()),
      named_(std::move(named)) {
    if (mkdtemp(path_.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
    for (const fs::path& driver : registered) {
        fs::create_symlink(driver, path_ / driver.filename());
    }
}

EnvironmentChanges DriverFolder::environment() const {
    const std::string names = fmt::format("{}", fmt::join(named_, ":"));
    return {{"OCL_ICD_VENDORS", path()},
            {"OCL_ICD_FILENAMES", names.empty() ? std::nullopt : std::optional(names)}};
}

DriverFolder::~DriverFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace clmulti::probe
