// Seeded random programs: lanes and waits order every conflict, and any order that they allow gives
// the results of program order. A failure spoils no more than it may.
#include "failure_bounds.hpp"

#include <deque>

namespace clmulti::detail::simulation {
namespace {

struct Setting {
    const char* name;
    std::size_t devices = 1;
    std::size_t capacity_bytes = roomy_device.capacity_bytes;
    bool batching = true;
    bool has_svm = true;
    bool own_contexts = false;
    /// How many of the devices, from the first, are CPUs.
    std::size_t cpus = 0;
    /// Now and then a step fails, and leaves memory as it was.
    bool failing = false;
};

void PrintTo(const Setting& setting, std::ostream* out) { // NOLINT(readability-identifier-naming)
    *out << setting.name;
}

Devices devices_for(const Setting& setting) {
    Devices devices = devices_of(setting.devices, setting.capacity_bytes);
    for (std::size_t d = 0; d < devices.size(); ++d) {
        devices[device_at(d)].has_svm = setting.has_svm;
        devices[device_at(d)].svm_is_host_memory = d < setting.cpus;
        devices[device_at(d)].context = setting.own_contexts ? d : 0;
    }
    return devices;
}

/// Makes each call on the rig and, at once, on a model in plain arrays.
class RandomProgram {
public:
    RandomProgram(const Setting& setting, unsigned seed)
        : failing_(setting.failing), random_(seed),
          rig_(devices_for(setting), {.batching = setting.batching}, seed) {
        std::ranges::generate(buffers_, [&] { return new_buffer(); });
    }

    /// Returns the counts of what the scheduler did.
    Stats play() {
        for (int turn = 0; turn < 80; ++turn) {
            take_turn();
        }
        for (BufferState* buffer : buffers_) {
            read(*buffer);
        }
        EXPECT_EQ(rig_.unordered_conflict(), "");
        rig_.finish();
        EXPECT_EQ(bounds_.trace(), "");
        for (const auto& [expected, got, ticket] : reads_) {
            EXPECT_TRUE(rig_.failure_of(ticket) ? bounds_.may_be_spoiled(got) : got == expected);
        }
        EXPECT_EQ(rig_.scheduler.ledger().take_unseen_failure() != nullptr, has_failed_);
        EXPECT_EQ(rig_.scheduler.ledger().live_steps(), 0U);
        return rig_.stats();
    }

private:
    struct Reading {
        Bytes expected;
        Bytes got{};
        Ticket ticket{};
    };

    static constexpr std::size_t grain = 64;

    std::size_t below(std::size_t bound) { return random_() % bound; }

    BufferState* new_buffer() {
        BufferState& buffer = rig_.new_buffer(unit / 2 + grain * below(9));
        model_[&buffer] = Bytes(buffer.bytes);
        return &buffer;
    }

    /// Mostly on a grid, so that ranges repeat and touch.
    Slice slice_of(std::size_t bytes) {
        BufferState& buffer = *buffers_[below(buffers_.size())];
        const std::size_t step = below(4) == 0 ? 1 : grain;
        const std::size_t begin = below(buffer.bytes - bytes + 1) / step * step;
        return {buffer, begin, begin + bytes};
    }

    Slice any_slice() {
        return below(6) == 0 ? Slice(*buffers_[below(buffers_.size())])
                             : slice_of(grain * (1 + below(4)));
    }

    /// A launch, a fill or a copy.
    Command any_recordable(std::optional<DeviceIndex> device) {
        const Slice to = any_slice();
        const Slice from = to.range.size() <= unit / 2 ? slice_of(to.range.size()) : Slice();
        const bool apart =
            from.buffer != nullptr && (from.buffer != to.buffer || !from.range.overlaps(to.range));
        const std::size_t kind = below(8);
        Command command = kind == 0           ? fill_of(to, static_cast<std::uint8_t>(random_()))
                          : kind < 3 && apart ? copy_of(from, to)
                                              : launch_of(rig_.kernel, from, to, below(4) * 3);
        command.device = device;
        return command;
    }

    std::optional<DeviceIndex> any_device() {
        return below(3) == 0 ? std::nullopt
                             : std::optional(device_at(below(rig_.scheduler.devices().size())));
    }

    std::span<std::uint8_t> modelled(const Access& access) {
        return std::span(model_[access.buffer]).subspan(access.range.begin, access.range.size());
    }

    void apply(const Command& command) {
        const std::span<std::uint8_t> from = modelled(command.accesses.front());
        const std::span<std::uint8_t> to = modelled(command.accesses.back());
        if (const auto* launch = std::get_if<Launch>(&command.action)) {
            fake_kernel(command.accesses.size() > 1 ? from.data() : nullptr, to,
                        launch->words[FakeKernel::Factor]);
        } else if (const auto* fill = std::get_if<Fill>(&command.action)) {
            std::ranges::fill(to, std::to_integer<std::uint8_t>(*fill->pattern.place.address()));
        } else if (std::holds_alternative<Copy>(command.action)) {
            std::ranges::copy(from, to.begin());
        } else {
            fake_kernel(nullptr, to, 5);
        }
    }

