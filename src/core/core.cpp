#include "core/core.hpp"

#include "core/settings.hpp"

namespace clmulti::detail {
namespace {

std::size_t least_room(const Devices& devices) {
    std::size_t least = SIZE_MAX;
    for (const DeviceTraits& device : devices) {
        least = std::min({least, device.capacity_bytes, device.max_allocation_bytes});
    }
    return least;
}

} // namespace

std::shared_ptr<Core> Core::start(const Options& given, std::optional<cl_context> context,
                                  const Tuning& tuning) {
    refuse_if_forked();
    const Options options = completed(given);
    const std::string selection = options.devices.value_or("");
    const std::string sub_devices = options.sub_devices.value_or("");
    const Svm svm = options.svm.value_or(true) ? Svm::WherePresent : Svm::Unused;
    Topology topology =
        context ? open_devices(*context, tuning.numbering, svm)
                : open_devices({selection, sub_devices, options.context_per_device}, svm);
    EngineSettings settings{
        .scheduling = {.batching = options.batching.value_or(true),
                       .repeatable = options.repeatable.value_or(false)},
        .queues_per_device = options.queues_per_device,
        .memory_limit = options.memory_limit,
        .cache_dir = options.cache_dir.value_or(""),
        .trace_file = options.trace_file.value_or(""),
        .profiling = options.profiling.value_or(false),
        .linger = tuning.linger,
        .first_slab_bytes = tuning.first_slab_bytes,
    };
    settings.scheduling.mixes_launches = !settings.times_commands();
    return std::make_shared<Core>(Engine::start(std::move(topology), settings),
                                  options.check.value_or(false));
}

Core::Core(std::shared_ptr<Engine> started, bool checks)
    : checking(checks), bytes_that_always_fit(least_room(started->devices())),
      engine_(std::move(started)) {
    // Their ids count down, so that a trace numbers the user's buffers from 1.
    std::uint64_t id = UINT64_MAX;
    for (auto& stand_in : stand_ins_) {
        stand_in = std::make_unique<BufferState>(BufferId{id--}, storage_alignment);
    }
}

Core::~Core() {
    for (auto& stand_in : stand_ins_) {
        engine().release(std::move(stand_in));
    }
}

void Core::remember(std::shared_ptr<KernelState> kernel) {
    // Each may keep a program of the driver's, which takes about a megabyte.
    constexpr std::size_t dropped_kernels_kept = 32;
    const std::scoped_lock lock(mutex_);
    if (kernels_.size() >= forget_at_ + 2 * dropped_kernels_kept) {
        const auto recent = kernels_.end() - dropped_kernels_kept;
        kernels_.erase(std::remove_if(kernels_.begin(), recent,
                                      [](const auto& old) { return old.use_count() == 1; }),
                       recent);
        forget_at_ = kernels_.size();
    }
    kernels_.push_back(std::move(kernel));
}

std::vector<std::shared_ptr<KernelState>> Core::kernels() {
    const std::scoped_lock lock(mutex_);
    return kernels_;
}

} // namespace clmulti::detail
