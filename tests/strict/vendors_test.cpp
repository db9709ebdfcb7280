// What the library must do for each vendor's driver, under that driver's pose.
#include "strict/fixture.hpp"
#include "support/opencl.hpp"
#include "support/scoped.hpp"

#include <thread>

namespace {

using strict::Pose;

const auto by_pose = [](const auto& test) { return std::string(strict::name_of(test.param)); };

/// Two devices of one platform, which the strict driver passes off as two GPUs.
class TwoGpus : public testing::TestWithParam<Pose> {
protected:
    void SetUp() override {
        if (options.sub_devices) {
            GTEST_SKIP() << "the driver has one device";
        }
    }

    static bool share_a_context(const Runtime& rt) {
        return rt.device(0).native_context() == rt.device(1).native_context();
    }

    /// The strict driver objects if this puts SVM in a context that spreads it.
    static void pass_data_between(const Rig& rig) {
        const Words y = rig.rt.buffer(ramp(n));
        rig.rt.device(0).launch(rig.add, n, y, 1);
        rig.rt.device(1).launch(rig.add, n, y, 2);
        EXPECT_TRUE(same(y.read(), ramp(n, 3)));
    }

    // Before the driver, which changes what CLMULTI_DEVICES selects.
    Options options = several_devices();
    const bool has_svm = first_device().has_svm;
    const strict::Driver driver{{.pose = GetParam()}};
    const bool spreads_svm = strict::facts_of(GetParam()).spreads_shared_svm;
};

TEST_P(TwoGpus, ShareAContextOnlyIfThatKeepsSvmInEachOnesMemory) {
    const Rig rig(options);
    pass_data_between(rig);
    EXPECT_EQ(share_a_context(rig.rt), !spreads_svm);
    EXPECT_EQ(rig.rt.device(1).info().has_svm, has_svm);
    EXPECT_TRUE(
        mentions(rig.rt.explain(), {spreads_svm ? "have a context each" : "share one context"}));
}

TEST_P(TwoGpus, DoWithoutSvmThatAContextOfTheUsersChoiceWouldSpread) {
    options.context_per_device = false;
    const Rig chosen(options);
    const Rig given{Runtime(chosen.rt.device(0).native_context())};
    for (const Rig* rig : {&chosen, &given}) {
        pass_data_between(*rig);
        EXPECT_TRUE(share_a_context(rig->rt));
        EXPECT_EQ(bool(mentions(rig->rt.explain(), {"Buffers are cl_mems"})), spreads_svm);
    }
}

INSTANTIATE_TEST_SUITE_P(Posing, TwoGpus,
                         testing::Values(Pose::Nvidia, Pose::Amd, Pose::IntelGpu, Pose::Rusticl),
                         by_pose);

/// A driver that the library does not know may hide a hang as Intel's does.
class HungGpu : public testing::TestWithParam<Pose>, public StrictRig {
protected:
    HungGpu()
        : StrictRig({.pose = GetParam(),
                     .amend = [](strict::Facts& all) { all.failures = strict::Failures::Hang; }}) {}

    const Words x = resident(ramp(n));
    const Words y = resident(Values(n));
};

TEST_P(HungGpu, EndsEveryWaitWithAnError) {
    driver.fail_command("slow_copy");
    const Event hung = rt.launch(slow_copy, n, x, y, 1);
    for (int i = 0; i < 50; ++i) {
        rt.launch(add, n, y, 1);
    }
    EXPECT_ERROR(hung.wait(), "slow_copy");
    EXPECT_THROW(y.read(), Error);
    EXPECT_THROW(x.read(), Error);
}

TEST_P(HungGpu, EndsForAProgramThatOnlyPolls) {
    driver.fail_command("slow_copy");
    const Event hung = rt.launch(slow_copy, n, x, y, 1);
    while (!hung.done()) {
        std::this_thread::yield();
    }
    EXPECT_ERROR(hung.wait(), "slow_copy");
}

TEST_P(HungGpu, FailsWhatFollowsAnOutsideEvent) {
    const auto queue = make_queue(rt.device(0).native_context(), rt.device(0).native_handle());
    driver.fail_command("Marker");
    cl_event outside = nullptr;
    check_status(clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, &outside));
    const std::shared_ptr<_cl_event> owner(outside, clReleaseEvent);
    check_status(clFlush(queue.get()));
    EXPECT_ERROR(rt.after(outside).wait(), "outside event");
}

TEST_P(HungGpu, IsNotSuspectedOfAKernelThatIsOnlySlow) {
    driver.hold("slow_copy");
    const Event slow = rt.launch(slow_copy, n, x, y, 1);
    ASSERT_TRUE(driver.await_held());
    const std::jthread releaser([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(60));
        driver.let_go();
    });
    EXPECT_TRUE(same(y.read(), ramp(n)));
}

