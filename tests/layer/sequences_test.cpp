// Random sequences of OpenCL calls must do and see the same with the layer as without it.
#include "layer/layer_file.hpp"
#include "layer/sequence/player.hpp"
#include "layer/sequence/sequence.hpp"
#include "strict_driver/driver.hpp"
#include "support/rig.hpp"
#include "support/scoped.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <chrono>
#include <iterator>
#include <sstream>
#include <thread>

namespace layer_test {
namespace {

std::string setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

struct Configuration {
    std::string_view name;
    /// Of the strict driver. Empty for the real one.
    std::optional<strict::Pose> pose;
};

std::ostream& operator<<(std::ostream& out, const Configuration& configuration) {
    return out << configuration.name;
}

/// The device that the library would choose, and another of its platform if there is one.
std::vector<cl_device_id> devices_to_test() {
    cl_device_id first = support::first_device().native;
    std::array<cl_device_id, 2> all{};
    must(clGetDeviceIDs(info<cl_platform_id>(clGetDeviceInfo, first, CL_DEVICE_PLATFORM),
                        CL_DEVICE_TYPE_ALL, 2, all.data(), nullptr));
    cl_device_id second = all[0] == first ? all[1] : all[0];
    return second == nullptr ? std::vector{first} : std::vector{first, second};
}

Limits limits_of(const Configuration& configuration) {
    if (configuration.pose) {
        const strict::Facts facts = strict::facts_of(*configuration.pose);
        return {.is_strict = true,
                .events_follow_all = facts.events_wait_for_all,
                .pinned = facts.pinning_flag == 0 ? cl_mem_flags{CL_MEM_ALLOC_HOST_PTR} : 0};
    }
    return {.is_nvidia = support::first_device().platform == "NVIDIA CUDA"};
}

/// A driver, with one world that calls it directly and one that calls it through the layer.
class Comparison {
public:
    Comparison(const Configuration& configuration, const Limits& limits, std::uint64_t seed)
        : devices_(devices_to_test()),
          strict_(configuration.pose ? std::make_unique<strict::Driver>(strict::Settings{
                                           .seed = seed, .pose = *configuration.pose})
                                     : nullptr),

          alone_(driver_alone(), devices_, limits), layered_(through_layer(), devices_, limits) {}

    /// Empty if the layer changes nothing, and else the calls up to the first line that differs.
    std::string difference(const Sequence& sequence) {
        Transcript expected = transcript(alone_, sequence, "without");
        if (is_failure(expected)) {
            // The layer's threads may still have been releasing what the last sequence left, and
            // they cannot know of this world's user events.
            expected = transcript(alone_, sequence, "without");
        }
        const Transcript actual = transcript(layered_, sequence, "with");
        if (is_failure(expected)) {
            return fmt::format("without the layer: {}", expected.front());
        }
        const auto [left, right] = std::ranges::mismatch(expected, actual);
        if (left == expected.end() && right == actual.end()) {
            return {};
        }
        const bool repeats = transcript(alone_, sequence, "without") == expected;
        return fmt::format("{}\nwithout the layer: {}\nwith the layer:    {}\n{}",
                           fmt::join(expected.begin(), left, "\n"),
                           left == expected.end() ? "" : *left, right == actual.end() ? "" : *right,
                           repeats ? "" : "The driver alone does not repeat its own results.\n");
    }

    /// Leaves out ever fewer steps at a time, for as long as a difference remains.
    std::string shorten(Sequence& sequence, std::string found) {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
        for (auto run = std::ssize(sequence.steps) / 2; run > 0; run /= 2) {
            for (auto end = std::ssize(sequence.steps);
                 end >= run && std::chrono::steady_clock::now() < deadline; end -= run) {
                Sequence shorter = sequence;
                shorter.steps.erase(shorter.steps.begin() + end - run, shorter.steps.begin() + end);
                if (std::string still = difference(shorter); !still.empty()) {
                    sequence = shorter;
                    found = std::move(still);
                }
            }
        }
        return found;
    }

    World& layered() { return layered_; }

private:
    static bool is_failure(const Transcript& lines) { return lines.size() == 1; }

    /// A failed call or a broken rule of the strict driver gives a single line.
    Transcript transcript(World& world, const Sequence& sequence, const char* with) {
        const std::string what =
            fmt::format("CLMULTI_TEST_SEED={} CLMULTI_TEST_STEPS='{}', {} the layer", sequence.seed,
                        fmt::join(sequence.steps, " "), with);
        support::note_progress(what);
        if (std::getenv("CLMULTI_TEST_ECHO") != nullptr) {
            fmt::print(stderr, "{}\n", what);
        }
        try {
            const Transcript lines = play(world, sequence);
            const auto broken = strict_ ? strict_->take_violations() : std::vector<std::string>();
            return broken.empty() ? lines : Transcript{fmt::format("{}", fmt::join(broken, "; "))};
        } catch (const std::exception& error) {
            return {error.what()};
        }
    }

