// Working beside a program's own OpenCL objects and host code.
#include "conformance/fixture.hpp"
#include "support/opencl.hpp"

#include <numeric>
#include <thread>

namespace {

constexpr std::size_t word = sizeof(std::uint32_t);

class Interop : public OneDevice {
protected:
    Values read_directly(cl_mem memory, cl_event after) const {
        Values values(n);
        check_status(clEnqueueReadBuffer(queue.get(), memory, CL_TRUE, 0, n * word, values.data(),
                                         1, &after, nullptr));
        check_status(clReleaseEvent(after));
        return values;
    }

    cl_device_id device = rt.device(0).native_handle();
    cl_context context = rt.device(0).native_context();
    std::shared_ptr<_cl_command_queue> queue = make_queue(context, device);
};

TEST_F(Interop, ARuntimeWorksOnTheCallersContextAndBuffer) {
    auto own = make_context(device);
    auto memory = make_buffer(own.get(), 2 * n * word);
    const Rig rig{Runtime(own.get())};
    EXPECT_EQ(rig.rt.device(0).native_context(), own.get());
    const Words wrapped = rig.rt.wrap<std::uint32_t>(memory.get());
    own = nullptr;
    memory = nullptr;
    wrapped.write(ramp(2 * n));
    rig.rt.launch(rig.fold, n, rig.rt.buffer(Values(n, 1)), wrapped.slice(1, n), 2);
    EXPECT_TRUE(same(wrapped.slice(1, n).read(), ramp(n, 3, 2)));
}

TEST_F(Interop, EventsOrderWorkInBothDirections) {
    const auto memory = make_buffer(context, n * word);
    const Words wrapped = rt.wrap<std::uint32_t>(memory.get());
    const Values start = ramp(n);
    cl_event written = nullptr;
    check_status(clEnqueueWriteBuffer(queue.get(), memory.get(), CL_FALSE, 0, n * word,
                                      start.data(), 0, nullptr, &written));
    check_status(clFlush(queue.get()));
    rt.after(written);
    check_status(clReleaseEvent(written));
    const Event launched = rt.launch(add, n, wrapped, 4);
    EXPECT_TRUE(same(read_directly(memory.get(), launched.native(context)), ramp(n, 4)));
    launched.wait();
    EXPECT_TRUE(same(read_directly(memory.get(), launched.native(context)), ramp(n, 4)));
}

TEST_F(Interop, LaterWorkWaitsForAnOutsideEvent) {
    const auto outside = make(clReleaseEvent, clCreateUserEvent, context);
    const Words y = zeros(n);
    rt.launch(add, n, y, 1).wait();
    rt.after(outside.get());
    const Event launched = rt.launch(add, n, y, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(launched.done());
    check_status(clSetUserEventStatus(outside.get(), CL_COMPLETE));
    EXPECT_TRUE(all_are(y.read(), 2));
}

TEST_F(Interop, WorkFailsWithAnOutsideEventThatHadFailedBefore) {
    const auto outside = make(clReleaseEvent, clCreateUserEvent, context);
    check_status(clSetUserEventStatus(outside.get(), CL_INVALID_OPERATION));
    const Event gate = rt.after(outside.get());
    while (!gate.done()) {
        std::this_thread::yield();
    }
    EXPECT_ERROR(rt.launch(add, n, zeros(n), 1).wait(), "outside event");
    const Words y = zeros(n);
    rt.launch(add, n, y, 1);
    EXPECT_TRUE(all_are(y.read(), 1));
}

TEST_F(SeveralDevices, AFailedOutsideEventSpoilsNoDataThatWasOnlyMoved) {
    const auto outside = make(clReleaseEvent, clCreateUserEvent, rt.device(0).native_context());
    const Words x = zeros(n);
    const Words y = zeros(n);
    rt.device(0).launch(add, n, x, 5).wait();
    rt.after(outside.get());
    const Event spoiled = rt.device(1).launch(offset_copy, n, x, y, 0);
    EXPECT_FALSE(spoiled.done());
    check_status(clSetUserEventStatus(outside.get(), CL_INVALID_OPERATION));
    EXPECT_ERROR(spoiled.wait(), "outside event");
    rt.device(1).launch(offset_copy, n, x, discard(y), 1);
    EXPECT_TRUE(all_are(y.read(), 6));
}

TEST_F(SeveralDevices, EachCallSeesWhatTheOwnerHasWrittenToAWrappedBuffer) {
    cl_context context = rt.device(0).native_context();
    const auto queue = make_queue(context, rt.device(0).native_handle());
    const auto memory = make_buffer(context, n * word);
    const Words wrapped = rt.wrap<std::uint32_t>(memory.get());
    const Words y = zeros(n);
    for (std::uint32_t frame = 1; frame <= 3; ++frame) {
        check_status(clEnqueueWriteBuffer(queue.get(), memory.get(), CL_TRUE, 0, n * word,
                                          Values(n, frame).data(), 0, nullptr, nullptr));
        check_status(clFinish(queue.get()));
        EXPECT_EQ(wrapped.get(0), frame);
        rt.device(1).launch(offset_copy, n, wrapped, y, 0);
        EXPECT_TRUE(all_are(y.read(), frame));
        rt.host([&](std::span<const std::uint32_t> seen) { EXPECT_TRUE(all_are(seen, frame)); },
                in(wrapped));
        rt.wait();
    }
}

TEST_F(Interop, NullAndForeignHandlesAreRefused) {
    const auto other = make_context(device);
    EXPECT_ERROR(Runtime(cl_context{}), "context");
    EXPECT_ERROR(rt.wrap<float>(cl_mem{}), "wrap", "null");
    EXPECT_ERROR(rt.after(cl_event{}), "after", "null");
    EXPECT_ERROR(rt.wrap<float>(make_buffer(other.get(), 64).get()), "wrap", "context");
    EXPECT_ERROR(rt.wrap_image(make_buffer(context, 64).get()), "image");
}

TEST_F(Interop, ANativeTaskRunsInProgramOrder) {
    const Words x = rt.buffer(ramp(n + 3));
    const Words y = zeros(n + 5);
    rt.launch(add, n, x.slice(3, n), 10);
    rt.native(
        [](cl_command_queue on, NativeBuffer from, NativeBuffer to) {
            check_status(clEnqueueCopyBuffer(on, from.memory, to.memory, from.offset * word,
                                             to.offset * word, to.size * word, 0, nullptr,
                                             nullptr));
        },
        in(x.slice(3, n)), y.slice(5, n));
    x.fill(0);
    rt.launch(add, n, y.slice(5, n), 100);
    EXPECT_TRUE(same(y.slice(5, n).read(), ramp(n, 113)));
    EXPECT_TRUE(all_are(y.slice(0, 5).read(), 0));
}

TEST_F(Interop, AHostTaskRunsInProgramOrderOnAnotherThread) {
    const Words x = zeros(n);
    const Words y = zeros(n);
    std::thread::id runner;
    rt.launch(add, n, x, 2);
    rt.host(
        [&](std::span<const std::uint32_t> from, std::span<std::uint32_t> to) {
            runner = std::this_thread::get_id();
            std::partial_sum(from.begin(), from.end(), to.begin());
        },
        in(x), discard(y));
    rt.launch(fold, n, y, x, 10);
    EXPECT_TRUE(same(x.read(), ramp(n, 22, 2)));
    EXPECT_NE(runner, std::this_thread::get_id());
}

TEST_F(Interop, ImagesAndSamplersAreOrderedLikeBuffers) {
    cl_bool supported = CL_FALSE;
    clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof(supported), &supported, nullptr);
    if (supported == CL_FALSE) {
        GTEST_SKIP() << "the device has no images";
    }
    const Program images = rt.build(R"(
        kernel void paint(write_only image2d_t image, uint base) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(image, at, (uint4)(base + 16 * at.y + at.x));
        }
        kernel void scan(read_only image2d_t image, sampler_t how, global uint* out) {
            const int2 at = (int2)(get_global_id(0), get_global_id(1));
            out[16 * at.y + at.x] = read_imageui(image, how, at).x;
        })");
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = shape.image_height = 16;
    const Image image = rt.wrap_image(make(clReleaseMemObject, clCreateImage, context,
                                           CL_MEM_READ_WRITE, &format, &shape, nullptr)
                                          .get());
    auto sampler = make(clReleaseSampler, clCreateSampler, context, CL_FALSE,
                        CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    const Words out = zeros(4 * n);
    for (std::size_t i = 0; i < 4; ++i) {
        rt.launch(images.kernel("paint"), Range(16, 16), image, i * n);
        rt.launch(images.kernel("scan"), Range(16, 16), image, sampler.get(), out.slice(i * n, n));
    }
    sampler = nullptr;
    EXPECT_TRUE(same(out.read(), ramp(4 * n)));
    EXPECT_ERROR(rt.launch(images.kernel("paint"), Range(16, 16), out, 0), "paint", "image");
}

TEST_F(Interop, ADeviceReportsItsExtensions) {
    const Device first = rt.device(0);
    ASSERT_FALSE(first.info().extensions.empty());
    EXPECT_TRUE(first.has_extension(first.info().extensions.front()));
    EXPECT_FALSE(first.has_extension("cl_khr"));
}

} // namespace
