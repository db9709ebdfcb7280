// On a device with 32-bit addresses, size_t wraps sooner.
#include "reading.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail::test {
namespace {

/// What 8 work-items touch, with `n` as the argument.
std::string touched_with(std::uint64_t address_bytes, const std::string& body, std::int64_t n) {
    const Parsed parsed("kernel void k(global int* y, uint n) { size_t i = get_global_id(0); " +
                        body + " }");
    Signature signature;
    signature.name = "k";
    signature.parameters.resize(2);
    signature.parameters[0].name = "y";
    signature.parameters[0].kind = Parameter::Kind::Global;
    signature.parameters[0].size = signature.parameters[1].size = 4;
    analyse(Tree(parsed.source, address_bytes), signature);
    return regions_of(signature, 8, {n});
}

TEST(NarrowAddresses, AnIndexThatDoesNotWrapIsBoundedAsUsual) {
    for (const std::uint64_t bytes : {4U, 8U}) {
        EXPECT_EQ(touched_with(bytes, "y[n * get_global_size(0) + i] = 1;", 3), "y=24..32");
    }
}

TEST(NarrowAddresses, AnIndexThatWrapsOnlyThereIsUnprovedOnlyThere) {
    const std::string body = "y[(i + n) / n] = 1;";
    EXPECT_EQ(touched_with(8, body, UINT32_MAX), "y=1..2");
    EXPECT_NE(touched_with(4, body, UINT32_MAX), "y=1..2");
    EXPECT_EQ(touched_with(8, "y[i + n] = 1;", UINT32_MAX), "y=4294967295..4294967303");
    EXPECT_EQ(touched_with(4, "y[i + n] = 1;", UINT32_MAX), "y=?");
}

TEST(NarrowAddresses, SizeofGivesTheirWidth) {
    EXPECT_EQ(touched_with(4, "y[sizeof(size_t) + sizeof(y - y)] = 1;", 0), "y=8..9");
}

} // namespace
} // namespace clmulti::detail::test
