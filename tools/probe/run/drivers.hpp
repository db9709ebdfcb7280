// Showing the OpenCL loader some of the registered drivers, to get past one that is broken.
#pragma once

#include <filesystem>
#include <vector>

namespace clmulti::probe {

/// The .icd files that the loader reads. Empty where it is not using a folder of them.
std::vector<std::filesystem::path> registered_drivers();

/// A temporary folder for OCL_ICD_VENDORS.
class DriverFolder {
public:
    explicit DriverFolder(const std::vector<std::filesystem::path>& drivers);
    DriverFolder(const DriverFolder&) = delete;
    DriverFolder& operator=(const DriverFolder&) = delete;
    ~DriverFolder();

    /// With the final slash that some loaders need.
    std::string path() const { return path_ + '/'; }

private:
    std::string path_;
};

} // namespace clmulti::probe
