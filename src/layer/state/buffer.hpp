// A buffer or sub-buffer of the program's, and where its contents are.
#pragma once

#include "layer/state/context.hpp"

namespace clmulti::detail::layer {

/// The `cl_mem` is the driver's own, and forwarded commands use it as ever. Deferred commands use
/// its shadow, or the `cl_mem` itself if it is too large for one. Bytes are copied between the two
/// when the other side needs them. Apart from construction and destruction, all needs the
/// context's lock.
struct Buffer : std::enable_shared_from_this<Buffer> {
    using Handle = cl_mem;

    Buffer(cl_mem created, Context& owner, cl_mem_flags given_flags, std::size_t bytes);
    Buffer(cl_mem created, Buffer& whole, cl_mem_flags given_flags, ByteRange part);
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer();

    std::size_t size() const { return range.size(); }
    /// The buffer that a sub-buffer lies in; otherwise this one.
    Buffer& whole() { return parent_ ? *parent_ : *this; }
    bool has_flag(cl_mem_flags any) const { return (flags_ & any) != 0; }
    bool is_in_place() { return whole().keeping_ == Keeping::InPlace; }
    bool is_admitted() { return is_in_place() || whole().keeping_ == Keeping::Shadowed; }
    /// The core then holds a reference to the `cl_mem`.
    bool is_wrapped() const { return wrap_.buffer != nullptr; }

    /// Whether deferred commands can use it now. The core must have started.
    bool admit();
    /// After admit(), for a command of `queue` that is about to be deferred. Mode::Overwrite is for
    /// one that writes all of it.
    Bytes for_core(Queue& queue, Mode mode);
    /// For a command that is about to be forwarded, which must first wait for the backlog.
    void for_driver(bool writes);
    /// The same for good: from now on the driver may touch it in ways that the layer does not see.
    void leave_to_driver();

    /// Some programs go on using a mapping while kernels run, which works only with the `cl_mem`.
    void count_mapping(int change) { whole().mappings_ += change; }

    const std::shared_ptr<Context> context;
    const cl::Memory handle;
    /// Within the whole buffer.
    const ByteRange range;
    /// From 1. Unlike its handle, no other buffer of the process ever has it.
    const std::uint64_t serial = ++buffers_made;

private:
    enum class Keeping : std::uint8_t { Undecided, Shadowed, InPlace, DriverOnly };

    void note_use();
    const HeldBytes& wrap();
    void copy(Queue* queue, const ByteSet& bytes, bool to_shadow);
    void drop_shadow();

    static inline std::atomic<std::uint64_t> buffers_made = 0;
    const std::shared_ptr<Buffer> parent_;
    const cl_mem_flags flags_;

    // The rest is used in whole buffers only.
    Keeping keeping_ = Keeping::Undecided;
    int mappings_ = 0;
    /// Until it has a shadow: the `cl_mem` holds anything worth copying.
    bool has_contents_ = false;
    /// A command has named the `cl_mem`, so the driver has given it memory.
    bool is_used_ = false;
    HeldBytes wrap_;
    std::shared_ptr<BufferHandle> shadow_;
    ByteSet newer_in_driver_;
    /// If so, forwarded commands need not look at the sets.
    bool is_all_newer_in_driver_ = false;
    ByteSet newer_in_shadow_;
};

} // namespace clmulti::detail::layer
