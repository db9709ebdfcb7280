#include "rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace clmulti::detail::simulation {
namespace {

Operation operation_of(const LaunchList& list, MemberIndex index) {
    const Member& member = list.members[index];
    const std::span<const Word> words = list.words_of(member);
    const auto pointer = [&](FakeKernel::Argument argument) {
        const std::span<const PlainArgument> all = list.plain_of(index);
        const auto plain = std::ranges::find(all, argument, &PlainArgument::parameter);
        return plain != all.end() ? plain->pointer
                                  : Place::on_host(std::bit_cast<void*>(
                                        static_cast<std::uintptr_t>(words[argument])));
    };
    return {
        {pointer(FakeKernel::X), pointer(FakeKernel::Y), list.range_of(member).global_size()[0]},
        words[FakeKernel::Factor]};
}

/// Its members, in the least likely order that it allows.
std::vector<MemberIndex> members_of(const DriverLaunch& launch) {
    if (const auto* lone = std::get_if<Lone>(&launch)) {
        return {lone->member};
    }
    const auto& merged = std::get<Merged>(launch);
    std::vector<MemberIndex> members = merged.members;
    if (merged.way == Way::SideBySide) {
        return {members.rbegin(), members.rend()};
    }
    std::uint32_t begin = 0;
    for (const std::uint32_t end : merged.ends) {
        std::reverse(members.begin() + std::exchange(begin, end), members.begin() + end);
    }
    if (merged.way != Way::Counters) {
        std::ranges::reverse(members);
    }
    return members;
}

void carry_out(const Operation& operation) {
    auto* to = reinterpret_cast<std::uint8_t*>(operation.to.address());
    const auto* from = reinterpret_cast<const std::uint8_t*>(operation.from.address());
    if (operation.factor) {
        fake_kernel(from, {to, operation.bytes}, *operation.factor);
    } else if (operation.period != 0) {
        std::memset(to, *from, operation.bytes);
    } else {
        std::memcpy(to, from, operation.bytes);
    }
}

struct Footprint {
    std::vector<ByteRange> read;
    std::vector<ByteRange> written;
};

/// Any use of a `cl_mem` counts as a use of its first byte.
ByteRange addresses_of(const Place& place, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(place.allocation);
    return place.kind == MemoryKind::Plain
               ? ByteRange{start, start + 1}
               : ByteRange{start + place.offset, start + place.offset + bytes};
}

Footprint memory_used_by(const Step& step) {
    Footprint footprint;
    for (const Operation& each : operations_of(step)) {
        footprint.read.push_back(addresses_of(each.from, each.period != 0 ? 1 : each.bytes));
        footprint.written.push_back(addresses_of(each.to, each.bytes));
    }
    if (const auto* task = std::get_if<HostWork>(step.work.get())) {
        for (const std::span<std::byte> bytes : task->arguments) {
            footprint.written.push_back(addresses_of(Place::on_host(bytes.data()), bytes.size()));
        }
    }
    return footprint;
}

bool writes_into(const Footprint& writer, const Footprint& other) {
    return std::ranges::any_of(writer.written, [&](const ByteRange& written) {
        const auto meets = [&](const ByteRange& range) { return range.overlaps(written); };
        return std::ranges::any_of(other.read, meets) || std::ranges::any_of(other.written, meets);
    });
}

} // namespace

std::vector<Operation> operations_of(const Step& step) {
    std::vector<Operation> operations;
    if (const auto* moves = std::get_if<Moves>(step.work.get())) {
        for (const Move& move : moves->moves) {
            operations.push_back({move});
        }
        std::ranges::reverse(operations);
    } else if (const Launches* launches = step.launches()) {
        for (const DriverLaunch& launch : launches->plan) {
            for (const MemberIndex member : members_of(launch)) {
                operations.push_back(operation_of(launches->list, member));
            }
        }
    }
    return operations;
}

Counts run_rounds(TimedMachine& machine, std::span<const Command> commands, int rounds) {
    const Counts& total = machine.scheduler.stats().launches_by_device;
    Counts last;
    for (int round = 0; round < rounds; ++round) {
        last = total;
        machine.time([&] {
            for (const Command& command : commands) {
                machine.submit(command);
            }
        });
    }
    std::ranges::transform(total, last, last.begin(), std::minus());
    return last;
}

