#include "probe/judge/event_order.hpp"

#include "probe/judge/statistics.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>

#include <array>

namespace clmulti::probe {
namespace {

/// As shares of the long kernel's time.
constexpr double prompt_share = 0.25;
constexpr double held_share = 0.5;

/// A disturbance only adds time. So one prompt round clears a way of waiting, while blame needs
/// every round to be held up, and clFinish to be prompt in most.
std::pair<Verdict, std::string> decide_on_events(const WaitSamples& samples,
                                                 const EventWaits& waits) {
    const std::array best_ms{fastest(samples.event_ms), fastest(samples.marker_ms),
                             fastest(samples.dependent_ms)};
    const double slowest_ms = std::ranges::max(best_ms);
    const std::string beside = "Beside a kernel of " + duration_text(waits.long_kernel_ms);
    if (slowest_ms < prompt_share * waits.long_kernel_ms) {
        return {Verdict::Yes, fmt::format("{} on another queue, every kind of wait for a short "
                                          "kernel's event can end within {}.",
                                          beside, duration_text(slowest_ms))};
    }
    if (fastest(samples.finish_ms) > held_share * waits.long_kernel_ms) {
        return {Verdict::Inconclusive,
                "A short kernel did not run beside a long one at all, so events cannot be judged."};
    }
    if (waits.finish_ms.high < prompt_share * waits.long_kernel_ms &&
        slowest_ms > held_share * waits.long_kernel_ms) {
        return {
            Verdict::No,
            fmt::format(
                "An event completes only after earlier work on other queues of the context. {}, a "
                "short one is seen to end after {} by clFinish, but after {} through an event.",
                beside, duration_text(waits.finish_ms.median), duration_text(slowest_ms))};
    }
    return {Verdict::Inconclusive, "The machine is too noisy, or a launch too slow, to tell."};
}

} // namespace

EventWaits judge_event_waits(const WaitSamples& samples) {
    EventWaits waits;
    waits.long_kernel_ms = fastest(samples.alone_ms);
    waits.finish_ms = spread_of(samples.finish_ms);
    waits.event_ms = spread_of(samples.event_ms);
    waits.marker_ms = spread_of(samples.marker_ms);
    waits.dependent_ms = spread_of(samples.dependent_ms);
    std::tie(waits.independent, waits.reason) = decide_on_events(samples, waits);
    return waits;
}

bool is_held_up(const Spread& wait_ms, const EventWaits& waits) {
    return wait_ms.low > held_share * waits.long_kernel_ms;
}

} // namespace clmulti::probe
