#include "program/compile/build_log.hpp"
#include "text.hpp"

namespace clmulti::detail::test {
namespace {

std::string spelling(const Tokens& tokens) {
    std::string text;
    for (const Token& token : tokens) {
        text.append(text.empty() ? "" : " ").append(token.text);
    }
    return text;
}

std::string expanded(const Source& source) {
    const Preprocessed result = preprocess(source, parse_flags(source.flags), Guessing::ByName);
    return result.unclear.empty() ? spelling(result.tokens) : "unclear";
}

std::string expanded(const std::string& text) { return expanded(Source{text, ""}); }

TEST(Tokens, SkipCommentsAndKeepLiteralsWhole) {
    EXPECT_EQ(spelling(tokenize("a/*b*/+=1.5e-3f// c \\\n d\n\"e\\\"/*\"'\\''x->y<<=z")),
              "a += 1.5e-3f \"e\\\"/*\" '\\'' x -> y <<= z");
}

TEST(Tokens, AnUnclosedQuoteEndsWithItsLine) {
    EXPECT_EQ(expanded("#if 0\nit's prose\n#endif\nx"), "x");
}

TEST(Preprocessor, GivesUpOnSpellingsThatItDoesNotRead) {
    for (const char* text :
         {"get_glo\\\nbal_id", "a<:0:>", "?\?=define A", "/\\\n* a */", "#pragma push_macro(\"A\")",
          "#if __has_include(\"a\")\n#endif", "#include \"missing header.h\"", "#endif", "#if 1",
          "#import \"a\"", "#include_next <a>", "_Pragma(\"once\")",
          "#define P(a) _Pragma(#a)\nP(pop_macro(\"A\"))"}) {
        EXPECT_EQ(expanded(text), "unclear") << text;
    }
}

TEST(Preprocessor, ExpandsMacrosAsCDoes) {
    const std::initializer_list<std::pair<const char*, const char*>> cases{
        {"#define A B + A\n#define B A\nA", "A + A"},
        {"#define F(a, b) b a\nF((1, 2), F(3, 4)) F", "4 3 ( 1 , 2 ) F"},
        {"#define G F\n#define F(a) [a]\nG\n(1)", "[ 1 ]"},
        {"#define CAT(a, b) a##b\n#define X(a, b) CAT(a, b)\n#define N 4\nCAT(f, N) X(f, N) CAT(, "
         "z)",
         "fN f4 z"},
        {"#define V(f, ...) p(f, ##__VA_ARGS__)\nV(1) V(1, 2, 3)", "p ( 1 ) p ( 1 , 2 , 3 )"},
        {"#define S(a) #a\nS(a + b)", "\"a + b\""},
        {"#define T int\nT\n#undef T\nT\n#define T (1)\nT", "int T ( 1 )"},
        {"#define LONG a \\\n b\nLONG", "a b"}};
    for (const auto& [text, result] : cases) {
        EXPECT_EQ(expanded(text), result) << text;
    }
}

TEST(Preprocessor, DecidesWhatTheSourceAndFlagsDecide) {
    const std::string text = "#if N * 2 == 0x40 && !defined(M)\na\n#elif defined M || N > 9\nb\n"
                             "#if 1\nc\n#endif\n#else\nd\n#endif";
    EXPECT_EQ(expanded({text, "-DN=32"}), "a");
    EXPECT_EQ(expanded({text, "-D N=32 -DM"}), "b c");
    EXPECT_EQ(expanded({text, "-DN=32 -UN"}), "d");
}

TEST(Preprocessor, FollowsElifdefAndElifndefInLiveAndSkippedGroups) {
    const std::string text = "#ifdef A\na\n#if 0\n#elifdef A\nn\n#endif\n#elifdef B\nb\n"
                             "#elifndef C\nc\n#else\nd\n#endif";
    EXPECT_EQ(expanded({text, "-DA -DB"}), "a n");
    EXPECT_EQ(expanded({text, "-DB"}), "b");
    EXPECT_EQ(expanded({text, ""}), "c");
    EXPECT_EQ(expanded({text, "-DC"}), "d");
    EXPECT_EQ(expanded("#if 0\na\n#elifdef cl_khr_fp64\nb\n#else\nc\n#endif"), "(| b |, c |)");
}

TEST(Preprocessor, TakesOnlyALivePragmaOnceForAGuard) {
    const Folder folder;
    folder.write("h.h", "#ifdef ONCE\n#pragma once\n#endif\n#pragma unroll once\nh");
    Source source{"#include \"h.h\"\n#include \"h.h\"", "", folder.path / "k.cl"};
    EXPECT_EQ(expanded(source), "h h");
    EXPECT_TRUE(contains(preprocess(source, {}, Guessing::ByName).text, "#pragma unroll once"));
    source.flags = "-DONCE";
    EXPECT_EQ(expanded(source), "h");
}

TEST(Preprocessor, KeepsEveryBranchAndDefinitionThatTheDeviceMayChoose) {
    EXPECT_EQ(expanded("#ifdef cl_khr_fp64\na\n#define F(x) f(x)\n#elif 0\nb\n#else\nc\n"
                       "#define F g\n#endif\nF(1)"),
              "(| a |, c |) (| f ( 1 ) |, g ( 1 ) |)");
    EXPECT_EQ(
        expanded("#if __OPENCL_VERSION__ > 100\n#define A 1\n#endif\n#if A\nx\n#else\ny\n#endif"),
        "(| x |, y |)");
}

TEST(Preprocessor, FindsHeadersBesideTheFileThenInFolders) {
    const Folder folder;
    folder.write("src/near.h", "near\n#include \"deep/more.h\"\n");
    folder.write("src/deep/more.h", "#include \"sibling.h\"");
    folder.write("src/deep/sibling.h", "sibling");
    folder.write("far/near.h", "wrong");
    folder.write("far/far.h", "far");
    EXPECT_EQ(expanded({"#include \"near.h\"\n#define FAR <far.h>\n#include FAR\n",
                        "-I \"" + (folder.path / "far").string() + "\"", folder.path / "src/k.cl"}),
              "near sibling far");
}

TEST(Preprocessor, HonoursGuardsAndPragmaOnceInCycles) {
    const Folder folder;
    folder.write("a.h", "#pragma once\n#include \"b.h\"\na");
    folder.write("b.h", "#ifndef B\n#define B\n#include \"./a.h\"\nb\n#endif");
    folder.write("endless.h", "#include \"endless.h\"\n#include \"endless.h\"");
    const auto main = folder.path / "k.cl";
    EXPECT_EQ(expanded({"#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"", "", main}), "b a");
    EXPECT_EQ(expanded({"#include \"endless.h\"", "", main}), "unclear");
}

TEST(Preprocessor, StopsAMacroThatGrowsExponentially) {
    std::string text = "#define A0 x x\n";
    for (int i = 1; i < 60; ++i) {
        const std::string before = " A" + std::to_string(i - 1);
        text.append("#define A").append(std::to_string(i)).append(before).append(before) += '\n';
    }
    EXPECT_EQ(expanded(text + "A59"), "unclear");
}

TEST(BuildLog, GetsUserLinesFromADriverThatIgnoresLineDirectives) {
    const std::string text = "#line 1 \"k.cl\"\na\n#line 40 \"h.h\"\n\n\tb c\n";
    EXPECT_EQ(with_user_lines("<kernel>:5:2: error: b?\n    b c\n    ^", text),
              "h.h:41:2: error: b?\n    b c\n    ^");
    for (const std::string right :
         {"k.cl:2:1: error: a?\na", "driver.h:2:1: note: here\nint f();"}) {
        EXPECT_EQ(with_user_lines(right, text), right);
    }
}

TEST(BuildLog, GetsUserLinesWhereTheCompilerNumbersItsQuotes) {
    const std::string text = "#line 1 \"k.cl\"\na\n#line 40 \"h.h\"\nf(a |\n\tb);\n";
    EXPECT_EQ(with_user_lines("<kernel>:5:2: error: b?\n    4 | f(a |\n      |   ~\n"
                              "    5 |     b);\n      |     ^\n<kernel>:2:1: note: a\n    2 | a",
                              text),
              "h.h:41:2: error: b?\n   40 | f(a |\n      |   ~\n"
              "   41 |     b);\n      |     ^\nk.cl:1:1: note: a\n    1 | a");
    for (const std::string right :
         {"k.cl:2:1: error: a?\n    2 | a", "driver.h:2:1: note: here\n    2 | int f();"}) {
        EXPECT_EQ(with_user_lines(right, text), right);
    }
}

} // namespace
} // namespace clmulti::detail::test
