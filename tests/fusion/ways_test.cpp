// Each way of ordering a fused launch's members gives what lone launches do.
#include "workbench.hpp"

namespace clmulti::detail::test {
namespace {

const Source links{R"(
    size_t position(void) {
        size_t i = 0;
        for (int d = 2; d >= 0; --d) {
            i = i * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        }
        return i;
    }
    #define COUNT (get_global_size(0) * get_global_size(1) * get_global_size(2))

    kernel void multiply(const global uint* restrict x, global uint* restrict y, uint salt) {
        y[position()] += x[position()] * 2654435761u + salt;
    }
    kernel void as_floats(const global float* x, global float* y, uint salt) {
        const float product = (salt * 0.37f) * (COUNT * 0.011f);
        y[position()] = product + fmin(fabs(x[position()]), 3.0f);
    }
    kernel void observe(const global uint* x, global uint* y, uint salt) {
        uint h = x[position()] + get_work_dim();
        for (uint d = 0; d < 4 + salt % 2; ++d) {
            h = h * 31 + get_global_id(d);
            h = h * 31 + get_global_size(d);
            h = h * 31 + get_global_offset(d);
            h = h * 31 + get_group_id(d);
            h = h * 31 + get_num_groups(d);
            h = h * 31 + get_local_id(d);
            h = h * 31 + get_local_size(d);
        }
        y[position()] = h;
    }
    kernel void mirror(const global uint* restrict x, global uint* restrict y, uint salt) {
        y[position()] = x[COUNT - 1 - position()] * 9 + x[position()] + salt;
    }
    kernel void rotate_far(constant uint* x, global uint* y, uint salt) {
        y[position()] = x[(position() + COUNT / 2) % COUNT] * 3 + salt;
    }
    kernel void dawdle(global uint* y, uint turns) {
        uint h = y[position()];
        for (uint i = 0; i < turns; ++i) {
            h = (h ^ h >> 13) * 2654435761u + i;
        }
        y[position()] = h;
    })",
                   ""};

const std::vector<Range> link_ranges{Range(3000).local(10), Range(1).local(1),
                                     Range(63).local(7).offset(100000), Range(30, 44).local(6, 4),
                                     Range(12, 6, 10).local(4, 2, 2).offset(3, 2, 1)};

class Ways : public WithWorkbench {
protected:
    /// One chain for each range, which goes to and fro between two arrays.
    static Parts chains(Workbench& bench, const std::vector<std::string>& names,
                        const std::vector<Range>& ranges, std::uint32_t length) {
        std::vector<std::shared_ptr<KernelState>> kernels(names.size());
        std::ranges::transform(names, kernels.begin(),
                               [&](const std::string& name) { return bench.kernel(links, name); });
        Parts parts(ranges.size());
        for (std::size_t c = 0; c < ranges.size(); ++c) {
            for (std::uint32_t i = 0; i < length; ++i) {
                parts[c].push_back(bench.call(kernels[(i + c) % kernels.size()], ranges[c],
                                              At{(2 * c + i % 2) * 4096},
                                              At{(2 * c + 1 - i % 2) * 4096}, i));
            }
        }
        return parts;
    }

