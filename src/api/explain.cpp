// Runtime::explain(): the scheduler's counts, in words.
#include "api/handles.hpp"

#include <fmt/format.h>

namespace clmulti {

using namespace detail;

namespace {

using Lines = std::vector<std::string>;

void explain_waits(const KernelCounts& counts, Lines& lines) {
    if (counts.ordered > 0) {
        lines.push_back(fmt::format("{} waited for an earlier launch", counts.ordered));
    }
}

void explain_batching(KernelState& kernel, const KernelCounts& counts, bool batching,
                      Lines& lines) {
    if (counts.merged == counts.launches) {
        return;
    }
    if (!batching) {
        lines.emplace_back("not batched: batching is off (Options::batching, CLMULTI_BATCHING)");
        return;
    }
    const std::size_t lines_before = lines.size();
    const auto add = [&](std::uint64_t count, std::string_view reason) {
        if (count > 0) {
            lines.push_back(fmt::format("{} not batched: {}", count, reason));
        }
    };
    if (const std::string reason = kernel.built->why_unbatched(); !reason.empty()) {
        lines.push_back("not batched: " + reason);
    } else {
        add(counts.no_batched_form,
            "the batched form was still being compiled, which Kernel::prepare() waits for, or does "
            "not allow so large a work-group");
        add(counts.not_in_svm, "a buffer is a cl_mem, because it was wrapped or given to a native "
                               "task, or the device has no SVM");
    }
    add(counts.too_large, "each fills a device by itself, has very many work-groups or is a share "
                          "of a split launch, so merging "
                          "would gain nothing");
    if (lines.size() == lines_before) {
        add(counts.launches - counts.merged,
            "no independent launch of this kernel was pending at the same time");
    }
}

} // namespace

std::string Runtime::explain() const {
    Core& core = Handles::core(*this);
    const std::vector<std::shared_ptr<KernelState>> kernels = core.kernels();
    std::vector<KernelCounts> counts;
    std::vector<std::optional<DeviceIndex>> confined_to;
    Stats stats;
    core.engine().inspect(true, [&](const Scheduler& scheduler) {
        stats = scheduler.stats();
        for (const auto& kernel : kernels) {
            counts.push_back(kernel->counts);
            confined_to.push_back(scheduler.placement().confined_to(*kernel));
        }
    });

    const EngineSettings& settings = core.engine().settings();
    std::string text = fmt::format("{} launches went to the driver as {}, over {} queues.\n",
                                   stats.launches, stats.driver_launches, stats.queues_used);
    for (std::size_t k = 0; k < kernels.size(); ++k) {
        if (counts[k].launches == 0) {
            continue;
        }
        Lines lines{fmt::format("{}: {} launches, {} of them in batches",
                                kernels[k]->signature.name, counts[k].launches, counts[k].merged)};
        explain_waits(counts[k], lines);
        if (kernels[k]->signature.has_program_state) {
            lines.emplace_back("they run in order on one device, because the program has writable "
                               "program-scope variables");
        }
        if (const std::optional<DeviceIndex> device = confined_to[k]) {
            lines.push_back(fmt::format("they are kept on device {}, because they are too short, "
                                        "or exchange too much data, to gain from another",
                                        to_size(*device)));
        }
        explain_batching(*kernels[k], counts[k], settings.scheduling.batching, lines);
        text += fmt::format("{}.\n", fmt::join(lines, ".\n  - "));
    }
    if (settings.queues_per_device == 1) {
        text += "queues_per_device is 1, so kernels outside one batch cannot overlap.\n";
    }
    if (settings.profiling || !settings.trace_file.empty()) {
        text += "Tracing or profiling puts an event on every command, which limits overlap on some "
                "drivers (NVIDIA: 8 kernels at once).\n";
    }
    if (core.checking) {
        text += "The checking mode runs launches one at a time.\n";
    }
    if (stats.bytes_evicted > 0) {
        text += fmt::format("{} bytes were moved to the host to stay within the memory limit.\n",
                            stats.bytes_evicted);
    }
    return text;
}

} // namespace clmulti
