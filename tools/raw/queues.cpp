#include "raw/queues.hpp"

namespace clmulti::raw {

bool has_out_of_order_queues(const Session& session) {
    return (session.device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() &
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

Queues::Queues(const Session& session, std::size_t count, cl_command_queue_properties properties) {
    queues_.reserve(count);
    while (queues_.size() < count) {
        queues_.emplace_back(session.context, session.device, properties);
    }
}

void Queues::flush() const {
    for (const cl::CommandQueue& queue : queues_) {
        queue.flush();
    }
}

void Queues::finish() const {
    for (const cl::CommandQueue& queue : queues_) {
        queue.finish();
    }
}

} // namespace clmulti::raw
