// The meaning of Options::devices, on a list of made-up devices.
#include <clmulti/error.hpp>

#include "platform/discovery.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail {
namespace {

using Indices = std::vector<std::size_t>;

class Selection : public testing::Test {
protected:
    Selection() {
        add(DeviceKind::Gpu, "Big Card", "Vendor");
        add(DeviceKind::Gpu, "Big Card", "Vendor");
        add(DeviceKind::Gpu, "Big Card", "Wrapper");
        add(DeviceKind::Accelerator, "Board 1", "Vendor");
        add(DeviceKind::Cpu, "Processor", "First Runtime");
        add(DeviceKind::Cpu, "threads-processor", "Second Runtime");
        add(DeviceKind::Simulator, "Simulator", "Simulator");
    }

    void add(DeviceKind kind, const char* name, const char* platform) {
        DeviceInfo& device = all.emplace_back();
        device.index = all.size() - 1;
        device.kind = kind;
        device.name = name;
        device.platform = platform;
        device.native = reinterpret_cast<_cl_device_id*>(&handles.at(device.index));
    }

    Indices chosen(std::string_view selection) const {
        Indices indices;
        for (const DeviceInfo& device : choose_devices(all, selection)) {
            indices.push_back(device.index);
        }
        return indices;
    }

    std::array<int, 7> handles{};
    std::vector<DeviceInfo> all;
};

TEST_F(Selection, DefaultsToEachGpuAndAcceleratorOnce) {
    EXPECT_EQ(chosen(""), (Indices{0, 1, 3}));
    EXPECT_EQ(chosen(" "), (Indices{0, 1, 3}));
}

TEST_F(Selection, FallsBackToOneCpuAndThenToASimulator) {
    all.erase(all.begin(), all.begin() + 4);
    EXPECT_EQ(chosen(""), Indices{4});
    all.erase(all.begin(), all.begin() + 2);
    EXPECT_EQ(chosen(""), Indices{6});
}

TEST_F(Selection, ByKindTakesOneDriverForEachPieceOfHardware) {
    EXPECT_EQ(chosen("GPU"), (Indices{0, 1}));
    EXPECT_EQ(chosen("cpu"), Indices{4});
    EXPECT_EQ(chosen("all").size(), all.size());
}

TEST_F(Selection, ByNameMatchesPartsOfDevicesAndPlatformsInAnyCase) {
    EXPECT_EQ(chosen("PROCESSOR"), (Indices{4, 5}));
    EXPECT_EQ(chosen("wrap"), Indices{2});
}

TEST_F(Selection, TakesANumberAsAnIndexAndKeepsTheOrderWithoutRepeats) {
    EXPECT_EQ(chosen("5, 1 ,gpu"), (Indices{5, 1, 0}));
}

TEST_F(Selection, ThatMatchesNothingListsTheDevices) {
    for (const std::string selection : {"7", "gpu,toaster"}) {
        try {
            chosen(selection);
            ADD_FAILURE() << selection << " was accepted";
        } catch (const Error& error) {
            EXPECT_NE(std::string(error.what()).find("3: Board 1"), std::string::npos);
        }
    }
}

TEST_F(Selection, WithAStrayCommaDoesNotTakeEveryDevice) {
    try {
        EXPECT_EQ(chosen("cpu,"), Indices{4});
    } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find("no device matches"), std::string::npos);
    }
}

} // namespace
} // namespace clmulti::detail
