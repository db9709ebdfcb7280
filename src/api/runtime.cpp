// Starting a runtime, its devices, and waiting for it.
#include "api/handles.hpp"
#include "core/settings.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

const OpenDevice& opened(const Device& device) {
    const Topology& topology = Handles::core(device).engine().topology();
    return topology[Handles::device(device).value_or(device_at(0))];
}

} // namespace

std::vector<DeviceInfo> select_devices() {
    return select_devices(completed({}).devices.value_or(""));
}

Runtime::Runtime() : Runtime(Options{}) {}

Runtime::Runtime(const Options& options) { Handles::attach(*this, Core::start(options)); }

Runtime::Runtime(Native<_cl_context> context, const Options& options) {
    Handles::attach(*this, Core::start(options, context.get()));
}

std::size_t Runtime::device_count() const { return Handles::core(*this).engine().devices().size(); }

Device Runtime::device(std::size_t index) const {
    if (index >= device_count()) {
        throw Error(
            fmt::format("device: expected an index below {}, given {}", device_count(), index));
    }
    return Handles::device_of(*this, index);
}

void Runtime::wait() const {
    Engine& engine = Handles::core(*this).engine();
    Recording::refuse(engine, "Runtime::wait()");
    engine.wait_for_all();
    engine.throw_unseen_failure();
}

std::chrono::duration<double> Runtime::timed(const std::function<void()>& calls) const {
    wait();
    const double start = now();
    calls();
    wait();
    return Seconds(now() - start);
}

Event Runtime::after(Native<_cl_event> event) const {
    Core& core = Handles::core(*this);
    Recording::refuse(core.engine(), "Runtime::after()");
    core.engine().refuse_if_unusable();
    if (event.get() == nullptr) {
        throw Error("after: expected a cl_event, given a null one");
    }
    check(clRetainEvent(event.get()), "after: retaining the event");
    return Handles::event(submit(core, Gate{{event.get(), clReleaseEvent}}));
}

Stats Runtime::stats() const {
    Engine& engine = Handles::core(*this).engine();
    Stats stats;
    engine.inspect(true, [&](const Scheduler& scheduler) { stats = scheduler.stats(); });
    stats.programs_compiled = engine.builder().programs_compiled();
    stats.programs_from_cache = engine.builder().programs_from_cache();
    for (std::size_t d = 0; d < device_count(); ++d) {
        stats.peak_bytes_by_device.push_back(engine.memory().peak_bytes(device_at(d)));
    }
    return stats;
}

const DeviceInfo& Device::info() const { return opened(*this).info; }

bool Device::has_extension(std::string_view extension) const {
    return std::ranges::find(info().extensions, extension) != info().extensions.end();
}

_cl_context* Device::native_context() const { return opened(*this).context(); }

} // namespace clmulti
