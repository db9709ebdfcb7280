#include "probe/measure/spinner.hpp"

#include "probe/measure/timing.hpp"

#include "spin.cl.hpp"

namespace clmulti::probe {
namespace {

constexpr double gpu_kernel_ms = 2;
/// Longer than the time that an operating system takes to move a thread to an idle core.
constexpr double cpu_kernel_ms = 8;
constexpr double longest_kernel_ms = 25;
constexpr double idle_launches_per_kernel = 20;
constexpr int most_turns = 1 << 28;

} // namespace

Spinner::Spinner(raw::Session session, DeviceKind kind)
    : session_(std::move(session)), queue_(session_.context, session_.device),
      kernel_(raw::build(session_, kernels::spin), "spin"), own_(operands(1).front()),
      on_host_(kind == DeviceKind::Cpu || kind == DeviceKind::Simulator) {
    find_speed();
}

void Spinner::find_speed() {
    idle_ms_ = fastest(sample([&] { return time_alone(0); }, {.fewest = 5, .most = 20}));
    kernel_ms_ = std::clamp(idle_launches_per_kernel * idle_ms_,
                            on_host_ ? cpu_kernel_ms : gpu_kernel_ms, longest_kernel_ms);
    // Meanwhile a millisecond stands for one turn.
    turns_per_ms_ = 1;
    turns_per_ms_ =
        calibrate([&](int turns) { return time_alone(turns) - idle_ms_; }, kernel_ms_, most_turns) /
        kernel_ms_;
}

cl::Buffer Spinner::zeros(std::size_t bytes, cl_mem_flags access) const {
    std::vector<std::byte> host(bytes);
    return {session_.context, access | CL_MEM_COPY_HOST_PTR, bytes, host.data()};
}

std::vector<Operands> Spinner::operands(std::size_t count) const {
    std::vector<Operands> all;
    while (all.size() < count) {
        all.push_back(
            {zeros(sizeof(cl_uint), CL_MEM_READ_ONLY), zeros(sizeof(Room), CL_MEM_READ_WRITE)});
    }
    return all;
}

Room Spinner::read_room(const Operands& operands) const {
    Room room;
    queue_.enqueueReadBuffer(operands.room, CL_TRUE, 0, sizeof(room), &room);
    return room;
}

void Spinner::enqueue(const cl::CommandQueue& queue, const Operands& operands, double ms,
                      cl::Event* event, const std::vector<cl::Event>* waits) {
    const auto turns = static_cast<cl_int>(std::min<double>(ms * turns_per_ms_, most_turns));
    raw::set_arguments(kernel_, turns, operands.seed, operands.room);
    queue.enqueueNDRangeKernel(kernel_, cl::NullRange, 1, 1, waits, event);
}

double Spinner::time_alone(double ms) {
    return time_ms([&] {
        enqueue_own(ms);
        queue_.finish();
    });
}

double Spinner::time_together(const raw::Queues& queues, const std::vector<Operands>& operands,
                              std::vector<cl::Event>* events, bool flush) {
    if (events != nullptr) {
        events->assign(operands.size(), {});
    }
    return time_ms([&] {
        for (std::size_t i = 0; i < operands.size(); ++i) {
            enqueue(queues[i], operands[i], kernel_ms_,
                    events != nullptr ? &(*events)[i] : nullptr);
        }
        if (flush) {
            queues.flush();
        }
        queues.finish();
    });
}

} // namespace clmulti::probe
