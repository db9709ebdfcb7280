// Joins the timelines of a run's runtimes into one.
#pragma once

#include <cstdio>
#include <filesystem>

namespace clmulti::run {

/// `folder` is what CLMULTI_TRACE named. The result is valid even if the folder is empty, or a
/// process was killed as it wrote.
void join_traces(const std::filesystem::path& folder, std::FILE* output);

} // namespace clmulti::run