Rig::Rig(const Devices& devices, const SchedulerSettings& settings, unsigned seed)
    : FakeMachine(devices, settings), kernel(new_kernel()), random_(seed) {
    allocator.on_allocate = [](std::span<std::byte> memory) {
        std::memset(memory.data(), 0xee, memory.size());
    };
}

BufferState& Rig::filled(std::uint8_t value, std::size_t bytes) {
    BufferState& buffer = new_buffer(bytes);
    submit(fill_of(buffer, value));
    finish();
    return buffer;
}

Ticket Rig::run(const std::shared_ptr<GraphState>& graph, std::vector<Word> values) {
    return submit({{}, GraphRun{graph, std::move(values)}});
}

Bytes Rig::read(const Slice& slice) {
    Bytes values;
    const Ticket ticket = submit(read_of(slice, values));
    finish();
    return failure_of(ticket) ? Bytes() : values;
}

Step& Rig::step(Ticket ticket) {
    if (is_done(ticket)) {
        throw std::logic_error("the step has retired");
    }
    return *scheduler.ledger().find(ticket);
}

bool Rig::is_done(Ticket ticket) {
    close();
    return scheduler.ledger().find(ticket) == nullptr;
}

FailurePtr Rig::failure_of(Ticket ticket) {
    close();
    return scheduler.ledger().failure_of(ticket);
}

std::size_t Rig::index_of(StepId step) const {
    return static_cast<std::size_t>(std::ranges::find(unfinished(), step, &Step::id) -
                                    unfinished().begin());
}

Rig::Order Rig::order() const {
    const std::vector<Step*>& steps = unfinished();
    Order before(steps.size(), std::vector<bool>(steps.size()));
    for (std::size_t later = 0; later < steps.size(); ++later) {
        const Step& step = *steps[later];
        for (std::size_t earlier = later; earlier-- > 0;) {
            const bool direct =
                (step.lane != LaneIndex::None && steps[earlier]->lane == step.lane) ||
                std::ranges::count(step.waits, steps[earlier]->id, &Need::step) > 0;
            if (!direct || before[later][earlier]) {
                continue;
            }
            before[later][earlier] = true;
            for (std::size_t i = 0; i < earlier; ++i) {
                before[later][i] = before[later][i] || before[earlier][i];
            }
        }
    }
    return before;
}

bool Rig::is_before(Ticket earlier, Ticket later) {
    const StepId first = step(earlier).id;
    const StepId second = step(later).id;
    return order().at(index_of(second)).at(index_of(first));
}

std::string Rig::unordered_conflict() {
    close();
    const std::vector<Step*>& steps = unfinished();
    const Order before = order();
    std::vector<Footprint> footprints;
    for (std::size_t later = 0; later < steps.size(); ++later) {
        const Footprint& own = footprints.emplace_back(memory_used_by(*steps[later]));
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            if (!before[later][earlier] &&
                (writes_into(own, footprints[earlier]) || writes_into(footprints[earlier], own))) {
                return fmt::format("{} and {}", describe(*steps[earlier]->work),
                                   describe(*steps[later]->work));
            }
        }
    }
    return {};
}

FailurePtr Rig::fail(Ticket ticket) {
    Step& doomed = step(ticket);
    const std::vector<Step*> steps = unfinished();
    const std::vector<bool> before = order().at(index_of(doomed.id));
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (before[i]) {
            complete(*steps[i]);
        }
    }
    FailurePtr failure = new_failure();
    end(doomed, failure);
    return failure;
}

void Rig::complete(Step& step) {
    if (!step.failure) {
        std::ranges::for_each(operations_of(step), carry_out);
        if (const auto* task = std::get_if<HostWork>(step.work.get())) {
            task->call->task(task->arguments);
        }
    }
    end(step);
}

void Rig::end_one(std::span<Step* const> ready_steps) {
    // A missing wait shows when the newest step runs first.
    complete(
        *(random_() % 2 == 0 ? ready_steps.back() : ready_steps[random_() % ready_steps.size()]));
}

} // namespace clmulti::detail::simulation
