// Where drivers differ in ways that they do not report.
#pragma once

#include <clmulti/device_info.hpp>

#include "common/fusing.hpp"

namespace clmulti::detail {

/// The defaults assume only what the specification promises.
struct Quirks {
    /// Kernel queues worth having.
    std::size_t queues = 8;
    /// Commands to keep in one queue. Past about twice this, NVIDIA's driver blocks in the enqueue
    /// call, which would stop every queue.
    std::size_t queue_depth = 512;
    /// Work-items that a compute unit keeps in flight, and how many of them it runs in one cycle.
    std::size_t items_per_unit = 2048;
    std::size_t lanes_per_unit = 64;
    /// Bytes of batch rows passed as a kernel argument, which saves uploading a table. Opening a
    /// device lowers it to what that device's parameters have room for.
    std::size_t inline_row_bytes = 0;
    /// Copies to and from pageable memory are faster through pinned memory.
    bool prefers_pinned = true;
    /// The `cl_mem_flags` that, with CL_MEM_ALLOC_HOST_PTR, make a buffer pinned host memory.
    std::uint64_t pinning_flags = 0;
    /// Commands that wait for a large copy, or that it waits for, hold up other queues too. So the
    /// host starts each such copy, and what needs it, only when it can run.
    bool waiting_copies_block = true;
    /// A copy may touch an SVM allocation while kernels use other bytes of it.
    bool copies_beside_kernels = false;
    /// The host may use SVM that no command is using, without mapping it.
    bool svm_is_host_memory = false;
    /// In a context of several devices, SVM does not stay in one device's own memory. The driver
    /// puts it in host memory, or allocates it on every device.
    bool spreads_shared_svm = false;
    /// Kernels run on the host's cores, so a thread that spins slows them.
    bool shares_host_cores = false;
    /// An event's callback comes as it ends, and no thread of the driver spins for it.
    bool calls_back_promptly = false;
    /// Polling an event shows that its command has hung. Otherwise the driver may look for that
    /// only on behalf of a wait or a callback; see watch_for_hang().
    bool polls_show_hangs = false;
    /// After each flush the device runs dry before it is given the queue's next command.
    bool flushes_drain = false;
    /// The driver leaves one core to the thread that waits for an event, and runs kernels on it.
    bool works_in_waits = false;
    /// The driver must not be entered by two threads at once.
    bool single_threaded = false;
    /// The driver aborts if two of its compiled variants of one kernel run at once; see
    /// VariantGuard.
    bool mixes_up_variants = false;
    /// The driver crashes if one thread makes or releases a sub-buffer while another enqueues a
    /// command on its parent.
    bool sub_buffers_race = false;
    /// The driver can deadlock when unlike devices of one context wait for each other.
    bool shares_only_with_twins = false;
    /// A launch costs a tenth less when SVM pointers are passed as integers and declared apart.
    bool prefers_addresses = false;
    /// A command that fails on the device stops all later commands of its context, so the end of
    /// one vouches for those before it.
    bool fails_as_a_whole = false;
    /// An event completes only after all work that was enqueued before it anywhere in its context;
    /// see Beacon.
    bool events_wait_for_all = false;
    /// Asked for a program's binary, the driver compiles every kernel in it, launched or not.
    bool binaries_are_costly = false;
    /// The driver estimates reciprocals in one way when it runs work-items as a vector, as it does
    /// in most lone launches, and in another when it does not.
    bool estimates_in_two_ways = false;
    /// -cl-kernel-arg-info fails the build of a program with a kernel that has no parameters.
    bool describes_no_bare_kernel = false;
    /// The driver aborts if a thread makes a queue once its thread-local objects are being
    /// destroyed, as the main thread's are while it finishes the work that main() left.
    bool queues_need_thread_locals = false;
    Fusing fusing{};
};

Quirks quirks_of(const DeviceInfo& device);

} // namespace clmulti::detail
