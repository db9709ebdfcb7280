// Copying, writing and reading rectangles.
#include "conformance/fixture.hpp"

#include <random>

namespace {

template <class T>
void copy_rectangle_on_host(const std::vector<T>& original, const Rectangle& a, std::vector<T>& to,
                            const Rectangle& b) {
    const std::vector<T> from(original.begin(), original.end()); // It may be `to`.
    for (std::size_t row = 0; row < a.height; ++row) {
        std::copy_n(&from[(a.y + row) * a.pitch + a.x], a.width, &to[(b.y + row) * b.pitch + b.x]);
    }
}

/// Seeded rectangles of every kind of call, on slices, against the same on the host.
template <class T> void check_random_rectangles(const Runtime& rt) {
    constexpr std::size_t count = 1024;
    std::mt19937 random(sizeof(T));
    const auto below = [&](std::size_t end) { return std::size_t{random()} % end; };
    const auto values = [&](std::size_t size) {
        std::vector<T> list(size);
        std::ranges::generate(list, [&] { return static_cast<T>(random()); });
        return list;
    };
    std::array models{values(count), values(count)};
    const std::array buffers{rt.buffer<T>(count + 3).slice(3, count), rt.buffer<T>(count)};
    buffers[0].write(models[0]);
    buffers[1].write(models[1]);

    for (std::size_t turn = 0; turn < scaled(120, 20); ++turn) {
        const std::size_t width = 1 + below(12);
        const std::size_t height = 1 + below(24);
        const auto place = [&] {
            const std::size_t gap = below(3) * 4;
            return Rectangle{below(gap + 1), below(4), width, height, width + gap};
        };
        const std::size_t one = below(2);
        const std::size_t other = below(2);
        const Rectangle a = place();
        const Rectangle b = place();
        rt.copy(buffers[one], a, buffers[other], b);
        copy_rectangle_on_host(models[one], a, models[other], b);

        const std::optional<Rectangle> on_host =
            below(2) == 0 ? std::optional(place()) : std::nullopt;
        const Rectangle layout = on_host.value_or(Rectangle{0, 0, width, height, width});
        std::vector<T> host = values(on_host ? count : width * height);
        buffers[one].write(b, host, on_host);
        copy_rectangle_on_host(host, layout, models[one], b);

        std::vector<T> expected = host;
        copy_rectangle_on_host(models[other], a, expected, layout);
        buffers[other].read_into(a, host, on_host);
        ASSERT_EQ(host, expected) << "turn " << turn;
    }
    EXPECT_EQ(buffers[0].read(), models[0]);
    EXPECT_EQ(buffers[1].read(), models[1]);
}

using Rectangles = OneDevice;

TEST_F(Rectangles, RandomOnesOfBytesMatchTheHost) { check_random_rectangles<std::uint8_t>(rt); }

TEST_F(SeveralDevices, RandomRectanglesOfWordsMatchTheHost) {
    check_random_rectangles<std::uint32_t>(rt);
}

TEST_F(Rectangles, ALargeOneGoesThereAndBack) {
    if (scaled(1, 0) == 0) {
        GTEST_SKIP() << "too slow on a simulator";
    }
    const Rectangle part{3, 2, 600, 500, 610};
    const Rectangle on_host{1, 1, 600, 500, 601};
    const Values host = ramp(on_host.pitch * 502, 1);
    Values expected(part.pitch * 503);
    const Words plane = zeros(expected.size());
    plane.write(part, host, on_host);
    copy_rectangle_on_host(host, on_host, expected, part);
    EXPECT_TRUE(same(plane.read(), expected));

    Values back(host.size());
    Values expected_back(host.size());
    plane.read_into(part, back, on_host);
    copy_rectangle_on_host(host, on_host, expected_back, on_host);
    EXPECT_TRUE(same(back, expected_back));
}

TEST_F(Rectangles, WorkBetweenTheirRowsDoesNotWaitForThem) {
    constexpr std::size_t side = 32;
    for (const std::size_t rows : {std::size_t{3}, side}) {
        const Words plane = rt.buffer(Values(2 * side * side));
        const Words source = rt.buffer(Values(side * side, 7));
        const Rectangle left{0, 0, side, rows, 2 * side};
        const Rectangle right{side, 0, side, rows, 2 * side};
        rt.launch(add, n, plane, 0).wait();
        Gate gate;
        gate.block(rt, source);
        const Event copied = rt.copy(source, {0, 0, side, rows, side}, plane, left);

        rt.launch(add_in_plane, Range(side, rows).offset(side, 0), plane.only(right), 2 * side, 5);
        Values tile(side * rows);
        plane.read_into(right, tile);
        EXPECT_TRUE(all_are(tile, 5));
        EXPECT_FALSE(copied.done());

        gate.open();
        plane.read_into(left, tile);
        EXPECT_TRUE(all_are(tile, 7));
    }
}

TEST_F(Rectangles, ACopyCanBeRecordedAndCountsAsNoLaunch) {
    const Counting counted(rt);
    const Words plane = rt.buffer(ramp(n));
    const Graph shift_left = rt.record([&] {
        rt.copy(plane, {1, 0, 15, 16, 16}, plane, {0, 0, 15, 16, 16});
    });
    shift_left.run();
    shift_left.run();
    Values column(16);
    plane.read_into({0, 0, 1, 16, 16}, column);
    EXPECT_TRUE(same(column, ramp(16, 2, 16)));
    EXPECT_EQ(counted(&Stats::launches), 0);
}

TEST_F(Rectangles, BadOnesAreRefusedAndEmptyOnesDoNothing) {
    const Words plane = zeros(n);
    const Rectangle tile{0, 0, 4, 4, 16};
    Values host(16);
    EXPECT_ERROR(rt.copy(plane, tile, plane, {0, 0, 4, 5, 16}), "copy", "4 x 4 and 4 x 5");
    EXPECT_ERROR(rt.copy(plane, tile, plane, {0, 13, 4, 4, 16}), "copy", "the buffer's 256");
    EXPECT_ERROR(plane.write({14, 0, 4, 4, 16}, host), "write", "(14, 0)");
    EXPECT_ERROR(plane.write({0, 0, 4, 4, 0}, host), "write", "pitch of 0");
    EXPECT_ERROR(plane.write({0, SIZE_MAX, 4, 4, 16}, host), "write");
    EXPECT_ERROR(plane.write({0, 0, 4, 3, 16}, host), "write", "12 elements", "given 16");
    EXPECT_ERROR(plane.read_into(tile, host, tile), "read_into", "the host array's 16");
    EXPECT_ERROR(rt.record([&] { plane.write(tile, host); }), "record()");
    EXPECT_TRUE(rt.copy(plane, {}, Words(), {}).done());
    plane.read_into({0, 0, 0, 4, 16}, {});
}

} // namespace