    /// Level i has link i of each chain.
    static Parts levels_of(const Parts& strands) {
        Parts levels;
        for (const std::vector<Call>& strand : strands) {
            levels.resize(std::max(levels.size(), strand.size()));
            for (std::size_t i = 0; i < strand.size(); ++i) {
                levels[i].push_back(strand[i]);
            }
        }
        return levels;
    }
};

TEST_P(Ways, ChainsOnOwnElementsAgreeInEveryWay) {
    Workbench bench(GetParam());
    // Long enough that a strand's rows are fetched in several goes.
    const Parts strands = chains(bench, {"multiply", "as_floats", "observe"}, link_ranges, 100);
    const auto form = bench.fuse(strands);
    EXPECT_TRUE(bench.agrees(strands, form, Way::OwnElement));
    EXPECT_TRUE(bench.agrees(strands, form, Way::OneGroup));
    EXPECT_TRUE(bench.agrees(levels_of(strands), form, Way::Counters));
    EXPECT_TRUE(bench.agrees({levels_of(strands).front()}, form, Way::SideBySide));
    // A table that is small enough to go by value.
    EXPECT_TRUE(
        bench.agrees({{strands[0].begin(), strands[0].begin() + 4}}, form, Way::OwnElement));
}

TEST_P(Ways, AChainOnOwnElementsRunsAStretchAtATime) {
    Workbench bench(GetParam());
    const Parts strands = chains(bench, {"multiply", "as_floats", "observe"}, link_ranges, 5);
    const LaunchList list = bench.list_of(strands);
    Merged fused = Workbench::plan_of(strands, bench.fuse(strands), Way::OwnElement, 64);
    const Contents in_stretches = bench.after([&] {
        for (const Stretch items :
             {Stretch{700, 701}, {0, 50}, {701, 5000}, {50, 700}, {5000, 6000}}) {
            fused.items = items;
            bench.run(list, fused);
        }
    });
    EXPECT_TRUE(in_stretches == bench.after([&] { bench.run_alone(list); }));
}

TEST_P(Ways, ChainsThatReadFarAwaySeeTheLinkBefore) {
    Workbench bench(GetParam());
    Parts strands = chains(bench, {"mirror", "rotate_far", "multiply"}, link_ranges, 60);
    const auto form = bench.fuse(strands);
    EXPECT_TRUE(bench.agrees(strands, form, Way::OneGroup));
    EXPECT_TRUE(bench.agrees(levels_of(strands), form, Way::Counters));
    EXPECT_TRUE(bench.agrees(levels_of({strands[0]}), form, Way::Counters));
    // Runs of levels that one work-group takes alone, between levels of many pieces.
    Parts levels = levels_of({strands[0]});
    for (std::size_t i = 0; i < levels.size(); ++i) {
        levels[i][0].range = i % 7 < 4 ? 20 + i / 2 : 3000;
    }
    EXPECT_TRUE(bench.agrees(levels, form, Way::Counters));
    // Runs of like levels with a few pieces each, which end in every way.
    for (std::size_t i = 0; i < levels.size(); ++i) {
        levels[i][0].range = i % 11 == 5 ? Range(100).offset(3) : Range(100 + i / 9 % 2);
    }
    levels[30].push_back(strands[3][0]);
    EXPECT_TRUE(bench.agrees(levels, form, Way::Counters));
    if (bench.device().info.kind == DeviceKind::Gpu && form->max_group_size >= 1024) {
        EXPECT_TRUE(bench.agrees(strands, form, Way::OneGroup, 1024));
    }
}

// On a CPU, levels this wide are shared among cores, and a group that waits this long ends.
TEST_P(Ways, WideLevelsWaitForEachOtherAndForASlowOne) {
    Workbench bench(GetParam());
    const auto mirror = bench.kernel(links, "mirror");
    const auto dawdle = bench.kernel(links, "dawdle");
    constexpr std::size_t wide = 30000;
    Parts levels;
    for (std::uint32_t i = 0; i < 300; ++i) {
        const At from{i % 2 * wide};
        if (i == 250) {
            levels.push_back({bench.call(dawdle, 1, from, 1U << 21U)});
        }
        levels.push_back({bench.call(mirror, wide, from, At{wide - from.word}, i)});
    }
    EXPECT_TRUE(bench.agrees(levels, bench.fuse(levels), Way::Counters));
}

TEST_P(Ways, EachPieceFindsItsMemberAmongVeryUnequalOnes) {
    Workbench bench(GetParam());
    const Call link = chains(bench, {"multiply"}, {1}, 1)[0][0];
    std::minstd_rand random(7);
    Parts level(1);
    for (std::size_t next = 0; next < 25000;) {
        const std::size_t items = random() % 100 == 0 ? 1 + random() % 6000 : 1 + random() % 9;
        level[0].push_back(bench.call(link.kernel, items, At{32768 + next}, At{next}, 1U));
        next += items;
    }
    EXPECT_TRUE(bench.agrees(level, bench.fuse(level), Way::SideBySide));
}

INSTANTIATE_TEST_SUITE_P(Fusing, Ways,
                         testing::Values(Making::Loops, Making::Groups, Making::GroupsByValue),
                         name_of_making);

} // namespace
} // namespace clmulti::detail::test
