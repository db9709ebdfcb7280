// The axpy-sin workload, timed five ways, each of which is checked against lone launches.
#pragma once

#include "probe/measure/timing.hpp"
#include "probe/settings.hpp"
#include "raw/queues.hpp"

namespace clmulti::probe {

class AxpySinTest {
public:
    /// Scales what `settings` leaves open to the device, and runs the lone launches.
    AxpySinTest(raw::Session session, const Settings& settings);

    /// The workload's sizes, with no times.
    const AxpySin& shape() const { return shape_; }

    /// Sets combined_ms, serial_ms and parallel_ms.
    void time_plain_opencl(AxpySin& result);
    double clmulti_ms(const DeviceInfo& device) const;
    /// Sets host_ms and host_share. A loop that would take too long is timed on a part.
    void time_host_loop(AxpySin& result) const;

private:
    /// One launch's buffers.
    struct Pair {
        cl::Buffer x;
        cl::Buffer y;
        std::size_t size;
    };

    void scale_to_device(const Settings& settings);
    std::vector<Pair> make_pairs(std::size_t count, std::size_t size);
    void enqueue(const cl::CommandQueue& queue, const Pair& pair, int iterations);
    std::vector<float> read_outputs(const std::vector<Pair>& pairs) const;
    double run(const std::vector<Pair>& pairs, const raw::Queues& queues, int iterations);
    double run_checked(const char* way, const std::vector<Pair>& pairs, const raw::Queues& queues);
    void check(const char* way, const std::vector<float>& outputs) const;

    raw::Session session_;
    cl::CommandQueue queue_;
    cl::Kernel kernel_;
    std::size_t group_size_;
    AxpySin shape_;
    std::vector<float> inputs_;
    std::vector<float> expected_;
    std::vector<Pair> pairs_;
};

} // namespace clmulti::probe
