// Rectangles in the hazard map, and what they let run side by side.
#include "rig.hpp"

#include <set>

namespace clmulti::detail::simulation {
namespace {

struct Area {
    ByteRange range;
    Stripes stripes{};

    bool has(std::size_t byte) const {
        return range.contains({byte, byte + 1}) &&
               (stripes.is_solid() || (byte - range.begin) % stripes.pitch < stripes.width);
    }
};

Area rectangle(std::size_t pitch, std::size_t row, std::size_t column, std::size_t height,
               std::size_t width) {
    const std::size_t begin = row * pitch + column;
    return {{begin, begin + (height - 1) * pitch + width},
            {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(pitch)}};
}

class Rectangles : public testing::Test, public Progress {
protected:
    using Steps = std::set<std::uint64_t>;

    bool is_history(Stamp step) const override { return number(step) < first_live; }
    void prune(Readers& readers) const override {
        readers.erase(std::remove_if(readers.begin(), readers.end(),
                                     [&](Stamp reader) { return is_history(reader); }),
                      readers.end());
    }

    /// The unfinished steps that an access would have to wait for.
    Steps conflicts(const Area& area, bool writes) {
        Steps steps;
        map.for_each(area.range, area.stripes, [&](const Uses& uses) {
            ++visits;
            steps.insert(number(uses.writer));
            for (const Stamp reader : writes ? uses.readers : Readers()) {
                steps.insert(number(reader));
            }
        });
        steps.erase(steps.begin(), steps.lower_bound(first_live));
        return steps;
    }

    void record(const Area& area, bool writes, std::uint64_t step) {
        writes ? map.write(area.range, area.stripes, Stamp{step}, true, *this)
               : map.read(area.range, area.stripes, Stamp{step}, *this);
    }

    /// Makes the access the next step, and gives its conflicts.
    Steps use(const Area& area, bool writes) {
        Steps steps = conflicts(area, writes);
        record(area, writes, ++last_step);
        return steps;
    }
    Steps write(const Area& area) { return use(area, true); }
    Steps read(const Area& area) { return use(area, false); }

    /// Blocks of a matrix that is 40 blocks square.
    static Area blocks(std::size_t row, std::size_t column, std::size_t height = 1,
                       std::size_t width = 1) {
        return rectangle(pitch, row * block, column * block, height * block, width * block);
    }

