// What the report counts of calls that did not go through the scheduler.
#pragma once

#include "report/process.hpp"

#include <atomic>

namespace clmulti::detail::layer {

using report::PassReason;

enum class BlockingCall : std::uint8_t {
    Finish,
    WaitForEvents,
    ReadBuffer,
    WriteBuffer,
    ReadBufferRect,
    ReadImage,
    MapBuffer,
    MapImage,
    SvmMap,
    SvmMemcpy,
};

/// The counts of all kernels of one name. Any thread may add to them.
class Tally {
public:
    /// It lives as long as the process. The empty name stands for no kernel.
    static Tally& of(std::string_view kernel);
    static void add_all_to(report::ProcessFacts& facts);

    void count_passed(PassReason reason) {
        passed_[static_cast<std::size_t>(reason)].fetch_add(1, std::memory_order_relaxed);
    }
    /// For a call before which this kernel was the last to be launched.
    void count_blocking(BlockingCall call, double seconds) {
        Blocked& blocked = blocked_[static_cast<std::size_t>(call)];
        blocked.calls.fetch_add(1, std::memory_order_relaxed);
        blocked.seconds.fetch_add(seconds, std::memory_order_relaxed);
    }

private:
    struct Blocked {
        std::atomic<std::uint64_t> calls = 0;
        std::atomic<double> seconds = 0;
    };

    std::array<std::atomic<std::uint64_t>, static_cast<std::size_t>(PassReason::Other) + 1>
        passed_{};
    std::array<Blocked, static_cast<std::size_t>(BlockingCall::SvmMemcpy) + 1> blocked_{};
};

} // namespace clmulti::detail::layer
