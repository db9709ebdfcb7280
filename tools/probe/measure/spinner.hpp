// Kernels of a known length that are too small to fill any device.
#pragma once

#include "raw/queues.hpp"

namespace clmulti::probe {

/// The arguments of one launch of cl/probe/spin.cl.
struct Operands {
    cl::Buffer seed;
    cl::Buffer room;
};

/// The kernel's `room`.
struct Room {
    cl_uint inside = 0;
    cl_uint most_inside = 0;
    cl_uint finished = 0;
    cl_uint result = 0;
};

class Spinner {
public:
    /// Builds the kernel, and finds a length well above the cost of a launch.
    Spinner(raw::Session session, DeviceKind kind);

    /// Sets how long a kernel is, and how many turns that takes. The constructor has called it.
    void find_speed();

    const raw::Session& session() const { return session_; }
    const cl::CommandQueue& queue() const { return queue_; }
    /// An empty launch and the wait for it, at best.
    double idle_ms() const { return idle_ms_; }
    double kernel_ms() const { return kernel_ms_; }

    cl::Buffer zeros(std::size_t bytes, cl_mem_flags access) const;
    /// Each with buffers of its own.
    std::vector<Operands> operands(std::size_t count) const;
    Room read_room(const Operands& operands) const;

    /// One work-item that computes for about `ms`.
    void enqueue(const cl::CommandQueue& queue, const Operands& operands, double ms,
                 cl::Event* event = nullptr, const std::vector<cl::Event>* waits = nullptr);
    /// The same on queue(), with buffers that no other launch is given.
    void enqueue_own(double ms) { enqueue(queue_, own_, ms); }
    double time_alone(double ms);

    /// Times one kernel for each of `operands`, dealt to the queues in turn. With `events`, each
    /// launch makes one.
    double time_together(const raw::Queues& queues, const std::vector<Operands>& operands,
                         std::vector<cl::Event>* events = nullptr, bool flush = true);

private:
    raw::Session session_;
    cl::CommandQueue queue_;
    cl::Kernel kernel_;
    Operands own_;
    bool on_host_;
    double idle_ms_ = 0;
    double kernel_ms_ = 0;
    double turns_per_ms_ = 1;
};

} // namespace clmulti::probe
