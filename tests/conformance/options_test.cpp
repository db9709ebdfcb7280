// Options, their environment variables, and the tools for timing and checking that they turn on.
#include "conformance/fixture.hpp"

#include <nlohmann/json.hpp>

#include <thread>

namespace {

Stats stats_of_independent_launches(const Options& options) {
    const Rig rig(options);
    rig.slow_copy.prepare();
    const Words ones = rig.rt.buffer(Values(n, 1));
    const Words ys = rig.zeros(16 * n);
    const auto launch_all = [&] {
        for (std::size_t i = 0; i < 16; ++i) {
            // Brief launches would share a queue, since a wait between two costs more.
            rig.rt.launch(rig.slow_copy, n, ones, ys.slice(i * n, n), scaled(20'000, 10));
        }
    };
    rig.rt.record(launch_all).run();
    EXPECT_TRUE(all_are(ys.read(), 1));
    return rig.rt.stats();
}

using Settings = NoRuntime;

TEST_F(Settings, TheEnvironmentSetsQueuesAndBatchingAndCodeWins) {
    const ScopedVariable queues("CLMULTI_QUEUES", "1");
    const ScopedVariable batching("CLMULTI_BATCHING", "0");
    const Stats serial = stats_of_independent_launches(one_device());
    EXPECT_EQ(serial.queues_used, 1U);
    EXPECT_EQ(serial.driver_launches, 16U);
    if (first_device().has_svm) {
        const Stats wide =
            stats_of_independent_launches(one_device_with(&Options::queues_per_device, 4U));
        EXPECT_EQ(wide.queues_used, 4U);
        EXPECT_GT(stats_of_independent_launches(one_device_with(&Options::batching, true)).batches,
                  0U);
    }
}

TEST_F(Settings, SvmCanBeLeftUnusedAndLaunchesStillMerge) {
    const ScopedVariable svm("CLMULTI_SVM", "0");
    const Runtime own(one_device());
    EXPECT_FALSE(own.device(0).info().has_svm);
    EXPECT_FALSE(Runtime(own.device(0).native_context()).device(0).info().has_svm);
    const Stats merged = stats_of_independent_launches(one_device_with(&Options::batching, true));
    EXPECT_TRUE(merged.batches > 0 || !merges_freely());
    EXPECT_EQ(Runtime(one_device_with(&Options::svm, true)).device(0).info().has_svm,
              first_device().has_svm);
}

TEST_F(Settings, DevicesAreChosenByIndexOrName) {
    const DeviceInfo first = first_device();
    const ScopedVariable devices("CLMULTI_DEVICES", "no such thing");
    EXPECT_ERROR(Runtime(), "no such thing", first.name);
    EXPECT_EQ(Runtime({.devices = std::to_string(first.index)}).device(0).name(), first.name);
    EXPECT_EQ(select_devices(first.platform).front().platform, first.platform);
    EXPECT_EQ(select_devices("all").size(), list_devices().size());
}

TEST_F(Settings, AMemoryLimitTakesASuffix) {
    const ScopedVariable limit("CLMULTI_MEMORY_LIMIT", "2M");
    const Rig rig(one_device());
    EXPECT_ERROR(rig.rt.launch(rig.add, 1 << 20, rig.zeros(1 << 20), 1), "add", "2097152",
                 "4194304");
}

TEST_F(Settings, BadValuesAreRefusedByName) {
    for (const char* name :
         {"CLMULTI_QUEUES", "CLMULTI_BATCHING", "CLMULTI_MEMORY_LIMIT", "CLMULTI_PROFILING",
          "CLMULTI_REPEATABLE", "CLMULTI_CONTEXT_PER_DEVICE", "CLMULTI_CHECK", "CLMULTI_SVM"}) {
        for (const char* value : {"plenty", "-3", "99999999999999999999G"}) {
            const ScopedVariable bad(name, value);
            EXPECT_ERROR(Runtime(), name, value);
        }
    }
    EXPECT_ERROR(Runtime({.queues_per_device = 0}), "queues", "0");
    EXPECT_ERROR(Runtime({.queues_per_device = 257}), "queues", "257");
    EXPECT_ERROR(Runtime({.sub_devices = "half"}), "sub_devices", "half");
    EXPECT_ERROR(Runtime({.trace_file = "/no/such/folder/trace.json"}), "/no/such/folder");
}

TEST_F(Settings, AnyDeviceOpensTwice) {
    for (const bool context_per_device : {false, true}) {
        Options options = one_device();
        options.sub_devices = "x2";
        options.context_per_device = context_per_device;
        const Rig rig(options);
        ASSERT_EQ(rig.rt.device_count(), 2U);
        const Words x = rig.rt.buffer(ramp(64));
        rig.rt.device(0).launch(rig.add, 64, x, 1);
        rig.rt.device(1).launch(rig.add, 64, x, 2);
        EXPECT_TRUE(same(x.read(), ramp(64, 3)));
        EXPECT_EQ(rig.rt.stats().bytes_between_devices, x.size_bytes());
    }
    EXPECT_ERROR(Runtime({.sub_devices = "x0"}), "sub_devices", "x0");
}

TEST_F(Settings, ACpuDividesIntoSubDevices) {
    if (!has_halves(first_device())) {
        GTEST_SKIP() << "the device cannot be divided";
    }
    const ScopedVariable halves("CLMULTI_SUB_DEVICES", "2");
    const Rig rig(one_device());
    ASSERT_EQ(rig.rt.device_count(), 2U);
    const Words y = rig.zeros(n);
    rig.rt.device(0).launch(rig.add, n, y, 1);
    rig.rt.device(1).launch(rig.add, n, y, 2);
    EXPECT_TRUE(all_are(y.read(), 3));
}

TEST_F(Settings, TheCacheGoesWhereItIsTold) {
    const TemporaryFolder folder;
    const ScopedVariable cache("CLMULTI_CACHE_DIR", folder.path().string().c_str());
    const char* source = "kernel void one(global int* y) { *y = 1; }";
    Runtime(one_device_with(&Options::cache_dir, "")).build(source);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    Runtime(one_device()).build(source);
    const Runtime warm(one_device());
    warm.build(source);
    EXPECT_GT(warm.stats().programs_from_cache, 0U);
}

using Timing = OneDevice;

TEST_F(Timing, TimedCoversTheWorkThatTheCallsStart) {
    constexpr std::chrono::milliseconds nap(30);
    Event task;
    const auto time = rt.timed(
        [&] { task = rt.host([=](auto) { std::this_thread::sleep_for(nap); }, zeros(1)); });
    EXPECT_TRUE(task.done());
    EXPECT_GE(time, nap);
}

TEST_F(Timing, DeviceTimeNeedsProfiling) {
    EXPECT_ERROR(rt.launch(add, n, zeros(n), 1).device_time(), "profiling");
}

using Profiling = NoRuntime;

TEST_F(Profiling, GivesALaunchsTimeOnTheDevice) {
    const ScopedVariable profiling("CLMULTI_PROFILING", "1");
    const Rig rig(one_device());
    Event slow;
    const auto whole = rig.rt.timed([&] {
        slow = rig.rt.launch(rig.slow_copy, n, rig.zeros(n), rig.zeros(n), scaled(20'000, 5));
    });
    EXPECT_GT(slow.device_time().count(), 0);
    EXPECT_LT(slow.device_time(), 2 * whole);
}

using Tracing = NoRuntime;

TEST_F(Tracing, WritesATimelineWithKernelsAndArrows) {
    const TemporaryFolder folder;
    const auto file = folder.path() / "trace.json";
    {
        const ScopedVariable trace("CLMULTI_TRACE", file.string().c_str());
        const Rig rig(one_device());
        const Words x = rig.rt.buffer(ramp(n));
        const Words y = rig.zeros(n);
        rig.rt.launch(rig.add, n, x, 1);
        rig.rt.launch(rig.offset_copy, n, in(rig.zeros(n)), y, 1);
        rig.rt.launch(rig.fold, n, x, y, 1);
    }
    const auto trace = nlohmann::json::parse(text_of(file));
    std::string spans;
    std::string phases;
    for (const auto& event : trace.at("traceEvents")) {
        phases += event.at("ph").get<std::string>();
        if (phases.back() == 'X') {
            spans += event.at("name").get<std::string>() + " ";
            EXPECT_GE(event.at("dur").get<double>(), 0);
        }
    }
    EXPECT_TRUE(mentions(spans, {"add", "offset_copy", "fold"}));
    EXPECT_TRUE(mentions(phases, {"s", "f"}));
}

using Checking = NoRuntime;

TEST_F(Checking, PassesHonestKernelsAndReportsUndeclaredWrites) {
    const ScopedVariable check("CLMULTI_CHECK", "1");
    const Rig rig(one_device());
    const auto add_to = [&](const auto& buffer) { rig.rt.launch(rig.add, n, buffer, 1).wait(); };
    const Words y = rig.zeros(2 * n);
    add_to(y.only(0, n));
    add_to(y.slice(n, n));
    EXPECT_TRUE(all_are(y.read(), 1));
    EXPECT_ERROR(add_to(in(rig.zeros(n))), "add", "y", "in(");
    EXPECT_ERROR(add_to(rig.zeros(n).only(0, n - 1)), "add", "y", "only");
    const Kernel mark =
        rig.rt.build("kernel void mark(global uint* at, global uint* y) { y[*at] = 1; }")
            .kernel("mark");
    const Words beyond = rig.rt.buffer(Values{n});
    EXPECT_ERROR(rig.rt.launch(mark, 1, beyond, rig.zeros(2 * n).slice(0, n)), "mark", "y",
                 "outside");
    EXPECT_ERROR(rig.rt.launch(mark, 1, beyond, rig.zeros(n)), "mark", "y", "outside");
}

TEST_F(Checking, ReportsAWriteThroughAnEmptyBuffer) {
    const Runtime rt(one_device_with(&Options::check, true));
    const Kernel mark =
        rt.build("kernel void mark(global int* at, global int* v) { if (*at != 0) v[*at] = 1; }")
            .kernel("mark");
    const Buffer<int> at = rt.buffer({3, -1, 0});
    for (const Buffer<int>& none : {rt.buffer<int>(0), Buffer<int>(), at.slice(1, 0)}) {
        EXPECT_ERROR(rt.launch(mark, 1, at, none), "element 3 of parameter 'v'", "its 0 elements");
        EXPECT_ERROR(rt.launch(mark, 1, at.slice(1, 1), none), "element -1 of parameter 'v'");
        EXPECT_NO_THROW(rt.launch(mark, 1, at.slice(2, 1), none));
    }
}

TEST_F(Checking, PassesKernelsThatTouchWhatTheirSourceShows) {
    const Rig rig(one_device_with(&Options::check, true));
    const Words image = rig.rt.buffer(Values(n, 1));
    rig.rt.launch(rig.add_in_plane, Range(4, 2).offset(2, 1), image, 16, 5);
    EXPECT_TRUE(same(image.slice(33, 6).read(), Values{1, 6, 6, 6, 6, 1}));
    const Words y = rig.zeros(n);
    rig.rt.launch(rig.stencil, Range(16, 4).offset(0, 2), image, y, 16, 16);
    EXPECT_TRUE(same(y.slice(32, 64).read(),
                     std::span<const std::uint32_t>(stencil_of(image.read(), 16)).subspan(32, 64)));
}

} // namespace
