// Runs the tests, with a cache folder of their own and a watchdog that names what hangs.
#include "support/scoped.hpp"

#include <gtest/gtest.h>

#include <unistd.h>
#if defined(_WIN32)
#include <windows.h>
#endif

#include <array>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace support {
namespace {

std::array<char, 512> last_progress{};

void report_hang(int /*signal*/) {
    [[maybe_unused]] const auto written =
        write(STDERR_FILENO, last_progress.data(), std::strlen(last_progress.data()));
    std::abort();
}

/// Replaces the time that was set before.
void report_hang_after(unsigned seconds) {
#if defined(_WIN32)
    static auto* const timer = CreateThreadpoolTimer(
        [](PTP_CALLBACK_INSTANCE, void*, PTP_TIMER) CALLBACK { report_hang(0); }, nullptr, nullptr);
    // A negative time counts from now, in units of 100 ns.
    auto due = std::bit_cast<FILETIME>(seconds * -10'000'000LL);
    SetThreadpoolTimer(timer, &due, 0, 0);
#else
    std::signal(SIGALRM, report_hang);
    alarm(seconds);
#endif
}

class Watchdog : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override { note_progress(test.name()); }
};

} // namespace

void note_progress(const std::string& description) {
    const char* seconds = std::getenv("CLMULTI_TEST_PATIENCE");
    report_hang_after(seconds != nullptr ? std::stoul(seconds) : 300);
    std::snprintf(last_progress.data(), last_progress.size(), "\nHUNG: %s\n", description.c_str());
}

} // namespace support

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    const char* chosen = std::getenv("CLMULTI_CACHE_DIR");
    const std::string folder = chosen != nullptr ? chosen : CACHE_FOLDER;
    const support::ScopedVariable cache("CLMULTI_CACHE_DIR", folder.c_str());
    testing::UnitTest::GetInstance()->listeners().Append(new support::Watchdog);
    return RUN_ALL_TESTS();
}
