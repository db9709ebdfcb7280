// Blocks cut from slabs.
#include "rig.hpp"

#include "memory/slab_allocator.hpp"

namespace clmulti::detail::simulation {
namespace {

class Slabs : public testing::Test {
protected:
    Block take(std::size_t bytes) { return slabs.allocate(bytes, SIZE_MAX).value(); }

    static constexpr std::size_t slab_bytes = 8 * unit;
    /// Slabs lie back to back in it, as a driver's may.
    std::vector<std::byte> arena = std::vector<std::byte>(16 * mib);
    std::size_t given = 0;
    std::size_t held = 0;
    std::size_t largest_granted = SIZE_MAX;
    SlabAllocator slabs{
        [this](std::size_t bytes) -> std::shared_ptr<void> {
            if (bytes > largest_granted) {
                return nullptr;
            }
            held += bytes;
            given += bytes;
            return {&arena.at(given - bytes), [this, bytes](void*) { held -= bytes; }};
        },
        {.smallest_slab = slab_bytes, .largest_slab = slab_bytes, .most_idle = 2 * slab_bytes}};
};

TEST_F(Slabs, AreSharedBySmallAlignedBlocks) {
    const Block first = take(1);
    const Block second = take(200);
    EXPECT_EQ(second.slab, first.slab);
    EXPECT_EQ(second.offset, storage_alignment);
    EXPECT_EQ(slabs.used(), 3 * storage_alignment);
    EXPECT_EQ(held, slab_bytes);
}

TEST_F(Slabs, MergeFreeNeighboursAndFillTheSmallestGap) {
    std::vector<Block> blocks(8);
    std::ranges::generate(blocks, [&] { return take(unit); });
    for (const std::size_t i : {0, 2, 1, 6}) {
        slabs.free(blocks[i]);
    }
    EXPECT_EQ(take(unit).offset, 6 * unit);
    EXPECT_EQ(take(3 * unit).offset, 0U);
    EXPECT_EQ(held, slab_bytes);
}

TEST_F(Slabs, ThatTouchAreNeverSpannedByOneBlock) {
    const Block first = take(slab_bytes);
    const Block second = take(slab_bytes);
    EXPECT_TRUE(slabs.contains(first.slab + 1, slab_bytes - 1));
    EXPECT_FALSE(slabs.contains(first.slab + 1, slab_bytes));
    slabs.free(first);
    slabs.free(second);
    EXPECT_EQ(take(2 * slab_bytes).slab, &arena[2 * slab_bytes]);
}

TEST_F(Slabs, ThatAreEmptyAreKeptUpToTheLimit) {
    std::vector<Block> blocks(5);
    std::ranges::generate(blocks, [&] { return take(slab_bytes); });
    std::ranges::for_each(blocks, [&](const Block& block) { slabs.free(block); });
    EXPECT_EQ(held, 2 * slab_bytes);
    slabs.trim(0);
    EXPECT_EQ(held, 0U);
}

TEST_F(Slabs, ThatAreEmptyMakeWayForALargerBlock) {
    slabs.free(take(slab_bytes));
    EXPECT_TRUE(slabs.allocate(2 * slab_bytes, 2 * slab_bytes));
    EXPECT_FALSE(slabs.allocate(1, 2 * slab_bytes));
    EXPECT_EQ(held, 2 * slab_bytes);
}

TEST_F(Slabs, ShrinkToWhatTheDriverGrants) {
    largest_granted = unit;
    EXPECT_TRUE(slabs.allocate(unit, SIZE_MAX));
    EXPECT_FALSE(slabs.allocate(2 * unit, SIZE_MAX));
    EXPECT_EQ(slabs.reserved(), unit);
}

TEST_F(Slabs, NeverHandOutAByteTwice) {
    std::mt19937 random(1);
    std::vector<Block> blocks;
    ByteSet in_use;
    const auto bytes_of = [&](const Block& block) {
        const auto begin = static_cast<std::size_t>(block.slab - arena.data()) + block.offset;
        return Interval(begin, begin + block.bytes);
    };
    for (int turn = 0; turn < 2000; ++turn) {
        if (blocks.empty() || random() % 2 == 0) {
            const std::size_t bytes = 1 + random() % (random() % 8 == 0 ? 2 * slab_bytes : unit);
            const Block& block = blocks.emplace_back(take(bytes));
            ASSERT_TRUE(slabs.contains(block.slab + block.offset, bytes));
            ASSERT_FALSE(boost::icl::intersects(in_use, bytes_of(block)));
            in_use.add(bytes_of(block));
        } else {
            std::swap(blocks[random() % blocks.size()], blocks.back());
            slabs.free(blocks.back());
            in_use.subtract(bytes_of(blocks.back()));
            blocks.pop_back();
        }
        ASSERT_EQ(slabs.used(), boost::icl::length(in_use));
        ASSERT_EQ(slabs.reserved(), held);
    }
}

} // namespace
} // namespace clmulti::detail::simulation