    static constexpr std::size_t block = 100;
    static constexpr std::size_t pitch = 40 * block;
    HazardMap map{{0, pitch* pitch}};
    std::uint64_t first_live = 1;
    std::uint64_t last_step = 0;
    std::size_t visits = 0;
};

TEST_F(Rectangles, OfABlockedFactorisationWaitOnlyForWhatTheyOverlap) {
    write(blocks(0, 0));
    EXPECT_EQ(write(blocks(0, 1, 1, 39)), Steps{});
    EXPECT_EQ(write(blocks(1, 0, 39, 1)), Steps{});
    EXPECT_EQ(write(blocks(1, 1, 39, 39)), Steps{});
    EXPECT_EQ(read(blocks(0, 5, 2, 1)), (Steps{2, 4}));
    EXPECT_EQ(write(blocks(1, 0, 1, 6)), (Steps{3, 4, 5}));
}

TEST_F(Rectangles, ThatSpanTheWholeBufferAreNotTheWholeBuffer) {
    map = HazardMap({0, 110});
    write(rectangle(20, 0, 10, 5, 10));
    EXPECT_EQ(read(rectangle(20, 0, 0, 6, 10)), Steps{});
    EXPECT_EQ(write(rectangle(20, 0, 0, 6, 10)), Steps{2});
    EXPECT_EQ(read({{10, 20}}), Steps{1});
}

TEST_F(Rectangles, AmongAThousandLiveTilesWithHalosMeetFewCellsAndSettle) {
    const auto sweep = [&] {
        for (std::size_t tile = 0; tile < 1024; ++tile) {
            EXPECT_LE(write(blocks(1 + tile / 32, 1 + tile % 32)).size(), 10U);
        }
        for (std::size_t tile = 0; tile < 1024; ++tile) {
            const Area halo = rectangle(pitch, (1 + tile / 32) * block - 1,
                                        (1 + tile % 32) * block - 1, block + 2, block + 2);
            EXPECT_LE(read(halo).size(), 9U);
        }
    };
    sweep();
    const std::size_t cells = map.segment_count();
    visits = 0;
    sweep();
    EXPECT_EQ(map.segment_count(), cells);
    EXPECT_LE(visits, 1024 * (9 + 25U));
}

TEST_F(Rectangles, AndRowsThatShiftAsInEliminationMeetFewPieces) {
    constexpr std::size_t size = 2000;
    for (const bool is_solid : {true, false}) {
        map = HazardMap({0, pitch * pitch});
        visits = 0;
        for (std::size_t k = 0; k + 1 < size; ++k) {
            const std::size_t rest = size - k - 1;
            read({{k * pitch + k, k * pitch + size}});
            write(is_solid ? Area{{(k + 1) * pitch, size * pitch}}
                           : rectangle(pitch, k + 1, k + 1, rest, rest));
        }
        EXPECT_LE(visits, 4 * size);
        EXPECT_LE(map.segment_count(), 4 * size);
    }
}

TEST_F(Rectangles, StayBoundedWhenEverNew) {
    constexpr std::size_t count = 40'000;
    write(blocks(39, 39));
    for (std::size_t i = 0; i < count; ++i) {
        first_live = last_step;
        record(rectangle(pitch, i / 200 * 2, i % 200, 2, 1), true, ++last_step);
    }
    EXPECT_LT(map.segment_count(), count / 2);
}

TEST_F(Rectangles, OfANewPitchAreExactOnceTheOldHaveFinished) {
    write(blocks(0, 0));
    first_live = last_step + 1;
    write(rectangle(64, 0, 0, 8, 8));
    EXPECT_EQ(write(rectangle(64, 0, 8, 8, 8)), Steps{});
}

/// Random accesses to a small buffer, beside a model that keeps the uses of each byte.
class RandomRectangles : public Rectangles {
protected:
    struct Byte {
        std::uint64_t writer = 0;
        Steps readers;
    };
    static constexpr std::size_t bytes = 300;
    /// As for a replica of part of a buffer.
    static constexpr ByteRange extent{7, bytes};

    void start(unsigned seed) {
        random.seed(seed);
        map = HazardMap(extent);
        model.assign(bytes, {});
    }

    Area any_area(std::size_t row_bytes) {
        if (!earlier.empty() && random() % 3 == 0) {
            return earlier[random() % earlier.size()];
        }
        const std::size_t begin = extent.begin + random() % (extent.size() - row_bytes);
        const std::size_t kind = random() % 32;
        const std::size_t most = kind < 4 ? bytes - begin : row_bytes;
        return earlier.emplace_back(kind == 0 ? Area{extent}
                                    : kind < 8
                                        ? Area{{begin, begin + 1 + random() % most}}
                                        : rectangle(row_bytes, 0, begin,
                                                    1 + random() % ((bytes - begin) / row_bytes),
                                                    1 + random() % (kind < 16 ? row_bytes : 3)));
    }

    /// Gives the conflicts by the model, and then records the access there.
    Steps use_model(const Area& area, bool writes, std::uint64_t step) {
        Steps steps;
        for (std::size_t i = area.range.begin; i < area.range.end; ++i) {
            if (!area.has(i)) {
                continue;
            }
            steps.insert(model[i].writer);
            if (writes) {
                steps.merge(model[i].readers);
                model[i] = {step, {}};
            } else {
                model[i].readers.insert(step);
            }
        }
        steps.erase(steps.begin(), steps.lower_bound(first_live));
        return steps;
    }

