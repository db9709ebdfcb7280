// Start-up, exit and fork, each in a process of its own: see child/scenarios.cpp.
#include "conformance/fixture.hpp"
#include "support/sanitizers.hpp"

#include <cstdlib>
#include <fstream>

namespace {

namespace fs = std::filesystem;

fs::path beside_this_program(const char* name) {
    return fs::read_symlink("/proc/self/exe").replace_filename(name);
}

/// The child ends with status 0, having printed each of `parts`.
testing::AssertionResult child_succeeds(const char* scenario, Parts parts = {}) {
    const TemporaryFolder folder;
    const fs::path output = folder.path() / "output";
    const ScopedVariable program("CHILD", beside_this_program("conformance_child").c_str());
    const ScopedVariable chosen("CHILD_SCENARIO", scenario);
    const ScopedVariable file("CHILD_OUTPUT", output.c_str());
    const int status = std::system(R"(timeout 200 "$CHILD" >"$CHILD_OUTPUT" 2>&1)");
    if (status != 0) {
        return testing::AssertionFailure() << "wait status " << status << ":\n" << text_of(output);
    }
    return mentions(text_of(output), parts);
}

using Process = NoRuntime;

TEST_F(Process, AGlobalRuntimeAndBufferEndCleanly) {
    if (on_simulator()) {
        GTEST_SKIP() << "Oclgrind cannot be called once static objects are being destroyed";
    }
    EXPECT_TRUE(child_succeeds("global"));
}

TEST_F(Process, ExitWithWorkInFlightEndsCleanly) { EXPECT_TRUE(child_succeeds("exit")); }

TEST_F(Process, ReturningFromMainFinishesTheWork) {
    EXPECT_TRUE(child_succeeds("return", {"saved 7"}));
}

TEST_F(Process, WorkThatExitAbandonsIsReported) {
    EXPECT_TRUE(child_succeeds("blocked", {"abandoned"}));
    EXPECT_TRUE(child_succeeds("gated", {"abandoned", "after()"}));
}

TEST_F(Process, TheEndOfAThreadThatLoadedAPlugInIsNotTheProgramsEnd) {
    if (on_simulator()) {
        GTEST_SKIP() << "Oclgrind cannot be called once static objects are being destroyed";
    }
    EXPECT_TRUE(child_succeeds("plug-in", {"got 7"}));
}

TEST_F(Process, LackOfMemoryOnTheDispatcherReachesTheWaiters) {
    if (support::has_sanitizer) {
        GTEST_SKIP() << "the test replaces operator new, as a sanitizer does";
    }
    EXPECT_TRUE(child_succeeds("starve", {"caught caught caught"}));
}

TEST_F(Process, ListingDevicesBeforeAForkIsEnoughForTheRefusal) {
    if (support::has_sanitizer) {
        GTEST_SKIP() << support::sanitizer_may_hang_a_child;
    }
    EXPECT_TRUE(child_succeeds("list-fork", {"fork"}));
}

TEST_F(Process, UseAfterForkIsRefusedAndTheParentCarriesOn) {
    if (support::has_sanitizer) {
        GTEST_SKIP() << support::sanitizer_may_hang_a_child;
    }
    EXPECT_TRUE(child_succeeds("fork", {"fork"}));
}

TEST_F(Process, WaitingAndIdlingTakeLittleCpuTime) { EXPECT_TRUE(child_succeeds("quiet")); }

TEST_F(Process, UnlikeDevicesOfPoclWorkTogether) {
    if (first_device().platform != "Portable Computing Language") {
        GTEST_SKIP() << "the driver is not PoCL";
    }
    const ScopedVariable devices("POCL_DEVICES", "pthread basic");
    EXPECT_TRUE(child_succeeds("hop", {"2000 steps on 2 devices"}));
}

TEST_F(Process, NoDriverGivesAdvice) {
    const TemporaryFolder vendors;
    const ScopedVariable folder("OCL_ICD_VENDORS", vendors.path().c_str());
    const ScopedVariable files("OCL_ICD_FILENAMES", nullptr);
    EXPECT_TRUE(child_succeeds("list", {"Install", "PoCL"}));
}

TEST_F(Process, APlatformWithoutDevicesDoesNotHideAGoodOne) {
    const char* chosen = std::getenv("OCL_ICD_VENDORS");
    const TemporaryFolder vendors;
    std::error_code none_registered;
    fs::copy(chosen != nullptr ? chosen : "/etc/OpenCL/vendors", vendors.path(), none_registered);
    std::ofstream(vendors.path() / "empty.icd")
        << beside_this_program("libempty_platform.so").string() << "\n";
    const std::string name = first_device().name;
    const ScopedVariable folder("OCL_ICD_VENDORS", (vendors.path() / "").c_str());
    EXPECT_TRUE(child_succeeds("list", {"the empty platform was asked", name}));
}

} // namespace
