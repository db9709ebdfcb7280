// The library keeps within each limit that a device reports. The strict driver objects otherwise.
#include "strict/fixture.hpp"
#include "support/opencl.hpp"

#include <set>

namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// The parameter says whether the device has SVM.
class TightLimits : public testing::TestWithParam<bool> {
protected:
    static strict::Settings with(std::function<void(strict::Facts&)> limit) {
        return {.pose = strict::Pose::Amd, .hide_svm = !GetParam(), .amend = std::move(limit)};
    }

    /// Launches on the three parts of a buffer: as a graph, which merges them if it can, and then
    /// the same on a `cl_mem` of the user's, whose parts need the form with offsets.
    static void on_parts(const Rig& rig, const std::function<void(const Words&)>& launch,
                         std::uint32_t expected) {
        const auto memory = make_buffer(rig.rt.device(0).native_context(), 3 * n * sizeof expected);
        for (const Words& whole : {rig.zeros(3 * n), rig.rt.wrap<std::uint32_t>(memory.get())}) {
            whole.fill(0);
            const Graph graph = rig.rt.record([&] {
                for (std::size_t part = 0; part < 3; ++part) {
                    launch(whole.slice(part * n, n));
                }
            });
            graph.run();
            EXPECT_TRUE(all_are(whole.read(), expected));
        }
    }
};

TEST_P(TightLimits, ARewrittenKernelGetsNoLargerWorkGroupThanItAllows) {
    const StrictRig rig(with([](strict::Facts& all) { all.largest_rewritten_group = n / 4; }),
                        one_device());
    const Kernel width = rig.rt
                             .build("kernel void width(global uint* y) {"
                                    "    y[get_global_id(0)] += get_local_size(0); }")
                             .kernel("width");
    width.prepare();
    on_parts(
        rig, [&](const Words& y) { rig.rt.launch(width, Range(n).local(n), y); }, n);
}

TEST_P(TightLimits, ARewrittenKernelHasNoMoreConstantParametersThanTheOriginal) {
    const StrictRig rig(with([](strict::Facts& all) { all.constant_parameters = 2; }),
                        one_device());
    const Kernel pick = rig.rt
                            .build("kernel void pick(constant uint* a, constant uint* b, "
                                   "global uint* y) { y[get_global_id(0)] += a[1] + b[2]; }")
                            .kernel("pick");
    pick.prepare();
    const Words table = rig.rt.buffer(ramp(n));
    on_parts(
        rig, [&](const Words& y) { rig.rt.launch(pick, n, table, table.slice(4, 8), y); }, 7);
}

TEST_P(TightLimits, NoAllocationIsLargerThanAnyDeviceOfTheContextAllows) {
    Options options = several_devices();
    if (options.sub_devices) {
        GTEST_SKIP() << "the driver has one device";
    }
    options.context_per_device = false;
    const StrictRig rig(with([](strict::Facts& all) {
                            all.spreads_shared_svm = false;
                            all.largest_allocation_of_others = 2 * mebibyte;
                        }),
                        options);
    std::vector<Words> all(8);
    for (Words& y : all) {
        y = rig.zeros(mebibyte / 2 / sizeof(std::uint32_t));
        rig.rt.device(0).launch(rig.add, n, y, 5);
    }
    for (const Words& y : all) {
        EXPECT_TRUE(all_are(y.slice(0, n).read(), 5));
    }
}

INSTANTIATE_TEST_SUITE_P(Posing, TightLimits, testing::Bool(),
                         [](const auto& test) { return test.param ? "svm" : "no_svm"; });

/// The parameter is the extension by which both drivers say which card a device is.
class TwoVendors : public testing::TestWithParam<std::string_view> {
protected:
    void SetUp() override {
        if (!two_vendors()) {
            GTEST_SKIP() << "there is one driver";
        }
    }

    /// How many drivers the default choice of devices uses.
    static std::size_t drivers_chosen(strict::Cards cards, std::string_view name) {
        const strict::Driver driver({.amend = [&](strict::Facts& all) {
            all.is_gpu = true;
            all.device_name = name;
            all.more_extensions = GetParam();
            all.cards = cards;
        }});
        std::set<std::string> platforms;
        for (const DeviceInfo& device : select_devices("")) {
            platforms.insert(device.platform);
        }
        return platforms.size();
    }
};

TEST_P(TwoVendors, ThatNameOneCardDifferentlyAreNotBothUsed) {
    EXPECT_EQ(drivers_chosen(strict::Cards::OneForAll, ""), 1U);
}

TEST_P(TwoVendors, ThatGiveTwoCardsOneNameAreBothUsed) {
    EXPECT_GT(drivers_chosen(strict::Cards::OneForEachPlatform, "card"), 1U);
}

INSTANTIATE_TEST_SUITE_P(Posing, TwoVendors,
                         testing::Values("cl_khr_pci_bus_info", "cl_amd_device_attribute_query",
                                         "cl_khr_device_uuid"),
                         [](const auto& test) { return std::string(test.param); });

} // namespace
