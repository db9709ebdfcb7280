// The contexts and programs that many sequences share, because they are slow to make.
#pragma once

#include "layer/sequence/api.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace layer_test {

/// How a program is made. All but the last hold buffer_kernels.cl.
enum class Origin : std::uint8_t {
    Source,
    OtherFlags,
    Binary,
    BinaryWithOtherFlags,
    Linked,
    Images
};

/// A context, whose programs are built when first asked for, by any thread.
class Context {
public:
    Context(const Api& api, std::vector<cl_device_id> its_devices);
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    cl_program program(Origin origin);
    /// A new program, which the caller releases.
    cl_program build(Origin origin);

    const std::vector<cl_device_id> devices;
    cl_context handle;
    bool has_images;
    bool has_svm;
    bool has_out_of_order_queues;

private:
    cl_program from_source(const char* text, std::size_t size) const;
    cl_program from_binaries();
    cl_program linked() const;

    const Api& cl_;
    std::recursive_mutex mutex_;
    std::map<Origin, cl_program> programs_;
};

/// What a sequence must allow for, in the driver that it meets.
struct Limits {
    /// The strict driver has no images, rectangles or out-of-order queues, fails the test on a bad
    /// argument, runs callbacks under its lock, and delivers downloads only after a wait.
    bool is_strict = false;
    /// An event completes only after all earlier commands of its context, so none of them may stay
    /// unflushed, or behind a user event.
    bool events_follow_all = false;
    /// NVIDIA's real driver takes a small write's data during the call, can crash on releasing one
    /// of two sub-buffers, gives one thread's error to another's wait for the queue, and answers
    /// some bad calls differently each time.
    bool is_nvidia = false;
    /// The flags for pinned memory. None where it takes a vendor's flag too.
    cl_mem_flags pinned = CL_MEM_ALLOC_HOST_PTR;
};

struct World {
    /// The first context has the first of the devices, and the second has all of them.
    World(const Api& api, const std::vector<cl_device_id>& devices, Limits its_limits)
        : cl(api),
          limits(its_limits), contexts{Context(api, {devices.front()}), Context(api, devices)} {}

    const Api& cl;
    const Limits limits;
    std::array<Context, 2> contexts;
};

} // namespace layer_test