    void submit(const Command& command) {
        apply(command);
        rig_.submit(command);
    }

    void read(const Slice& slice) {
        const std::span<std::uint8_t> expected = modelled(slice.access(Mode::Read));
        Reading& reading = reads_.emplace_back(Reading{{expected.begin(), expected.end()}});
        reading.ticket = rig_.submit(read_of(slice, reading.got));
    }

    void run_graph() {
        if (!graph_ || below(4) == 0) {
            std::vector<Command> commands(1 + below(6));
            const std::optional<DeviceIndex> device = any_device();
            std::ranges::generate(commands, [&] { return any_recordable(device); });
            graph_ = rig_.record(std::move(commands));
        }
        for (std::size_t runs = 1 + below(2); runs > 0; --runs) {
            std::ranges::for_each(graph_->commands, [&](const Command& each) { apply(each); });
            rig_.run(graph_);
        }
    }

    /// Long enough for its links to share steps, with other calls in between.
    void submit_chain() {
        const Command link = any_recordable(any_device());
        for (std::size_t links = below(24); links > 0; --links) {
            submit(below(8) == 0 ? any_recordable(link.device) : link);
        }
    }

    void replace_buffer() {
        BufferState*& buffer = buffers_[below(buffers_.size())];
        graph_.reset();
        rig_.release(*buffer);
        buffer = new_buffer();
    }

    void end_some_steps() {
        EXPECT_EQ(rig_.unordered_conflict(), "");
        for (std::size_t steps = below(16); steps > 0 && !rig_.unfinished().empty(); --steps) {
            const std::vector<Step*> ready = rig_.ready();
            ASSERT_FALSE(ready.empty());
            Step& step = *ready[below(ready.size())];
            if (failing_ && below(24) == 0) {
                has_failed_ = true;
                bounds_.note_cause(step);
                rig_.end(step, new_failure());
            } else {
                rig_.complete(step);
            }
        }
    }

    void take_turn() {
        switch (below(20)) {
        case 0:
            return submit(host_task_of(any_slice()));
        case 1:
            return replace_buffer();
        case 2:
        case 3:
            return read(any_slice());
        case 4:
        case 5:
            return run_graph();
        case 6:
        case 7:
            return end_some_steps();
        case 8:
            return submit_chain();
        default:
            return submit(any_recordable(any_device()));
        }
    }

    bool failing_;
    bool has_failed_ = false;
    std::mt19937 random_;
    Rig rig_;
    FailureBounds bounds_{rig_};
    std::array<BufferState*, 5> buffers_{};
    std::map<const BufferState*, Bytes> model_;
    std::shared_ptr<GraphState> graph_;
    std::deque<Reading> reads_;
};

using RandomOrder = testing::TestWithParam<Setting>;

TEST_P(RandomOrder, GivesTheResultsOfProgramOrderOrAFailure) {
    const Setting& setting = GetParam();
    Stats total;
    for (unsigned seed = 1; seed <= 25 && !HasFailure(); ++seed) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        const Stats stats = RandomProgram(setting, seed).play();
        total.batches += stats.batches;
        total.bytes_evicted += stats.bytes_evicted;
        total.bytes_between_devices += stats.bytes_between_devices;
    }
    EXPECT_EQ(total.batches > 0, setting.batching && setting.has_svm);
    EXPECT_EQ(total.bytes_evicted > 0, setting.capacity_bytes < roomy_device.capacity_bytes);
    EXPECT_EQ(total.bytes_between_devices > 0, setting.devices > 1);
}

INSTANTIATE_TEST_SUITE_P(, RandomOrder,
                         testing::Values(Setting{.name = "one_device"},
                                         Setting{.name = "unbatched", .batching = false},
                                         Setting{.name = "no_svm", .devices = 2, .has_svm = false},
                                         Setting{.name = "evicting", .capacity_bytes = 2 * unit},
                                         Setting{.name = "three_devices", .devices = 3},
                                         Setting{.name = "two_cpus", .devices = 2, .cpus = 2},
                                         Setting{.name = "two_cpus_and_a_gpu",
                                                 .devices = 3,
                                                 .own_contexts = true,
                                                 .cpus = 2},
                                         Setting{.name = "failing", .failing = true},
                                         Setting{.name = "failing_while_evicting",
                                                 .devices = 2,
                                                 .capacity_bytes = 2 * unit,
                                                 .failing = true},
                                         Setting{.name = "two_contexts_in_little_memory",
                                                 .devices = 2,
                                                 .capacity_bytes = unit + 256,
                                                 .own_contexts = true}),
                         testing::PrintToStringParamName());

} // namespace
} // namespace clmulti::detail::simulation
