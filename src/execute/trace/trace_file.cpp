#include "execute/trace/trace_file.hpp"

#include <clmulti/error.hpp>

#include "execute/clock.hpp"
#include "schedule/model/kernel_state.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>

namespace clmulti::detail {
namespace {

constexpr std::size_t host_process = 0;
constexpr double microseconds = 1e6;
/// Arrows bind to the slice around their time, so no slice is empty.
constexpr double shortest_slice = 1e-7;

std::string lane_name(const Lane& lane) {
    const char* kind = lane.route == Route::KernelLane   ? "queue"
                       : lane.route == Route::UploadLane ? "upload queue"
                                                         : "download queue";
    return fmt::format("{} {}", kind, lane.rank);
}

std::string arrow_name(const Need& need) {
    return need.buffer == BufferId{} ? "order" : fmt::format("buffer {}", number(need.buffer));
}

std::filesystem::path file_for(const std::filesystem::path& path, double origin) {
    std::error_code absent;
    return is_directory(path, absent)
               ? path / fmt::format("{:.0f}-{:08x}.json", origin * microseconds,
                                    std::random_device()())
               : path;
}

} // namespace

TraceFile::TraceFile(const std::filesystem::path& path, const Devices& devices, const Lanes& lanes)
    : origin_(now()), file_(file_for(path, origin_), std::ios::binary), lanes_(lanes),
      track_ends_(devices.size() + 1) {
    if (!file_) {
        throw Error(fmt::format("trace_file: cannot write '{}'", path.string()));
    }
    file_ << R"({"traceEvents":[)";
    name({host_process, 0}, "process_name", "host");
    for (std::size_t d = 0; d < devices.size(); ++d) {
        name({d + 1, 0}, "process_name",
             fmt::format("device {}: {}", d, devices[device_at(d)].name));
        track_ends_[d + 1].resize(lanes.size());
    }
    write({host_process, 0}, origin_,
          {{"ph", "i"},
           {"s", "g"},
           {"name", "Tracing puts an event on every command, which limits overlap on some drivers "
                    "(NVIDIA: 8 kernels at once)"}});
    flush();
}

TraceFile::Track TraceFile::track_for(const Step& step, Span& span) {
    const bool on_host = step.lane == LaneIndex::None;
    const std::size_t process = on_host ? host_process : to_size(step.device) + 1;
    std::vector<double>& ends = track_ends_[process];
    std::size_t index = number(step.lane);
    if (on_host) {
        const auto free = std::ranges::find_if(ends, [&](double end) { return end <= span.begin; });
        index = static_cast<std::size_t>(free - ends.begin());
        ends.resize(std::max(ends.size(), index + 1));
    }
    // Tying steps to the host's clock one by one leaves a little jitter between neighbours.
    const double length = std::max(span.end - span.begin, shortest_slice);
    span.begin = std::max(span.begin, ends[index] + shortest_slice);
    span.end = ends[index] = span.begin + length;

    const Track track{process, process * 10000 + index + 1};
    if (named_.insert(track).second) {
        name(track, "thread_name",
             on_host ? fmt::format("tasks and staged copies {}", index)
                     : lane_name(lanes_[step.lane]));
    }
    return track;
}

void TraceFile::add(const Step& step, Span span) {
    if (span.end == 0) {
        return;
    }
    const Track track = track_for(step, span);
    nlohmann::json event{{"ph", "X"},
                         {"name", describe(*step.work)},
                         {"cat", std::holds_alternative<Moves>(*step.work) ? "copy" : "task"},
                         {"dur", (span.end - span.begin) * microseconds}};
    if (const Launches* launches = step.launches()) {
        // While commands are timed, a step has launches of one kernel only.
        const Signature& signature = launches->list.kernels.front().state->signature;
        const std::size_t count = launches->list.members.size();
        event["cat"] = "kernel";
        event["name"] = count == 1 ? signature.name : fmt::format("{} x {}", signature.name, count);
        event["args"] = {{"kernel", signature.name},
                         {"batch_size", count},
                         {"work_items", launches->work_items}};
        for (const Need& need : step.needs) {
            if (need.parameter < signature.parameters.size()) {
                event["args"]["waited_for"][signature.parameters[need.parameter].name] =
                    arrow_name(need);
            }
        }
    }
    write(track, span.begin, std::move(event));
    add_arrows(step, track, span);
}

void TraceFile::add_arrows(const Step& step, const Track& track, const Span& span) {
    const auto end_of_arrow = [&](const char* phase, const Need& need, StepId from, StepId to) {
        write(track, span.begin + shortest_slice / 2,
              {{"ph", phase},
               {"bp", "e"},
               {"cat", "dependency"},
               {"name", arrow_name(need)},
               {"id", fmt::format("{:#x}", number(from) << 32 | (number(to) & 0xffffffff))}});
    };
    for (const Need& need : step.needs) {
        if (!need.through_join) {
            end_of_arrow("f", need, need.step, step.id);
        }
    }
    for (const Need& successor : step.successors) {
        if (!successor.through_join) {
            end_of_arrow("s", successor, step.id, successor.step);
        }
    }
}

void TraceFile::name(const Track& track, const char* what, const std::string& text) {
    write(track, origin_, {{"ph", "M"}, {"name", what}, {"args", {{"name", text}}}});
}

void TraceFile::write(const Track& track, double time, nlohmann::json event) {
    event["pid"] = track.process + 1;
    event["tid"] = track.thread;
    event["ts"] = (time - origin_) * microseconds;
    file_ << (std::exchange(empty_, false) ? "\n" : ",\n")
          << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void TraceFile::flush() {
    const auto end_of_events = file_.tellp();
    file_ << "\n]}\n" << std::flush;
    file_.seekp(end_of_events);
}

} // namespace clmulti::detail
