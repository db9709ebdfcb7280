// What has held a runtime's launches back, as data. Front ends put it into words.
#pragma once

#include <clmulti/stats.hpp>

#include "common/device_index.hpp"
#include "schedule/causes/causes.hpp"

#include <variant>

namespace clmulti::detail {

class Core;

/// Launches that had to follow earlier launches for one kind of reason.
struct Waited {
    /// An earlier kernel, and the waiting kernel's parameters that ordered the two.
    struct Link {
        std::string earlier_kernel;
        std::vector<std::string> parameters;

        // NOLINTNEXTLINE(modernize-use-nullptr)
        friend auto operator<=>(const Link&, const Link&) = default;
    };

    WaitKind kind = WaitKind::Chain;
    /// The most frequent first.
    std::vector<Link> links{};
    std::vector<LooseIndex> loose_indices{};
    /// Nearly all of the kernel's launches were batched or fused in spite of it.
    bool were_merged = false;
    /// For WaitKind::Unanalysed. Empty if only the earlier kernel could not be analysed.
    std::string why_unclear{};

    friend bool operator<(const Waited& a, const Waited& b) {
        return std::tie(a.kind, a.links, a.loose_indices, a.were_merged, a.why_unclear) <
               std::tie(b.kind, b.links, b.loose_indices, b.were_merged, b.why_unclear);
    }
};

/// Launches that went to the driver one by one.
struct Unmerged {
    /// As "were not batched", and one or two sentences.
    std::string_view what;
    std::string why;
    /// Waiting for the compiler beforehand would have helped.
    bool lacked_batched_form = false;

    // NOLINTNEXTLINE(modernize-use-nullptr)
    friend auto operator<=>(const Unmerged&, const Unmerged&) = default;
};

/// Launches that are kept on one of several devices.
struct Confined {
    DeviceIndex device{};

    friend bool operator<(const Confined& a, const Confined& b) { return a.device < b.device; }
};

struct Finding {
    std::variant<Waited, Unmerged, Confined> cause;
    /// The kernels that it holds for, the most affected first.
    std::vector<std::string> kernels{};
    /// A launch can count in several findings.
    std::uint64_t launches = 0;
    /// The count was scaled up from samples.
    bool is_estimate = false;
};

struct Findings {
    Stats stats;
    /// How many of `stats.batched_launches` were in fused launches.
    std::uint64_t fused_launches = 0;
    /// The one that affects most launches first.
    std::vector<Finding> ranked;
};

/// Covers the calls made so far, and waits for none of them.
Findings findings_of(Core& core);

} // namespace clmulti::detail
