// What the manual's fragments may use without declaring it; docs/getting-started.md tells readers.
#pragma once

#include <clmulti/clmulti.hpp>

#include "raw/opencl.hpp"

#include <gtest/gtest.h>

#include <iostream>
#include <numeric>

// The fragments state their results with assert, which must hold in every build type.
#undef assert
#define assert(...) EXPECT_TRUE((__VA_ARGS__)) // NOLINT(readability-identifier-naming)

class Manual : public testing::Test {
protected:
    /// A failure that a fragment left unseen is the fragment's.
    void TearDown() override { rt.wait(); }

    static constexpr const char* source = R"(
        kernel void axpy(float a, global const float* x, global float* y) {
            y[get_global_id(0)] += a * x[get_global_id(0)];
        })";
    static constexpr std::size_t n = 1000;

    clmulti::Runtime rt;
    clmulti::Kernel axpy = rt.build(source).kernel("axpy");
    clmulti::Buffer<float> x = rt.buffer(std::vector<float>(n, 1.0F));
    clmulti::Buffer<float> y = rt.buffer<float>(n);
};
