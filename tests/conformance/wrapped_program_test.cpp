// Programs that the caller has built.
#include "conformance/fixture.hpp"
#include "conformance/scale_spirv.hpp"
#include "support/opencl.hpp"

namespace {

class WrappedProgram : public OneDevice {
protected:
    using Handle = std::shared_ptr<_cl_program>;

    Handle from_source(const char* text) const {
        return make(clReleaseProgram, clCreateProgramWithSource, context, 1U, &text, nullptr);
    }

    Handle built(const char* text, const char* flags = "") const {
        Handle made = from_source(text);
        check_status(clBuildProgram(made.get(), 1, &device, flags, nullptr, nullptr));
        return made;
    }

    Handle through_binary(const Handle& original) const {
        std::size_t size = 0;
        check_status(
            clGetProgramInfo(original.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
        std::vector<unsigned char> binary(size);
        const unsigned char* bytes = binary.data();
        check_status(
            clGetProgramInfo(original.get(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
        Handle loaded = make(clReleaseProgram, clCreateProgramWithBinary, context, 1U, &device,
                             &size, &bytes, nullptr);
        check_status(clBuildProgram(loaded.get(), 1, &device, "", nullptr, nullptr));
        return loaded;
    }

    /// `scale` must compute y = 3 * y + x[i] * a.
    void expect_scales(const Kernel& scale) const {
        const Words x = rt.buffer(ramp(n));
        const Words y = zeros(2 * n + 1);
        for (int turn = 0; turn < 2; ++turn) {
            rt.launch(scale, n, x, y.slice(0, n), 1);
            rt.launch(scale, n, in(x), y.slice(n + 1, n), 2);
        }
        EXPECT_TRUE(same(y.slice(0, n).read(), ramp(n, 0, 4)));
        EXPECT_TRUE(same(y.slice(n + 1, n).read(), ramp(n, 0, 8)));
        EXPECT_FALSE(scale.prepare());
        EXPECT_ERROR(rt.launch(scale, n, x, y, 1.5), "scale", "'a'");
    }

    static constexpr const char* scale_source = R"(
        kernel void scale(global const uint* x, global uint* y, uint a) {
            y[get_global_id(0)] = 3 * y[get_global_id(0)] + x[get_global_id(0)] * a;
        })";
    static constexpr const char* scale_declaration =
        "kernel void scale(global const uint* x, global uint* y, uint a) {}";

    cl_device_id device = rt.device(0).native_handle();
    cl_context context = rt.device(0).native_context();
};

TEST_F(WrappedProgram, TheDriverCanDescribeItsKernels) {
    const Handle original = built(scale_source, "-cl-kernel-arg-info");
    const auto kernel = make(clReleaseKernel, clCreateKernel, original.get(), "scale");
    if (std::size_t size = 0;
        clGetKernelArgInfo(kernel.get(), 0, CL_KERNEL_ARG_TYPE_NAME, 0, nullptr, &size) ==
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
        EXPECT_ERROR(rt.wrap_program(original.get()), "declarations", "does not describe");
        return;
    }
    const Program wrapped = rt.wrap_program(original.get());
    EXPECT_EQ(wrapped.kernel_names(), std::vector<std::string>{"scale"});
    expect_scales(wrapped.kernel("scale"));
}

TEST_F(WrappedProgram, ItMayComeFromABinary) {
    expect_scales(rt.wrap_program(through_binary(built(scale_source)).get(), scale_declaration)
                      .kernel("scale"));
}

TEST_F(WrappedProgram, ItMayComeFromIntermediateLanguage) {
    cl_platform_id platform = nullptr;
    check_status(
        clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr));
    const auto create = reinterpret_cast<cl_program (*)(cl_context, const void*, size_t, cl_int*)>(
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR"));
    if (std::ranges::count(rt.device(0).info().extensions, "cl_khr_il_program") == 0 ||
        create == nullptr || sizeof(void*) != 8) {
        GTEST_SKIP() << "the device takes no 64-bit SPIR-V";
    }
    const Handle loaded = make(clReleaseProgram, create, context, scale_spirv, sizeof scale_spirv);
    check_status(clBuildProgram(loaded.get(), 1, &device, "", nullptr, nullptr));
    expect_scales(rt.wrap_program(loaded.get(), scale_declaration).kernel("scale"));
}

TEST_F(WrappedProgram, ItMayBeLinked) {
    if (is_under_wine()) {
        GTEST_SKIP() << "Wine has not implemented clCompileProgram and clLinkProgram";
    }
    const std::array parts{from_source("uint thrice(uint y) { return 3 * y; }"), from_source(R"(
            uint thrice(uint y);
            kernel void scale(global const uint* x, global uint* y, uint a) {
                y[get_global_id(0)] = thrice(y[get_global_id(0)]) + x[get_global_id(0)] * a;
            })")};
    std::vector<cl_program> objects;
    for (const Handle& part : parts) {
        objects.push_back(part.get());
        check_status(
            clCompileProgram(part.get(), 1, &device, "", 0, nullptr, nullptr, nullptr, nullptr));
    }
    const Handle linked = make(clReleaseProgram, clLinkProgram, context, 1U, &device, "", 2U,
                               objects.data(), nullptr, nullptr);
    expect_scales(rt.wrap_program(linked.get(), scale_declaration).kernel("scale"));
}

TEST_F(WrappedProgram, DeclaredKernelsWaitOnlyForTheirData) {
    const Kernel scale =
        rt.wrap_program(built(scale_source).get(), scale_declaration).kernel("scale");
    const Words x = rt.buffer(ramp(n));
    const Words held = zeros(n);
    const Words free = zeros(n);
    Gate gate;
    gate.block(rt, held);
    const Event waiting = rt.launch(scale, n, in(x), held, 1);
    rt.launch(scale, n, in(x), free, 2);
    EXPECT_TRUE(same(free.read(), ramp(n, 0, 2)));
    EXPECT_FALSE(waiting.done());
    gate.open();
    EXPECT_TRUE(same(held.read(), ramp(n)));
}

TEST_F(WrappedProgram, DeclarationsGiveStructsTheirSizeAndTheProgramItsGroupSize) {
    struct Line {
        std::uint32_t first;
        std::uint32_t step;
    };
    const Handle original = built(R"(
        typedef struct { uint first, step; } Line;
        __attribute__((reqd_work_group_size(8, 1, 1))) kernel void draw(global uint* y, Line line) {
            y[get_global_id(0)] = line.first + line.step * get_global_id(0) + get_local_size(0);
        })",
                                  "-cl-kernel-arg-info");
    EXPECT_ERROR(rt.wrap_program(original.get()), "declarations");
    const Program wrapped = rt.wrap_program(original.get(), R"(
        typedef struct { uint first, step; } Line;
        kernel void draw(global uint* y, Line line) {})");
    const Words y = zeros(n);
    rt.launch(wrapped.kernel("draw"), n, y, Line{1, 2});
    EXPECT_TRUE(same(y.read(), ramp(n, 9, 2)));
}

TEST_F(WrappedProgram, OverlappingSlicesOfOneMemoryObjectAreRefusedAtTheCall) {
    const Kernel scale =
        rt.wrap_program(built(scale_source).get(), scale_declaration).kernel("scale");
    const Words all = rt.wrap<std::uint32_t>(make_buffer(context, 8 * n).get());
    all.write(Values(2 * n, 1));
    EXPECT_ERROR(rt.launch(scale, n, all, all.slice(n, n), 1), "scale", "overlaps", "only()");
    rt.launch(scale, n, in(all.only(0, n)), all.slice(n, n), 1);
    EXPECT_TRUE(all_are(all.slice(n, n).read(), 4));
}

TEST_F(WrappedProgram, WhatCannotBeUsedIsRefused) {
    const Handle good = built(scale_source);
    EXPECT_ERROR(rt.wrap_program(nullptr), "null");
    EXPECT_ERROR(rt.wrap_program(from_source(scale_source).get()), "not built");
    EXPECT_ERROR(rt.wrap_program(good.get(), "kernel void scale(uint a) {}"), "3 parameters");
    EXPECT_ERROR(rt.wrap_program(good.get(), "kernel void other(uint a) {}"), "other");
    EXPECT_ERROR(Runtime(make_context(device).get()).wrap_program(good.get()), "another context");
}

} // namespace
