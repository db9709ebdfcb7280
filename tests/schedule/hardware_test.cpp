// One GPU that two drivers list is chosen once, whatever they call it.
#include "platform/discovery.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail {
namespace {

class TwoDrivers : public testing::Test {
protected:
    /// How many devices the default choice takes, when each driver lists one GPU.
    static std::size_t chosen(const Hardware& first, const Hardware& second, bool same_name) {
        std::array<int, 2> handles{};
        std::vector<DeviceInfo> all(2);
        for (std::size_t i = 0; i < all.size(); ++i) {
            all[i].index = i;
            all[i].kind = DeviceKind::Gpu;
            all[i].platform = "driver " + std::to_string(i);
            all[i].name = same_name ? "card" : "card " + std::to_string(i);
            all[i].native = reinterpret_cast<_cl_device_id*>(&handles.at(i));
        }
        const auto identify = [&](const DeviceInfo& each) {
            return each.index == 0 ? first : second;
        };
        return choose_devices(all, "", identify).size();
    }
};

TEST_F(TwoDrivers, ListOneGpuIfItsPciAddressAgrees) {
    EXPECT_EQ(chosen({PciAddress{0, 3}}, {PciAddress{0, 3}}, false), 1U);
    EXPECT_EQ(chosen({PciAddress{std::nullopt, 3}}, {PciAddress{1, 3}}, false), 1U);
    EXPECT_EQ(chosen({PciAddress{0, 3}, Uuid{1}}, {PciAddress{0, 3}, Uuid{2}}, false), 1U);
}

TEST_F(TwoDrivers, ListTwoLikeGpusIfAnyPartOfItDiffers) {
    for (const PciAddress& other : {PciAddress{1, 3}, {0, 4}, {0, 3, 1}, {0, 3, 0, 1}}) {
        EXPECT_EQ(chosen({PciAddress{0, 3}}, {other}, true), 2U);
    }
}

TEST_F(TwoDrivers, AreComparedByUuidWithoutOneAndByNameWithoutEither) {
    EXPECT_EQ(chosen({PciAddress{0, 3}, Uuid{1}}, {.uuid = Uuid{1}}, false), 1U);
    EXPECT_EQ(chosen({.uuid = Uuid{1}}, {.uuid = Uuid{2}}, true), 2U);
    EXPECT_EQ(chosen({PciAddress{0, 3}}, {.uuid = Uuid{1}}, true), 1U);
    EXPECT_EQ(chosen({}, {}, false), 2U);
}

} // namespace
} // namespace clmulti::detail
