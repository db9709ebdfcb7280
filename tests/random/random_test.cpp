// Random programs give exactly the results of a sequential model, in every configuration.
#include "random/player.hpp"
#include "strict_driver/driver.hpp"
#include "support/scoped.hpp"

#include <boost/predef/architecture.h>

#include <cstdlib>

namespace {

using namespace clmulti;
using namespace random_program;

/// A configuration is named by its features, joined by underscores.
class RandomPrograms : public testing::TestWithParam<std::string> {
protected:
    static bool has(std::string_view feature) {
        return GetParam().find(feature) != std::string_view::npos;
    }

    static std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
        const char* text = std::getenv(variable);
        return text != nullptr ? std::stoull(text) : otherwise;
    }

    /// Evicting, the device holds a few buffers; streaming, it holds none of them whole.
    static std::optional<std::size_t> memory_limit() {
        if (has("evicting") || has("streaming")) {
            return has("evicting") ? 65536 : 9216;
        }
        return std::nullopt;
    }

    static std::optional<Options> options() {
        std::optional<Options> chosen = support::one_device();
        if (has("two")) {
            chosen = has("vendors") ? support::two_vendors() : support::several_devices();
        }
        if (chosen) {
            chosen->batching = !has("unbatched");
            if (has("contexts") || has("shared")) {
                chosen->context_per_device = has("contexts");
            }
            chosen->repeatable = has("repeatable");
            chosen->profiling = has("profiled");
            chosen->queues_per_device = has("narrow") ? std::optional(2U) : std::nullopt;
            chosen->memory_limit = memory_limit();
        }
        return chosen;
    }

    strict::Settings driver_settings() const {
        strict::Settings settings{.seed = first_seed};
        settings.hide_svm = has("no_svm");
        settings.refuse_pinned = has("no_pinning");
        if (has("heedless")) {
            settings.dependants = strict::Dependants::Run;
        }
        if (has("lone_failures")) {
            settings.dependants = strict::Dependants::RunInItsQueue;
        }
        for (const std::string_view name : strict::pose_names) {
            if (has("_" + std::string(name))) {
                settings.pose = strict::pose_named(name).value();
            }
        }
        return settings;
    }

    Terms terms_for(const Runtime& rt) const {
        const bool simulated =
            rt.device(rt.device_count() - 1).info().kind == DeviceKind::Simulator;
        Terms terms{.large = !simulated && !memory_limit(), .errors_allowed = has("failing")};
        terms.native_tasks =
            !has("failing_commands") ||
            strict::facts_under(driver_settings()).dependants != strict::Dependants::RunInItsQueue;
        if (memory_limit()) {
            terms.tight_limit = has("streaming") ? memory_limit() : std::nullopt;
            terms.least = 2500;
            terms.most = 3500;
        }
        return terms;
    }

    static bool is_pocl_with_counters() {
        const DeviceInfo device = support::first_device();
        return BOOST_ARCH_X86_64 != 0 && device.platform == "Portable Computing Language" &&
               device.compute_units > 1;
    }

    /// The programs took the paths that the configuration is there for.
    static void expect_coverage(const Stats& stats, bool batches) {
        EXPECT_EQ(stats.batches > 0, batches);
        if (batches && !has("profiled") && !has("vendors")) {
            EXPECT_GT(stats.fused_side_by_side, 0U);
            EXPECT_GT(stats.fused_by_element, 0U);
            EXPECT_GT(stats.fused_by_group, 0U);
        }
        if (GetParam() == "strict_nvidia" || (GetParam() == "real" && is_pocl_with_counters())) {
            EXPECT_GT(stats.fused_by_counters, 0U);
        }
        EXPECT_GT(stats.queues_used, 1U);
        EXPECT_EQ(stats.bytes_between_devices > 0, has("two"));
        EXPECT_EQ(stats.bytes_evicted > 0, memory_limit().has_value());
    }

