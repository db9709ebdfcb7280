// Options, completed from the environment and the defaults.
#pragma once

#include <clmulti/options.hpp>

namespace clmulti::detail {

/// Fills unset fields from the environment, and `cache_dir` from its default. This is the only
/// place that reads the library's variables. Throws an Error for a value that makes no sense.
Options completed(Options options);

} // namespace clmulti::detail
