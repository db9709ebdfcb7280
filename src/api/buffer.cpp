// Making buffers, and writing, reading, filling, copying and prefetching them.
#include "api/submission.hpp"
#include "core/transfers.hpp"
#include "platform/host.hpp"

#include <fmt/format.h>

#include <cstring>

namespace clmulti {

using namespace detail;

namespace {

std::size_t checked_bytes(std::string_view call, ElementType type, std::size_t count,
                          std::size_t most, std::string_view holder) {
    refuse_if_forked();
    if (count > most / type.size) {
        throw Error(
            fmt::format("{}: {} elements of {} bytes exceed the {} bytes of memory that {} has",
                        call, count, type.size, most, holder));
    }
    return count * type.size;
}

HeldBytes checked_wrap(const Runtime& runtime, cl_mem memory, bool is_image) {
    const char* call = is_image ? "wrap_image" : "wrap";
    refuse_if_forked();
    if (memory == nullptr) {
        throw Error(fmt::format("{}: expected a cl_mem, given a null one", call));
    }
    const detail::cl::Memory held(memory, true);
    if ((query<CL_MEM_TYPE>(held) != CL_MEM_OBJECT_BUFFER) != is_image) {
        throw Error(is_image ? "wrap_image: expected an image, given a buffer"
                             : "wrap: expected a buffer, given an image; use wrap_image");
    }
    return wrap_memory(Handles::runtime(runtime).core, held, call);
}

void check_same_size(std::string_view call, const AnyBuffer& buffer, std::size_t host_bytes) {
    if (host_bytes != buffer.size_bytes()) {
        throw Error(fmt::format("{}: expected {} elements, as many as the buffer has, given {}",
                                call, buffer.size(), host_bytes / buffer.element_type().size));
    }
}

/// The event of `submit(Bytes)`, which is not called for an empty buffer.
template <class Submit> Event transfer(const AnyBuffer& buffer, const Submit& submit) {
    return buffer.empty() ? Event() : Handles::event(submit(Handles::bytes(buffer)));
}

} // namespace

Bytes detail::own_bytes(const Core& core, const AnyBuffer& buffer, std::string_view call) {
    const Bytes bytes = Handles::bytes(buffer);
    if (bytes.buffer != nullptr && bytes.buffer->core.get() != &core) {
        throw Error(
            fmt::format("{}: expected a buffer of this Runtime, given one of another", call));
    }
    return bytes;
}

AnyBuffer Runtime::allocate(ElementType type, std::size_t count) const {
    const std::shared_ptr<Core>& core = Handles::runtime(*this).core;
    // What does not fit a device lives on the host.
    static const std::size_t host_bytes = host_memory_bytes();
    std::pair<std::size_t, std::string_view> roomiest{host_bytes, "the host"};
    for (const OpenDevice& device : core->engine().topology()) {
        roomiest = std::max(roomiest, {device.info.memory_bytes, device.info.name});
    }
    const std::size_t bytes = checked_bytes("buffer", type, count, roomiest.first, roomiest.second);
    return Handles::view(new_bytes(core, bytes), type);
}

std::shared_ptr<void> Runtime::allocate_pinned(ElementType type, std::size_t count) const {
    const std::size_t bytes = checked_bytes("pinned", type, count, host_memory_bytes(), "the host");
    if (bytes == 0) {
        return nullptr;
    }
    std::shared_ptr<void> memory = Handles::core(*this).engine().memory().pinned().allocate(bytes);
    std::memset(memory.get(), 0, bytes);
    return memory;
}

AnyBuffer Runtime::adopt(ElementType type, const std::shared_ptr<void>& pinned,
                         std::size_t count) const {
    refuse_if_forked();
    return count == 0
               ? allocate(type, 0)
               : Handles::view(wrap_host(Handles::runtime(*this).core, pinned, count * type.size),
                               type);
}

AnyBuffer Runtime::adopt(ElementType type, _cl_mem* memory) const {
    return Handles::view(checked_wrap(*this, memory, false), type);
}

Image Runtime::wrap_image(Native<_cl_mem> image) const {
    return Handles::around<Image>(checked_wrap(*this, image.get(), true).buffer);
}

Event AnyBuffer::write_bytes(std::span<const std::byte> from) const {
    check_same_size("write", *this, from.size());
    return empty() ? Event() : write_now(Handles::bytes(*this), from.data());
}

void AnyBuffer::read_bytes(std::span<std::byte> to) const {
    check_same_size("read_into", *this, to.size());
    transfer(*this, [&](const Bytes& from) { return submit_read(from, to.data()); }).wait();
}

std::pair<Event, std::shared_ptr<const void>> AnyBuffer::read_later() const {
    if (empty()) {
        return {};
    }
    auto [receipt, values] = submit_read(Handles::bytes(*this));
    return {Handles::event(std::move(receipt)), std::move(values)};
}

Event AnyBuffer::fill_bytes(std::span<const std::byte> pattern) const {
    return transfer(*this, [&](const Bytes& to) { return submit_fill(to, pattern); });
}

Event detail::copy_buffer(Core& core, const AnyBuffer& from, const AnyBuffer& to,
                          std::optional<DeviceIndex> device) {
    const Bytes source = own_bytes(core, from, "copy");
    if (source.size() != own_bytes(core, to, "copy").size()) {
        throw Error(fmt::format("copy: expected buffers of equal size, given {} and {} elements",
                                from.size(), to.size()));
    }
    return transfer(to, [&](const Bytes& target) { return submit_copy(source, target, device); });
}

Event Runtime::copy_bytes(const AnyBuffer& from, const AnyBuffer& to) const {
    return copy_buffer(Handles::core(*this), from, to);
}

Event Device::prefetch(const AnyBuffer& buffer) const {
    own_bytes(Handles::core(*this), buffer, "prefetch");
    const DeviceIndex device = Handles::device(*this).value_or(device_at(0));
    return transfer(buffer, [&](const Bytes& bytes) { return submit_prefetch(bytes, device); });
}

} // namespace clmulti
