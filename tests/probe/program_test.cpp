// The program as users run it: on PoCL, and beside drivers that fail.
#include "probe/run/child.hpp"
#include "probe/run/drivers.hpp"
#include "samples.hpp"

namespace clmulti::probe {
namespace {

namespace fs = std::filesystem;

struct Outcome {
    int status = -1;
    std::string out;
    std::string err;

    Report report() const { return std::get<Report>(parse_results(out)); }
};

class Program : public testing::Test {
protected:
    void SetUp() override {
        for (const fs::path& driver : registered_drivers()) {
            if (contents_of(driver).find("pocl") != std::string::npos) {
                write("pocl.icd", contents_of(driver));
            }
        }
        for (const std::string& library : named_drivers()) {
            if (library.find("pocl") != std::string::npos) {
                write("pocl.icd", library + '\n');
            }
        }
        if (!fs::exists(path("pocl.icd"))) {
            GTEST_SKIP() << "PoCL is not installed";
        }
    }

    std::string path(const std::string& name) const { return folder_.path() + name; }

    std::string write(const std::string& name, const std::string& text) const {
        std::ofstream(path(name), std::ios::binary) << text;
        return path(name);
    }

    /// The loader sees only the drivers in this test's folder.
    Outcome probe(const std::vector<std::string>& arguments,
                  EnvironmentChanges changes = {}) const {
        changes.merge(folder_.environment());
        changes.emplace("CLMULTI_CACHE_DIR", path("cache"));
        for (const char* name : {"CLMULTI_DEVICES", "POCL_DEVICES"}) {
            changes.emplace(name, std::nullopt);
        }
        std::vector<std::string> command{"/bin/sh", "-c", R"("$@" >"$0out" 2>"$0err"; echo $?)",
                                         folder_.path(), PROBE_PROGRAM};
        command.insert(command.end(), arguments.begin(), arguments.end());
        int status = -1;
        run_child(command, changes, {300, 300},
                  [&](std::string_view line) { status = std::stoi(std::string(line)); });
        return {status, contents_of(path("out")), contents_of(path("err"))};
    }

    Outcome with_fake_driver(const std::vector<std::string>& arguments, const char* fault) const {
        write("fake.icd", PROBE_FAKE_DRIVER "\n");
        return probe(arguments, {{"FAKE_DRIVER", fault}});
    }

    Outcome sabotaged(const std::vector<std::string>& arguments, const char* fault) const {
        return probe(arguments, {{"LD_PRELOAD", PROBE_SABOTAGE},
                                 {"SABOTAGE", fault},
                                 {"ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0"}});
    }

