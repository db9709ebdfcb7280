// Settings of a Runtime.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace clmulti {

/// A field left unset takes the environment variable named beside it, or else its default.
struct Options {
    /// CLMULTI_DEVICES: `gpu`, `cpu`, `all`, indices or parts of names, joined by commas.
    std::optional<std::string> devices{};
    /// CLMULTI_QUEUES: most kernel queues per device, from 1 to 256.
    std::optional<std::size_t> queues_per_device{};
    /// CLMULTI_BATCHING: merge small independent launches. On by default.
    std::optional<bool> batching{};
    /// CLMULTI_MEMORY_LIMIT: bytes of buffers per device; beyond it cold data moves to the host.
    std::optional<std::size_t> memory_limit{};
    /// CLMULTI_CACHE_DIR: where compiled programs are kept. An empty path keeps none.
    std::optional<std::filesystem::path> cache_dir{};
    /// CLMULTI_TRACE: a timeline for Perfetto, complete once the Runtime is destroyed.
    std::optional<std::filesystem::path> trace_file{};
    /// CLMULTI_PROFILING: makes Event::device_time() available.
    std::optional<bool> profiling{};
    /// CLMULTI_REPEATABLE: place work by the order of calls alone, never by measured times.
    std::optional<bool> repeatable{};
    /// CLMULTI_CONTEXT_PER_DEVICE: for drivers that serialise the devices of one context. Unset,
    /// GPUs of AMD, Intel and Rusticl get a context each, and other devices share one.
    std::optional<bool> context_per_device{};
    /// CLMULTI_SUB_DEVICES: divide each device. `4` gives four equal parts, `3:1` two unequal ones.
    /// `x2` opens the whole device twice, to try a program for two devices on one.
    std::optional<std::string> sub_devices{};
    /// CLMULTI_CHECK: run launches one at a time and report writes that were not declared.
    std::optional<bool> check{};
    /// CLMULTI_SVM: keep buffers in shared virtual memory where a device has it. On by default.
    std::optional<bool> svm{};
};

} // namespace clmulti
