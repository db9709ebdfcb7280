// Turns a small copy, fill or write into a launch, so that it does not cut a run of launches in
// two.
#pragma once

#include "schedule/merge/kernel_forms.hpp"

namespace clmulti::detail {

/// Whether as_launch() can take the command: it moves few enough whole, aligned 32-bit words, and
/// whatever comes from the host repeats every 8 bytes.
bool moves_few_words(const Command& command);

Command as_launch(const Command& command, const WordMovers& kernels);

} // namespace clmulti::detail
