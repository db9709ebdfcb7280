// What the public handles point to, and the one way into their private parts.
#pragma once

#include <clmulti/clmulti.hpp>

#include "core/program.hpp"
#include "core/submission.hpp"

namespace clmulti::detail {

struct RuntimeHandle {
    explicit RuntimeHandle(std::shared_ptr<Core> shared) : core(std::move(shared)) {}
    RuntimeHandle(const RuntimeHandle&) = delete;
    RuntimeHandle& operator=(const RuntimeHandle&) = delete;
    ~RuntimeHandle() { core->engine().wind_down(); }

    const std::shared_ptr<Core> core;
};

struct ParamCell {
    ElementType type;
    std::mutex mutex;
    std::vector<std::byte> value;
};

struct Handles {
    /// Each of these throws an Error for a default-constructed handle.
    static RuntimeHandle& runtime(const Launcher& launcher) {
        if (!launcher.runtime_) {
            refuse_empty(
                "a Device from Runtime::device() or a Runtime that has not been moved from");
        }
        return *launcher.runtime_;
    }
    static Core& core(const Launcher& launcher) { return *runtime(launcher).core; }
    static const KernelHandle& kernel(const Kernel& kernel) {
        if (!kernel.handle_) {
            refuse_empty("a Kernel from Program::kernel()");
        }
        return *kernel.handle_;
    }
    [[noreturn, gnu::noinline]] static void refuse_empty(const char* expected) {
        throw Error(std::string("expected ") + expected + ", given an empty one");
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
    static void attach(Launcher& launcher, std::shared_ptr<Core> core) {
        launcher.runtime_ = std::make_shared<RuntimeHandle>(std::move(core));
    }

    /// The handle inside a Kernel, a Program, a Graph, an Image or an AnyBuffer; and the reverse.
    template <class Public> static auto& inside(Public& object) { return object.handle_; }
    template <class Public, class Handle> static Public around(std::shared_ptr<Handle> handle) {
        Public object;
        object.handle_ = std::move(handle);
        return object;
    }
    static const std::shared_ptr<ParamCell>& cell(const AnyParam& param) { return param.cell_; }

    static Bytes bytes(const AnyBuffer& buffer) {
        return {buffer.handle_.get(),
                {buffer.offset_bytes_, buffer.offset_bytes_ + buffer.size_bytes()}};
    }
    static AnyBuffer view(HeldBytes bytes, ElementType type) {
        AnyBuffer buffer(type);
        buffer.handle_ = std::move(bytes.buffer);
        buffer.offset_bytes_ = bytes.range.begin;
        buffer.count_ = bytes.range.size() / type.size;
        return buffer;
    }
    static AnyBuffer slice(const AnyBuffer& buffer, Elements part) { return buffer.sliced(part); }

    /// Every Event is made here.
    static Event event(Receipt receipt) {
        Event event;
        event.engine_ = std::move(receipt.engine);
        event.ticket_ = number(receipt.ticket);
        return event;
    }
};

} // namespace clmulti::detail
