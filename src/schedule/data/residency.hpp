// Finds room on a device for what a command touches, evicting cold data when it must.
#pragma once

#include "schedule/data/coherence.hpp"

namespace clmulti::detail {

/// What one command needs of one buffer: a single replica that holds `range`.
struct Demand {
    BufferState* buffer = nullptr;
    ByteRange range;
    /// It begins at a multiple of this. So a part keeps the alignment that its bytes have in the
    /// whole.
    std::size_t alignment = storage_alignment;
};

/// One demand for each buffer. Unless `loose_pointers`, it includes the byte that pointers name.
std::vector<Demand> demands_of(std::span<const Access> accesses, bool loose_pointers);

/// The device memory that the demands take at the least.
std::size_t bytes_needed(std::span<const Demand> demands);

bool fit_on(const DeviceTraits& device, std::span<const Demand> demands);

/// Thrown while planning a command that would read what a failed one should have written.
struct LostData {
    FailurePtr failure;
};

/// The replica that serves each access of one command.
struct Binding {
    SmallVector<Touch, 6> list;
    /// Each is the only valid copy of what it serves, so writing it outdates no other.
    bool is_at_home = true;

    std::span<const Touch> touches() const { return {list.data(), list.size()}; }
};

/// How large new replicas are made. Once a command has had to make do with the smallest, it must
/// go on doing so when it tries again, or it would evict its own data for ever.
enum class Fit : std::uint8_t { Generous, Tight };

class Residency {
public:
    Residency(const Devices& devices, Allocator& allocator, Window& window, Transfers& transfers,
              Stats& stats);

    /// Finds a replica on `device` for each access, and plans the transfers that make them current.
    /// False means that memory is on its way back: try again when steps have retired. Throws an
    /// Error when there will be no room.
    bool bind(std::span<const Access> accesses, DeviceIndex device, bool loose_pointers, Fit& fit,
              Binding& binding) {
        return bind_at_home(accesses, device, binding) ||
               bind_slowly(accesses, device, loose_pointers, fit, binding);
    }

    /// The same if every buffer is at home on the device or ready there, and otherwise false.
    bool bind_at_home(std::span<const Access> accesses, DeviceIndex device, Binding& binding) {
        binding.list.clear();
        // Also if it fails, or the next command would seem to need what this one found.
        const std::uint64_t use = ++clock_;
        for (const Access& access : accesses) {
            Replica* home = access.buffer->home;
            if (home == nullptr) {
                home = access.buffer->ready_on(device, access.range, access.mode != Mode::Read);
            }
            if (home == nullptr || home->device() != device) {
                return false;
            }
            home->last_use = use;
            Touch& touch = binding.list.emplace_back();
            touch.replica = home;
            touch.range = access.range;
            touch.stripes = access.stripes;
            touch.mode = access.mode;
            touch.parameter = access.parameter;
        }
        return true;
    }

    /// Undoes a native task's move of the buffer to `cl_mem`s, which a table cannot point into.
    void return_to_svm(BufferState& buffer);

    /// Marks as current what a bound command writes. Returns the steps, if any, that bring
    /// it back to users' `cl_mem`s.
    StepIds finish(const Binding& binding) {
        return binding.is_at_home ? StepIds() : finish_slowly(binding.touches());
    }

    /// Frees the buffer's memory once the steps that use it have retired.
    void release(BufferState& buffer);

    /// Changes whenever a living buffer loses a replica, or gains one beside another on the same
    /// device.
    std::uint64_t epoch() const { return epoch_; }

    static void throw_if_lost(const Access& access);

private:
    using AgeList =
        boost::intrusive::list<Replica,
                               boost::intrusive::member_hook<Replica, AgeHook, &Replica::age>,
                               boost::intrusive::constant_time_size<false>>;

    struct Memory {
        /// Evictable replicas, roughly from least to most recently used.
        AgeList by_age;
        /// Dropped or evicted, but still in use by steps in flight.
        BytesHeld returning;
        std::size_t evicted_since_saving = 0;
    };

    bool bind_slowly(std::span<const Access> accesses, DeviceIndex device, bool loose_pointers,
                     Fit& fit, Binding& binding);
    StepIds finish_slowly(std::span<const Touch> touches);
    /// Spares the replicas that serve the demands from eviction. Returns their buffers' whole size.
    std::size_t mark_in_use(std::span<const Demand> demands, DeviceIndex device);
    bool provide_all(std::span<const Demand> demands, DeviceIndex device, Fit& fit);
    bool provide_tightly(std::span<const Demand> demands, DeviceIndex device);
    Replica* existing(const Demand& demand, DeviceIndex device) const;
    ByteRange generous_extent(const Demand& demand, DeviceIndex device, bool wholes_fit) const;
    Replica* create(BufferState& buffer, ByteRange extent, DeviceIndex device, MemoryKind kind,
                    bool last_resort = false);
    Replica& host_replica(BufferState& buffer, MemoryKind kind);
    /// Takes over the data of the replicas on its device that it covers, and drops them.
    void absorb_others(Replica& replica);
    /// Neither used since it was listed nor needed by the command being bound.
    bool is_cold(const Replica& replica) const {
        return replica.last_use == replica.listed_use && replica.last_use != clock_;
    }
    bool evict_cold(DeviceIndex device, std::size_t bytes);
    /// Starts the downloads for the replicas that will be evicted next.
    void save_ahead(DeviceIndex device);
    /// Copies to the host what only the replica holds.
    void save(const Replica& replica);
    void evict(Replica& replica);
    void drop(Replica& replica);

    const Devices& devices_;
    Allocator& allocator_;
    Window& window_;
    Transfers& transfers_;
    Stats& stats_;
    PerDevice<Memory> memory_;
    /// Counts tries at binding a command.
    std::uint64_t clock_ = 0;
    std::uint64_t epoch_ = 0;
};

} // namespace clmulti::detail
