#include "probe/render/rows.hpp"

#include "probe/judge/statistics.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti::probe {
namespace {

using Measurements = std::vector<Measurement>;

void add_concurrency(const Concurrency& concurrency, Measurements& rows) {
    const char* group = "Kernels at once";
    rows.push_back(
        {group, "by wall time", fixed_text(concurrency.at_once),
         fmt::format("with {} {}; one kernel alone takes {}", count_text(concurrency.queues),
                     concurrency.queues == 1 ? "queue" : "queues",
                     duration_text(concurrency.alone_ms.empty() ? absent<double>
                                                                : fastest(concurrency.alone_ms)))});
    const Witness& witness = concurrency.witness;
    const std::string among =
        witness.timeline.empty() ? "" : fmt::format("of {}: ", witness.timeline.size());
    const bool is_unusable = !witness.timestamps_at_once && !witness.clock_note.empty();
    rows.push_back(
        {group, "by device timestamps",
         is_unusable ? "unusable" : fixed_text(witness.timestamps_at_once.value_or(absent<double>)),
         among + "the mean, with profiling on"});
    rows.push_back({group, "by handshake",
                    witness.handshake_peak > 0 ? count_text(witness.handshake_peak) : "unusable",
                    among + "the most that saw each other"});
}

std::string effect_text(const Factor& factor) {
    if (factor.variant == Variant::Flushed) {
        return fmt::format("the reference: {} kernels, a queue each", count_text(factor.launches));
    }
    switch (factor.effect) {
    case Effect::None:
        return "no change";
    case Effect::Serial:
        return "serial";
    case Effect::Lower:
        return "capped at " + fixed_text(factor.at_once.median, 0);
    case Effect::Higher:
        return "more overlap";
    case Effect::Unclear:
        return "too noisy to tell";
    default:
        return "";
    }
}

void add_factors(const DeviceReport& device, Measurements& rows) {
    for (const Factor& factor : device.factors) {
        rows.push_back(
            {"What changes it", std::string(variant_text(factor.variant)),
             factor.effect == Effect::Unsupported ? "not offered" : spread_text(factor.at_once),
             effect_text(factor)});
    }
}

void add_transfers(const Transfers& transfers, Measurements& rows) {
    const auto add_rates = [&](const char* label, double upload, double download) {
        rows.push_back({"Copies", label,
                        fmt::format("{} / {} GB/s", number_text(upload), number_text(download)),
                        fmt::format("{} MiB at a time", is_absent(transfers.bytes)
                                                            ? std::string(dash)
                                                            : count_text(transfers.bytes >> 20))});
    };
    add_rates("pageable, up / down", transfers.pageable_upload_gbps,
              transfers.pageable_download_gbps);
    add_rates("pinned, up / down", transfers.pinned_upload_gbps, transfers.pinned_download_gbps);
    const auto add_overlap = [&](const char* label, const Overlap& overlap) {
        rows.push_back({"Copies", label, std::string(verdict_text(overlap.verdict)),
                        "speed-up " + spread_text(overlap.speedup)});
    };
    add_overlap("a copy overlaps a kernel", transfers.copy_with_kernel);
    add_overlap("an upload overlaps a download", transfers.upload_with_download);
}

/// Adds nothing for a time that is absent.
void add_time(Measurements& rows, const char* group, const char* label, std::optional<double> ms,
              std::optional<double> one_queue_ms = {}) {
    if (ms) {
        rows.push_back({group, label, duration_text(*ms),
                        one_queue_ms > 0 && *ms > 0
                            ? fmt::format("{:.1f}x the speed of one queue", *one_queue_ms / *ms)
                            : ""});
    }
}

void add_event_waits(const EventWaits& waits, Measurements& rows) {
    const char* group = "Waits beside a long kernel";
    rows.push_back({group, "the long kernel alone", duration_text(waits.long_kernel_ms),
                    "below: until a short one is seen to end"});
    add_time(rows, group, "by clFinish", waits.finish_ms.median);
    add_time(rows, group, "by its event", waits.event_ms.median);
    add_time(rows, group, "by a marker", waits.marker_ms.median);
    add_time(rows, group, "through a third queue", waits.dependent_ms.median);
    rows.back().note = "a kernel there waits for its event";
}

void add_axpy_sin(const AxpySin& axpy, Measurements& rows) {
    const char* group = "axpy-sin";
    rows.push_back({group, "launches x items x sines",
                    fmt::format("{} x {} x {}", count_text(axpy.kernels), count_text(axpy.size),
                                count_text(axpy.iterations)),
                    "every time below has had its results checked"});
    add_time(rows, group, "host loop", axpy.host_ms);
    if (axpy.host_ms && axpy.host_share < 1) {
        rows.back().value.insert(0, "about ");
        rows.back().note = fmt::format("scaled from {}% of it", number_text(100 * axpy.host_share));
    }
    add_time(rows, group, "one queue", axpy.serial_ms);
    add_time(rows, group, "several flushed queues", axpy.parallel_ms, axpy.serial_ms);
    add_time(rows, group, "through clmulti", axpy.clmulti_ms, axpy.serial_ms);
    add_time(rows, group, "combined into one launch", axpy.combined_ms, axpy.serial_ms);
}

void add_user_kernel(const UserKernel& kernel, Measurements& rows) {
    const char* group = "Your kernel";
    rows.push_back({group, "launches",
                    fmt::format("{} x {}", count_text(kernel.launches), name_text(kernel.name)),
                    fmt::format("{}", fmt::join(kernel.arguments, "; "))});
    add_time(rows, group, "one launch alone", kernel.alone_ms);
    add_time(rows, group, "one queue", kernel.serial_ms);
    add_time(rows, group, "several queues", kernel.parallel_ms, kernel.serial_ms);
    add_time(rows, group, "batched", kernel.batched_ms, kernel.serial_ms);
    rows.push_back({group, "same results every way", answer_text(kernel.results_match),
                    kernel.results_match.value_or(true)
                        ? ""
                        : "look for a race, or memory read before it is set"});
}

} // namespace

bool was_measured(const Concurrency& concurrency) {
    return !concurrency.sweep.empty() || concurrency.at_once > 0;
}

Measurements measurements_of(const DeviceReport& device) {
    Measurements rows;
    if (device.concurrency && was_measured(*device.concurrency)) {
        add_concurrency(*device.concurrency, rows);
    }
    add_factors(device, rows);
    if (device.event_waits) {
        add_event_waits(*device.event_waits, rows);
    }
    if (device.launch) {
        add_time(rows, "Launch cost", "each of many on one queue",
                 device.launch->per_launch_us / 1e3);
        add_time(rows, "Launch cost", "one launch and a wait",
                 device.launch->launch_and_wait_us / 1e3);
    }
    if (device.transfers) {
        add_transfers(*device.transfers, rows);
    }
    if (device.axpy_sin) {
        add_axpy_sin(*device.axpy_sin, rows);
    }
    if (device.user_kernel) {
        add_user_kernel(*device.user_kernel, rows);
    }
    return rows;
}

std::string environment_text(const Report& report) {
    std::vector<std::string> settings;
    settings.reserve(report.environment.size());
    for (const auto& [name, value] : report.environment) {
        settings.push_back(fmt::format("{}={}", name, value));
    }
    return settings.empty() ? "no driver or clmulti variable is set"
                            : fmt::format("{}", fmt::join(settings, ", "));
}

} // namespace clmulti::probe
