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

/// Makes one finding of each cause, however many kernels share it.
template <class Cause> class FindingsByCause {
public:
    void add(const Cause& cause, const KernelState& kernel, std::uint64_t launches,
             bool is_estimate = false) {
        Affected& affected = causes_[cause];
        affected.launches_by_kernel[kernel.signature.name] += launches;
        affected.is_estimate |= is_estimate;
    }

    void append_to(std::vector<Finding>& findings) const {
        for (const auto& [cause, affected] : causes_) {
            Finding& finding = findings.emplace_back(Finding{cause, {}, 0, affected.is_estimate});
            std::multimap<std::uint64_t, std::string, std::greater<>> most_first;
            for (const auto& [name, launches] : affected.launches_by_kernel) {
                most_first.emplace(launches, name);
            }
            for (const auto& [launches, name] : most_first) {
                finding.launches += launches;
                finding.kernels.push_back(name);
            }
        }
    }

private:
    struct Affected {
        std::map<std::string, std::uint64_t> launches_by_kernel;
        bool is_estimate = false;
    };
    std::map<Cause, Affected> causes_;
};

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

void add_waits(const KernelFacts& kernel, FindingsByCause<Waited>& findings) {
    const KernelCauses& causes = kernel.causes;
    const auto ordered = static_cast<double>(kernel.counts.ordered);
    for (std::size_t kind = 0; kind < causes.waits.size(); ++kind) {
        const Waits& waits = causes.waits[kind];
        if (waits.launches == 0) {
            continue;
        }
        const double share = waits.launches / static_cast<double>(causes.represented);
        const auto launches = static_cast<std::uint64_t>(std::llround(share * ordered));
        // Where all samples agree, the count is the scheduler's own.
        findings.add(waited_from(static_cast<WaitKind>(kind), waits, kernel), *kernel.state,
                     launches,
                     causes.sampled < kernel.counts.ordered && launches < kernel.counts.ordered);
    }
}

/// Divides the kernel's lone launches among the reasons. Those left over ran alone because they
/// waited, which is a finding already.
std::map<Unmerged, std::uint64_t> unmerged_of(const KernelFacts& kernel, bool may_fuse) {
    using enum Unmerged::Reason;
    const KernelCounts& counts = kernel.counts;
    std::map<Unmerged, std::uint64_t> shares;
    std::uint64_t left = counts.launches - counts.merged;
    const auto take = [&](std::uint64_t count, Unmerged reason) {
        count = std::min(count, left);
        left -= count;
        // One launch has nothing to merge with, and a few at the start of a burst often go alone.
        const std::uint64_t few = counts.launches / (reason.reason == NoCompany ? 4 : 50);
        if (count > std::max<std::uint64_t>(few, 1)) {
            shares[std::move(reason)] = count;
        }
    };
    if (std::string why = kernel.state->built->why_unbatched(); !why.empty()) {
        // What cannot be batched cannot be fused either, so it costs ordered launches too.
        const std::uint64_t independent =
            std::max(counts.no_batched_form, counts.launches - counts.ordered);
        take(std::min(may_fuse ? left : independent, left - counts.too_large),
             {CannotBatch, std::move(why)});
    }
    take(counts.not_in_svm, {NotInSvm});
    take(counts.too_large, {TooLarge});
    take(kernel.causes.slower_fused, {SlowerFused});
    take(counts.no_batched_form + kernel.causes.before_batched_form, {BatchedFormNotReady});
    if (std::string why = why_unfused(*kernel.state); may_fuse && !why.empty()) {
        take(left, {CannotFuse, std::move(why)});
    }
    if (const std::uint64_t cut = kernel.causes.behind_transfers;
        may_fuse && cut > 1 && why_unfused(*kernel.state).empty()) {
        shares[{BehindTransfer}] = cut;
        left -= std::min(left, cut);
    }
    take(kernel.causes.before_fused_form, {FusedFormNotReady});
    take(kernel.causes.not_worth_fusing, {NotWorthFusing});
    take(left - std::min(left, counts.ordered), {NoCompany});
    return shares;
}

Contexts contexts_of(const Topology& topology) {
    Contexts contexts{topology.size()};
    std::set<cl_context> distinct;
    for (const OpenDevice& open : topology) {
        distinct.insert(open.context());
        contexts.keep_svm_local |= open.info.has_svm && open.quirks.spreads_shared_svm;
        contexts.forgo_svm |= open.forgoes_svm;
    }
    contexts.count = distinct.size();
    return contexts;
}

} // namespace

Findings findings_of(Core& core) {
    const EngineSettings& settings = core.engine().settings();
    Findings findings;
    findings.batching_is_off = !settings.scheduling.batching;
    findings.has_one_queue = settings.queues_per_device == 1;
    findings.times_commands = settings.times_commands();
    findings.is_checking = core.checking;
    findings.contexts = contexts_of(core.engine().topology());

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

    FindingsByCause<Waited> waited;
    FindingsByCause<Unmerged> unmerged;
    FindingsByCause<Confined> confined;
    for (const KernelFacts& kernel : kernels) {
        findings.fused_launches += kernel.counts.fused;
        add_waits(kernel, waited);
        if (!findings.batching_is_off && !findings.is_checking) {
            for (const auto& [cause, launches] : unmerged_of(kernel, !findings.times_commands)) {
                unmerged.add(cause, *kernel.state, launches);
            }
        }
        if (kernel.confined_to) {
            confined.add({*kernel.confined_to}, *kernel.state, kernel.counts.launches);
        }
    }
    waited.append_to(findings.ranked);
    unmerged.append_to(findings.ranked);
    confined.append_to(findings.ranked);
    std::ranges::stable_sort(findings.ranked, std::greater<>(), &Finding::launches);
    return findings;
}

} // namespace clmulti::detail
