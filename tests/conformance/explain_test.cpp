// What Runtime::explain() says of launches that waited or ran alone.
#include "fixture.hpp"

#include <algorithm>

namespace {

constexpr std::string_view explained_source = R"(
kernel void bump(global uint* spare, global uint* data) { data[get_global_id(0)] += 1; }
kernel void accumulate(global uint* total, global uint* term, global uint* spare) {
    total[get_global_id(0)] += term[get_global_id(0)];
}
kernel void assign(global uint* from, global uint* to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
kernel void scatter(global uint* bins, global uint* where) {
    size_t i = get_global_id(0);
    atomic_inc(&bins[where[i]]);
}
kernel void gather(global uint* table, global uint* where, global uint* found) {
    found[get_global_id(0)] = table[where[get_global_id(0)]];
}
kernel void by_float(global uint* data, float row) {
    data[(size_t)row * get_global_size(0) + get_global_id(0)] += 1;
}
kernel void by_row(global uint* data, uint row) {
    data[row * get_global_size(0) + get_global_id(0)] += 1;
}
kernel void by_column(global uint* data, uint column) { data[get_global_id(0) * 4 + column] += 1; }
)";

/// Each test has a runtime of its own, since an explanation covers all that a runtime has done.
class Explanation : public testing::Test {
protected:
    explicit Explanation(const Options& options = one_device()) : rt(options) {}

    /// No launch that uses one of these can end before the explanation is made, so which launches
    /// wait does not depend on timing.
    Words held(std::size_t count = n) {
        Words buffer = rt.buffer<std::uint32_t>(count);
        gate.block(rt, buffer);
        return buffer;
    }

    template <class... Arguments> void launch(std::string_view name, const Arguments&... all) {
        rt.launch(program.kernel(name), n, all...);
    }

    std::string text() {
        std::string all = rt.explain();
        gate.open();
        rt.wait();
        return all;
    }

    Runtime rt;
    Program program = rt.build(explained_source);
    Gate gate;
};

testing::AssertionResult omits(std::string_view text, Parts parts) {
    for (const std::string_view part : parts) {
        if (text.find(part) != std::string_view::npos) {
            return testing::AssertionFailure() << "found \"" << part << "\" in:\n" << text;
        }
    }
    return testing::AssertionSuccess();
}

TEST_F(Explanation, NamesTheArgumentOfARealChainAndNoneThatIsUnusedOrOnlyRead) {
    const Words total = held();
    const Words term = held();
    const Words spare = held();
    for (int i = 0; i < 100; ++i) {
        launch("accumulate", total, term, spare);
    }
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"100 launches went to the driver as",
                                "99 launches of 'accumulate' waited for 'accumulate' (through "
                                "'total').",
                                "The chain is real", "No hint would help"}));
    EXPECT_TRUE(omits(said, {"'term'", "'spare'", "only(", "in("}));
}

TEST_F(Explanation, NamesEveryArgumentAndEveryKernelThatALaunchWaitedFor) {
    const Words a = held();
    const Words b = held();
    const Words c = held();
    launch("assign", a, b);
    launch("assign", b, a);
    rt.record([&] {
          launch("bump", nullptr, c);
          launch("by_row", b, 0);
          launch("accumulate", c, b, nullptr);
      }).run();
    EXPECT_TRUE(mentions(text(), {"'assign' waited for 'assign' (through 'from' and 'to')",
                                  "'accumulate' waited for 'bump' (through 'total') and 'by_row' "
                                  "(through 'term')"}));
}

TEST_F(Explanation, AdvisesNoHintThatWasGiven) {
    const Words a = held();
    const Words bins = held();
    launch("bump", nullptr, a);
    launch("assign", in(a), held());
    const Words where = held();
    launch("scatter", bins.only(0, 8), where);
    launch("scatter", bins.only(0, 8), where);
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"1 launch of 'assign' waited for 'bump' (through 'from')",
                                "'scatter' (through 'bins')"}));
    EXPECT_TRUE(omits(said, {"in(", "only("}));
}