INSTANTIATE_TEST_SUITE_P(Posing, HungGpu, testing::Values(Pose::IntelGpu, Pose::UnknownGpu),
                         by_pose);

class DrainingFlushes : public testing::TestWithParam<Pose>, public StrictRig {
protected:
    DrainingFlushes() : StrictRig({.pose = GetParam()}) {}
};

TEST_P(DrainingFlushes, AreFewWhileTheDeviceIsBusyAndLeaveNoWorkBehind) {
    using namespace std::chrono_literals;
    constexpr std::size_t links = 40;
    const Words x = resident(ramp(n));
    const Words y = resident(Values(n));
    driver.hold("slow_copy");
    rt.launch(slow_copy, n, x, y, many_turns);
    ASSERT_TRUE(driver.await_held());

    const std::size_t before = driver.flushes();
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < links; ++i) {
        rt.launch(fold, n, x, y, 1);
        // This has the runtime take a turn, so the launches reach the queue one by one.
        rt.explain();
    }
    // A pause of 10 ms in the calls earns a flush, so a slow machine is allowed more.
    const auto allowed = 2 + (std::chrono::steady_clock::now() - start) / 10ms;
    EXPECT_LE(driver.flushes() - before, static_cast<std::size_t>(allowed));
    driver.let_go();
    EXPECT_TRUE(driver.await("fold", links));
    EXPECT_TRUE(same(y.read(), ramp(n, 0, links + 1)));
}

INSTANTIATE_TEST_SUITE_P(Posing, DrainingFlushes, testing::Values(Pose::Amd, Pose::Rusticl),
                         by_pose);

class KnownGpu : public testing::TestWithParam<Pose>, public StrictRig {
protected:
    KnownGpu() : StrictRig({.pose = GetParam()}) {}
};

TEST_P(KnownGpu, GetsNoMoreQueuesThanItsHardwareServes) {
    const Words x = resident(ramp(n));
    std::vector<Words> ys(8);
    std::ranges::generate(ys, [&] { return resident(Values(n)); });
    Gate gate;
    gate.block(rt, x);
    for (const Words& y : ys) {
        rt.launch(slow_copy, n, x, y, many_turns);
    }
    rt.explain();
    gate.open();
    rt.wait();
    EXPECT_EQ(rt.stats().queues_used, 4U);
}

TEST_P(KnownGpu, CopiesToAndFromSvmWithNoKernel) {
    if (!rt.device(0).info().has_svm) {
        GTEST_SKIP() << "the device has no SVM";
    }
    driver.fail_command("move");
    constexpr std::size_t count = 1 << 20;
    const Words y = rt.buffer(ramp(count));
    rt.launch(add, count, y, 1);
    EXPECT_TRUE(same(y.read(), ramp(count, 1)));
    EXPECT_EQ(driver.injected(), "");
}

INSTANTIATE_TEST_SUITE_P(Posing, KnownGpu,
                         testing::Values(Pose::Amd, Pose::IntelGpu, Pose::Rusticl), by_pose);

class AnyGpu : public testing::TestWithParam<Pose>, public StrictRig {
protected:
    AnyGpu() : StrictRig({.pose = GetParam()}, one_device()) {}
};

TEST_P(AnyGpu, BatchesMoreRowsThanItsParametersHold) {
    constexpr std::size_t launches = 200;
    ASSERT_TRUE(add.prepare());
    const Words y = zeros(launches * n);
    const Graph all = rt.record([&] {
        for (std::uint32_t i = 0; i < launches; ++i) {
            rt.launch(add, n, y.slice(i * n, n), 7);
        }
    });
    all.run();
    EXPECT_TRUE(all_are(y.read(), 7));
    EXPECT_EQ(rt.stats().batched_launches, launches);
}

INSTANTIATE_TEST_SUITE_P(Posing, AnyGpu,
                         testing::Values(Pose::OldNvidia, Pose::Amd, Pose::IntelGpu, Pose::Rusticl,
                                         Pose::Apple, Pose::Mobile),
                         by_pose);

TEST(AmdGpu, NeverRunsOnlyThePartOfARangeThatFits32Bits) {
    if constexpr (sizeof(std::size_t) > sizeof(std::uint32_t)) {
        const StrictRig rig({.pose = Pose::Amd});
        const Kernel last = rig.rt
                                .build("kernel void last(global uint* y, ulong at) {"
                                       "    if (get_global_id(0) == at) { *y = 1; } }")
                                .kernel("last");
        // The driver refuses this only if it is given a local size, so the library must give one.
        constexpr std::uint64_t count = (std::uint64_t{1} << 32) + 15;
        EXPECT_THROW(rig.rt.launch(last, count, rig.zeros(1), count - 1).wait(), Error);
    }
}

} // namespace
