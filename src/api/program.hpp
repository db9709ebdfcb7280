// Building programs and taking kernels from them.
#pragma once

#include "api/handles.hpp"

namespace clmulti::detail {

/// Unless `in_background`, throws the build's error.
Program start_build(const std::shared_ptr<Core>& core, Source source, bool in_background);

} // namespace clmulti::detail