    /// The steps, and all that they follow by `before`.
    static Steps with_ancestors(const Steps& steps, std::map<std::uint64_t, Steps>& before) {
        Steps all = steps;
        for (const std::uint64_t step : steps) {
            all.insert(before[step].begin(), before[step].end());
        }
        return all;
    }

    /// Each step has two accesses, and as in a window both are looked at before either is recorded.
    /// `check` gets all steps that the map puts before it, and those that the model does.
    void play(const std::function<std::size_t()>& any_pitch,
              const std::function<void(const Steps&, const Steps&)>& check) {
        for (unsigned seed = 1; seed <= 20 && !HasFailure(); ++seed) {
            SCOPED_TRACE(testing::Message() << "seed " << seed);
            start(seed);
            std::map<std::uint64_t, Steps> by_map;
            std::map<std::uint64_t, Steps> by_model;
            for (int turn = 0; turn < 100; ++turn) {
                first_live = random() % 24 == 0 ? last_step + 1 - random() % 2 : first_live;
                first_live = std::max<std::uint64_t>(first_live, 1);
                const std::uint64_t step = ++last_step;
                const std::array areas{any_area(any_pitch()), any_area(any_pitch())};
                const std::array writes{random() % 4 == 0, random() % 2 == 0};
                Steps found = conflicts(areas[0], writes[0]);
                found.merge(conflicts(areas[1], writes[1]));
                Steps expected;
                for (const std::size_t i : {0, 1}) {
                    record(areas.at(i), writes.at(i), step);
                    expected.merge(use_model(areas.at(i), writes.at(i), step));
                }
                expected.erase(step);
                check(by_map[step] = live(with_ancestors(found, by_map)),
                      by_model[step] = live(with_ancestors(expected, by_model)));
            }
        }
    }

    Steps live(const Steps& steps) const { return {steps.lower_bound(first_live), steps.end()}; }

    std::mt19937 random;
    std::vector<Byte> model;
    std::vector<Area> earlier;
};

TEST_F(RandomRectangles, OfOnePitchAndSolidRangesOrderExactlyWhatSharesAByte) {
    play([] { return 17; },
         [](const Steps& found, const Steps& expected) { EXPECT_EQ(found, expected); });
}

TEST_F(RandomRectangles, OfUnlikePitchesOrderAtLeastWhatSharesAByte) {
    play([&] { return 16 + random() % 3; },
         [](const Steps& found, const Steps& expected) {
             EXPECT_TRUE(std::ranges::includes(found, expected));
         });
}

/// A failed writer is remembered for as long as the map shows it, so it must not show a stale one.
TEST_F(RandomRectangles, ShowEachByteItsLastWriterAndNoOther) {
    start(1);
    for (int turn = 0; turn < 200; ++turn) {
        const Area area = any_area(17);
        const bool writes = random() % 2 == 0;
        use(area, writes);
        use_model(area, writes, last_step);
        for (std::size_t i = extent.begin; i < bytes; i += 1 + random() % 8) {
            ASSERT_EQ(conflicts({{i, i + 1}}, false), live({model[i].writer})) << turn;
        }
    }
}

TEST(StripedLaunches, ShareABatchUnlessTheyOverlap) {
    Rig rig;
    BufferState& image = rig.filled(0);
    const auto launch_on = [&](const Area& area) {
        Command command = launch_of(rig.kernel, {}, {image, area.range.begin, area.range.end});
        command.accesses.front().stripes = area.stripes;
        return rig.submit(command);
    };
    const Ticket left = launch_on(rectangle(32, 0, 0, 16, 16));
    const Ticket right = launch_on(rectangle(32, 0, 16, 16, 16));
    const Ticket across = launch_on(rectangle(32, 15, 15, 2, 2));
    EXPECT_EQ(rig.step(left).id, rig.step(right).id);
    EXPECT_TRUE(rig.is_before(right, across));
}

} // namespace
} // namespace clmulti::detail::simulation
