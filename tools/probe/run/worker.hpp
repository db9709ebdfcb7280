// The child process: the only part of the probe that loads a driver.
#pragma once

#include "probe/settings.hpp"

namespace clmulti::probe {

/// Does `settings.job`, sending all that it has found so far before each stage.
[[noreturn]] void run_worker(const Settings& settings);

} // namespace clmulti::probe
