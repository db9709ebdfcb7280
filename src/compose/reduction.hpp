// Element-wise reductions of buffers, for split launches and all_reduce.
#pragma once

#include "api/handles.hpp"

namespace clmulti::detail {

/// One element: the value that the reduction leaves any other unchanged by.
std::vector<std::byte> identity_of(Reduction reduction, ElementType type);

/// total[i] = reduction(total[i], part[i]), on `device`. Compiles at the first use of a type.
void reduce_into(Core& core, const AnyBuffer& total, const AnyBuffer& part, Reduction reduction,
                 DeviceIndex device);

} // namespace clmulti::detail
