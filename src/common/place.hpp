// Where bytes lie, and who provides room for them.
#pragma once

#include "common/device_index.hpp"
#include "common/slab_address.hpp"

#include <cstddef>
#include <memory>
#include <optional>

namespace clmulti::detail {

enum class MemoryKind : std::uint8_t {
    Svm,    ///< part of a coarse-grained SVM allocation
    Slab,   ///< without SVM: part of a `cl_mem` with a made-up address; see slab_address.hpp
    Plain,  ///< a `cl_mem` with no address, which has many readers or one writer
    Pinned, ///< host memory that devices reach directly
    Pageable,
};

/// Every allocation starts at a multiple of this, which suits the widest vector type.
inline constexpr std::size_t storage_alignment = 128;

struct Place {
    MemoryKind kind = MemoryKind::Pageable;
    DeviceIndex device = the_host;
    /// The first byte of the allocation, or the plain `cl_mem`.
    void* allocation = nullptr;
    std::size_t offset = 0;

    static Place on_host(const void* address, MemoryKind host_kind = MemoryKind::Pageable) {
        return {host_kind, the_host, const_cast<void*>(address), 0};
    }

    bool is_host() const { return device == the_host; }
    bool is_in_cl_mem() const { return kind == MemoryKind::Slab || kind == MemoryKind::Plain; }
    std::byte* address() const { return static_cast<std::byte*>(allocation) + offset; }
    /// That address, for a kernel's table.
    std::uint64_t word() const {
        return table_word(reinterpret_cast<std::uintptr_t>(allocation) + offset, allocation);
    }
    Place operator+(std::size_t bytes) const { return {kind, device, allocation, offset + bytes}; }
    friend bool operator==(const Place&, const Place&) = default;
};

/// Memory that is given back when the last copy of `owner` goes.
struct Storage {
    Place place;
    std::shared_ptr<void> owner;
};

struct StorageRequest {
    DeviceIndex device = the_host;
    /// Pinned and Slab are wishes, which may be met with pageable and plain memory.
    MemoryKind kind = MemoryKind::Pageable;
    std::size_t bytes = 0;
    /// Nothing more can be evicted, so unused parts of slabs no longer count against the limit.
    bool last_resort = false;
};

class Allocator {
public:
    virtual ~Allocator() = default;

    /// Empty when the limit or the driver leaves no room.
    virtual std::optional<Storage> allocate(const StorageRequest& request) = 0;
    /// A `cl_mem` that carries one copy from `device` to another device of its context.
    virtual Storage allocate_transit(DeviceIndex device, std::size_t bytes) = 0;
};

} // namespace clmulti::detail
