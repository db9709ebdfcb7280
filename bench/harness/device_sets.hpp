// Sets of several devices that can be made around a target.
#pragma once

#include "harness/trial.hpp"

#include <optional>

namespace clmulti::bench {

bool divides_into(const Target& target, std::size_t parts);
/// `parts` is a value of Options::sub_devices.
Options divided(const Target& target, const std::string& parts);
/// The target with the first other CPU device of the machine, if there is one.
std::optional<Options> with_another_cpu(const Target& target);
/// By name: the target opened twice, and a GPU with a CPU or the two halves of a CPU.
std::map<std::string, Options> pairs_of_devices(const Target& target);

/// Plain OpenCL on one of a runtime's devices, in the runtime's context.
raw::Session session_of(const Device& device);

/// A runtime that the workloads of one family share.
const Runtime& runtime_with(Trial& trial, const Options& options);

} // namespace clmulti::bench