TEST_F(Explanation, DoesNotBlameAnArgumentOfWhichNothingIsTouched) {
    const Words a = held();
    const Words b = held();
    for (int i = 0; i < 3; ++i) {
        launch("bump", b.only(0, 0), a);
        launch("bump", a.only(0, 0), b);
    }
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"4 launches of 'bump' waited for 'bump' (through 'data')"}));
    EXPECT_TRUE(omits(said, {"'spare'"}));
}

TEST_F(Explanation, GivesTheLineOfAnIndexThatCouldNotBeBounded) {
    const Words bins = held();
    const Words where = held();
    const Words rows = held(4 * n);
    for (int i = 0; i < 4; ++i) {
        launch("scatter", bins, where);
        launch("by_float", rows, static_cast<float>(i));
    }
    const std::string said = text();
    EXPECT_TRUE(
        mentions(said, {"'scatter' writes 'bins' at an index that comes from memory", ":11)",
                        "'by_float' writes 'data' at an index that could not be", ":17)"}));
    EXPECT_TRUE(omits(said, {"'where'", "is real"}));
    EXPECT_TRUE(mentions(said, {"only()"}));
}

TEST_F(Explanation, CallsAChainRealWhenAnyIndexWouldMeetWhatWasWritten) {
    const Words table = held();
    launch("bump", nullptr, table);
    launch("gather", table, held(), held());
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"'gather' waited for 'bump' (through 'table')", "is real"}));
    EXPECT_TRUE(omits(said, {"only("}));
}

TEST_F(Explanation, TellsABufferThatIsUsedAgainFromAChain) {
    const Words scratch = held();
    launch("assign", held(), scratch);
    launch("assign", held(), scratch);
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"(through 'to')", "a buffer for each"}));
    EXPECT_TRUE(omits(said, {"is real"}));
}

TEST_F(Explanation, FindsNoWaitBetweenSeparateRowsOrColumns) {
    const Words rows = held(4 * n);
    const Words columns = held(4 * n);
    for (int i = 0; i < 4; ++i) {
        launch("by_row", rows, i);
        launch("by_column", columns, i);
    }
    const std::string said = text();
    EXPECT_TRUE(omits(said, {"waited"}));
}

TEST_F(Explanation, SaysWhenOnlyAParamKeptLaunchesInOrder) {
    const Words rows = held(2 * n);
    const Param<std::uint32_t> first(0);
    const Param<std::uint32_t> second(1);
    rt.record([&] {
          launch("by_row", rows, first);
          launch("by_row", rows, second);
      }).run();
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"(through 'data')", "Param"}));
    EXPECT_TRUE(omits(said, {"is real"}));
}

TEST_F(Explanation, CountsEachRunOfAGraph) {
    const Words a = rt.buffer<std::uint32_t>(n);
    const Words b = rt.buffer<std::uint32_t>(n);
    const Graph graph = rt.record([&] {
        launch("bump", nullptr, a);
        launch("assign", a, b);
    });
    for (int i = 0; i < 50; ++i) {
        graph.run();
    }
    EXPECT_TRUE(
        mentions(text(), {"100 launches went", "50 launches of 'assign' waited for 'bump'"}));
}

TEST_F(Explanation, SharesAKernelsWaitsAmongTheirCauses) {
    const Words bins = held();
    const Words where = held();
    for (int i = 0; i < 400; ++i) {
        if (i < 100) {
            launch("scatter", bins.only(0, 8), where);
        } else {
            launch("scatter", bins, where);
        }
    }
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {". About ", "comes from memory", "is real"}));
    EXPECT_LT(said.find("comes from memory"), said.find("is real")) << said;
}

