// Showing the OpenCL loader some of the registered drivers, to get past one that is broken.
#pragma once

#include "probe/run/child.hpp"

#include <filesystem>

namespace clmulti::probe {

/// The .icd files that the loader reads. Empty where it is not using a folder of them.
std::vector<std::filesystem::path> registered_drivers();

/// The libraries in OCL_ICD_FILENAMES, which the Khronos loader takes as well.
std::vector<std::string> named_drivers();

/// Some drivers, and the environment in which a loader sees those alone.
class DriverFolder {
public:
    explicit DriverFolder(const std::vector<std::filesystem::path>& registered = {},
                          std::vector<std::string> named = {});
    DriverFolder(const DriverFolder&) = delete;
    DriverFolder& operator=(const DriverFolder&) = delete;
    ~DriverFolder();

    /// A temporary folder, with the final slash that some loaders need.
    std::string path() const { return path_ + '/'; }
    EnvironmentChanges environment() const;

private:
    std::string path_;
    std::vector<std::string> named_;
};

} // namespace clmulti::probe
