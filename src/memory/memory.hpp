// All the memory of one runtime, by device.
#pragma once

#include "common/place.hpp"
#include "memory/host_memory.hpp"
#include "memory/scratch_pool.hpp"
#include "memory/slab_space.hpp"
#include "memory/transfer_arena.hpp"

#include <atomic>

namespace clmulti::detail {

/// Bytes of buffers that a device may hold: the limit, or by default most of its memory.
std::size_t capacity_of(const OpenDevice& device, std::optional<std::size_t> limit);

/// Buffers' storage is taken and given back by one thread at a time; the pools are thread-safe.
/// It outlives the storage it hands out.
class Memory final : public Allocator {
public:
    /// A small first slab of SVM is quicker to allocate, but launches then reach more slabs.
    Memory(const Topology& topology, std::optional<std::size_t> limit,
           std::size_t first_slab_bytes = SIZE_MAX);

    std::optional<Storage> allocate(const StorageRequest& request) override;
    Storage allocate_transit(DeviceIndex device, std::size_t bytes) override;

    PinnedPool& staging(DeviceIndex device) const { return *devices_[device]->staging; }
    ScratchPool& scratch(DeviceIndex device) const { return devices_[device]->scratch; }
    const SlabSpace& slabs() const { return slabs_; }
    /// Users' pinned arrays.
    PinnedPool& pinned() const { return *pinned_; }
    TransferArena& write_arena() const { return *write_arena_; }
    TransferArena& read_arena() const { return *read_arena_; }
    std::size_t svm_frees() const {
        std::size_t frees = 0;
        for (const auto& device : devices_) {
            frees += device->blocks.slabs_given_back();
        }
        return frees;
    }
    /// Frees the slabs that hold nothing.
    void give_back_idle() const {
        for (const auto& device : devices_) {
            device->blocks.trim(0);
        }
    }
    std::size_t peak_bytes(DeviceIndex device) const { return devices_[device]->peak_bytes; }

private:
    struct OnDevice {
        OnDevice(const OpenDevice& device, std::size_t capacity, std::size_t first_slab_bytes,
                 SlabSpace& slabs);

        std::size_t used() const { return blocks.used() - padding_bytes + own_bytes; }

        cl::Context context;
        std::size_t capacity_bytes;
        /// Cuts from SVM, or else from slabs.
        SlabAllocator blocks;
        /// Without SVM a block starts where a sub-buffer may. What that adds to `storage_alignment`
        /// does not count against the capacity, since the scheduler cannot foresee it.
        std::size_t alignment;
        std::size_t padding_bytes = 0;
        /// In `cl_mem`s that hold one replica each.
        std::size_t own_bytes = 0;
        std::atomic<std::size_t> peak_bytes = 0;
        std::shared_ptr<PinnedPool> staging;
        ScratchPool scratch;
        /// Apart from scratch, since drivers move these between devices.
        ScratchPool transit;
    };

    static std::optional<Storage> allocate_block(OnDevice& device, const StorageRequest& request);
    std::optional<Storage> allocate_own(OnDevice& device, const StorageRequest& request);

    SlabSpace slabs_;
    PerDevice<std::unique_ptr<OnDevice>> devices_;
    std::shared_ptr<PinnedPool> pinned_;
    /// Of the device that gains most by it, for data whose device is not known yet.
    std::shared_ptr<PinnedPool> shared_staging_;
    std::unique_ptr<TransferArena> write_arena_;
    std::unique_ptr<TransferArena> read_arena_;
};

} // namespace clmulti::detail