TEST_F(Explanation, StaysShortAndRanksByLaunches) {
    constexpr int kernels = 10;
    std::string source;
    for (int k = 0; k < kernels; ++k) {
        source += "kernel void k" + std::to_string(k) + "(global uint* x) { x[0] += 1; }\n";
    }
    const Program many = rt.build(source);
    for (int k = 0; k < kernels; ++k) {
        const Words x = held();
        for (int i = 0; i < k + 3; ++i) {
            rt.launch(many.kernel("k" + std::to_string(k)), 1, x);
        }
    }
    const std::string said = text();
    EXPECT_LE(std::ranges::count(said, '\n'), 14) << said;
    EXPECT_TRUE(mentions(said, {"11 launches of 'k9'", "10 launches of 'k8'", "Not shown: "}));
    EXPECT_LT(said.find("launches of 'k9'"), said.find("launches of 'k8'")) << said;
}

TEST_F(Explanation, MakesOneFindingOfKernelsThatWaitedAlike) {
    const Words data = held(2 * n);
    launch("by_float", data.only(0, 2 * n), 0.0F);
    launch("bump", nullptr, data.slice(0, n));
    launch("by_row", data, 1);
    EXPECT_TRUE(mentions(text(), {"2 launches of 'bump' and 'by_row' waited for 'by_float'"}));
}

TEST_F(Explanation, SaysWhyIndependentLaunchesWereNotBatched) {
    const Kernel hidden = rt.build("#define HEAD(name) kernel void name(global uint* y)\n"
                                   "HEAD(hidden) { y[get_global_id(0)] += 1; }")
                              .kernel("hidden");
    EXPECT_FALSE(hidden.prepare());
    for (int i = 0; i < 8; ++i) {
        rt.launch(hidden, n, rt.buffer<std::uint32_t>(n));
    }
    EXPECT_TRUE(mentions(text(), {"8 launches of 'hidden' were not batched", "made by a macro"}));
}

TEST_F(Explanation, SaysWhyAKernelCouldNotBeAnalysed) {
    for (const std::string term : {"(a ?: 1)", "__COUNTER__"}) {
        const Kernel unclear =
            rt.build("kernel void k(global uint* y, int a) { *y = " + term + "; }").kernel("k");
        for (int i = 0; i < 8; ++i) {
            rt.launch(unclear, 1, held(), 1);
        }
    }
    const std::string said = text();
    EXPECT_TRUE(mentions(said, {"runs in order. Reason: it uses `__COUNTER__`", "not understood"}));
    EXPECT_TRUE(omits(said, {"printf", "program-scope"}));
}

TEST_F(Explanation, NamesNoKernelOfTheLibrary) {
    const Words total = rt.buffer<std::uint32_t>(n);
    const Words term = rt.buffer<std::uint32_t>(n);
    for (int round = 0; round < 8; ++round) {
        for (std::uint32_t i = 0; i < 100; ++i) {
            launch("accumulate", total, term, nullptr);
            if (i % 2 == 0) {
                term.fill(i);
            } else {
                rt.copy(total, term);
            }
        }
        rt.wait();
        program.kernel("accumulate").prepare();
    }
    EXPECT_TRUE(omits(text(), {"clmulti_"}));
}

/// With profiling, dependent launches never share a step.
class ExplanationWithProfiling : public Explanation {
protected:
    ExplanationWithProfiling() : Explanation(one_device_with(&Options::profiling, true)) {}
};

TEST_F(ExplanationWithProfiling, BlamesTheLatestLaunchAndNamesTheOption) {
    const Words total = held();
    const Words term = held();
    launch("bump", nullptr, term);
    for (int i = 0; i < 8; ++i) {
        launch("accumulate", total, term, nullptr);
    }
    EXPECT_TRUE(mentions(text(), {"8 launches of 'accumulate' waited for 'accumulate' (through "
                                  "'total') and 'bump' (through 'term')",
                                  "profiling is on"}));
}

} // namespace
