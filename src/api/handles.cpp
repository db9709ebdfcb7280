#include "api/handles.hpp"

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

Core::Core(const std::shared_ptr<Engine>& started, bool checks)
    : checking(checks), bytes_that_always_fit(least_room(started->devices())) {
    for (Share& share : shares_) {
        share.engine = {std::make_shared<Share>(Share{started}), started.get()};
    }
}

const std::shared_ptr<Engine>& Core::engine_for_this_thread() const {
    static std::atomic<std::size_t> threads_seen = 0;
    thread_local const std::size_t thread_number = threads_seen++;
    return shares_[thread_number % shares_.size()].engine;
}

void Core::remember(std::shared_ptr<RunnableKernel> kernel) {
    constexpr std::size_t dropped_kernels_kept = 256;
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

std::vector<std::shared_ptr<RunnableKernel>> Core::kernels() {
    const std::scoped_lock lock(mutex_);
    return kernels_;
}

BufferHandle::BufferHandle(std::shared_ptr<Core> owner, std::size_t bytes)
    : core(std::move(owner)), state(std::make_unique<BufferState>(core->next_buffer_id(), bytes)) {}

ProgramHandle::~ProgramHandle() {
    if (built.valid() && !in_forked_child() &&
        built.wait_for(Seconds(0)) != std::future_status::deferred) {
        built.wait();
    }
    using Parts = std::pair<decltype(built), decltype(kernels)>;
    core->engine().release({}, std::make_shared<Parts>(std::move(built), std::move(kernels)));
}

RuntimeHandle& Handles::refuse_empty_device() {
    throw Error("expected a Device from Runtime::device() or a Runtime that has not been moved "
                "from, given an empty one");
}

[[gnu::noinline]] KernelHandle& Handles::refuse_empty_kernel() {
    throw Error("expected a Kernel from Program::kernel(), given an empty one");
}

} // namespace clmulti::detail
