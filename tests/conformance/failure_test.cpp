// Promise 6, as far as a real driver shows it: failed tasks and failed builds.
#include "conformance/fixture.hpp"

#include <fstream>
#include <stdexcept>

namespace {

/// A task's own exception reaches the waiter, and it need not be a clmulti::Error.
testing::AssertionResult reports_burnt_toast(const std::function<void()>& call) {
    try {
        call();
    } catch (const std::exception& error) {
        return mentions(error.what(), {"burnt toast"});
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

Event spoil(const Runtime& rt, const Words& buffer) {
    return rt.host([](auto) { throw std::runtime_error("burnt toast"); }, buffer);
}

using Failure = OneDevice;

TEST_F(Failure, ReachesWorkSubmittedBeforeAndAfterIt) {
    const Words a = zeros(n);
    const Words b = zeros(n);
    const Words c = zeros(n);
    Gate gate;
    gate.block(rt, a);
    const Event failed = spoil(rt, a);
    const Event before = rt.launch(fold, n, a, b, 1);
    gate.open();
    EXPECT_TRUE(reports_burnt_toast([&] { failed.wait(); }));
    const Event after = rt.copy(b, c);
    EXPECT_TRUE(reports_burnt_toast([&] { before.wait(); }));
    EXPECT_TRUE(reports_burnt_toast([&] { after.wait(); }));
    EXPECT_TRUE(reports_burnt_toast([&] { c.read(); }));
    EXPECT_TRUE(reports_burnt_toast([&] { c.read_async().get(); }));
    EXPECT_TRUE(reports_burnt_toast([&] { failed.wait(); }));
    EXPECT_TRUE(after.done());
}

TEST_F(Failure, StaysInWhatWasWrittenUntilThatIsOverwritten) {
    const Words b = rt.buffer(ramp(4 * n));
    spoil(rt, b.slice(n, 3 * n));
    EXPECT_TRUE(reports_burnt_toast([&] { b.read(); }));
    EXPECT_TRUE(same(b.slice(0, n).read(), ramp(n)));
    b.slice(n, n).fill(1);
    EXPECT_TRUE(all_are(b.slice(n, n).read(), 1));
    b.slice(2 * n, n).write(Values(n, 1));
    EXPECT_TRUE(reports_burnt_toast([&] { b.get(3 * n); }));
    rt.launch(offset_copy, n, in(zeros(n)), discard(b.slice(3 * n, n)), 1);
    EXPECT_TRUE(all_are(b.slice(n, 3 * n).read(), 1));
}

TEST_F(Failure, IsCuredByAnOverwriteSubmittedBeforeItHappens) {
    const Words b = zeros(2 * n);
    Gate gate;
    gate.block(rt, b.slice(n, n));
    const Event failed = spoil(rt, b.slice(n, n));
    b.slice(n, n).fill(0);
    const auto later = b.read_async();
    rt.stats();
    gate.open();
    EXPECT_TRUE(all_are(later.get(), 0));
    EXPECT_TRUE(reports_burnt_toast([&] { failed.wait(); }));
}

TEST_F(Failure, LeavesUnrelatedWorkAndItsOwnInputsAlone) {
    const Words x = rt.buffer(ramp(n));
    const Event failed = rt.host([](auto) { throw Error("burnt toast"); }, in(x));
    rt.launch(add, n, x, 1);
    EXPECT_TRUE(same(x.read(), ramp(n, 1)));
    EXPECT_ERROR(failed.wait(), "burnt toast");
}

TEST_F(Failure, ThatNobodySawIsThrownOnceByWaitingForAll) {
    spoil(rt, zeros(n));
    EXPECT_TRUE(reports_burnt_toast([&] { rt.wait(); }));
    EXPECT_NO_THROW(rt.wait());
}

TEST_F(Failure, IsThrownAgainWhenItKeepsNewWorkFromRunning) {
    const Words a = zeros(n);
    spoil(rt, a);
    EXPECT_TRUE(reports_burnt_toast([&] { rt.wait(); }));
    rt.launch(add, n, a, 1);
    EXPECT_TRUE(reports_burnt_toast([&] { rt.wait(); }));
}

TEST_F(Failure, OfATaskDoesNotSpreadThroughABatch) {
    add.prepare();
    for (int round = 0; round < 20; ++round) {
        const Words a = zeros(n);
        const Words b = zeros(n);
        spoil(rt, a);
        rt.launch(add, n, a, 1);
        for (int i = 0; i < 6; ++i) {
            rt.launch(add, n, b, 1);
        }
        EXPECT_TRUE(all_are(b.read(), 6));
        EXPECT_TRUE(reports_burnt_toast([&] { a.read(); }));
    }
}

TEST_F(Failure, ThatNobodySawIsPrintedAtShutdown) {
    testing::internal::CaptureStderr();
    {
        const Runtime own(one_device());
        spoil(own, own.buffer<std::uint32_t>(n));
    }
    EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"burnt toast"}));
}

TEST_F(Failure, OfANativeTaskReachesTheWaiter) {
    const Words y = zeros(n);
    const Event failed = rt.native([](auto, auto) { throw std::runtime_error("burnt toast"); }, y);
    EXPECT_TRUE(reports_burnt_toast([&] { failed.wait(); }));
    EXPECT_TRUE(reports_burnt_toast([&] { y.read(); }));
}

using Building = OneDevice;

constexpr const char* broken_source = "kernel void broken(global int* y) {\n\n  y[0] = lost;\n}\n";

TEST_F(Building, ASyntaxErrorGivesTheLogWithTheUsersLineNumber) {
    EXPECT_ERROR(rt.build(broken_source), "lost", ":3:", rt.device(0).name());
}

TEST_F(Building, AMisspeltKernelGivesTheNamesThatExist) {
    EXPECT_ERROR(program.kernel("stencel"), "stencel", "stencil", "group_sum");
}

TEST_F(Building, AMissingFileIsNamed) {
    EXPECT_ERROR(rt.build_file("no/such.cl"), "no/such.cl");
    EXPECT_ERROR(rt.build_file_async("no/such.cl").kernel_names(), "no/such.cl");
}

TEST_F(Building, InTheBackgroundGivesKernelsOrTheError) {
    const TemporaryFolder folder;
    std::ofstream(folder.path() / "base.h") << "#define BASE 40\n";
    std::ofstream(folder.path() / "set.cl")
        << "#include \"base.h\"\nkernel void set(global uint* y) { *y = BASE + EXTRA; }\n";
    const Program good = rt.build_file_async(folder.path() / "set.cl", "-DEXTRA=2");
    const Program bad = rt.build_async(broken_source);
    const Words y = zeros(1);
    rt.launch(good.kernel("set"), 1, y);
    EXPECT_EQ(y.get(0), 42U);
    EXPECT_EQ(good.kernel_names(), std::vector<std::string>{"set"});
    EXPECT_ERROR(bad.kernel("broken"), "lost");
    EXPECT_TRUE(good.ready() && bad.ready());
}

} // namespace
