// Learns why launches waited, by looking closely at a few of them.
#pragma once

#include "schedule/order/ledger.hpp"

namespace clmulti::detail {

/// Updates the causes of one of the kernels of a step that has just been admitted and counted. The
/// samples thin out, so that their number grows with the logarithm of the kernel's launches.
void note_causes(const Step& step, const LaunchList::Kernel& kernel, const Ledger& ledger);

} // namespace clmulti::detail
