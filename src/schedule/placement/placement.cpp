#include "schedule/placement/placement.hpp"

#include "schedule/data/residency.hpp"
#include "schedule/model/stamp.hpp"
#include "schedule/placement/resting_place.hpp"

namespace clmulti::detail {
namespace {

/// A small launch comes to the main device unless that means moving this much more data.
constexpr std::size_t most_bytes_to_gather = 1 * mib;

bool has_room(const DeviceTraits& device, const Command& command) {
    std::size_t bound = 0;
    for (const Access& access : command.accesses) {
        bound += access.buffer->bytes + storage_alignment;
    }
    return bound <= std::min(device.capacity_bytes, device.max_allocation_bytes) ||
           fit_on(device, demands_of(command.access_span(), false));
}

std::size_t bytes_to_fetch(std::span<const Access> accesses, DeviceIndex device) {
    std::size_t missing = 0;
    for (const Access& access : accesses) {
        if (access.mode != Mode::Overwrite) {
            missing += bytes_missing(*access.buffer, access.range, device);
        }
    }
    return missing;
}

} // namespace

Placement::Placement(const Devices& devices, bool repeatable)
    : devices_(devices), has_choice_(devices.size() > 1), learns_(has_choice_ && !repeatable),
      sampler_(devices.size(), [this](const Sample& sample) { learn(sample); }),
      loads_(devices.size()), main_device_(fastest_of(devices)) {}

DeviceIndex Placement::device_for(const Command& command) const {
    if (std::holds_alternative<Launch>(command.action) ||
        std::holds_alternative<std::shared_ptr<NativeCall>>(command.action)) {
        return has_choice_ ? device_for_work(command) : device_at(0);
    }
    return resting_place(command, devices_);
}

DeviceIndex Placement::device_for_work(const Command& command) const {
    for (const Access& access : command.accesses) {
        if (access.buffer->anchor != nullptr) {
            return access.buffer->anchor->device();
        }
    }
    const auto* launch = std::get_if<Launch>(&command.action);
    const DeviceIndex preferred = launch != nullptr && is_small(launch->size())
                                      ? main_or_with_data(command.access_span())
                                      : lineage_.device_to_follow(command);
    return preferred != the_host && has_room(devices_[preferred], command)
               ? preferred
               : first_to_finish(command);
}

DeviceIndex Placement::usual_device(const LaunchSize& launch) const {
    if (!learns_) {
        return the_host;
    }
    return is_small(launch) ? main_device_ : record_of(launch).only_contender;
}

DeviceIndex Placement::usual_device(const GraphState& graph) const {
    if (graph.possible_devices.empty() || graph.unplaced.empty()) {
        return graph.possible_devices.empty() ? the_host : graph.possible_devices.front();
    }
    const auto usual = [&](const LaunchSize& each) { return usual_device(each); };
    const DeviceIndex first = usual(graph.unplaced.front());
    return std::ranges::count(graph.unplaced, first, usual) == std::ssize(graph.unplaced)
               ? first
               : the_host;
}

DeviceIndex Placement::device_for(const GraphState& graph) const {
    const DeviceIndex usual = usual_device(graph);
    const auto are_small = [&](const LaunchSize& each) { return is_small(each); };
    const DeviceIndex device =
        graph.possible_devices.size() > 1 && std::ranges::all_of(graph.unplaced, are_small)
            ? main_or_with_data(graph.footprint)
            : usual;
    return std::ranges::count(graph.possible_devices, device) > 0 ? device : the_host;
}

DeviceIndex Placement::main_or_with_data(std::span<const Access> accesses) const {
    const std::size_t to_main = bytes_to_fetch(accesses, main_device_);
    std::pair best(to_main - std::min(to_main, most_bytes_to_gather), main_device_);
    for (const DeviceIndex device : each_device(devices_)) {
        if (best.first > 0) {
            best = std::min(best, {bytes_to_fetch(accesses, device) + 1, device});
        }
    }
    return best.second;
}

DeviceIndex Placement::first_to_finish(const Command& command) const {
    const Job job = job_of(command);
    // A chain whose length is known was weighed as a whole, at its first link.
    if (const DeviceIndex device = loads_.device_so_far(job);
        device != the_host && bytes_to_fetch(command.access_span(), device) == 0 &&
        has_room(devices_[device], command)) {
        return device;
    }
    const double ready = seconds_until_inputs_exist(command);
    // A device that is too slow is chosen only when no other has room.
    std::optional<std::tuple<bool, double, DeviceIndex>> best;
    for (const DeviceIndex device : each_device(devices_)) {
        if (!has_room(devices_[device], command)) {
            continue;
        }
        double finish =
            std::max(loads_.seconds_without(job, device), ready) + loads_.seconds_for(job, device);
        if (const std::size_t bytes = learns_ ? bytes_to_fetch(command.access_span(), device) : 0) {
            // Data moves only for a gain that noise in the timings would not explain.
            finish += seconds_to_move(bytes) + timing_noise * std::max(finish, loads_.peak());
        }
        const std::tuple choice(job.is_too_slow_on(device), finish, device);
        best = std::min(best.value_or(choice), choice);
    }
    return best ? std::get<DeviceIndex>(*best) : device_at(0);
}

Job Placement::job_of(const Command& command) const {
    Job job;
    if (const auto* launch = std::get_if<Launch>(&command.action)) {
        record_of(launch->size());
        job = {launch->kernel->placement_record, launch->work_items()};
    }
    job.is_bound = command.device.has_value();
    for (const Access& access : command.accesses) {
        job.is_bound |= access.buffer->anchor != nullptr;
        if (access.mode != Mode::Read) {
            job.buffer = access.buffer->id;
            job.first_byte = access.range.begin;
        }
    }
    return job;
}

double Placement::seconds_until_inputs_exist(const Command& command) const {
    double seconds = 0;
    const auto wait_for_writer = [&](const Uses& uses) {
        seconds = std::max(seconds, loads_.seconds_until(step_in(uses.writer)));
    };
    for (const Access& access : command.accesses) {
        for (const auto& replica : access.buffer->replicas) {
            if (access.mode != Mode::Overwrite && replica->extent.contains(access.range)) {
                replica->hazards.for_each_to_read(access.range, access.stripes, wait_for_writer);
            }
        }
    }
    return seconds;
}

void Placement::book(const Command& command, const Step& step) {
    if (command.device) {
        named_ = named_.value_or(step.device) == step.device ? step.device : the_host;
    }
    if (const auto* launch = std::get_if<Launch>(&command.action)) {
        const bool small = is_small(launch->size());
        if (!command.device) {
            record_of(launch->size()).was_kept = small;
        }
        // Counting a small launch would take the host about as long as it takes the device.
        if (small) {
            return;
        }
    }
    // When repeatable, loads never shrink, since the moment at which they do is a matter of timing.
    loads_.add(job_of(command), step.device, learns_ ? step.id : StepId::None);
    if (!learns_) {
        lineage_.note_planned(command, step.device);
    }
}

void Placement::sample(const Step& step, const Sighting& sighting) {
    forget(step);
    if (is_timed(step)) {
        sampler_.note_ended(step, sighting);
    }
    sampler_.count(step);
}

void Placement::learn(const Sample& sample) {
    learn_from(sample, devices_);
    // Small launches probably use what the program computes on a device of its own choice. They
    // join it there, unless that device is of a slower kind.
    const DeviceIndex named = std::exchange(named_, {}).value_or(the_host);
    if (named != the_host &&
        2 * devices_[named].nominal_speed >= devices_[fastest_of(devices_)].nominal_speed) {
        main_device_ = named;
    }
}

std::optional<DeviceIndex> Placement::confined_to(const KernelState& kernel) const {
    const KernelRecord* record = kernel.placement_record.get();
    return record != nullptr && record->was_kept == true ? std::optional(main_device_)
                                                         : std::nullopt;
}

} // namespace clmulti::detail
