#include "failure_bounds.hpp"

namespace clmulti::detail::simulation {
namespace {

Interval addresses_from(const void* start, std::size_t bytes) {
    const auto first = reinterpret_cast<std::uintptr_t>(start);
    return {first, first + bytes};
}

} // namespace

FailureBounds::FailureBounds(Rig& rig) {
    rig.on_start = [this](const Step& step) { add(step); };
    rig.scheduler.on_retire = [this](const Step& step) {
        if (step.failure) {
            failed_.insert(step.id);
        }
    };
}

void FailureBounds::add(const Step& step) {
    const std::optional<Ticket> run = step.repeats ? step.window : std::nullopt;
    if (!run || units_.empty() || units_.back().run != run) {
        units_.emplace_back().run = run;
    }
    Unit& own = units_.back();
    own.steps[step.id] = describe(*step.work);
    for (const Operation& each : operations_of(step)) {
        const Interval target = addresses_from(each.to.address(), each.bytes);
        own.written.add(target);
        if (each.period == 0 && each.from.address() != nullptr) {
            own.read.add(addresses_from(each.from.address(), each.bytes));
        }
        // A run is one call that reads and writes all that its commands write.
        if (run || each.factor.value_or(0) != 0) {
            own.read.add(target);
        }
    }
    if (const auto* task = std::get_if<HostWork>(step.work.get())) {
        for (const std::span<std::byte> bytes : task->arguments) {
            own.read.add(addresses_from(bytes.data(), bytes.size()));
            own.written.add(addresses_from(bytes.data(), bytes.size()));
        }
    }
}

std::string FailureBounds::trace() {
    for (const Unit& each : units_) {
        const auto is_cause = [&](const auto& step) { return causes_.contains(step.first); };
        if (std::ranges::any_of(each.steps, is_cause) || intersects(spoiled_, each.read)) {
            spoiled_ += each.written;
            continue;
        }
        spoiled_ -= each.written;
        for (const auto& [step, description] : each.steps) {
            if (failed_.contains(step)) {
                return description;
            }
        }
    }
    return {};
}

bool FailureBounds::may_be_spoiled(const Bytes& memory) const {
    return intersects(spoiled_, addresses_from(memory.data(), memory.size()));
}

} // namespace clmulti::detail::simulation
