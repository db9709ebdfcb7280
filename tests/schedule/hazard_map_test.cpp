// The map of who wrote and read each byte.
#include "rig.hpp"

#include <set>

namespace clmulti::detail::simulation {
namespace {

using Numbers = std::set<std::uint64_t>;

class HazardMaps : public testing::Test, public Progress {
protected:
    bool is_history(Stamp step) const override { return number(step) < first_live; }
    void prune(Readers& readers) const override {
        readers.erase(std::remove_if(readers.begin(), readers.end(),
                                     [&](Stamp reader) { return is_history(reader); }),
                      readers.end());
    }

    void write(ByteRange range, std::uint64_t step) {
        map.write(range, {}, Stamp{step}, true, *this);
    }
    void read(ByteRange range, std::uint64_t step) { map.read(range, {}, Stamp{step}, *this); }

    /// The writers and the readers that the map holds for `range`.
    std::pair<Numbers, Numbers> users(ByteRange range) const {
        std::pair<Numbers, Numbers> found;
        map.for_each(range, {}, [&](const Uses& uses) {
            if (uses.writer != Stamp::None) {
                found.first.insert(number(uses.writer));
            }
            for (const Stamp reader : uses.readers) {
                found.second.insert(number(reader));
            }
        });
        return found;
    }

    static constexpr std::size_t size = 1 << 20;
    HazardMap map{{0, size}};
    std::uint64_t first_live = 1;
};

TEST_F(HazardMaps, KeepRangesThatOnlyTouchApart) {
    write({0, 10}, 1);
    write({10, 20}, 2);
    EXPECT_EQ(users({0, 10}).first, Numbers{1});
    EXPECT_EQ(users({9, 11}).first, (Numbers{1, 2}));
    EXPECT_EQ(users({20, size}).first, Numbers{});
}

TEST_F(HazardMaps, ForgetWhatAWriteCoversAndKeepTheRest) {
    write({0, size}, 1);
    read({0, 30}, 2);
    write({10, 20}, 3);
    EXPECT_EQ(users({10, 20}), std::pair(Numbers{3}, Numbers{}));
    EXPECT_EQ(users({20, 30}), std::pair(Numbers{1}, Numbers{2}));
    write({0, size}, 4);
    EXPECT_EQ(map.segment_count(), 1U);
}

TEST_F(HazardMaps, HoldFewReadersWhenTheyKeepEnding) {
    for (std::uint64_t step = 1; step <= 1000; ++step) {
        first_live = step;
        read({0, size}, step);
    }
    EXPECT_LE(users({0, size}).second.size(), 16U);
    EXPECT_TRUE(users({0, size}).second.contains(1000));
}

TEST_F(HazardMaps, MergeFinishedPiecesUnderOneRead) {
    for (std::size_t i = 0; i < 100; ++i) {
        write({i, i + 1}, i + 1);
    }
    first_live = 100;
    read({0, 100}, 101);
    EXPECT_LE(map.segment_count(), 3U);
    EXPECT_EQ(users({0, size}), std::pair(Numbers{100}, Numbers{101}));
}

TEST_F(HazardMaps, ShowAReaderOfTheWholeEachWriterOfManyPiecesOnce) {
    for (std::size_t i = 0; i < 100; ++i) {
        write({i, i + 1}, 1 + i / 50);
    }
    std::vector<Stamp> writers;
    map.for_each_to_read({0, size}, {}, [&](const Uses& uses) { writers.push_back(uses.writer); });
    std::erase(writers, Stamp::None);
    EXPECT_EQ(writers, (std::vector{Stamp{1}, Stamp{2}}));
}

TEST_F(HazardMaps, StayBoundedUnderEverNewRanges) {
    constexpr std::size_t ranges = 60'000;
    for (std::size_t i = 0; i < ranges; ++i) {
        first_live = i + 1;
        write({i, i + 1}, i + 1);
    }
    EXPECT_LT(map.segment_count(), ranges / 2);
}

TEST_F(HazardMaps, AgreeWithAListForEachByteOnTheLiveSteps) {
    constexpr std::size_t bytes = 24;
    std::mt19937 random(1);
    std::vector<std::pair<Numbers, Numbers>> model(bytes);
    const auto live = [&](std::pair<Numbers, Numbers> steps) {
        steps.first.erase(steps.first.begin(), steps.first.lower_bound(first_live));
        steps.second.erase(steps.second.begin(), steps.second.lower_bound(first_live));
        return steps;
    };
    for (std::uint64_t step = 1; step <= 1000; ++step) {
        const std::size_t begin = random() % bytes;
        const ByteRange range{begin, begin + 1 + random() % (bytes - begin)};
        const bool writes = random() % 3 == 0;
        writes ? write(range, step) : read(range, step);
        first_live = random() % 16 == 0 ? step : first_live;
        for (std::size_t byte = 0; byte < bytes; ++byte) {
            if (range.contains({byte, byte + 1}) && writes) {
                model[byte] = {{step}, {}};
            } else if (range.contains({byte, byte + 1})) {
                model[byte].second.insert(step);
            }
            ASSERT_EQ(live(users({byte, byte + 1})), live(model[byte])) << "step " << step;
        }
    }
}

} // namespace
} // namespace clmulti::detail::simulation
