// A set of plain OpenCL queues on one device.
#pragma once

#include "raw/session.hpp"

#include <vector>

namespace clmulti::raw {

/// Whether the device offers CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE.
bool has_out_of_order_queues(const Session& session);

class Queues {
public:
    Queues(const Session& session, std::size_t count, cl_command_queue_properties properties = 0);

    std::size_t size() const { return queues_.size(); }

    /// Indices wrap around, so that consecutive ones take the queues in turn.
    const cl::CommandQueue& operator[](std::size_t index) const {
        return queues_[index % queues_.size()];
    }

    void flush() const;
    /// Waits for one queue after another. Call flush() first, or a driver may run them so too.
    void finish() const;

private:
    std::vector<cl::CommandQueue> queues_;
};

} // namespace clmulti::raw
