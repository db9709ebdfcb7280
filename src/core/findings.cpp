#include "core/findings.hpp"

#include "core/core.hpp"
#include "execute/launch/fused_forms.hpp"
#include "program/build/built_kernel.hpp"

#include <cmath>

namespace clmulti::detail {
namespace {

/// A copy of what the scheduler knows of a kernel, made under its lock.
struct KernelFacts {
    std::shared_ptr<KernelState> state;
    KernelCounts counts;
    KernelCauses causes;
    std::optional<DeviceIndex> confined_to;
};

/// The launches that one cause affects, however many kernels share it.
struct Affected {
    std::map<std::string, std::uint64_t> launches_by_kernel;
    bool is_estimate = false;
};
using AffectedByCause = std::map<decltype(Finding::cause), Affected>;

Finding finding_of(const AffectedByCause::value_type& entry) {
    const auto& [cause, affected] = entry;
    Finding finding{cause, {}, 0, affected.is_estimate};
    for (const auto& [name, launches] : affected.launches_by_kernel) {
        finding.launches += launches;
        finding.kernels.push_back(name);
    }
    std::ranges::stable_sort(finding.kernels, std::greater(), [&](const std::string& name) {
        return entry.second.launches_by_kernel.at(name);
    });
    return finding;
}

Waited waited_from(WaitKind kind, Waits waits, const KernelFacts& kernel) {
    Waited waited{kind, {}, {waits.loose_indices.begin(), waits.loose_indices.end()}};
    waited.were_merged = kernel.counts.merged * 10 >= kernel.counts.launches * 9;
    if (kind == WaitKind::Unanalysed) {
        waited.why_unclear = kernel.state->signature.why_unclear;
    }
    std::ranges::sort(waits.predecessors, [](const Predecessor& a, const Predecessor& b) {
        return std::tie(b.launches, a.kernel) < std::tie(a.launches, b.kernel);
    });
    for (const Predecessor& earlier : waits.predecessors) {
        Waited::Link& link = waited.links.emplace_back(Waited::Link{earlier.kernel, {}});
        for (const std::uint16_t parameter : earlier.parameters) {
            link.parameters.push_back(kernel.state->signature.parameters[parameter].name);
        }
    }
    return waited;
}

void add_waits(const KernelFacts& kernel, AffectedByCause& all) {
    const KernelCauses& causes = kernel.causes;
    const auto ordered = static_cast<double>(kernel.counts.ordered);
    for (std::size_t kind = 0; kind < causes.waits.size(); ++kind) {
        const Waits& waits = causes.waits[kind];
        if (waits.launches == 0) {
            continue;
        }
        const double share = waits.launches / static_cast<double>(causes.represented);
        const auto launches = static_cast<std::uint64_t>(std::llround(share * ordered));
        Affected& affected = all[waited_from(static_cast<WaitKind>(kind), waits, kernel)];
        affected.launches_by_kernel[kernel.state->signature.name] += launches;
        // Where all samples agree, the count is the scheduler's own.
        affected.is_estimate |= std::max(causes.sampled, launches) < kernel.counts.ordered;
    }
}

/// Divides the kernel's lone launches among the reasons. Those left over ran alone because they
/// waited, which is a finding already.
void add_unmerged(const KernelFacts& kernel, bool may_fuse, AffectedByCause& all) {
    constexpr std::string_view unbatched = "were not batched";
    constexpr std::string_view unfused = "were not fused";
    constexpr std::string_view neither = "were neither batched nor fused";
    const KernelCounts& counts = kernel.counts;
    std::uint64_t left = counts.launches - counts.merged;
    // One launch has nothing to merge with, and a few at the start of a burst often go alone.
    std::uint64_t few = counts.launches / 50;
    const auto take = [&](std::uint64_t count, const Unmerged& cause) {
        count = std::min(count, left);
        left -= count;
        if (count > std::max<std::uint64_t>(few, 1)) {
            all[cause].launches_by_kernel[kernel.state->signature.name] += count;
        }
    };
    // A compiler's message can have many lines.
    const auto reason = [](const std::string& text) {
        return "Reason: " + text.substr(0, text.find('\n')) + ".";
    };
    if (const std::string why = kernel.state->built->why_unbatched(); !why.empty()) {
        // What cannot be batched cannot be fused either, so it costs ordered launches too.
        const std::uint64_t independent =
            std::max(counts.no_batched_form, counts.launches - counts.ordered);
        take(std::min(may_fuse ? left : independent, left - counts.too_large),
             {unbatched, reason(why)});
    }
    take(counts.not_in_svm,
         {neither, "A buffer is a cl_mem, because it was wrapped or given to a native task."});
    take(counts.too_large, {neither, "Each fills a device by itself or has very many work-groups, "
                                     "so a batch would gain nothing."});
    take(kernel.causes.slower_fused, {unfused, "Fusing them was tried, and proved slower."});
    take(counts.no_batched_form + kernel.causes.before_batched_form,
         {unbatched,
          "The batched form was still being compiled, or does not allow so large a work-group.",
          true});
    if (const std::string why = why_unfused(*kernel.state); may_fuse && !why.empty()) {
        take(left, {unfused, reason(why)});
    } else if (const std::uint64_t cut = kernel.causes.behind_transfers; may_fuse && cut > 1) {
        // These may have been merged with later launches, and so may be more than are left.
        const Unmerged cause{
            "were not fused with earlier ones",
            "A transfer stood between them. A read always ends a fused launch, and so does a "
            "fill, write or copy that is not a few whole words."};
        all[cause].launches_by_kernel[kernel.state->signature.name] += cut;
        left -= std::min(left, cut);
    }
    take(kernel.causes.without_fused_form,
         {unfused, "No fused kernel could be made of their kernels together, as when two programs "
                   "use one name in different ways."});
    take(kernel.causes.before_fused_form,
         {unfused, "A fused kernel is compiled in the background once the same kernels recur, and "
                   "none was ready yet."});
    take(kernel.causes.not_worth_fusing,
         {unfused, "At their sizes, no way of fusing them fitted the device and promised a gain."});
    few = counts.launches / 4;
    take(left - std::min(left, counts.ordered),
         {neither, "Nothing that they could share a driver launch with was pending, as when the "
                   "program waits after each."});
}

} // namespace

Findings findings_of(Core& core) {
    const EngineSettings& settings = core.engine().settings();
    Findings findings;

    const std::vector<std::shared_ptr<KernelState>> states = core.kernels();
    std::vector<KernelFacts> kernels;
    core.engine().inspect(true, [&](const Scheduler& scheduler) {
        findings.stats = scheduler.stats();
        for (const auto& state : states) {
            if (state->is_users && state->counts.launches > 0) {
                kernels.push_back({state, state->counts, state->causes,
                                   scheduler.placement().confined_to(*state)});
            }
        }
    });

    AffectedByCause all;
    for (const KernelFacts& kernel : kernels) {
        findings.fused_launches += kernel.counts.fused;
        add_waits(kernel, all);
        if (settings.scheduling.batching && !core.checking) {
            add_unmerged(kernel, !settings.times_commands(), all);
        }
        if (kernel.confined_to) {
            all[Confined{*kernel.confined_to}].launches_by_kernel[kernel.state->signature.name] +=
                kernel.counts.launches;
        }
    }
    std::ranges::transform(all, std::back_inserter(findings.ranked), finding_of);
    std::ranges::stable_sort(findings.ranked, std::greater<>(), &Finding::launches);
    return findings;
}

} // namespace clmulti::detail
