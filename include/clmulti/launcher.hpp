// Starting work, on a device of the runtime's choosing or on a given one.
#pragma once

#include <clmulti/argument.hpp>
#include <clmulti/device_info.hpp>
#include <clmulti/kernel.hpp>
#include <clmulti/range.hpp>

#include <array>
#include <functional>
#include <optional>
#include <utility>

namespace clmulti {

namespace detail {
struct RuntimeHandle;
}

/// What Runtime and Device have in common.
class CLMULTI_API Launcher {
public:
    /// Checks the arguments against the kernel's parameters and returns at once.
    template <class... Args>
    Event launch(const Kernel& kernel, const Range& range, const Args&... args) const {
        return launch_with(kernel, range, arguments_of(args...));
    }

    /// The same, for an argument list made at run time.
    Event launch_with(const Kernel& kernel, const Range& range,
                      std::span<const Argument> arguments) const;

    /// Runs OpenCL code of your own in program order: `task(cl_command_queue, NativeBuffer...)`
    /// enqueues on that in-order queue and returns. It must not call the runtime.
    template <class Task, Usable... Buffers>
    Event native(Task task, const Buffers&... buffers) const {
        auto unpack = [task = std::move(task)](_cl_command_queue* queue,
                                               std::span<const NativeBuffer> memory) mutable {
            [&]<std::size_t... Index>(std::index_sequence<Index...>) {
                task(queue, memory[Index]...);
            }
            (std::index_sequence_for<Buffers...>());
        };
        return native_with(std::move(unpack), arguments_of(buffers...));
    }

protected:
    using NativeTask = std::function<void(_cl_command_queue*, std::span<const NativeBuffer>)>;

    Launcher() = default;
    Event native_with(NativeTask task, std::span<const Argument> buffers) const;

private:
    friend struct detail::Handles;
    std::shared_ptr<detail::RuntimeHandle> runtime_;
    std::optional<std::size_t> device_;
};

/// One device of a Runtime. Work started through it runs there, and data follows by itself.
class CLMULTI_API Device : public Launcher {
public:
    const DeviceInfo& info() const;
    const std::string& name() const { return info().name; }
    bool has_extension(std::string_view extension) const;

    /// Borrowed handles, valid as long as this Device.
    _cl_device_id* native_handle() const { return info().native; }
    _cl_context* native_context() const;

    /// Starts moving the buffer here ahead of its use.
    Event prefetch(const AnyBuffer& buffer) const;
};

} // namespace clmulti
