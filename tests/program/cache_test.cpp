#include "program/build/description.hpp"
#include "program/build/program_code.hpp"
#include "program/compile/cache.hpp"
#include "support.hpp"

#include <thread>

namespace clmulti::detail::test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
    return {fs::directory_iterator(folder), fs::directory_iterator()};
}

TEST(CacheFolder, GivesBackWhatWasStoredUnderThatKeyOnly) {
    const Folder folder;
    const Cache cache(folder.path / "new");
    const Cache::Entry entry{"", std::string("a\0b", 3), "last"};
    cache.store("key", entry);
    EXPECT_EQ(cache.load("key"), entry);
    EXPECT_EQ(cache.load("other"), std::nullopt);
    EXPECT_EQ(files_in(folder.path / "new").size(), 1);
}

TEST(CacheFolder, AnEntryCutShortOrChangedAnywhereIsAMiss) {
    const Folder folder;
    const Cache cache(folder.path);
    cache.store("key", {"value"});
    const fs::path file = files_in(folder.path).at(0);
    const std::string whole = read_source(file, "").text;
    for (std::size_t i = 0; i < whole.size(); ++i) {
        folder.write(file, whole.substr(0, i));
        EXPECT_EQ(cache.load("key"), std::nullopt) << i;
        std::string changed = whole;
        changed[i] ^= 1;
        folder.write(file, changed);
        EXPECT_EQ(cache.load("key"), std::nullopt) << i;
    }
}

TEST(CacheFolder, DropsTheLeastRecentlyUsedBeyondItsLimitAndNoOtherFiles) {
    const Folder folder;
    const Cache cache(folder.path, 2500);
    const Cache::Entry entry{std::string(1000, 'x')};
    const fs::path foreign = folder.write("notes.txt", std::string(5000, 'y'));
    cache.store("used", entry);
    cache.store("unused", entry);
    for (const fs::path& file : files_in(folder.path)) {
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
    ASSERT_TRUE(cache.load("used"));
    cache.store("new", entry);
    cache.store("too large", {std::string(3000, 'x')});
    EXPECT_TRUE(cache.load("used") && cache.load("new") && fs::exists(foreign));
    EXPECT_FALSE(cache.load("unused") || cache.load("too large"));
}

TEST(CacheFolder, ReadersNeverSeeHalfOfAWrite) {
    const Folder folder;
    const auto fill = [&](char letter) {
        const Cache cache(folder.path);
        for (int i = 0; i < 50; ++i) {
            cache.store("key", {std::string(20'000, letter)});
            const auto entry = cache.load("key");
            ASSERT_TRUE(entry);
            EXPECT_EQ(entry->at(0), std::string(20'000, entry->at(0).at(0)));
        }
    };
    const std::jthread other(fill, 'a');
    fill('b');
}

class CachedBuilds : public testing::Test {
protected:
    struct Start {
        std::uint64_t compiled;
        std::string signature;
        bool batches;
    };

    /// What a new process would do.
    Start start(const std::string& flags = "", const char* name = "k") {
        Builder builder(topology, cache);
        const auto kernel = builder.build(read_source(file, flags))->kernel(name);
        const bool batches = kernel->prepare_batched();
        return {builder.programs_compiled(), description_of({kernel->signature()}), batches};
    }

    Topology topology = test_devices();
    Folder folder;
    fs::path cache = folder.path / "cache";
    fs::path header = folder.write("real.h", "typedef float real;");
    fs::path file = folder.write("k.cl", R"(
        #include "real.h"
        typedef float Pair[2];
        kernel void k(const global real* a, const global real* b, real c) {
            ((global real*)a)[get_global_id(0)] = *b + c;
        }
        kernel void refused(global Pair a) {})");
};

TEST_F(CachedBuilds, AWarmStartCompilesNothingAndKnowsTheSame) {
    const Start cold = start();
    const Start warm = start();
    EXPECT_GT(cold.compiled, 0);
    EXPECT_EQ(warm.compiled, 0);
    EXPECT_EQ(warm.signature, cold.signature);
    EXPECT_TRUE(warm.batches);

    EXPECT_FALSE(start("", "refused").batches);
    EXPECT_EQ(start("", "refused").compiled, 0);
}

TEST_F(CachedBuilds, AWarmStartParsesNothing) {
    start();
    Builder builder(topology, cache);
    const auto kernel = builder.build(read_source(file, ""))->kernel("k");
    kernel->prepare_batched();
    EXPECT_FALSE(kernel->code().is_parsed());
    Regions regions;
    kernel->signature().footprint.evaluate(Range(8).offset(2), std::array<Word, 3>{}, regions);
    ASSERT_EQ(regions.size(), 2);
    EXPECT_EQ(std::tuple(regions[0].writes, regions[0].begin, regions[0].end),
              std::tuple(true, 8, 40));
}

TEST_F(CachedBuilds, TakingAKernelLoadsItsBatchedFormButNeverCompilesIt) {
    const Source source = read_source(file, "");
    EXPECT_THROW(Builder(topology, cache).build(source, Effort::CacheOnly), NotCached);
    Builder(topology, cache).build(source);
    for (const bool is_there : {false, true}) {
        Builder builder(topology, cache);
        const auto kernel = builder.build(source, Effort::CacheOnly)->kernel("k");
        EXPECT_EQ(kernel->batched(first_device) != nullptr, is_there);
        EXPECT_EQ(builder.programs_compiled(), 0);
        EXPECT_TRUE(kernel->prepare_batched());
    }
}

TEST_F(CachedBuilds, PoclIsNotAskedToCompileManyKernelsForTheCache) {
    topology.resize(1);
    if (topology[first_device].info.platform != "Portable Computing Language") {
        GTEST_SKIP() << "other drivers give binaries at no cost";
    }
    std::string text = read_source(file, "").text;
    for (const char* name : {"one", "two", "three"}) {
        text += std::string("kernel void ") + name + "(global int* y) { *y = 1; }";
    }
    folder.write(file, text);
    const Start cold = start();
    const Start warm = start();
    // The source goes to the driver again, but neither the query for types nor the batched form.
    EXPECT_EQ(warm.compiled, 1);
    EXPECT_EQ(warm.signature, cold.signature);
    EXPECT_TRUE(warm.batches);
}

TEST_F(CachedBuilds, AChangedHeaderFlagOrDriverBuildsAgain) {
    const Start first = start();
    EXPECT_EQ(start("-DOTHER").compiled, first.compiled);
    folder.write(header, "typedef long real;");
    EXPECT_NE(start().signature, first.signature);
    for (OpenDevice& open : topology) {
        open.info.driver_version += ".1";
    }
    EXPECT_EQ(start().compiled, first.compiled);
}

TEST_F(CachedBuilds, ABrokenCacheIsRebuiltOrIgnored) {
    const Start first = start();
    for (const fs::path& entry : files_in(cache)) {
        fs::resize_file(entry, fs::file_size(entry) / 2);
    }
    EXPECT_EQ(start().compiled, first.compiled);
    EXPECT_EQ(start().compiled, 0);
    // Not even root can write below a file.
    cache = header / "cache";
    EXPECT_EQ(start().signature, first.signature);
}

TEST_F(CachedBuilds, SourceWhoseHeadersTheDriverFindsIsNeverKept) {
    const Source source{"#if __has_include(\"later.h\")\n#endif\nkernel void k(int n) {}", ""};
    Builder(topology, cache).build(source);
    Builder again(topology, cache);
    again.build(source);
    EXPECT_EQ(again.programs_from_cache(), 0);
}

} // namespace
} // namespace clmulti::detail::test
