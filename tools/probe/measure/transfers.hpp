// Copies between the host and one device, and what they overlap.
#pragma once

#include "probe/measure/spinner.hpp"
#include "probe/report/report.hpp"

#include <span>

namespace clmulti::probe {

/// Host memory that the driver allocated, which a GPU can reach without staging.
class PinnedMemory {
public:
    PinnedMemory(const Spinner& spinner, std::size_t bytes);
    PinnedMemory(const PinnedMemory&) = delete;
    PinnedMemory& operator=(const PinnedMemory&) = delete;
    ~PinnedMemory();

    std::span<cl_uint> words() const { return words_; }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    std::span<cl_uint> words_;
};

/// A size that hides the latency of a copy, and that the device can hold several times.
std::size_t transfer_bytes(const DeviceInfo& device);

/// Words that differ from each other and from zero, and the check that a copy kept them.
void write_pattern(std::span<cl_uint> words);
void check_pattern(std::span<const cl_uint> words);

Transfers measure_transfers(Spinner& spinner, const DeviceInfo& device);

} // namespace clmulti::probe
