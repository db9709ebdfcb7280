// Promises 1 and 2: results are those of program order, with no bookkeeping by the caller.
#include "conformance/fixture.hpp"

namespace {

using ProgramOrder = OneDevice;

TEST_F(ProgramOrder, ANewBufferReadsAsZerosEvenInReusedMemory) {
    for (const std::size_t count : {std::size_t{1}, n, scaled(1 << 20, 1 << 12)}) {
        zeros(count).fill(9).wait();
        EXPECT_TRUE(all_are(zeros(count).read(), 0));
    }
    zeros(n).fill(9).wait();
    const Words y = zeros(n);
    rt.launch(add, n, y, 1);
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(ProgramOrder, AChainOfLaunchesRunsInOrder) {
    const Words ones = rt.buffer(Values(n, 1));
    const Words y = zeros(n);
    std::uint32_t expected = 0;
    for (std::uint32_t factor = 2; factor < scaled(300, 20); ++factor) {
        rt.launch(fold, n, ones, y, factor);
        expected = expected * factor + 1;
    }
    EXPECT_TRUE(all_are(y.read(), expected));
}

TEST_F(ProgramOrder, ReadersSeeTheValueFromBeforeALaterWriter) {
    const Words x = rt.buffer(ramp(n));
    std::vector<Words> ys;
    for (int i = 0; i < 8; ++i) {
        rt.launch(slow_copy, n, x, ys.emplace_back(zeros(n)), scaled(20'000, 5));
    }
    rt.launch(add, n, x, 1000);
    EXPECT_TRUE(same(x.read(), ramp(n, 1000)));
    for (const Words& y : ys) {
        EXPECT_TRUE(same(y.read(), ramp(n)));
    }
}

TEST_F(ProgramOrder, WritesFillsCopiesAndReadsTakeTheirPlace) {
    const Words x = zeros(n);
    const Words y = zeros(n);
    x.write(ramp(n));
    const auto first = x.read_async();
    rt.launch(add, n, x, 5);
    rt.copy(x, y);
    x.fill(7);
    const auto second = y.read_async();
    rt.launch(fold, n, x, y, 2);
    EXPECT_EQ(y.get(3), 23U);
    EXPECT_TRUE(same(second.get(), ramp(n, 5)));
    EXPECT_TRUE(same(first.get(), ramp(n)));
    EXPECT_TRUE(first.done());
    EXPECT_TRUE(same(first.get(), ramp(n)));
}

TEST_F(ProgramOrder, SlicesMayStartAtAnyElement) {
    Values expected = ramp(4 * n);
    const Words whole = rt.buffer(expected);
    const auto add_to = [&](const Words& part, std::size_t first) {
        rt.launch(add, n, part, first);
        for (std::size_t i = first; i < first + n; ++i) {
            expected[i] += first;
        }
    };
    for (const std::size_t first : {1, 16, 128}) {
        add_to(whole.slice(first, n), first);
    }
    add_to(whole.slice(3, 3 * n).slice(n + 2, n), n + 5);
    EXPECT_TRUE(same(whole.read(), expected));
}

TEST_F(ProgramOrder, ByteSlicesLeaveTheirNeighboursAlone) {
    const auto bytes = rt.buffer(std::string("abcdefghijklmnop"));
    bytes.slice(1, 3).fill('-');
    bytes.slice(5, 2).write(std::string("XY"));
    rt.copy(bytes.slice(4, 5), bytes.slice(10, 5));
    const std::vector<char> result = bytes.read();
    EXPECT_EQ(std::string(result.begin(), result.end()), "a---eXYhijeXYhip");
}

TEST_F(ProgramOrder, AFillMayHaveAPatternOfAnySize) {
    using Triple = std::array<std::uint32_t, 3>;
    for (const std::size_t count : {std::size_t{5}, scaled(200'000, 300)}) {
        const auto triples = rt.buffer<Triple>(count);
        triples.slice(1, count - 1).fill({1, 2, 3});
        std::vector<Triple> expected(count, {1, 2, 3});
        expected[0] = {};
        EXPECT_TRUE(triples.read() == expected);
    }
}

TEST_F(ProgramOrder, AnOverlappingCopyActsLikeMemmove) {
    for (const std::size_t count : {n, scaled(1 << 20, 1 << 12)}) {
        const Words b = rt.buffer(ramp(count + 3));
        rt.copy(b.slice(0, count), b.slice(3, count));
        EXPECT_TRUE(same(b.slice(3, count).read(), ramp(count)));
        rt.copy(b.slice(3, count), b.slice(1, count));
        rt.copy(b, b);
        EXPECT_TRUE(same(b.slice(1, count).read(), ramp(count)));
    }
}

TEST_F(ProgramOrder, OneBufferMayBeBothInputAndOutput) {
    const Words b = rt.buffer(ramp(n + 1));
    rt.launch(fold, n, b, b, 2);
    rt.launch(offset_copy, n, in(b.slice(1, n)), b.slice(1, n), 1);
    EXPECT_TRUE(same(b.slice(1, n - 1).read(), ramp(n - 1, 4, 3)));
}

TEST_F(ProgramOrder, AnUploadTakesTheValuesAtTheCall) {
    for (const std::size_t count : {n, scaled(3 << 20, 1 << 12)}) {
        const Words b = zeros(count);
        Gate gate;
        gate.block(rt, b.slice(0, 1));
        auto opener = std::async(std::launch::async, [&] { gate.open(); });
        Values host = ramp(count);
        b.write(host);
        std::ranges::fill(host, 0);
        host = Values();
        EXPECT_TRUE(same(b.read(), ramp(count)));
    }
}

TEST_F(ProgramOrder, EmptyWorkSucceedsAndDoesNothing) {
    const Words b = rt.buffer(ramp(n));
    const Words none = zeros(0);
    const Words nothing = b.slice(n, 0);
    EXPECT_TRUE(none.read().empty());
    EXPECT_TRUE(rt.buffer(Values()).read_async().get().empty());
    nothing.write({}).wait();
    nothing.fill(1).wait();
    rt.copy(none, nothing).wait();
    rt.launch(add, 0, none, 1).wait();
    rt.launch(add, Range(0).local(64), b, 1).wait();
    rt.launch(add_in_plane, Range(n, 0), b, 0, 1).wait();
    rt.split(add, 0, cut(nothing), 1).wait();
    rt.broadcast(none).wait();
    rt.record([] {}).run().wait();
    EXPECT_EQ(rt.pinned<float>(0).size(), 0U);
    EXPECT_TRUE(same(b.read(), ramp(n)));
}

TEST_F(ProgramOrder, ALargeResultIsCompleteWithoutAWait) {
    const Kernel pack = rt.build(R"(kernel void pack(global const uchar* a, global uint* out) {
        const size_t i = 4 * get_global_id(0);
        out[i / 4] = ((uint)a[i] << 24) + a[i + 3];
    })")
                            .kernel("pack");
    std::vector<std::uint8_t> a(scaled(33'500'000, 3'500));
    Values expected(a.size() / 4);
    for (std::size_t i = 0; i < expected.size(); ++i) {
        a[4 * i] = i % 251;
        a[4 * i + 3] = i % 241;
        expected[i] = (i % 251 << 24) + i % 241;
    }
    const Words out = zeros(expected.size());
    rt.launch(pack, out.size(), rt.buffer(a), out);
    EXPECT_TRUE(same(out.read(), expected));
}

/// Each test holds up one use of a buffer, and shows that another finishes meanwhile.
using Hazards = OneDevice;

TEST_F(Hazards, ReadersDoNotWaitForReaders) {
    const Words x = rt.buffer(ramp(n));
    const Words y = zeros(n);
    Gate gate;
    gate.block(rt, in(x));
    rt.launch(fold, n, x, y, 0);
    rt.launch(offset_copy, n, in(x), discard(y), 2);
    EXPECT_TRUE(same(y.read(), ramp(n, 2)));
    EXPECT_TRUE(same(x.read(), ramp(n)));
}

TEST_F(Hazards, DisjointSlicesAndRegionsAreIndependent) {
    const Words b = zeros(3 * n);
    Gate gate;
    gate.block(rt, b.slice(n, n));
    rt.launch(add, n, b.slice(0, n), 1);
    rt.launch(add, Range(n).offset(2 * n), b.only(2 * n, n), 2);
    EXPECT_TRUE(all_are(b.slice(0, n).read(), 1));
    EXPECT_TRUE(all_are(b.slice(2 * n, n).read(), 2));
}

TEST_F(Hazards, AWriteThroughACastIsSeen) {
    const Kernel sneak = rt.build(R"(kernel void sneak(global const uint* x) {
        ((global uint*)x)[get_global_id(0)] = 5;
    })")
                             .kernel("sneak");
    EXPECT_TRUE(sneak.parameters()[0].writes);
    EXPECT_FALSE(fold.parameters()[0].writes);
    const Words x = rt.buffer(ramp(n));
    const Words y = zeros(n);
    rt.launch(sneak, n, x);
    rt.launch(fold, n, x, y, 0);
    EXPECT_TRUE(all_are(y.read(), 5));
    EXPECT_TRUE(all_are(x.read(), 5));
}

TEST_F(Hazards, KernelsThatShareAProgramVariableRunInOrder) {
    const char* source = R"(global uint total = 1;
        kernel void grow(uint amount) { total = 3 * total + amount; }
        kernel void show(global uint* out) { *out = total; })";
    Program stateful;
    for (const char* flags : {"-cl-std=CL2.0", "-cl-std=CL3.0"}) {
        if (!throws_error([&] { stateful = rt.build(source, flags); })) {
            break;
        }
    }
    // PoCL before version 4 compiles them, but gives each kernel its own.
    const DeviceInfo device = rt.device(0).info();
    if (throws_error([&] { stateful.kernel("grow"); }) || !device.has_svm ||
        (device.version.find("PoCL") != std::string::npos && device.driver_version < "4")) {
        GTEST_SKIP() << "the device has no program-scope variables";
    }
    const Words seen = zeros(20);
    Values expected;
    for (std::uint32_t i = 0; i < seen.size(); ++i) {
        rt.launch(stateful.kernel("grow"), 1, i);
        rt.launch(stateful.kernel("show"), 1, seen.slice(i, 1));
        expected.push_back(3 * (i == 0 ? 1 : expected.back()) + i);
    }
    EXPECT_TRUE(same(seen.read(), expected));
}

TEST_F(Hazards, OnlyPassesTheBasePointerAndKeepsTheRest) {
    constexpr std::size_t pitch = 32;
    Values expected = ramp(pitch * pitch);
    const Words plane = rt.buffer(expected);
    for (std::size_t corner = 0; corner <= 16; corner += 4) {
        rt.launch(add_in_plane, Range(16, 16).offset(corner, 16 - corner),
                  plane.only(Rectangle{corner, 16 - corner, 16, 16, pitch}), pitch, 1);
        for (std::size_t i = 0; i < n; ++i) {
            ++expected[(16 - corner + i / 16) * pitch + corner + i % 16];
        }
    }
    rt.launch(add, Range(n).offset(8), plane.only({{108, n - 100}, {8, 100}}), 0);
    EXPECT_TRUE(same(plane.read(), expected));
}

} // namespace
