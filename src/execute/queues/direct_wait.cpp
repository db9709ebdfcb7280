#include "execute/queues/direct_wait.hpp"

#include "execute/clock.hpp"

namespace clmulti::detail {

void DirectWait::run() noexcept {
    // Finishing an idle queue takes less than this.
    constexpr double sign_of_work = 50e-6;
    for (const auto& [queue, finish] : queues_) {
        const double start = now();
        const cl_int status = clFinish(queue);
        const double end = now();
        finish->busy_at = end - start > sign_of_work ? end : 0;
        finish->status = status;
    }
    // The next poll finds out how they ended.
    for (const cl::Event& event : events_) {
        clWaitForEvents(1, &event());
    }
    queues_.clear();
    events_.clear();
}

} // namespace clmulti::detail
