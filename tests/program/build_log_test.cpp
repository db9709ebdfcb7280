// A build log as Rusticl writes it.
#include "program/compile/build_log.hpp"

#include <gtest/gtest.h>

namespace clmulti::detail::test {
namespace {

TEST(BuildLog, GetsUserLinesWhereOnlyTheQuotesObeyLineDirectives) {
    const std::string text = "#line 1 \"k.cl\"\na\n#line 40 \"h.h\"\nb\n";
    EXPECT_EQ(with_user_lines("input.cl:4:1: error: b?\n   40 | b\n      | ^", text),
              "h.h:40:1: error: b?\n   40 | b\n      | ^");
}

} // namespace
} // namespace clmulti::detail::test
