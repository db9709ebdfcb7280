// The real scheduler on devices that do not exist. Its user picks when each step ends.
#pragma once

#include "schedule/scheduler.hpp"

#include <list>

namespace clmulti::detail::simulation {

/// `kernel void fake(global const uchar* x, global uchar* y, ulong factor)`
class FakeKernel final : public KernelState {
public:
    enum Argument : std::uint16_t { X, Y, Factor, ArgumentCount };

    /// The signature of a kernel that cannot tell how it is launched.
    static Signature usual_signature();

    using KernelState::KernelState;

    /// Of its batched form, and as KernelForms::fusion_family().
    std::size_t group_limit = 256;
    std::size_t family = 0;
};

/// Compiles nothing. Every kernel must be a FakeKernel.
class FakeForms final : public KernelForms {
public:
    std::size_t batched_group_limit(KernelState& kernel, DeviceIndex /*device*/) override {
        return static_cast<FakeKernel&>(kernel).group_limit;
    }
    const WordMovers* word_movers() override { return nullptr; }
    std::size_t fusion_family(KernelState& kernel, DeviceIndex /*device*/) override {
        return static_cast<FakeKernel&>(kernel).family;
    }
    std::shared_ptr<FusedForm> fuse(std::span<const std::shared_ptr<KernelState>> kernels,
                                    DeviceIndex device) override;

    /// The state that new forms have, and all that have been asked for.
    FusedForm::State new_state = FusedForm::State::Ready;
    std::vector<std::shared_ptr<FusedForm>> fused;
};

/// Gives host memory for every kind of storage, up to each device's capacity.
class FakeAllocator final : public Allocator {
public:
    explicit FakeAllocator(const Devices& devices);

    std::optional<Storage> allocate(const StorageRequest& request) override;
    Storage allocate_transit(DeviceIndex device, std::size_t bytes) override;

    std::size_t free_bytes(DeviceIndex device) const { return free_bytes_[device]; }

    /// Sees each new allocation, which is otherwise left untouched.
    std::function<void(std::span<std::byte>)> on_allocate = [](std::span<std::byte>) {};

private:
    Storage new_storage(DeviceIndex device, MemoryKind kind, std::size_t bytes) const;

    PerDevice<std::size_t> free_bytes_;
};

/// Bytes of a buffer, or of none.
struct Slice {
    Slice() = default;
    Slice(BufferState& whole) : buffer(&whole), range(whole.whole()) {}
    Slice(BufferState& of, std::size_t begin, std::size_t end) : buffer(&of), range{begin, end} {}

    Access access(Mode mode, std::uint16_t parameter = no_parameter) const {
        return {buffer, range, range.begin, mode, parameter};
    }

    BufferState* buffer = nullptr;
    ByteRange range;
};

/// One work-item for each byte of `y`. A `factor` of 0 discards `y`.
Command launch_of(FakeKernel& kernel, const Slice& x, const Slice& y, Word factor = 3);

/// Stands where the engine and the executor do.
class FakeMachine {
public:
    explicit FakeMachine(const Devices& devices, const SchedulerSettings& settings = {});
    FakeMachine(const FakeMachine&) = delete;
    FakeMachine& operator=(const FakeMachine&) = delete;
    virtual ~FakeMachine() = default;

    FakeKernel& new_kernel(Signature signature = FakeKernel::usual_signature());
    BufferState& new_buffer(std::size_t bytes);
    void release(BufferState& buffer);

    /// Plans the command, calling end_one() for as long as it must wait for memory.
    Ticket submit(const Command& command);
    /// Closes the window and hands its steps to their lanes.
    void close();
    /// Closes the window and ends every step.
    void finish();

    /// Steps that have been handed over and have not ended, in the order they were.
    const std::vector<Step*>& unfinished() const { return unfinished_; }
    /// Those that neither their lane nor their waits hold back.
    std::vector<Step*> ready();
    /// Reports the end of a ready step, as seen at once.
    void end(Step& step, FailurePtr failure = {});
    /// The same, when nobody has looked since `last_look`.
    void end_unwatched(Step& step, double last_look);

    FakeAllocator allocator;
    FakeForms forms;
    Scheduler scheduler;
    /// Sees each step as it is handed over, in that order.
    std::function<void(const Step&)> on_start = [](const Step&) {};
    /// Simulated seconds, above 0 as the real clock's are.
    double now = 1;

protected:
    /// Ends one of the ready steps, of which there is at least one.
    virtual void end_one(std::span<Step* const> ready_steps) = 0;

private:
    void make_progress();

    std::vector<std::shared_ptr<FakeKernel>> kernels_;
    std::list<BufferState> buffers_;
    std::vector<Step*> unfinished_;
    Ticket next_ticket_{};
    BufferId last_buffer_{};
};

} // namespace clmulti::detail::simulation
