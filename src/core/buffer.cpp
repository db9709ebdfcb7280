#include "core/buffer.hpp"

#include "core/submission.hpp"
#include "execute/disposal.hpp"

namespace clmulti::detail {

/// The one state that all handles over a piece of the user's memory share.
struct UsersMemory {
    explicit UsersMemory(Engine& owner) : engine(owner) {}
    UsersMemory(const UsersMemory&) = delete;
    UsersMemory& operator=(const UsersMemory&) = delete;
    ~UsersMemory() { engine.release(std::move(state)); }

    Engine& engine;
    std::unique_ptr<BufferState> state;
    std::atomic<std::size_t> handles = 0;
};

namespace {

/// The state that the memory already has, or else a new one; and whether it is new.
std::pair<std::shared_ptr<UsersMemory>, bool> users_memory(Core& core, Storage storage,
                                                           std::size_t size) {
    auto& [mutex, known, prune_at] = core.wrapped;
    const std::scoped_lock lock(mutex);
    if (known.size() > prune_at) {
        std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
        prune_at = 2 * known.size();
    }
    std::weak_ptr<UsersMemory>& entry = known[storage.place.allocation];
    if (auto memory = entry.lock()) {
        return {std::move(memory), false};
    }
    auto memory = std::make_shared<UsersMemory>(core.engine());
    memory->state = std::make_unique<BufferState>(core.next_buffer_id(), size);
    memory->state->adopt(std::move(storage));
    entry = memory;
    return {std::move(memory), true};
}

/// The buffer that a sub-buffer lies in, or what an image was made over; else null.
cl::Memory parent_of(const cl::Memory& memory, bool is_image) {
    cl_mem parent = nullptr;
    check(
        clGetMemObjectInfo(memory(), CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, nullptr),
        "clGetMemObjectInfo");
    if (parent == nullptr && is_image) {
        check(clGetImageInfo(memory(), CL_IMAGE_BUFFER, sizeof(cl_mem), &parent, nullptr),
              "clGetImageInfo");
    }
    return cl::Memory(parent, true);
}

/// With a task that claims to overwrite the bytes.
void forget_failures_in(const Bytes& bytes, DeviceIndex device) {
    Submission submission(*bytes.buffer->core, device, nullptr);
    submission.command().action = std::make_shared<NativeCall>(
        NativeCall{[](cl_command_queue, std::span<const NativeBuffer>) {}, {NativeBuffer{}}, {1}});
    submission.touch(bytes, Mode::Overwrite, 0);
    submission.commit();
}

} // namespace

BufferHandle::BufferHandle(std::shared_ptr<Core> owner, std::size_t bytes)
    : core(std::move(owner)),
      own_state_(std::make_unique<BufferState>(core->next_buffer_id(), bytes)) {
    state = own_state_.get();
}

BufferHandle::BufferHandle(std::shared_ptr<Core> owner, std::shared_ptr<UsersMemory> memory)
    : core(std::move(owner)), state(memory->state.get()), users_memory_(std::move(memory)) {
    ++users_memory_->handles;
}

BufferHandle::~BufferHandle() {
    if (users_memory_) {
        --users_memory_->handles;
    }
    if (is_plain) {
        // If it is wrapped again meanwhile, later calls must find those that are in flight.
        core->engine().release({}, std::move(users_memory_));
        // The user's next call into such a driver must not meet the dispatcher's.
        if (any_single_threaded(core->engine().topology())) {
            core->engine().finish_releases();
        }
    } else if (own_state_) {
        core->engine().release(std::move(own_state_));
    }
}

HeldBytes wrap_memory(const std::shared_ptr<Core>& core, const cl::Memory& memory,
                      std::string_view call) {
    const DeviceIndex device =
        device_in(core->engine().topology(), query<CL_MEM_CONTEXT>(memory)(), call);
    const bool is_image = query<CL_MEM_TYPE>(memory) != CL_MEM_OBJECT_BUFFER;
    const cl::Memory parent = parent_of(memory, is_image);
    const bool is_part = parent() != nullptr && !is_image;
    const cl::Memory& whole = is_part ? parent : memory;
    const auto size_of = [&](const cl::Memory& each) {
        return is_image ? 1 : query<CL_MEM_SIZE>(each);
    };
    const std::size_t begin = is_part ? query<CL_MEM_OFFSET>(memory) : 0;

    // Its last release may run the user's destructor callbacks.
    const Storage storage{{MemoryKind::Plain, device, whole()}, make_foreign(cl::Memory(whole))};
    const auto [shared, is_new] = users_memory(*core, storage, size_of(whole));
    HeldBytes wrap{std::make_shared<BufferHandle>(core, shared), {begin, begin + size_of(memory)}};
    wrap.buffer->is_plain = true;
    if (is_image) {
        wrap.buffer->image_device = device;
        wrap.buffer->backing = parent() != nullptr ? wrap_memory(core, parent, call) : HeldBytes{};
    }
    if (!is_new && shared->handles == 1) {
        // A failure that has spoilt the data goes with the last wrap.
        forget_failures_in(wrap, device);
    }
    return wrap;
}

HeldBytes wrap_host(const std::shared_ptr<Core>& core, const std::shared_ptr<void>& host,
                    std::size_t size) {
    const bool is_pinned = core->engine().memory().pinned().contains(host.get(), size);
    const Place place =
        Place::on_host(host.get(), is_pinned ? MemoryKind::Pinned : MemoryKind::Pageable);
    return {std::make_shared<BufferHandle>(core, users_memory(*core, {place, host}, size).first),
            {0, size}};
}

} // namespace clmulti::detail
