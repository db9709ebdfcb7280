#include "layer/state/runtime.hpp"

#include "common/arithmetic.hpp"
#include "common/immortal.hpp"
#include "core/settings.hpp"
#include "core/transfers.hpp"
#include "layer/driver.hpp"
#include "platform/discovery.hpp"

#include <fmt/format.h>

#include <set>

namespace clmulti::detail::layer {
namespace {

/// A compile that has begun by then still runs to its end.
constexpr std::chrono::milliseconds time_for_last_compiles{1000};

/// Python, and libraries that make a kernel for each call, take up to this long from one launch to
/// the next. Waiting for them keeps a core busy, which a CPU device would miss.
constexpr double linger_beside_gpu = 60e-6;
/// A slab of the usual size takes longer to allocate than a short program has to gain.
constexpr std::size_t smallest_first_slab = 2 * mib;
constexpr std::size_t largest_first_slab = 16 * mib;
/// How much later a program may start, so that its first launches are merged already.
constexpr double most_seconds_awaited = 15e-3;

struct Runtimes {
    std::mutex mutex;
    std::set<Runtime*> alive;
    std::vector<Findings> of_ended;
};

/// A bad setting must not stop the program, so it only keeps the layer from deferring.
const std::optional<Options>& options() {
    return immortal([]() -> std::optional<Options> {
        try {
            return completed({});
        } catch (const Error& error) {
            fmt::print(stderr, "clmulti: {}. Nothing will be merged.\n", error.what());
            return std::nullopt;
        }
    });
}

void add_findings(std::vector<Findings>& all, const std::shared_ptr<Core>* core) {
    try {
        if (core != nullptr) {
            all.push_back(findings_of(**core));
        }
    } catch (const std::exception&) {
        // It has broken down, which its waits have reported.
    }
}

} // namespace

Policy::Basis basis_of_policy() {
    const Options chosen = options().value_or(Options{});
    const char* defers_all = std::getenv("CLMULTI_DEFER_ALL");
    if (chosen.trace_file || (defers_all != nullptr && defers_all == std::string_view("1"))) {
        return Policy::Basis::Nothing;
    }
    return chosen.repeatable.value_or(false) ? Policy::Basis::OrderOfCalls : Policy::Basis::Times;
}

const Cache& disk_cache() {
    return immortal([] { return Cache(options().value_or(Options{}).cache_dir.value_or("")); });
}

Runtime::Runtime(const cl::Context& context)
    : context_(context()), is_possible_(options().has_value()) {
    try {
        for (const cl::Device& device : query<CL_CONTEXT_DEVICES>(context)) {
            const Quirks quirks = quirks_of(describe_device(device));
            is_possible_ &= !quirks.single_threaded;
            stages_transfers_ |= quirks.prefers_pinned;
            shares_host_cores_ |= quirks.shares_host_cores;
            sub_buffers_race_ |= quirks.sub_buffers_race;
        }
    } catch (const Error&) {
        is_possible_ = false;
    }
    auto& all = immortal<Runtimes>();
    const std::scoped_lock lock(all.mutex);
    all.alive.insert(this);
}

Runtime::~Runtime() {
    finish_compiles(std::chrono::steady_clock::now() + time_for_last_compiles);
    auto& all = immortal<Runtimes>();
    const std::scoped_lock lock(all.mutex);
    all.alive.erase(this);
    add_findings(all.of_ended, core());
}

const std::shared_ptr<Core>* Runtime::start() {
    std::call_once(starting_, [this] {
        try {
            if (is_possible_ && headroom_.is_enough()) {
                Tuning tuning{.numbering = Numbering::None,
                              .first_slab_bytes =
                                  std::clamp(round_up(expected_bytes_ + mib / 4, mib),
                                             smallest_first_slab, largest_first_slab)};
                tuning.linger = shares_host_cores_ ? tuning.linger : linger_beside_gpu;
                core_ = Core::start(*options(), context_, tuning);
                started_ = &core_;
            }
        } catch (const std::exception&) {
            // The driver then gets every call, as it would without the layer.
        }
    });
    return core();
}

void Runtime::warm_up() {
    if (is_warm_) {
        return;
    }
    const HeldBytes shadow = new_bytes(core_, sizeof(std::uint32_t));
    const cl::Buffer plain = create_buffer(cl::Context(context_, true), shadow.range.size());
    submit_copy(shadow, wrap_memory(core_, plain, "the layer")).wait();
    submit_read(shadow).first.wait();
    is_warm_ = true;
}

void Runtime::prepare(std::function<void()> job) {
    if (is_possible_) {
        preparer_.post(Background::Need::Optional, std::move(job));
    }
}

void Runtime::await_preparations_briefly() {
    const auto start = std::chrono::steady_clock::now();
    const auto deadline = start + std::chrono::duration_cast<std::chrono::nanoseconds>(
                                      Seconds(most_seconds_awaited - seconds_awaited_));
    preparer_.wait_until(deadline);
    await_compiles(deadline);
    seconds_awaited_ = seconds_awaited_ + Seconds(std::chrono::steady_clock::now() - start).count();
}

void Runtime::await_compiles(std::chrono::steady_clock::time_point deadline) {
    if (const auto* started = core()) {
        (*started)->engine().builder().background().wait_until(deadline);
    }
}

void Runtime::finish_compiles(std::chrono::steady_clock::time_point deadline) {
    preparer_.wait_until(deadline);
    preparer_.stop();
    await_compiles(deadline);
}

void Runtime::finish_all_compiles() {
    const auto deadline = std::chrono::steady_clock::now() + time_for_last_compiles;
    auto& all = immortal<Runtimes>();
    const std::scoped_lock lock(all.mutex);
    for (Runtime* runtime : all.alive) {
        runtime->finish_compiles(deadline);
    }
}

std::vector<Findings> Runtime::findings_of_all() {
    auto& all = immortal<Runtimes>();
    const std::scoped_lock lock(all.mutex);
    std::vector<Findings> findings = all.of_ended;
    for (const Runtime* runtime : all.alive) {
        add_findings(findings, runtime->core());
    }
    return findings;
}

} // namespace clmulti::detail::layer
