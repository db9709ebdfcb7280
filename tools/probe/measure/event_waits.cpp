#include "probe/measure/event_waits.hpp"

#include "probe/judge/event_order.hpp"
#include "probe/measure/timing.hpp"

#include <thread>

namespace clmulti::probe {
namespace {

constexpr double long_kernel_ms = 10;
/// Lets the long kernel reach the device before the short one is enqueued.
constexpr double head_start_ms = 1;
constexpr Rounds wait_rounds{.fewest = 5, .most = 5};

} // namespace

EventWaits measure_event_waits(Spinner& spinner) {
    enum Queue : std::uint8_t { Long, Short, Third };
    const raw::Queues queues(spinner.session(), 3);
    const std::vector<Operands> operands = spinner.operands(queues.size());
    const auto start_short = [&](cl::Event* event) {
        spinner.enqueue(queues[Short], operands[Short], 0, event);
        queues[Short].flush();
    };
    // Time beyond twice the head start counts as waiting. Otherwise a thread that oversleeps the
    // long kernel would see a short wait, and clear the driver by mistake.
    const auto beside_long_kernel = [&](const std::function<void()>& run_short) -> Timed {
        return [&, run_short] {
            const Stopwatch watch;
            spinner.enqueue(queues[Long], operands[Long], long_kernel_ms);
            queues[Long].flush();
            std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(head_start_ms));
            const double start_ms = std::min(watch.ms(), 2 * head_start_ms);
            run_short();
            const double ms = watch.ms() - start_ms;
            queues.finish();
            return ms;
        };
    };
    const auto by_finish = [&] {
        start_short(nullptr);
        queues[Short].finish();
    };
    const auto by_event = [&] {
        cl::Event event;
        start_short(&event);
        event.wait();
    };
    const auto by_marker = [&] {
        cl::Event marker;
        start_short(nullptr);
        queues[Short].enqueueMarkerWithWaitList(nullptr, &marker);
        queues[Short].flush();
        marker.wait();
    };
    const auto by_dependent = [&] {
        std::vector<cl::Event> events(1);
        start_short(events.data());
        spinner.enqueue(queues[Third], operands[Third], 0, nullptr, &events);
        queues[Third].finish();
    };
    const auto samples =
        sample_in_turn({[&] { return spinner.time_alone(long_kernel_ms); },
                        beside_long_kernel(by_finish), beside_long_kernel(by_event),
                        beside_long_kernel(by_marker), beside_long_kernel(by_dependent)},
                       wait_rounds);
    return judge_event_waits({.alone_ms = samples[0],
                              .finish_ms = samples[1],
                              .event_ms = samples[2],
                              .marker_ms = samples[3],
                              .dependent_ms = samples[4]});
}

} // namespace clmulti::probe
