// The files and variables that put one OpenCL loader in the place of another.
//
// The files lie in the user's own folder under the temporary one, and are named by what they hold.
// They stay there, since a program's children may start OpenCL after clmulti-run has ended.
#pragma once

#include "run/system.hpp"

#include <array>

namespace clmulti::run {

/// What programs link, and what they open.
inline constexpr std::array<const char*, 2> loader_names{"libOpenCL.so.1", "libOpenCL.so"};

inline constexpr const char* sorting_variable = "OCL_ICD_PLATFORM_SORT";

/// A folder in which each of `loader_names` leads to `loader`.
fs::path folder_of_links_to(const fs::path& loader);

/// The drivers' libraries that a loader is told of by files.
std::vector<std::string> registered_drivers();

/// Makes any loader find the drivers that CUDA's does. That one also reads OCL_ICD_FILENAMES,
/// which ocl-icd long did not. With `keeps_order`, the platforms come in the same order too.
Variables variables_for_same_drivers(bool keeps_order);

} // namespace clmulti::run
