// Starting a runtime, its devices, and waiting for it.
#include "api/settings.hpp"
#include "api/submission.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

/// `context` is empty unless the user brings one.
std::shared_ptr<RuntimeHandle> start_runtime(const Options& given,
                                             std::optional<cl_context> context) {
    refuse_if_forked();
    const Options options = completed(given);
    const std::string selection = options.devices.value_or("");
    const std::string sub_devices = options.sub_devices.value_or("");
    Topology topology =
        context
            ? open_devices(*context)
            : open_devices({selection, sub_devices, options.context_per_device.value_or(false)});
    const EngineSettings settings{
        .scheduling = {.batching = options.batching.value_or(true),
                       .repeatable = options.repeatable.value_or(false),
                       .links_share_steps = !options.profiling.value_or(false) &&
                                            options.trace_file.value_or("").empty()},
        .queues_per_device = options.queues_per_device,
        .memory_limit = options.memory_limit,
        .cache_dir = options.cache_dir.value_or(""),
        .trace_file = options.trace_file.value_or(""),
        .profiling = options.profiling.value_or(false),
    };
    return std::make_shared<RuntimeHandle>(std::make_shared<Core>(
        Engine::start(std::move(topology), settings), options.check.value_or(false)));
}

const OpenDevice& opened(const Device& device) {
    const Topology& topology = Handles::core(device).engine().topology();
    return topology[Handles::device(device).value_or(device_at(0))];
}

} // namespace

std::vector<DeviceInfo> select_devices() {
    return select_devices(completed({}).devices.value_or(""));
}

Runtime::Runtime() : Runtime(Options{}) {}

Runtime::Runtime(const Options& options) {
    Handles::attach(*this, start_runtime(options, std::nullopt));
}

Runtime::Runtime(Native<_cl_context> context, const Options& options) {
    Handles::attach(*this, start_runtime(options, context.get()));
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
    Gate gate{{event.get(), clReleaseEvent}};
    Submission submission(core);
    submission.command().action = std::move(gate);
    return submission.commit();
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
