// Buffers of bytes: new ones, and ones over memory of the user's.
#pragma once

#include "core/core.hpp"

namespace clmulti::detail {

struct BufferHandle;

/// A part of a buffer, which must outlive this.
struct Bytes {
    BufferHandle* buffer = nullptr;
    ByteRange range;

    std::size_t size() const { return range.size(); }
    bool overlaps(const Bytes& other) const;
};

/// A part of a buffer that keeps the buffer alive.
struct HeldBytes {
    std::shared_ptr<BufferHandle> buffer;
    ByteRange range;

    operator Bytes() const { return {buffer.get(), range}; }
};

/// Calls that name it may still be in flight when it goes.
struct BufferHandle : std::enable_shared_from_this<BufferHandle> {
    /// It reads as zeros, and takes memory at its first use.
    BufferHandle(std::shared_ptr<Core> owner, std::size_t bytes);
    BufferHandle(std::shared_ptr<Core> owner, std::shared_ptr<UsersMemory> memory);
    BufferHandle(const BufferHandle&) = delete;
    BufferHandle& operator=(const BufferHandle&) = delete;
    ~BufferHandle();

    const std::shared_ptr<Core> core;
    /// The scheduler's, once a command has named it. Handles over the same memory share it.
    BufferState* state = nullptr;
    /// It is a `cl_mem` of the user's.
    bool is_plain = false;
    /// For an image, which counts as one byte: the device that it is on, and the buffer or image
    /// whose memory it was made over, if any.
    std::optional<DeviceIndex> image_device;
    HeldBytes backing;

private:
    std::unique_ptr<BufferState> own_state_;
    std::shared_ptr<UsersMemory> users_memory_;
};

inline bool Bytes::overlaps(const Bytes& other) const {
    return size() > 0 && other.size() > 0 && buffer->state == other.buffer->state &&
           range.overlaps(other.range);
}

inline HeldBytes new_bytes(const std::shared_ptr<Core>& core, std::size_t size) {
    return {std::make_shared<BufferHandle>(core, size), {0, size}};
}

/// A buffer, sub-buffer or image of the user's, used in place. All that lie in the same memory
/// are the same data, whenever they are wrapped. `call` is for messages.
HeldBytes wrap_memory(const std::shared_ptr<Core>& core, const cl::Memory& memory,
                      std::string_view call);

/// A buffer that lives in `host`, which is not empty, whenever it is not on a device.
HeldBytes wrap_host(const std::shared_ptr<Core>& core, const std::shared_ptr<void>& host,
                    std::size_t size);

} // namespace clmulti::detail
