// --arg flags become the bytes and the buffers that a kernel's parameters need.
#include "probe/measure/arguments.hpp"
#include "samples.hpp"

#include <cstring>

namespace clmulti::probe {
namespace {

template <class T>
Parameter parameter(const char* name, Parameter::Kind kind = Parameter::Kind::Value,
                    std::uint32_t components = 1) {
    return {name, "type", kind, element_type_of<T>(), std::uint32_t{sizeof(T)} * components};
}

std::vector<PlannedArgument> plan(const std::vector<Parameter>& parameters,
                                  std::vector<std::string> flags,
                                  std::vector<std::size_t> local = {}) {
    return plan_arguments(parameters, {"", "", "", {32, 4}, std::move(local), std::move(flags)});
}

template <class T> std::vector<T> values_in(const PlannedArgument& argument) {
    std::vector<T> values(argument.bytes.size() / sizeof(T));
    std::memcpy(values.data(), argument.bytes.data(), argument.bytes.size());
    return values;
}

TEST(Arguments, ValuesAreGivenByNameOrInOrder) {
    const auto planned =
        plan({parameter<float>("a"), parameter<std::int64_t>("n"), parameter<std::uint8_t>("c")},
             {"0.5f", "n=-5000000000", "200"});
    EXPECT_EQ(values_in<float>(planned[0]), std::vector{0.5F});
    EXPECT_EQ(values_in<std::int64_t>(planned[1]), std::vector<std::int64_t>{-5'000'000'000});
    EXPECT_EQ(values_in<std::uint8_t>(planned[2]), std::vector<std::uint8_t>{200});
}

TEST(Arguments, VectorsTakeOneNumberOrAllAndStructsTakeBytes) {
    const Parameter vector = parameter<int>("v", Parameter::Kind::Value, 4);
    EXPECT_EQ(values_in<int>(plan({vector}, {"7"})[0]), std::vector(4, 7));
    EXPECT_EQ(values_in<int>(plan({vector}, {"1,2,3,4"})[0]), (std::vector{1, 2, 3, 4}));
    const Parameter record = parameter<std::array<char, 2>>("s");
    EXPECT_EQ(values_in<char>(plan({record}, {"s=4142"})[0]), (std::vector{'A', 'B'}));
    EXPECT_THAT(refusal_of([&] { plan({vector}, {"1,2"}); }), HasSubstr("'v'"));
    EXPECT_THAT(refusal_of([&] { plan({record}, {"41"}); }), HasSubstr("4 hexadecimal digits"));
}

TEST(Arguments, PointersGetAnElementForEachWorkItemUnlessTold) {
    const auto planned = plan({parameter<float>("x", Parameter::Kind::Global),
                               parameter<int>("index", Parameter::Kind::Constant),
                               parameter<int>("y", Parameter::Kind::Global),
                               parameter<float>("tile", Parameter::Kind::Local)},
                              {"y=9:3"}, {8, 2});
    EXPECT_EQ(planned[0].count, 128U);
    EXPECT_EQ(values_in<float>(planned[0]), std::vector{1.0F});
    EXPECT_EQ(values_in<int>(planned[1]), std::vector{0});
    EXPECT_EQ(planned[2].count, 9U);
    EXPECT_EQ(values_in<int>(planned[2]), std::vector{3});
    EXPECT_EQ(planned[3].count, 16U);
}

TEST(Arguments, WhatDoesNotFitIsRefusedByName) {
    const std::vector kernel{parameter<int>("n"), parameter<float>("x", Parameter::Kind::Global)};
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{}, "--arg n=VALUE"},
        {{"n=1.5"}, "'n' (type) cannot take '1.5'"},
        {{"n=1099511627776"}, "'n' (type) cannot take"},
        {{"n="}, "'n' (type) cannot take ''"},
        {{"n=1", "n=2"}, "given twice"},
        {{"m=1"}, "The kernel has: n, x"},
        {{"1", "2"}, "more values"},
        {{"1", "x=0.5"}, "number of elements"},
        {{"1", "x=0"}, "number of elements"}};
    for (const auto& wrong : cases) {
        EXPECT_THAT(refusal_of([&] { plan(kernel, wrong.first); }), HasSubstr(wrong.second));
    }
    EXPECT_THAT(refusal_of([] { plan({parameter<int>("t", Parameter::Kind::Local)}, {}); }),
                HasSubstr("--local"));
    EXPECT_THAT(refusal_of([] { plan({parameter<int>("i", Parameter::Kind::Image)}, {}); }),
                HasSubstr("image"));
}

} // namespace
} // namespace clmulti::probe
