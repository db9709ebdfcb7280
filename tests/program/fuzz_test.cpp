// Damaged and oversized sources. CLMULTI_FUZZ_RUNS and CLMULTI_FUZZ_SEED give longer or other runs.
#include "kinds.hpp"
#include "program/merge/merged_source.hpp"
#include "program/rewrite/rewrite.hpp"
#include "text.hpp"

#include <fmt/format.h>

#include <array>

namespace clmulti::detail::test {
namespace {

std::string mutate(std::string text, std::mt19937& random) {
    static constexpr std::array pieces{"(",
                                       ")",
                                       "{",
                                       "}",
                                       "[",
                                       "]",
                                       ",",
                                       ";",
                                       "*",
                                       "&",
                                       "=",
                                       "\"",
                                       "'",
                                       "/*",
                                       "*/",
                                       "//",
                                       "\\\n",
                                       "\n",
                                       "#",
                                       "##",
                                       "...",
                                       " in ",
                                       " out ",
                                       " k ",
                                       " k(",
                                       " void ",
                                       " typedef ",
                                       " struct ",
                                       " return ",
                                       "\n#if 0\n",
                                       "\n#ifdef cl_x\n",
                                       "\n#else\n",
                                       "\n#elif N/0\n",
                                       "\n#endif\n",
                                       "\n#define ",
                                       "\n#define in(a,...) a##a #a\n",
                                       "\n#undef ",
                                       "\n#include ",
                                       "\n#line ",
                                       "\n#ifdef cl_x\n#define out (in\n#endif\n",
                                       "\n#ifdef cl_y\n#define n in,\n#endif\n",
                                       "\n#pragma once\n",
                                       " __attribute__((",
                                       " get_global_id(",
                                       " _Pragma(",
                                       " defined "};
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
        const std::size_t at = random() % (text.size() + 1);
        const std::string& other = kinds()[random() % kinds().size()].source;
        switch (random() % 5) {
        case 0:
            text.erase(at, random() % 12);
            break;
        case 1:
            text.insert(at, other.substr(random() % other.size(), random() % 80));
            break;
        case 2:
            text.insert(at, 1, static_cast<char>(1 + random() % 255));
            break;
        default:
            text.insert(at, pieces[random() % pieces.size()]);
        }
    }
    return text;
}

/// The batched form, or nothing if it is refused.
std::optional<std::string> try_everything(const std::string& text) {
    const Parsed parsed(text);
    const Tree& tree = parsed.tree;
    Signature signature = declared_k();
    signature.parameters[0].name = "out";
    signature.parameters[1] = signature.parameters[0];
    signature.parameters[1].name = "in";
    signature.parameters.push_back({.name = "n", .type_name = "uint", .component = {}, .size = 4});
    analyse(tree, signature);
    Regions regions;
    signature.footprint.evaluate(Range(8, 4).local(4, 2), std::array<Word, 3>{0, 0, 5}, regions);
    try {
        declarations_source(tree);
        offset_source(tree, signature);
        return batched_source(tree, signature, {64});
    } catch (const Unclear& reason) {
        EXPECT_STRNE(reason.what(), "");
        return std::nullopt;
    }
}

/// Such a macro changes what the rewriter adds, and the compiler then refuses the result.
bool redefines_keyword(const std::string& text) {
    const Tokens tokens = tokenize(text);
    return std::ranges::adjacent_find(tokens, [](const Token& word, const Token& name) {
               return word == "define" && name.among({"typedef", "union", "char", "sizeof"});
           }) != tokens.end();
}

TEST(Fuzz, DamagedSourceIsRewrittenWithBalancedBracketsOrRefused) {
    const unsigned long runs = number_from("CLMULTI_FUZZ_RUNS", 2000);
    std::mt19937 random(number_from("CLMULTI_FUZZ_SEED", 1));
    unsigned long rewritten = 0;
    for (unsigned long run = 0; run < runs; ++run) {
        const std::string text = mutate(kinds()[run % kinds().size()].source, random);
        SCOPED_TRACE(text);
        if (const auto batched = try_everything(text)) {
            ++rewritten;
            const std::string own = batched->substr(batched->find("#line 1"));
            ASSERT_TRUE(contains(own, "clmulti_begin("));
            ASSERT_TRUE(redefines_keyword(own) || !contains(Parsed(own).tree.unclear(), "brackets"))
                << own;
        }
    }
    EXPECT_GT(rewritten, runs / 20);
    EXPECT_LT(rewritten, runs);
}

std::string repeated(const std::string& piece, std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t mark = piece.find('@');
        text += mark == std::string::npos ? piece
                                          : std::string(piece).replace(mark, 1, std::to_string(i));
    }
    return text;
}

TEST(Fuzz, TreesOfCallsAndNestsOfLoopsEndAndKeepWhatIsWritten) {
    const auto analysed = [](const std::string& text) { return analysed_k(Parsed(text).tree); };
    std::string helpers = "void f0(const global float* x, global float* y, int i) { y[i] = x[i]; }";
    for (int level = 1; level <= 40; ++level) {
        helpers += fmt::format("void f{0}(const global float* x, global float* y, int i) {{"
                               "f{1}(x, y, i + {0}); f{1}(x + 1, y, i * 3); }}",
                               level, level - 1);
    }
    const Signature tree = analysed(helpers + k_with("f40(x, y, get_global_id(0));"));
    EXPECT_FALSE(tree.parameters[0].writes);
    EXPECT_TRUE(tree.parameters[1].writes);

    const std::string start = "int i = get_global_id(0);";
    for (const std::string& body :
         {repeated("for (int a@ = 0; i < 9; ++i) ", 60) + "y[i] = x[i];",
          repeated("if (i > @) i = i * 3 % 7; else i ^= i >> 1; y[i] = x[i];", 300),
          "y[i] = " + repeated("x[i + @] + ", 3000) + "0;"}) {
        const Signature signature = analysed(k_with(start + body));
        EXPECT_FALSE(signature.parameters[0].writes) << body.substr(0, 100);
        EXPECT_TRUE(signature.parameters[1].writes) << body.substr(0, 100);
    }
    EXPECT_TRUE(
        analysed("void f(global float* p) { f(p); }" + k_with("f(y);")).parameters[1].writes);
}

// Work that grew with the square of these sizes would not end within the test's time limit.
TEST(Fuzz, LongAndDeepSourceEnds) {
    const std::size_t count = number_from("CLMULTI_FUZZ_SIZE", 10'000);
    const std::string head = "kernel void k(global uint* out, const global uint* in, uint n) {";
    const auto many = [&](const std::string& piece) { return repeated(piece, count); };
    for (const std::string& text :
         {head + many("out[@] = in[0];") + "}",
          many("size_t f@(void) { return get_global_id(0); }\n") + head + many("f@();") + "}",
          many("#define M@ 1\n#if 1\n#endif\n") + head + "}", many("typedef int T@;") + head + "}",
          head + many("/* */") + "}"}) {
        EXPECT_TRUE(try_everything(text)) << text.substr(0, 100);
    }
    for (const std::string& text :
         {head + many("(") + many(")") + "}", many("#ifdef cl_x\n") + many("#endif\n"),
          "#define F(a) a\n" + many("F(") + many(")"), "#if " + many("!(") + "\n#endif",
          "struct {} a" + many("(){}") + ";", many("typedef "), many("\\\n"), many("/*")}) {
        EXPECT_FALSE(try_everything(text)) << text.substr(0, 100);
    }
}

} // namespace
} // namespace clmulti::detail::test
