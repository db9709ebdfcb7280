#include "layer/tally.hpp"

#include "common/immortal.hpp"

#include <map>
#include <mutex>

namespace clmulti::detail::layer {
namespace {

struct Tallies {
    std::mutex mutex;
    std::map<std::string, Tally, std::less<>> by_kernel;
};

/// In the order of BlockingCall.
constexpr std::array blocking_call_names{"clFinish",
                                         "clWaitForEvents",
                                         "clEnqueueReadBuffer",
                                         "clEnqueueWriteBuffer",
                                         "clEnqueueReadBufferRect",
                                         "clEnqueueReadImage",
                                         "clEnqueueMapBuffer",
                                         "clEnqueueMapImage",
                                         "clEnqueueSVMMap",
                                         "clEnqueueSVMMemcpy"};

} // namespace

Tally& Tally::of(std::string_view kernel) {
    auto& [mutex, by_kernel] = immortal<Tallies>();
    const std::scoped_lock lock(mutex);
    return by_kernel[std::string(kernel)];
}

void Tally::add_all_to(report::ProcessFacts& facts) {
    static_assert(blocking_call_names.size() == std::tuple_size_v<decltype(blocked_)>);
    auto& [mutex, by_kernel] = immortal<Tallies>();
    const std::scoped_lock lock(mutex);
    for (const auto& [kernel, tally] : by_kernel) {
        for (std::size_t reason = 0; reason < tally.passed_.size(); ++reason) {
            if (const std::uint64_t count = tally.passed_[reason]; count > 0) {
                facts.passed.push_back({kernel, static_cast<PassReason>(reason), count});
            }
        }
        for (std::size_t call = 0; call < tally.blocked_.size(); ++call) {
            if (const Blocked& blocked = tally.blocked_[call]; blocked.calls > 0) {
                facts.blocking.push_back(
                    {blocking_call_names[call], kernel, blocked.calls, blocked.seconds});
            }
        }
    }
}

} // namespace clmulti::detail::layer
