#include "probe/render/rows.hpp"

#include "probe/judge/statistics.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>

namespace clmulti::probe {
namespace {

using Measurements = std::vector<Measurement>;

void add_concurrency(const Concurrency& concurrency, Measurements& rows) {
    const char* group = "Kernels at once";
    rows.push_back({group, "by wall time", fmt::format("{:.1f}", concurrency.at_once),
                    fmt::format("with {} {}; one kernel alone takes {}", concurrency.queues,
                                concurrency.queues == 1 ? "queue" : "queues",
                                duration_text(fastest(concurrency.alone_ms)))});
    const Witness& witness = concurrency.witness;
    const std::string among =
        witness.timeline.empty() ? "" : fmt::format("of {}: ", witness.timeline.size());
    rows.push_back({group, "by device timestamps",
                    witness.timestamps_at_once ? fmt::format("{:.1f}", *witness.timestamps_at_once)
                                               : "unusable",
                    among + "the mean, with profiling on"});
    rows.push_back(
        {group, "by handshake",
         witness.handshake_peak > 0 ? std::to_string(witness.handshake_peak) : "unusable",
         among + "the most that saw each other"});
}

std::string effect_text(const Factor& factor) {
    if (factor.variant == Variant::Flushed) {
        return fmt::format("the reference: {} kernels, a queue each", factor.launches);
    }
    switch (factor.effect) {
    case Effect::None:
        return "no change";
    case Effect::Serial:
        return "serial";
    case Effect::Lower:
        return fmt::format("capped at {:.0f}", factor.at_once.median);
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
                        fmt::format("{} MiB at a time", transfers.bytes >> 20)});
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
                        one_queue_ms && *ms > 0
                            ? fmt::format("{:.1f}x the speed of one queue", *one_queue_ms / *ms)
                            : ""});
    }
}

void add_axpy_sin(const AxpySin& axpy, Measurements& rows) {
    const char* group = "axpy-sin";
    rows.push_back({group, "launches x items x sines",
                    fmt::format("{} x {} x {}", axpy.kernels, axpy.size, axpy.iterations),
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
    rows.push_back({group, "launches", fmt::format("{} x {}", kernel.launches, kernel.name),
                    fmt::format("{}", fmt::join(kernel.arguments, "; "))});
    add_time(rows, group, "one launch alone", kernel.alone_ms);
    add_time(rows, group, "one queue", kernel.serial_ms);
    add_time(rows, group, "several queues", kernel.parallel_ms, kernel.serial_ms);
    add_time(rows, group, "batched", kernel.batched_ms, kernel.serial_ms);
    rows.push_back(
        {group, "same results every way", kernel.results_match ? "yes" : "no",
         kernel.results_match ? "" : "look for a race, or memory read before it is set"});
}

} // namespace

Measurements measurements_of(const DeviceReport& device) {
    Measurements rows;
    if (device.concurrency && !device.concurrency->sweep.empty()) {
        add_concurrency(*device.concurrency, rows);
    }
    add_factors(device, rows);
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
    for (const auto& [name, value] : report.environment) {
        settings.push_back(fmt::format("{}={}", name, value));
    }
    return settings.empty() ? "no driver or clmulti variable is set"
                            : fmt::format("{}", fmt::join(settings, ", "));
}

} // namespace clmulti::probe
