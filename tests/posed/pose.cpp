// Keeps one strict driver, in the pose that CLMULTI_TEST_POSE names, around all conformance tests.
#include "strict_driver/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cstdlib>

namespace {

strict::Pose chosen_pose() {
    const char* name = std::getenv("CLMULTI_TEST_POSE");
    if (const auto pose = strict::pose_named(name != nullptr ? name : "")) {
        return *pose;
    }
    fmt::print(stderr, "Set CLMULTI_TEST_POSE to one of: {}\n",
               fmt::join(strict::pose_names, ", "));
    std::exit(EXIT_FAILURE);
}

/// A listener, because the driver must come before the shared runtimes and go after them.
class Posing : public testing::EmptyTestEventListener {
    void OnEnvironmentsSetUpStart(const testing::UnitTest& /*all*/) override {
        driver_.emplace(strict::Settings{.pose = chosen_pose()});
    }
    void OnTestEnd(const testing::TestInfo& /*test*/) override {
        for (const std::string& rule : driver_->take_violations()) {
            ADD_FAILURE() << rule;
        }
    }
    void OnEnvironmentsTearDownEnd(const testing::UnitTest& /*all*/) override { driver_.reset(); }

    std::optional<strict::Driver> driver_;
};

const bool is_posing = (testing::UnitTest::GetInstance()->listeners().Append(new Posing), true);

} // namespace