    std::vector<cl_device_id> devices_;
    std::unique_ptr<strict::Driver> strict_;

    World alone_;
    World layered_;
};

/// Repeats 64 launches of these kernels in turn, until the layer has compiled what merges them.
/// With a stride they are independent, and with none each needs the one before.
void repeat_until_merged(World& world, const std::vector<const char*>& names, std::size_t stride) {
    constexpr std::size_t launches = 64;
    const std::size_t items = 256;
    const std::size_t group = 16;
    support::note_progress(
        fmt::format("waiting for launches of {} to be merged", fmt::join(names, " and ")));
    Context& context = world.contexts[0];
    Player player(world, 1, context, nullptr);
    const Buffer& source = player.add_buffer(context, window, CL_MEM_COPY_HOST_PTR);
    const Buffer& target = player.add_buffer(context, launches * window, CL_MEM_COPY_HOST_PTR);
    cl_command_queue queue = player.any_queue().handle;
    for (LaunchCounts round; !round.are_merged();) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        const LaunchCounts before = LaunchCounts::now();
        for (std::size_t i = 0; i < launches; ++i) {
            cl_kernel kernel =
                player.kept_kernel(context, Origin::Source, names[i % names.size()]).handle;
            set_arguments(world.cl, kernel, source.handle, target.handle, 0,
                          static_cast<Word>(i * stride), 1);
            must(calling(world.cl.clEnqueueNDRangeKernel, kernel, 1, nullptr, &items,
                         &group)({queue}));
        }
        must(world.cl.clFinish(queue));
        round = LaunchCounts::now() - before;
    }
    player.end();
}

Sequence sequence_to_play(std::uint64_t seed) {
    Sequence sequence(seed);
    if (const char* chosen = std::getenv("CLMULTI_TEST_STEPS")) {
        std::istringstream numbers(chosen);
        sequence.steps.assign(std::istream_iterator<std::size_t>(numbers), {});
    }
    return sequence;
}

class Sequences : public testing::TestWithParam<Configuration> {};

TEST_P(Sequences, AreTheSameWithTheLayer) {
    // The strict driver forgets no queue, so it is renewed now and then, with the contexts.
    constexpr std::uint64_t sequences_of_a_driver = 100;
    const std::uint64_t first = std::stoull(setting("CLMULTI_TEST_SEED", "1"));
    const std::uint64_t count = std::stoull(setting("CLMULTI_TEST_PROGRAMS", "24"));
    std::optional<Comparison> comparison;
    LaunchCounts total;
    int failures = 0;
    // Some calls make the layer forward all later ones of their context, which then tests little.
    int unmerged_in_a_row = 0;
    for (std::uint64_t seed = first; seed < first + count && failures < 3; ++seed) {
        if ((seed - first) % sequences_of_a_driver == 0 || unmerged_in_a_row == 3) {
            unmerged_in_a_row = 0;
            comparison.emplace(GetParam(), limits_of(GetParam()), seed);
            repeat_until_merged(comparison->layered(), {"add"}, window);
            repeat_until_merged(comparison->layered(), {"scale", "add"}, 0);
        }
        Sequence sequence = sequence_to_play(seed);
        const LaunchCounts before = LaunchCounts::now();
        if (std::string found = comparison->difference(sequence); !found.empty()) {
            ++failures;
            found = comparison->shorten(sequence, found);
            ADD_FAILURE() << fmt::format(
                "{}\nTo repeat it: CLMULTI_TEST_SEED={} CLMULTI_TEST_PROGRAMS=1 "
                "CLMULTI_TEST_STEPS='{}' layer_tests --gtest_filter='*/{}'",
                found, seed, fmt::join(sequence.steps, " "), GetParam().name);
        }
        const LaunchCounts made = LaunchCounts::now() - before;
        unmerged_in_a_row = made.driver_launches < made.launches ? 0 : unmerged_in_a_row + 1;
        total.launches += made.launches;
        total.driver_launches += made.driver_launches;
    }
    fmt::print("{} sequences: {} launches in {} driver launches\n", count, total.launches,
               total.driver_launches);
    if (count >= 8) {
        EXPECT_LT(total.driver_launches, total.launches) << "the sequences were not merged";
    }
}

std::vector<Configuration> all_configurations() {
    std::vector<Configuration> all{{"real", {}}};
    for (const std::string_view name : strict::pose_names) {
        all.push_back({name, strict::pose_named(name)});
    }
    return all;
}

INSTANTIATE_TEST_SUITE_P(Layer, Sequences, testing::ValuesIn(all_configurations()),
                         testing::PrintToStringParamName());

} // namespace
} // namespace layer_test
