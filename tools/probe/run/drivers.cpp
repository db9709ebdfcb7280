#include "probe/run/drivers.hpp"

#include <algorithm>
#include <cstdlib>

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

DriverFolder::DriverFolder(const std::vector<fs::path>& drivers)
    : path_((fs::temp_directory_path() / "clmulti-probe-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
    }
    for (const fs::path& driver : drivers) {
        fs::create_symlink(driver, path_ / driver.filename());
    }
}

DriverFolder::~DriverFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

} // namespace clmulti::probe