    const std::uint64_t first_seed = setting("CLMULTI_TEST_SEED", 1);
    const std::uint64_t programs = setting("CLMULTI_TEST_PROGRAMS", 24);
    const std::size_t threads = has("threads") ? 4 : 1;
};

TEST_P(RandomPrograms, MatchTheSequentialModel) {
    const std::optional<Options> chosen = options();
    if (!chosen) {
        GTEST_SKIP() << "this machine lacks the devices";
    }
    const auto driver =
        has("strict") ? std::make_unique<strict::Driver>(driver_settings()) : nullptr;
    const Rig rig(*chosen);
    const bool batches = !has("unbatched") && rig.prepare();
    EXPECT_EQ(batches, !has("unbatched")) << rig.rt.explain();
    const Terms terms = terms_for(rig.rt);
    if (batches) {
        warm_up_fusion(rig, terms.large);
    }
    constexpr std::size_t lent_size = Chooser::least_size + 3;

    for (auto seed = first_seed; seed < first_seed + programs && !HasFailure(); seed += threads) {
        const std::string where =
            "CLMULTI_TEST_SEED=" + std::to_string(seed) + " in " + std::string(GetParam());
        support::note_progress(where);
        if (has("failing_commands")) {
            driver->fail_command("", seed * 7 % 80);
        } else if (has("failing_calls")) {
            driver->fail_call(seed * 37 % 300);
        }
        const Words shared = rig.zeros(threads * lent_size);
        support::on_threads(threads, [&](std::size_t thread) {
            const Words lent = shared.slice(thread * lent_size, lent_size);
            EXPECT_TRUE(play(rig, seed + thread, terms, lent)) << where;
        });
        if (driver) {
            EXPECT_EQ(driver->take_violations(), std::vector<std::string>()) << where;
        }
    }
    if (programs >= 8 && !HasFailure()) {
        expect_coverage(rig.rt.stats(), batches);
    }
}

const auto configurations = testing::Values(
    "real", "real_unbatched", "real_threads", "real_evicting", "real_streaming", "real_two",
    "real_two_contexts", "real_two_evicting_threads", "real_two_vendors", "strict",
    "strict_unbatched", "strict_narrow_profiled", "strict_threads", "strict_evicting",
    "strict_streaming", "strict_no_svm_streaming", "strict_two_gpu_streaming", "strict_no_svm",
    "strict_no_svm_evicting_threads", "strict_gpu", "strict_gpu_evicting", "strict_gpu_no_pinning",
    "strict_nvidia", "strict_nvidia_evicting", "strict_nvidia_unbatched_threads",
    "strict_two_repeatable", "strict_two_no_svm", "strict_two_gpu_threads",
    "strict_two_contexts_nvidia", "strict_two_contexts_evicting",
    "strict_two_contexts_no_svm_no_pinning", "strict_two_vendors", "strict_failing_commands",
    "strict_two_gpu_heedless_failing_commands", "strict_gpu_lone_failures_failing_commands",
    "strict_nvidia_failing_commands", "strict_two_contexts_evicting_failing_calls");

/// The pose of each driver that has not been run, in each situation where drivers differ.
std::vector<std::string> posed_configurations() {
    std::vector<std::string> all;
    for (const char* pose : {"oldnvidia", "amd", "intel", "rusticl", "apple", "mobile"}) {
        for (const char* features :
             {"", "_two", "_two_shared", "_evicting_threads", "_failing_commands"}) {
            all.push_back(std::string("strict_") + pose + features);
        }
    }
    return all;
}

const auto by_configuration = [](const auto& test) { return test.param; };

INSTANTIATE_TEST_SUITE_P(In, RandomPrograms, configurations, by_configuration);
INSTANTIATE_TEST_SUITE_P(Posed, RandomPrograms, testing::ValuesIn(posed_configurations()),
                         by_configuration);

} // namespace
