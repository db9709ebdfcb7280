#include "simulation/fake_machine.hpp"

#include <algorithm>
#include <stdexcept>

namespace clmulti::detail::simulation {

Signature FakeKernel::usual_signature() {
    constexpr ElementType byte = element_type_of<std::uint8_t>();
    return {.name = "fake",
            .parameters = {{"x", "uchar*", Parameter::Kind::Global, byte, 1, 1, false},
                           {"y", "uchar*", Parameter::Kind::Global, byte, 1, 1, true},
                           {"factor", "ulong", Parameter::Kind::Value, element_type_of<Word>(),
                            sizeof(Word), sizeof(Word), false}},
            .required_local = {},
            .sees_groups = false,
            .sees_extent = false,
            .has_program_state = false,
            .prints = false,
            .has_barriers = false,
            .has_local_variables = false};
}

std::shared_ptr<FusedForm>
FakeForms::fuse(std::span<const std::shared_ptr<KernelState>> /*kernels*/, DeviceIndex /*device*/) {
    const auto& form = fused.emplace_back(std::make_shared<FusedForm>());
    form->max_group_size = 256;
    form->state = new_state;
    return form;
}

FakeAllocator::FakeAllocator(const Devices& devices) {
    for (const DeviceTraits& device : devices) {
        free_bytes_.push_back(device.capacity_bytes);
    }
}

Storage FakeAllocator::new_storage(DeviceIndex device, MemoryKind kind, std::size_t bytes) const {
    const auto memory = std::make_shared_for_overwrite<std::byte[]>(bytes);
    on_allocate({memory.get(), bytes});
    return {{kind, device, memory.get(), 0}, memory};
}

std::optional<Storage> FakeAllocator::allocate(const StorageRequest& request) {
    if (request.device == the_host) {
        return new_storage(the_host, request.kind, request.bytes);
    }
    std::size_t& left = free_bytes_[request.device];
    if (request.bytes > left) {
        return std::nullopt;
    }
    left -= request.bytes;
    Storage storage = new_storage(request.device, request.kind, request.bytes);
    storage.owner = {
        nullptr, [&left, bytes = request.bytes, held = storage.owner](void*) { left += bytes; }};
    return storage;
}

Storage FakeAllocator::allocate_transit(DeviceIndex device, std::size_t bytes) {
    return new_storage(device, MemoryKind::Plain, bytes);
}

Command launch_of(FakeKernel& kernel, const Slice& x, const Slice& y, Word factor) {
    Command command;
    Launch& launch = command.action.emplace<Launch>();
    launch.kernel = &kernel;
    launch.range = y.range.size();
    launch.words = {0, 0, factor};
    if (x.buffer != nullptr) {
        command.accesses.push_back(x.access(Mode::Read, FakeKernel::X));
    }
    command.accesses.push_back(
        y.access(factor == 0 ? Mode::Overwrite : Mode::ReadWrite, FakeKernel::Y));
    return command;
}

FakeMachine::FakeMachine(const Devices& devices, const SchedulerSettings& settings)
    : allocator(devices), scheduler({devices, allocator, forms, settings}) {}

FakeKernel& FakeMachine::new_kernel(Signature signature) {
    return *kernels_.emplace_back(std::make_shared<FakeKernel>(std::move(signature)));
}

BufferState& FakeMachine::new_buffer(std::size_t bytes) {
    last_buffer_ = advanced(last_buffer_, 1);
    return buffers_.emplace_back(last_buffer_, bytes);
}

void FakeMachine::release(BufferState& buffer) {
    scheduler.release(buffer);
    buffers_.remove_if([&](const BufferState& each) { return &each == &buffer; });
}

Ticket FakeMachine::submit(const Command& command) {
    while (!scheduler.plan(command)) {
        const bool was_open = !scheduler.window().empty();
        close();
        if (!was_open) {
            make_progress();
        }
    }
    return std::exchange(next_ticket_, advanced(next_ticket_, 1));
}

void FakeMachine::close() {
    scheduler.close();
    for (Step* step : scheduler.take_steps()) {
        step->issued = true;
        scheduler.note_started(*step, now);
        on_start(*step);
        unfinished_.push_back(step);
    }
}

void FakeMachine::finish() {
    close();
    while (!unfinished_.empty()) {
        make_progress();
    }
}

void FakeMachine::make_progress() {
    const std::vector<Step*> steps = ready();
    if (steps.empty()) {
        throw std::logic_error("the scheduler waits, and no step can run");
    }
    end_one(steps);
}

std::vector<Step*> FakeMachine::ready() {
    const Ledger& ledger = scheduler.ledger();
    const auto has_ended = [&](const Need& wait) {
        const Step* earlier = ledger.find(wait.step);
        return earlier == nullptr || (earlier->ended && !wait.on_host);
    };
    std::vector<Step*> steps;
    std::ranges::copy_if(unfinished_, std::back_inserter(steps), [&](const Step* step) {
        if (step->lane == LaneIndex::None) {
            return step->unretired_needs == 0;
        }
        return ledger.lanes()[step->lane].ended + 1 == step->position &&
               std::ranges::all_of(step->waits, has_ended);
    });
    return steps;
}

void FakeMachine::end(Step& step, FailurePtr failure) {
    std::erase(unfinished_, &step);
    scheduler.end(step, {now, now}, std::move(failure));
}

void FakeMachine::end_unwatched(Step& step, double last_look) {
    std::erase(unfinished_, &step);
    scheduler.end(step, {now, last_look});
}

} // namespace clmulti::detail::simulation
