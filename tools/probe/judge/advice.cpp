#include "probe/judge/advice.hpp"

#include "probe/judge/event_order.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace clmulti::probe {
namespace {

using Sentences = std::vector<std::string>;

/// A smaller gain may be noise, and is not worth changing a program for.
constexpr double worthwhile = 1.25;

struct Wording {
    Variant variant;
    const char* subject;
    const char* remedy;
};

constexpr std::array wordings{
    Wording{Variant::NoFlush, "Leaving out clFlush", "Flush every queue before waiting for any"},
    Wording{Variant::Events, "An event on every launch", "Ask for events only where you need them"},
    Wording{Variant::Profiling, "Profiling", "Time overlapping kernels with profiling off"},
    Wording{Variant::SharedInput, "A shared read-only input", "Give each kernel its own input"},
    Wording{Variant::SubBuffers, "Using sub-buffers of one buffer", "Use separate buffers"},
    Wording{Variant::OutOfOrder, "The out-of-order queue",
            "Use several in-order queues, not an out-of-order one"}};

std::string gain_text(double slow_ms, double fast_ms) {
    return fmt::format("{} instead of {}, {:.1f}x as fast", duration_text(fast_ms),
                       duration_text(slow_ms), slow_ms / fast_ms);
}

bool gains(std::optional<double> slow_ms, std::optional<double> fast_ms) {
    return slow_ms && fast_ms && *slow_ms >= worthwhile * *fast_ms;
}

void conclude_from_factors(DeviceReport& device) {
    const Factor* reference = find_factor(device.factors, Variant::Flushed);
    for (const auto& [variant, subject, remedy] : wordings) {
        const Factor* factor = find_factor(device.factors, variant);
        if (reference == nullptr || factor == nullptr) {
            continue;
        }
        const double usual = reference->at_once.median;
        const double changed = factor->at_once.median;
        if (factor->effect == Effect::Higher) {
            device.findings.push_back(
                fmt::format("{} raises overlap from {:.1f} to {:.1f}.", subject, usual, changed));
        } else if (factor->effect == Effect::Serial || factor->effect == Effect::Lower) {
            const char* serial = variant == Variant::OutOfOrder
                                     ? "is serial: it runs one kernel at a time"
                                     : "makes kernels run one at a time";
            device.findings.push_back(
                factor->effect == Effect::Serial
                    ? fmt::format("{} {}.", subject, serial)
                    : fmt::format("{} caps overlap at {:.0f} kernels.", subject, changed));
            device.advice.push_back(fmt::format("{}: {:.1f} kernels at once instead of {:.1f}.",
                                                remedy, usual, changed));
        }
    }
}

void advise_on_queues(const Concurrency& concurrency, Sentences& advice) {
    if (concurrency.verdict == Verdict::Inconclusive) {
        advice.emplace_back("Run the probe again when nothing else uses the device or the CPU.");
    } else if (concurrency.verdict == Verdict::No) {
        advice.emplace_back("More queues gain nothing here as things stand. Make each launch large "
                            "enough to fill the device.");
    } else if (concurrency.queues > 1) {
        advice.push_back(fmt::format(
            "Spread small independent kernels over {} in-order queues: {:.1f} at once instead of "
            "{:.1f} on one queue.",
            concurrency.queues, concurrency.at_once, concurrency.sweep.front().at_once.median));
    } else {
        advice.push_back(fmt::format("One in-order queue is enough: it runs {:.1f} kernels at once "
                                     "when they share no buffer.",
                                     concurrency.at_once));
    }
}

void advise_on_events(const EventWaits& waits, Sentences& advice) {
    if (waits.independent != Verdict::No) {
        return;
    }
    const std::string prompt = duration_text(waits.finish_ms.median);
    if (is_held_up(waits.event_ms, waits) || is_held_up(waits.marker_ms, waits)) {
        advice.push_back(fmt::format(
            "Wait for a short kernel with clFinish on its queue, not with an event or a marker, "
            "which also waits for kernels that were enqueued earlier on other queues: {} instead "
            "of {}.",
            prompt, duration_text(std::max(waits.event_ms.median, waits.marker_ms.median))));
    }
    if (is_held_up(waits.dependent_ms, waits)) {
        advice.push_back(fmt::format(
            "Put kernels that depend on each other on one in-order queue, or call clFinish on the "
            "first one's queue before you enqueue the second. With an event in its wait list, the "
            "second was held up for {} by an unrelated kernel.",
            duration_text(waits.dependent_ms.median)));
    }
}

void advise_on_trial(const Trial& trial, DeviceReport& device) {
    const std::size_t before = device.advice.size();
    if (trial.verdict == Verdict::Yes && gains(trial.at_once, device.concurrency->at_once)) {
        device.advice.push_back(
            fmt::format("Run with {}: {:.1f} kernels at once instead of {:.1f}.",
                        setting_text(trial), trial.at_once, device.concurrency->at_once));
    }
    const Factor* usual = find_factor(device.factors, Variant::Events);
    const Factor* changed = find_factor(trial.factors, Variant::Events);
    if (usual != nullptr && changed != nullptr && usual->effect == Effect::Lower &&
        gains(changed->at_once.median, usual->at_once.median)) {
        device.advice.push_back(fmt::format(
            "If you need events or profiling, run with {}: {:.1f} of {} kernels at once instead of "
            "{:.1f}.",
            setting_text(trial), changed->at_once.median, changed->launches,
            usual->at_once.median));
    }
    if (device.advice.size() == before) {
        device.advice.push_back(fmt::format(
            "Running with {} was tried, and {}.", setting_text(trial),
            trial.verdict == Verdict::Inconclusive ? "was inconclusive" : "showed no clear gain"));
    }
}

void advise_on_transfers(const Transfers& transfers, const std::string& kind, Sentences& advice) {
    // Where the device is the host, both kinds of memory are the same but for the caches.
    const bool is_host = kind == "cpu" || kind == "simulator";
    if (!is_host && gains(transfers.pinned_upload_gbps, transfers.pageable_upload_gbps)) {
        advice.push_back(fmt::format("Upload from pinned memory: {} GB/s instead of {}.",
                                     number_text(transfers.pinned_upload_gbps),
                                     number_text(transfers.pageable_upload_gbps)));
    }
    if (transfers.copy_with_kernel.verdict == Verdict::Yes) {
        advice.push_back(fmt::format("Give copies a queue of their own: a copy beside a kernel was "
                                     "{:.1f}x as fast as the two in turn.",
                                     transfers.copy_with_kernel.speedup.median));
    }
}

void advise_on_axpy(const AxpySin& axpy, Sentences& advice) {
    if (gains(axpy.serial_ms, axpy.clmulti_ms)) {
        advice.push_back(fmt::format("Launch through clmulti rather than on one queue: axpy-sin "
                                     "took {}.",
                                     gain_text(*axpy.serial_ms, *axpy.clmulti_ms)));
    } else if (gains(axpy.serial_ms, axpy.combined_ms)) {
        advice.push_back(fmt::format("Combine small launches into one: axpy-sin took {}.",
                                     gain_text(*axpy.serial_ms, *axpy.combined_ms)));
    }
}

void advise_on_user_kernel(const UserKernel& kernel, Sentences& advice) {
    const bool queues_help = kernel.overlap.verdict == Verdict::Yes;
    const bool batches_help = gains(kernel.serial_ms, kernel.batched_ms);
    if (queues_help) {
        advice.push_back(fmt::format("Spread {} over several queues: {} launches took {}.",
                                     kernel.name, kernel.launches,
                                     gain_text(kernel.serial_ms, kernel.parallel_ms)));
    }
    if (batches_help) {
        advice.push_back(fmt::format("Let clmulti batch {}: {} launches took {}.", kernel.name,
                                     kernel.launches,
                                     gain_text(kernel.serial_ms, *kernel.batched_ms)));
    }
    if (!queues_help && !batches_help) {
        advice.push_back(fmt::format("Neither queues nor batches clearly speed up {} at this size.",
                                     kernel.name));
    }
}

void conclude_for_device(DeviceReport& device) {
    if (!device.concurrency || device.concurrency->sweep.empty()) {
        return;
    }
    if (device.user_kernel) {
        advise_on_user_kernel(*device.user_kernel, device.advice);
    }
    for (const Failure& failure : device.failures) {
        if (failure.stage == user_kernel_stage && failure.kind != Failure::Kind::Usage) {
            device.advice.emplace_back("If your kernel indexes beyond one element for each "
                                       "work-item, size its buffers with --arg NAME=COUNT.");
        }
    }
    advise_on_queues(*device.concurrency, device.advice);
    conclude_from_factors(device);
    if (device.event_waits) {
        advise_on_events(*device.event_waits, device.advice);
    }
    if (device.trial) {
        advise_on_trial(*device.trial, device);
    }
    if (device.axpy_sin) {
        advise_on_axpy(*device.axpy_sin, device.advice);
    }
    if (device.transfers) {
        advise_on_transfers(*device.transfers, device.kind, device.advice);
    }
}

/// Memory that a GPU reaches over its bus is many times slower than its own. Single timings of
/// memory are noisy, so smaller differences say nothing.
void advise_on_svm(Together& together) {
    constexpr double elsewhere = 3;
    for (const Bandwidth& shared : together.bandwidths) {
        const auto apart = std::ranges::find_if(together.bandwidths, [&](const Bandwidth& each) {
            return !each.one_context && each.device == shared.device;
        });
        if (apart != together.bandwidths.end() && apart->svm_gbps && shared.svm_gbps &&
            *apart->svm_gbps > elsewhere * *shared.svm_gbps) {
            together.advice.push_back(fmt::format("Device {} reaches SVM at {} GB/s in a context "
                                                  "of its own and at {} GB/s in a shared one. "
                                                  "If explain() says that the devices share a "
                                                  "context, set CLMULTI_CONTEXT_PER_DEVICE=1.",
                                                  count_text(shared.device),
                                                  number_text(*apart->svm_gbps),
                                                  number_text(*shared.svm_gbps)));
        }
    }
}

void advise_on_contexts(Together& together) {
    for (const DeviceGroup& shared : together.groups) {
        const auto apart = std::ranges::find_if(together.groups, [&](const DeviceGroup& group) {
            return !group.one_context && group.devices == shared.devices;
        });
        if (shared.one_context && apart != together.groups.end() &&
            apart->overlap.verdict == Verdict::Yes &&
            gains(apart->overlap.speedup.low, shared.overlap.speedup.high)) {
            together.advice.push_back(fmt::format(
                "Give devices {} a context each (CLMULTI_CONTEXT_PER_DEVICE=1): {:.1f} ran at once "
                "instead of {:.1f}.",
                fmt::join(shared.devices, ", "), apart->overlap.speedup.median,
                shared.overlap.speedup.median));
        }
    }
}

} // namespace

const Factor* find_factor(const std::vector<Factor>& factors, Variant variant) {
    const auto found = std::ranges::find(factors, variant, &Factor::variant);
    return found == factors.end() ? nullptr : &*found;
}

void draw_conclusions(Report& report) {
    for (DeviceReport& device : report.devices) {
        device.findings.clear();
        device.advice.clear();
        conclude_for_device(device);
    }
    if (report.together) {
        report.together->advice.clear();
        advise_on_contexts(*report.together);
        advise_on_svm(*report.together);
    }
}

} // namespace clmulti::probe
