// The layer under a real loader, with each program in a process of its own: see
// child/scenarios.cpp.
#include "layer/layer_file.hpp"
#include "support/rig.hpp"
#include "support/sanitizers.hpp"
#include "support/scoped.hpp"

#include <gtest/gtest.h>

namespace layer_test {
namespace {

/// What the scenario prints, and how it ended if that was not well.
std::string output_of(const char* scenario, bool has_layer) {
    const support::TemporaryFolder folder;
    const std::filesystem::path output = folder.path() / "output";
    const support::ScopedVariable layers("OPENCL_LAYERS",
                                         has_layer ? layer_path().c_str() : nullptr);
    const support::ScopedVariable program("CHILD", beside_this_program("layer_child").c_str());
    const support::ScopedVariable chosen("CHILD_SCENARIO", scenario);
    const support::ScopedVariable file("CHILD_OUTPUT", output.c_str());
    const int status = std::system(
        R"(timeout "${CLMULTI_TEST_PATIENCE:-200}" "$CHILD" "$CHILD_SCENARIO" >"$CHILD_OUTPUT")");
    return support::text_of(output) +
           (status == 0 ? "" : "ended with wait status " + std::to_string(status));
}

void expect_output(const char* scenario, const char* expected) {
    if (std::getenv("CLMULTI_TEST_DRIVER_ALONE") != nullptr) {
        EXPECT_EQ(output_of(scenario, false), expected) << scenario << ", without the layer";
    }
    EXPECT_EQ(output_of(scenario, true), expected) << scenario;
}

TEST(UnderALoader, FlushedWorkEndsWithNoFurtherHelp) {
    expect_output("poll", "status 0\ncounted 1\n");
    expect_output("sleep", "counted 1\n");
}

TEST(UnderALoader, UserEventsAreSetWhileAThreadBlocks) {
    expect_output("thread_opens", "counted 1\ncounted 2\n");
    expect_output("callback_opens", "counted 2\n");
}

TEST(UnderALoader, ADriversCallbackWaitsForNoWorkThatNeedsItsThread) {
    expect_output("callback_crosses", "counted 2\nread 2\n");
    expect_output("callback_releases", "released\n");
}

TEST(UnderALoader, AContextMayBeReleasedWhileAThreadWaitsForItsEvent) {
    expect_output("thread_releases", "status 0\n");
}

TEST(UnderALoader, AQueueThatOnlyAnEventHeldReadsTheLatestData) {
    expect_output("released_queue", "counted 2\n");
}

TEST(UnderALoader, SubBuffersComeAndGoWhileWorkOnTheirParentIsInFlight) {
    expect_output("sub_buffers", "counted 10000\n");
}

TEST(UnderALoader, AForkedChildMayAskAboutAnEvent) {
    if (support::has_sanitizer) {
        GTEST_SKIP() << support::sanitizer_may_hang_a_child;
    }
    expect_output("fork_asks", "counted 1\nwait status 0, status 0\n");
}

TEST(UnderALoader, AForkedChildEndsAndItsParentGoesOn) {
    if (support::has_sanitizer) {
        GTEST_SKIP() << support::sanitizer_may_hang_a_child;
    }
    expect_output(
        "fork",
        "wait status 0x300\ncounted 1\nwait status 0x400\ncounted 2\nwait status 0x0\ncounted 3\n");
}

TEST(UnderALoader, AChildThatIsForkedBeforeTheFirstCallUsesOpenCL) {
    expect_output("fork_first", "status 0\ncounted 1\nwait status 0\nstatus 0\ncounted 1\n");
}

TEST(UnderALoader, ProgramsEndWithWorkInFlight) {
    for (const char* scenario : {"return", "thread_exits", "gated_exit"}) {
        expect_output(scenario, "counted 0\n");
    }
}

TEST(UnderALoader, ExitHandlersMayCallOpenCL) {
    expect_output("calls_at_exit", "counted 0\ncounted 21\n");
}

TEST(UnderALoader, AnExtensionThatIsLookedUpLateMayWaitForAnyEvent) {
    if (std::ranges::count(support::first_device().extensions, "cl_khr_command_buffer") == 0) {
        GTEST_SKIP() << "the device has no command buffers";
    }
    expect_output("extension", "status 0\ncounted 1\n");
}

TEST(UnderALoader, AProgramThatLinksTheLibraryWorks) {
    expect_output("linked", "the library counted 4950\ncounted 100\n");
}

} // namespace
} // namespace layer_test
