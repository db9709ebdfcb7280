#include "core/submission.hpp"

#include <fmt/format.h>

namespace clmulti::detail {

void Recording::refuse(const Engine& engine, std::string_view call) {
    if (of(engine) != nullptr) {
        throw Error(
            fmt::format("{} cannot be called inside record(), which takes launches, copies, "
                        "fills and tasks",
                        call));
    }
}

void Submission::touch_part(Access whole, const Part& part) const {
    const auto add = [&](ByteRange range) {
        whole.range = range;
        command_->accesses.push_back(whole);
    };
    // Data moves for all of a rectangle's range, so the old contents can go only row by row.
    if (whole.mode == Mode::Overwrite) {
        for_each_row(part, add);
    } else if (part.range.size() > 0) {
        whole.stripes = part.range.size() > part.stripes.width ? part.stripes : Stripes{};
        add(part.range);
    }
}

[[gnu::noinline]] void Submission::withdraw() {
    if (recording_ == nullptr) {
        command_->action = std::monostate();
        command_->accesses.clear();
        engine_.publish(ticket_);
        return;
    }
    Recording::Content& content = recording_->content;
    content.commands.pop_back();
    while (!content.params.empty() &&
           content.params.back().first.command == content.commands.size()) {
        content.params.pop_back();
    }
}

[[gnu::noinline]] void Submission::check_room_exactly(std::string_view call, std::string_view name,
                                                      bool loose_pointers) const {
    const std::vector<Demand> demands = demands_of(command_->access_span(), loose_pointers);
    const Devices& devices = engine_.devices();
    const auto fits = [&](const DeviceTraits& device) { return fit_on(device, demands); };
    const DeviceTraits& roomiest =
        command_->device ? devices[*command_->device]
                         : *std::ranges::max_element(devices, {}, &DeviceTraits::capacity_bytes);
    if (command_->device ? fits(roomiest) : std::ranges::any_of(devices, fits)) {
        return;
    }
    throw Error(
        fmt::format("{}{} needs {} bytes at once, but {} holds {} (memory_limit, or its "
                    "memory), and at most {} in one buffer. A buffer counts from the first "
                    "byte that the call uses to the last. Pass slices, or let split() stream "
                    "the data",
                    call, name.empty() ? "" : fmt::format(" '{}'", name), bytes_needed(demands),
                    roomiest.name, roomiest.capacity_bytes, roomiest.max_allocation_bytes));
}

Receipt submit_together(Core& core, const std::function<void()>& calls) {
    Recording::Content parts;
    {
        Recording recording(core.engine());
        calls();
        parts = std::move(recording.content);
    }
    if (Recording* outer = Recording::of(core.engine())) {
        Recording::Content& all = outer->content;
        for (auto& param : parts.params) {
            param.first.command += all.commands.size();
        }
        std::ranges::move(parts.params, std::back_inserter(all.params));
        std::ranges::move(parts.commands, std::back_inserter(all.commands));
        std::ranges::move(parts.handles, std::back_inserter(all.handles));
        return {core.shared_engine(), recorded_ticket};
    }
    return submit(core,
                  Group{std::make_shared<const std::vector<Command>>(std::move(parts.commands))});
}

} // namespace clmulti::detail
