// Runs the tests, with a cache folder of their own and a watchdog that names what hangs.
#include "support/scoped.hpp"

#include <gtest/gtest.h>

#include <unistd.h>

#include <array>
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

class Watchdog : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override { note_progress(test.name()); }
};

} // namespace

void note_progress(const std::string& description) {
    const char* seconds = std::getenv("CLMULTI_TEST_PATIENCE");
    alarm(seconds != nullptr ? std::stoul(seconds) : 300);
    std::snprintf(last_progress.data(), last_progress.size(), "\nHUNG: %s\n", description.c_str());
}

} // namespace support

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    setenv("CLMULTI_CACHE_DIR", CACHE_FOLDER, 0);
    std::signal(SIGALRM, support::report_hang);
    testing::UnitTest::GetInstance()->listeners().Append(new support::Watchdog);
    return RUN_ALL_TESTS();
}