    void expect_refusal(const std::vector<std::string>& arguments, const std::string& words) const {
        const Outcome outcome = probe(arguments);
        EXPECT_EQ(outcome.status, 2) << arguments.front();
        EXPECT_THAT(outcome.err, HasSubstr(words));
        EXPECT_EQ(outcome.out, "");
    }

private:
    DriverFolder folder_;
};

TEST_F(Program, MeasuresEverythingOnEachDeviceAndOnBothTogether) {
    const Outcome outcome = probe({"--json", "--html", path("page.html"), "--kernels", "3",
                                   "--size", "100", "--iterations", "50"},
                                  {{"POCL_DEVICES", "pthread pthread"}});
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_EQ(outcome.err, "");
    const Report report = outcome.report();
    EXPECT_EQ(report.environment.at("POCL_DEVICES"), "pthread pthread");
    ASSERT_EQ(report.devices.size(), 2U);
    for (const DeviceReport& device : report.devices) {
        EXPECT_THAT(device.concurrency.value().sweep, Not(IsEmpty()));
        EXPECT_EQ(device.factors.size(), 7U);
        EXPECT_GT(device.event_waits.value().dependent_ms.low, 0);
        EXPECT_GT(device.launch.value().per_launch_us, 0);
        EXPECT_GT(device.transfers.value().pinned_download_gbps, 0);
        const AxpySin axpy = device.axpy_sin.value();
        EXPECT_EQ(std::tuple(axpy.kernels, axpy.size, axpy.iterations), std::tuple(3U, 100U, 50));
        EXPECT_THAT((std::array{axpy.host_ms, axpy.combined_ms, axpy.serial_ms, axpy.parallel_ms,
                                axpy.clmulti_ms}),
                    testing::Each(testing::Gt(0.0)));
    }
    EXPECT_EQ(report.together.value().groups.size(), 2U);
    EXPECT_EQ(report.together.value().links.size(), 4U);
    EXPECT_EQ(report.together.value().bandwidths.size(), 4U);
    for (const Bandwidth& bandwidth : report.together.value().bandwidths) {
        EXPECT_GT(std::min(bandwidth.buffer_gbps, bandwidth.svm_gbps.value()), 0);
    }
    EXPECT_THAT(contents_of(path("page.html")), HasSubstr("Devices together"));
}

TEST_F(Program, ExitsWithOneWhenASerialDeviceWasExpectedToOverlap) {
    const Outcome outcome =
        probe({"--quick", "--expect-concurrent"}, {{"POCL_MAX_PTHREAD_COUNT", "1"}});
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_THAT(outcome.out, ContainsRegex("concurrently: (no|inconclusive)"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
}

TEST_F(Program, RunsTheUsersKernelWithArgumentsFromFlags) {
    const std::string source = write("my kernel.cl", R"(
        typedef struct { int a, b; } Pair;
        kernel void mine(float a, int2 v, Pair p, global const float4* x, global REAL* y,
                         global Pair* pairs, global half* h, local float* tile) {
            tile[get_local_id(0)] = a * x[get_global_id(0)].w + v.y + p.b + pairs[1].a;
            y[get_global_id(0)] += tile[get_local_id(0)] + vload_half(0, h);
        })");
    const Outcome outcome = probe(
        {"--quick", "--json",  "--source", source,          "--kernel",     "mine",   "--global",
         "64",      "--local", "16",       "--build-flags", "-DREAL=float", "--arg",  "a=0.5",
         "--arg",   "v=1,2",   "--arg",    "p=0",           "--arg",        "pairs=2"});
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    const UserKernel kernel = outcome.report().devices.at(0).user_kernel.value();
    EXPECT_EQ(kernel.results_match, true);
    EXPECT_EQ(kernel.batches, true) << kernel.explanation;
    EXPECT_GT(kernel.batched_ms, 0.0);
    EXPECT_THAT(kernel.arguments, Contains("x = 64 elements of 1"));
}

TEST_F(Program, RefusesAKernelThatDoesNotBuildOrFit) {
    const std::string good = write("good.cl", "kernel void good(int n, global int* y) { *y = n; }");
    const std::string bad = write("bad.cl", "kernel void bad() { oops; }");
    expect_refusal({"--source", bad, "--kernel", "bad", "--global", "1"}, "oops");
    expect_refusal({"--source", good, "--kernel", "god", "--global", "1"}, "good");
    expect_refusal({"--source", good, "--kernel", "good", "--global", "1"}, "--arg n=VALUE");
    expect_refusal(
        {"--source", good, "--kernel", "good", "--global", "1000000000000", "--arg", "1"},
        "MiB of buffers");
}

TEST_F(Program, RefusesWrongUseBeforeMeasuring) {
    const std::string file = write("kept.json", "{}");
    expect_refusal({"--bogus"}, "--bogus");
    expect_refusal({"--kernels", "0"}, "--kernels");
    expect_refusal({"--size", "-1"}, "--size");
    expect_refusal({"--kernels", "4096", "--size", "1000000"}, "at most");
    expect_refusal({"--time-limit", "0"}, "--time-limit");
    expect_refusal({"--kernel", "k"}, "--source");
    expect_refusal({"--source", file, "--kernel", "k", "--global", "1000", "--local", "64"},
                   "does not divide");
    expect_refusal({"--html", path("absent/page.html")}, "cannot write");
    expect_refusal({"compare"}, "files");
    expect_refusal({"compare", file}, "kept.json");
    expect_refusal({"compare", file, "--html", file}, "would overwrite");
    expect_refusal({"compare", path("absent.json"), "--html", file}, "absent.json");
    EXPECT_EQ(contents_of(file), "{}");
}

TEST_F(Program, ExitsWithThreeAndAdviceWithoutADevice) {
    const Outcome unmatched = probe({"--devices", "99"});
    EXPECT_EQ(unmatched.status, 3);
    EXPECT_THAT(unmatched.err, HasSubstr("Portable Computing Language"));
    fs::remove(path("pocl.icd"));
    const Outcome none = probe({"--json"});
    EXPECT_EQ(none.status, 3);
    EXPECT_THAT(none.err, HasSubstr("Install"));
    EXPECT_THAT(none.report().devices, IsEmpty());
}

TEST_F(Program, ComparesAndShowsSavedResults) {
    const Outcome compared =
        probe({"compare", sample_path("probe-v1.json"), sample_path("bench-v1.json"), "--markdown",
               "--html", path("c")});
    EXPECT_EQ(compared.status, 0);
    EXPECT_THAT(compared.out, ContainsRegex("## Probe results.*## Benchmark results"));
    EXPECT_THAT(contents_of(path("c")), HasSubstr("<h2>Benchmark results</h2>"));
    EXPECT_THAT(probe({"show", sample_path("pocl-basic.json")}).out, HasSubstr("concurrently: no"));
}

TEST_F(Program, ReportsADeviceThatCrashesAndGoesOnToTheNext) {
    const Outcome outcome = with_fake_driver({"--quick", "--json"}, "crash-opening");
    EXPECT_EQ(outcome.status, 3);
    const Report report = outcome.report();
    ASSERT_EQ(report.devices.size(), 2U);
    EXPECT_THAT(report.devices[0].name, HasSubstr("<script>"));
    EXPECT_EQ(report.devices[0].concurrency.value().verdict, Verdict::Inconclusive);
    EXPECT_EQ(report.devices[0].failures.at(0).kind, Failure::Kind::Crash);
    EXPECT_THAT(report.devices[0].failures.at(0).output, HasSubstr("giving up"));
    EXPECT_THAT(report.devices[1].concurrency.value().sweep, Not(IsEmpty()));
}

TEST_F(Program, StopsADeviceThatHangsAndNamesOneThatFails) {
    fs::remove(path("pocl.icd"));
    const Outcome hung = with_fake_driver({"--time-limit", "1.5"}, "hang-opening");
    EXPECT_EQ(hung.status, 3);
    EXPECT_THAT(hung.out, HasSubstr("Failed while opening the device\n  stopped after 1.5 s"));
    const Outcome failed = with_fake_driver({"--expect-concurrent"}, "");
    EXPECT_EQ(failed.status, 3);
    EXPECT_THAT(failed.out, AllOf(HasSubstr("clCreateContext"), Not(HasSubstr("\x1b"))));
}

TEST_F(Program, ListsTheOtherDevicesWhenADriverCrashesAsItLoads) {
    const Outcome outcome = with_fake_driver({"--list", "--json"}, "crash-loading");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.report().failures.at(0).stage, HasSubstr("fake.icd"));
    EXPECT_EQ(outcome.report().devices.at(0).platform, "Portable Computing Language");
}

TEST_F(Program, NamesADriverThatHangsAsItLoads) {
    fs::remove(path("pocl.icd"));
    const Outcome outcome = with_fake_driver({"--list", "--time-limit", "0.3"}, "hang-loading");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("fake.icd: stopped after 0.3 s"));
}

TEST_F(Program, KeepsWhatWasMeasuredBeforeACrash) {
    const Outcome outcome = sabotaged({"--json"}, "crash");
    EXPECT_EQ(outcome.status, 3);
    const DeviceReport device = outcome.report().devices.at(0);
    EXPECT_THAT(device.concurrency.value().sweep, Not(IsEmpty()));
    EXPECT_EQ(device.failures.at(0).stage, "measuring what changes overlap");
}

TEST_F(Program, NeverClearsADriverWhoseEventsWaitForOtherQueues) {
    const Outcome outcome = sabotaged(
        {"--json", "--kernels", "2", "--size", "64", "--iterations", "5"}, "ordered-events");
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    const EventWaits waits = outcome.report().devices.at(0).event_waits.value();
    // A busy machine may leave it inconclusive.
    EXPECT_NE(waits.independent, Verdict::Yes) << waits.reason;
    for (const Spread& wait_ms : {waits.event_ms, waits.marker_ms, waits.dependent_ms}) {
        EXPECT_GT(wait_ms.median, waits.long_kernel_ms / 4);
    }
}

TEST_F(Program, DoesNotBlameTheEventsOfASerialDevice) {
    const Outcome outcome = probe({"--json", "--kernels", "2", "--size", "64", "--iterations", "5"},
                                  {{"POCL_DEVICES", "basic"}});
    const EventWaits waits = outcome.report().devices.at(0).event_waits.value();
    EXPECT_EQ(waits.independent, Verdict::Inconclusive) << waits.reason;
}

TEST_F(Program, GivesNoVerdictForKernelsThatNeverRan) {
    const Outcome outcome = sabotaged({"--quick"}, "1");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("inconclusive"), HasSubstr("the driver ran 0 of")));
}

TEST_F(Program, GivesNoTimeForWrongResults) {
    const Outcome outcome =
        sabotaged({"--json", "--kernels", "3", "--size", "64", "--iterations", "5"}, "192");
    EXPECT_EQ(outcome.status, 3);
    const DeviceReport device = outcome.report().devices.at(0);
    EXPECT_THAT(device.failures.at(0).message, HasSubstr("wrong result in the combined launch"));
    EXPECT_FALSE(device.axpy_sin.value().combined_ms);
}

} // namespace
} // namespace clmulti::probe
