// Making buffers: new ones, and ones over memory of the user's.
#include "api/buffer.hpp"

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

std::shared_ptr<BufferHandle> handle_over(const std::shared_ptr<Core>& core, cl_mem memory,
                                          bool is_image) {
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
    const DeviceIndex device =
        device_in(core->engine().topology(), query<CL_MEM_CONTEXT>(held)(), call);
    auto handle = std::make_shared<BufferHandle>(core, is_image ? 1 : query<CL_MEM_SIZE>(held));
    handle->state->adopt(storage_of(held, device));
    handle->is_plain = true;
    handle->image_device = is_image ? std::optional(device) : std::nullopt;
    return handle;
}

} // namespace

AnyBuffer detail::new_buffer(const std::shared_ptr<Core>& core, ElementType type,
                             std::size_t count) {
    // What does not fit a device lives on the host.
    static const std::size_t host_bytes = host_memory_bytes();
    std::pair<std::size_t, std::string_view> roomiest{host_bytes, "the host"};
    for (const OpenDevice& device : core->engine().topology()) {
        roomiest = std::max(roomiest, {device.info.memory_bytes, device.info.name});
    }
    const std::size_t bytes = checked_bytes("buffer", type, count, roomiest.first, roomiest.second);
    return Handles::view(std::make_shared<BufferHandle>(core, bytes), {0, bytes}, type);
}

AnyBuffer Runtime::allocate(ElementType type, std::size_t count) const {
    return new_buffer(Handles::runtime(*this).core, type, count);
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
    AnyBuffer buffer = allocate(type, count);
    if (count > 0) {
        const bool is_ours = Handles::core(*this).engine().memory().pinned().contains(
            pinned.get(), buffer.size_bytes());
        Handles::inside(buffer)->state->adopt(
            {Place::on_host(pinned.get(), is_ours ? MemoryKind::Pinned : MemoryKind::Pageable),
             pinned});
    }
    return buffer;
}

AnyBuffer Runtime::adopt(ElementType type, _cl_mem* memory) const {
    const auto handle = handle_over(Handles::runtime(*this).core, memory, false);
    return Handles::view(handle, handle->state->whole(), type);
}

Image Runtime::wrap_image(Native<_cl_mem> image) const {
    Image result;
    Handles::memory(result) =
        Handles::view(handle_over(Handles::runtime(*this).core, image.get(), true), {0, 1},
                      element_type_of<std::byte>());
    return result;
}

} // namespace clmulti
