// Lets a waiting thread wait in the driver, as a plain OpenCL program does.
#pragma once

#include "platform/opencl.hpp"
#include "schedule/model/launches.hpp"

#include <atomic>

namespace clmulti::detail {

/// What came of a `clFinish` that another thread makes. That thread writes `status` last.
struct Finish {
    static constexpr cl_int pending = CL_RUNNING;

    std::atomic<cl_int> status = pending;
    /// The queue was still at work by this time, which is 0 if that is not known.
    double busy_at = 0;
};

/// It is filled in under the pipeline's lock, and run without it. On a GPU that spares a signal
/// for each lane. On a CPU it spares waking a thread, and some drivers run kernels in the wait.
class DirectWait {
public:
    void add(cl_event event) { events_.emplace_back(event, true); }
    /// The queue must stay open until `finish` has its status.
    void add(cl_command_queue queue, Finish& finish) { queues_.push_back({queue, &finish}); }

    /// Returns when all that was added has ended, well or not, and forgets it.
    void run() noexcept;

private:
    SmallVector<cl::Event, 1> events_;
    SmallVector<std::pair<cl_command_queue, Finish*>, 1> queues_;
};

} // namespace clmulti::detail
