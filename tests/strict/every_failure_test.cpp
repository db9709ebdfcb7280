// One program is run again and again, and each time another of its driver calls or commands fails.
// Every result must be right or an Error; the driver checks that nothing is leaked or misused.
#include "strict/fixture.hpp"
#include "support/scoped.hpp"

namespace {

class Trial {
public:
    void run(const Options& options) {
        attempt([&] { work(Rig(options)); });
    }

    std::size_t errors() const { return errors_; }

private:
    void attempt(const std::function<void()>& calls) {
        try {
            calls();
        } catch (const Error& error) {
            EXPECT_GT(std::string_view(error.what()).size(), 15U) << error.what();
            ++errors_;
        }
    }

    void expect(const Words& buffer, const Values& values) {
        attempt([&] { EXPECT_TRUE(same(buffer.read(), values)); });
    }

    void work(const Rig& rig) {
        const Runtime& rt = rig.rt;
        const Device last = rt.device(rt.device_count() - 1);
        rig.add.prepare();
        const Words x = rt.buffer(ramp(n));
        const Words parts = rig.zeros(2 * n);
        const Words joined = rig.zeros(n);
        const Words large = rt.buffer(ramp(300'000));
        const Graph batch = rt.record([&] {
            rt.device(0).launch(rig.add, n, parts.slice(0, n), 1);
            rt.device(0).launch(rig.add, n, parts.slice(n, n), 2);
        });
        batch.run();
        rt.device(0).launch(rig.add, n, x, 10);
        last.launch(rig.fold, n, x, parts.slice(0, n), 3);
        const auto early = parts.slice(0, n).read_async();
        rt.copy(parts.slice(0, n), joined);
        rt.host([](std::span<std::uint32_t> data) { std::ranges::fill(data, 5); }, x);
        last.launch(rig.fold, n, x, joined, 2);
        last.launch(rig.add, n, large, 0);
        parts.slice(0, n).fill(2);

        expect(joined, ramp(n, 31, 2));
        expect(parts, Values(2 * n, 2));
        expect(large, ramp(large.size()));
        attempt([&] { EXPECT_TRUE(same(early.get(), ramp(n, 13))); });
        rt.wait();
    }

    std::size_t errors_ = 0;
};

struct Setting {
    const char* name;
    strict::Settings driver;
    bool two_devices = false;
    bool two_contexts = false;
};

class EveryFailure : public testing::TestWithParam<Setting> {
protected:
    void SetUp() override {
        options_ = GetParam().two_devices ? several_devices() : one_device();
        options_.context_per_device = GetParam().two_contexts;
    }

    /// Moves the failure on until the program ends before reaching it.
    void sweep(const std::function<void(strict::Driver&, std::size_t)>& arm) const {
        std::size_t runs_with_errors = 0;
        for (std::size_t skip = 0; !HasFailure(); ++skip) {
            note_progress("the failure after " + std::to_string(skip) + " successes");
            strict::Settings settings = GetParam().driver;
            settings.seed = skip;
            SCOPED_TRACE("the failure after " + std::to_string(skip) + " successes");
            strict::Driver driver(settings);
            arm(driver, skip);
            Trial trial;
            trial.run(options_);
            if (driver.injected().empty()) {
                EXPECT_EQ(trial.errors(), 0U);
                EXPECT_GT(runs_with_errors, skip / 4);
                RecordProperty("failures", static_cast<int>(skip));
                return;
            }
            runs_with_errors += trial.errors() > 0 ? 1 : 0;
            EXPECT_EQ(driver.take_violations(), std::vector<std::string>());
            EXPECT_FALSE(HasFailure()) << "it was " << driver.injected() << " that failed";
        }
    }

private:
    Options options_;
};

TEST_P(EveryFailure, OfACallGivesRightResultsOrAnError) {
    sweep([](strict::Driver& driver, std::size_t skip) { driver.fail_call(skip); });
}

TEST_P(EveryFailure, OfACommandGivesRightResultsOrAnError) {
    sweep([](strict::Driver& driver, std::size_t skip) { driver.fail_command("", skip); });
}

INSTANTIATE_TEST_SUITE_P(
    On, EveryFailure,
    testing::Values(Setting{"two_gpus", {.pose = strict::Pose::UnknownGpu}, true},
                    Setting{"two_contexts_without_svm", {.hide_svm = true}, true, true},
                    Setting{"nvidia", {.pose = strict::Pose::Nvidia}},
                    Setting{"a_driver_that_fails_commands_alone",
                            {.dependants = strict::Dependants::RunInItsQueue}}),
    [](const auto& test) { return test.param.name; });

} // namespace
