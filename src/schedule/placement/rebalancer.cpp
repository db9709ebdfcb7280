#include "schedule/placement/rebalancer.hpp"

#include "schedule/model/buffer_state.hpp"

#include <boost/container_hash/hash.hpp>
#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>

namespace clmulti::detail {
namespace {

constexpr std::size_t most_launches = 2048;
/// More jobs than this even out by themselves.
constexpr std::size_t most_jobs = 256;
/// Smaller gains are lost in the noise of the measured speeds.
constexpr double least_gain = 0.04;

struct Job {
    PerDevice<double> seconds;
    std::size_t bytes = 0;
    DeviceIndex device{};
};

/// Makes the move of a job, or exchange of two, that helps the busiest device most, if any does.
bool relieve_busiest(std::span<Job> jobs, PerDevice<double>& loads) {
    const DeviceIndex busiest =
        device_at(static_cast<std::size_t>(std::ranges::max_element(loads) - loads.begin()));
    struct Change {
        Job* leaving = nullptr;
        Job* coming = nullptr;
        DeviceIndex other{};
        double busiest_load = 0;
        double other_load = 0;
    } best{.busiest_load = loads[busiest] * (1 - least_gain / 16)};
    const auto consider = [&](Job& leaving, DeviceIndex other, Job* coming) {
        const Change change{&leaving, coming, other,
                            loads[busiest] - leaving.seconds[busiest] +
                                (coming != nullptr ? coming->seconds[busiest] : 0),
                            loads[other] + leaving.seconds[other] -
                                (coming != nullptr ? coming->seconds[other] : 0)};
        if (other != busiest && std::max(change.busiest_load, change.other_load) <
                                    std::max(best.busiest_load, best.other_load)) {
            best = change;
        }
    };
    for (Job& leaving : jobs) {
        if (leaving.device != busiest) {
            continue;
        }
        for (std::size_t d = 0; d < loads.size(); ++d) {
            consider(leaving, device_at(d), nullptr);
        }
        for (Job& coming : jobs) {
            consider(leaving, coming.device, &coming);
        }
    }
    if (best.leaving == nullptr) {
        return false;
    }
    best.leaving->device = best.other;
    if (best.coming != nullptr) {
        best.coming->device = busiest;
    }
    loads[busiest] = best.busiest_load;
    loads[best.other] = best.other_load;
    return true;
}

/// Returns the longest load that is left.
double even_out(std::span<Job> jobs) {
    PerDevice<double> loads(jobs.front().seconds.size());
    for (const Job& job : jobs) {
        loads[job.device] += job.seconds[job.device];
    }
    for (std::size_t turn = 0; turn < jobs.size() && relieve_busiest(jobs, loads); ++turn) {
    }
    return std::ranges::max(loads);
}

} // namespace

std::size_t Rebalancer::signature_with(const Command& command) const {
    const auto& launch = std::get<Launch>(command.action);
    std::size_t signature = burst_.launches.empty() ? 0 : burst_.launches.back().choice.signature;
    boost::hash_combine(signature, launch.kernel);
    boost::hash_combine(signature, launch.work_items());
    for (const Access& access : command.accesses) {
        boost::hash_combine(signature, access.buffer->id);
        boost::hash_combine(signature, access.range.begin);
    }
    return signature;
}

std::optional<DeviceIndex> Rebalancer::device_for(const Command& command) const {
    const std::size_t next = burst_.launches.size();
    const bool repeats = !burst_.is_hopeless && next < plan_.size() &&
                         plan_[next].signature == signature_with(command);
    return repeats ? std::optional(plan_[next].device) : std::nullopt;
}

void Rebalancer::record(const Command& command, DeviceIndex device) {
    const auto* launch = std::get_if<Launch>(&command.action);
    const std::size_t index = burst_.launches.size();
    burst_.is_hopeless = launch == nullptr || command.device || index == most_launches ||
                         launch->kernel->usual_device(launch->work_items()) != the_host ||
                         std::ranges::any_of(command.accesses, [](const Access& access) {
                             return access.buffer->anchor != nullptr;
                         });
    if (burst_.is_hopeless) {
        return;
    }
    burst_.noise_margin = std::max(burst_.noise_margin, launch->kernel->noise_margin());
    Seen seen{{signature_with(command), device},
              costs_.seconds(*launch->kernel, launch->work_items())};
    // A device that is too slow to be chosen may still have been given it.
    seen.seconds[device] = costs_.seconds_on(*launch->kernel, launch->work_items(), device);
    for (const Access& access : command.accesses) {
        const BufferId buffer = access.buffer->id;
        for (auto at =
                 std::make_reverse_iterator(burst_.written.lower_bound({buffer, access.range.end}));
             at != burst_.written.rend() && at->first.first == buffer &&
             at->second.end > access.range.begin;
             ++at) {
            burst_.links.emplace_back(index, at->second.by_launch);
        }
        if (access.mode != Mode::Read &&
            burst_.written
                .try_emplace({buffer, access.range.begin}, Written{access.range.end, index})
                .second) {
            seen.bytes += access.range.size();
        }
    }
    burst_.is_hopeless = burst_.links.size() + burst_.written.size() > 8 * most_launches;
    burst_.launches.push_back(std::move(seen));
}

void Rebalancer::end_burst() {
    const std::size_t signature =
        burst_.is_hopeless || burst_.launches.empty() ? 0 : burst_.launches.back().choice.signature;
    repeats_ = signature != 0 && signature == last_signature_ ? repeats_ + 1 : 0;
    last_signature_ = signature;
    if (repeats_ > 0) {
        share_out();
    } else {
        plan_.clear();
    }
    burst_ = {};
}

void Rebalancer::share_out() {
    const std::vector<Seen>& launches = burst_.launches;
    boost::disjoint_sets_with_storage<> linked(launches.size());
    for (const auto& [one, other] : burst_.links) {
        linked.union_set(one, other);
    }
    const std::size_t device_count = launches.front().seconds.size();
    std::map<std::size_t, std::size_t> job_by_root;
    std::vector<Job> jobs;
    PerDevice<double> loads(device_count);
    for (std::size_t i = 0; i < launches.size(); ++i) {
        const auto [entry, is_new] = job_by_root.try_emplace(linked.find_set(i), jobs.size());
        Job& job =
            is_new ? jobs.emplace_back(Job{PerDevice<double>(device_count)}) : jobs[entry->second];
        const Seen& seen = launches[i];
        std::ranges::transform(job.seconds, seen.seconds, job.seconds.begin(), std::plus());
        job.bytes += seen.bytes;
        job.device = seen.choice.device;
        loads[job.device] += seen.seconds[job.device];
    }
    if (jobs.size() > most_jobs) {
        return;
    }
    std::vector<Job> evened = jobs;
    const double gain = std::ranges::max(loads) - even_out(evened);
    double moving = 0;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
        moving +=
            evened[i].device != jobs[i].device ? CostModel::seconds_to_move(jobs[i].bytes) : 0;
    }
    // A burst is likely to come as often again as it has come.
    if (gain > (least_gain + burst_.noise_margin) * std::ranges::max(loads) &&
        gain * static_cast<double>(repeats_ + 1) > moving) {
        plan_.clear();
        for (std::size_t i = 0; i < launches.size(); ++i) {
            plan_.push_back(
                {launches[i].choice.signature, evened[job_by_root[linked.find_set(i)]].device});
        }
    }
}

} // namespace clmulti::detail
