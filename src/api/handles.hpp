// What the public handles point to, and the one way into their private parts.
#pragma once

#include <clmulti/clmulti.hpp>

#include "api/recording.hpp"
#include "engine/engine.hpp"
#include "execute/launch/launches.hpp"

#include <future>

namespace clmulti::detail {

/// What the interface keeps for one runtime, beside its engine. Every handle holds it.
class Core {
public:
    Core(const std::shared_ptr<Engine>& started, bool checks);

    Engine& engine() const { return *shares_.front().engine; }
    /// Threads get different reference counts, so that their events do not contend for one.
    const std::shared_ptr<Engine>& engine_for_this_thread() const;

    BufferId next_buffer_id() { return BufferId{++buffers_made_}; }
    /// Kept for explain(), for a while even after their last handle has gone.
    void remember(std::shared_ptr<RunnableKernel> kernel);
    std::vector<std::shared_ptr<RunnableKernel>> kernels();

    const bool checking;
    /// A launch that touches at most this fits any device.
    const std::size_t bytes_that_always_fit;

private:
    struct alignas(64) Share {
        std::shared_ptr<Engine> engine;
    };

    std::array<Share, 16> shares_;
    alignas(64) std::atomic<std::uint32_t> buffers_made_ = 0;
    std::mutex mutex_;
    std::vector<std::shared_ptr<RunnableKernel>> kernels_;
    std::size_t forget_at_ = 0;
};

struct RuntimeHandle {
    explicit RuntimeHandle(std::shared_ptr<Core> shared) : core(std::move(shared)) {}
    RuntimeHandle(const RuntimeHandle&) = delete;
    RuntimeHandle& operator=(const RuntimeHandle&) = delete;
    ~RuntimeHandle() { core->engine().wind_down(); }

    const std::shared_ptr<Core> core;
    /// The library's reduction kernels, by their build flags.
    std::map<std::string, Kernel> reductions;
    std::mutex reductions_mutex;
};

struct BufferHandle {
    BufferHandle(std::shared_ptr<Core> owner, std::size_t bytes);
    BufferHandle(const BufferHandle&) = delete;
    BufferHandle& operator=(const BufferHandle&) = delete;
    ~BufferHandle() { core->engine().release(std::move(state)); }

    const std::shared_ptr<Core> core;
    /// The scheduler's, once a command has named it.
    std::unique_ptr<BufferState> state;
    /// It is a `cl_mem` of the user's.
    bool is_plain = false;
    /// For an image: the device that it is on.
    std::optional<DeviceIndex> image_device;
};

struct ProgramHandle;

/// Lives in its ProgramHandle.
struct KernelHandle {
    /// The limits of one device, or the tightest of all.
    struct Limits {
        std::size_t group_size = SIZE_MAX;
        Range::Sizes local{SIZE_MAX, SIZE_MAX, SIZE_MAX};
        /// What is left for `local` arguments.
        std::size_t local_bytes = SIZE_MAX;
        std::size_t constant_bytes = SIZE_MAX;
    };

    Core& core;
    ProgramHandle& program;
    std::shared_ptr<RunnableKernel> state;
    PerDevice<Limits> limits_by_device{};
    Limits limits{};
};

struct ProgramHandle {
    explicit ProgramHandle(std::shared_ptr<Core> owner) : core(std::move(owner)) {}
    ProgramHandle(const ProgramHandle&) = delete;
    ProgramHandle& operator=(const ProgramHandle&) = delete;
    ~ProgramHandle();

    const std::shared_ptr<Core> core;
    std::shared_future<std::shared_ptr<BuiltProgram>> built;
    std::mutex mutex;
    std::map<std::string, KernelHandle, std::less<>> kernels;
    /// Stands for writable program-scope variables: kernels that may use them all write this, on
    /// the device of the first launch.
    std::unique_ptr<BufferHandle> variables;
    std::atomic<DeviceIndex> variables_device = the_host;
};

struct ParamCell {
    ElementType type;
    std::mutex mutex;
    std::vector<std::byte> value;
};

struct Handles {
    /// Each of these throws an Error for a default-constructed handle.
    static RuntimeHandle& runtime(const Launcher& launcher) {
        return launcher.runtime_ ? *launcher.runtime_ : refuse_empty_device();
    }
    static Core& core(const Launcher& launcher) { return *runtime(launcher).core; }
    static const KernelHandle& kernel(const Kernel& kernel) {
        return kernel.handle_ ? *kernel.handle_ : refuse_empty_kernel();
    }

    static std::optional<DeviceIndex> device(const Launcher& launcher) {
        return launcher.device_ ? std::optional(device_at(*launcher.device_)) : std::nullopt;
    }
    static Device device_of(const Launcher& launcher, std::size_t index) {
        Device device;
        device.runtime_ = launcher.runtime_;
        device.device_ = index;
        return device;
    }
    static void attach(Launcher& launcher, std::shared_ptr<RuntimeHandle> runtime) {
        launcher.runtime_ = std::move(runtime);
    }

    /// The handle inside a Kernel, a Program, a Graph or an AnyBuffer.
    template <class Public> static auto& inside(Public& object) { return object.handle_; }
    static const std::shared_ptr<ParamCell>& cell(const AnyParam& param) { return param.cell_; }
    template <class AnImage> static auto& memory(AnImage& image) { return image.memory_; }

    static ByteRange bytes(const AnyBuffer& buffer) {
        return {buffer.offset_bytes_, buffer.offset_bytes_ + buffer.size_bytes()};
    }
    static AnyBuffer view(std::shared_ptr<BufferHandle> handle, ByteRange bytes, ElementType type) {
        AnyBuffer buffer(type);
        buffer.handle_ = std::move(handle);
        buffer.offset_bytes_ = bytes.begin;
        buffer.count_ = bytes.size() / type.size;
        return buffer;
    }
    static AnyBuffer slice(const AnyBuffer& buffer, Elements part) { return buffer.sliced(part); }

    static void read(const AnyBuffer& buffer, std::span<std::byte> to) { buffer.read_bytes(to); }

    static Event event(std::shared_ptr<Engine> engine, Ticket ticket) {
        Event event;
        event.engine_ = std::move(engine);
        event.ticket_ = number(ticket);
        return event;
    }

private:
    [[noreturn]] static RuntimeHandle& refuse_empty_device();
    [[noreturn]] static KernelHandle& refuse_empty_kernel();
};

} // namespace clmulti::detail
