// What counts as the same data, and so orders calls: wraps of the same memory, and printed text.
#include "conformance/fixture.hpp"
#include "support/opencl.hpp"

#include <thread>

namespace {

/// Time for a call that nothing holds up to show it.
void let_work_run(const Runtime& rt) {
    rt.stats();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

class Wraps : public OneDevice {
protected:
    static constexpr std::size_t bytes = n * sizeof(std::uint32_t);

    Wraps() { wrap(memory).fill(0).wait(); }

    Words wrap(const std::shared_ptr<_cl_mem>& some) const {
        return rt.wrap<std::uint32_t>(some.get());
    }

    std::shared_ptr<_cl_mem> half(std::size_t index) const {
        const cl_buffer_region region{index * bytes, bytes};
        return make(clReleaseMemObject, clCreateSubBuffer, memory.get(), CL_MEM_READ_WRITE,
                    CL_BUFFER_CREATE_TYPE_REGION, &region);
    }

    /// Sets the first n elements to 7, but not before the gate opens.
    void write_late(const Words& target) {
        const Words source = zeros(n);
        gate.block(rt, source);
        rt.launch(offset_copy, n, source, target, 7);
        let_work_run(rt);
    }

    Values read_then_open(const Words& source) {
        const auto values = source.read_async();
        let_work_run(rt);
        gate.open();
        return values.get();
    }

    cl_context context = rt.device(0).native_context();
    std::shared_ptr<_cl_mem> memory = make_buffer(context, 2 * bytes);
    Gate gate;
};

TEST_F(Wraps, OfOneBufferAreTheSameData) {
    const Words first = wrap(memory);
    const Words second = wrap(memory);
    write_late(first);
    EXPECT_TRUE(all_are(read_then_open(second.slice(0, n)), 7));
    first.write(ramp(2 * n));
    rt.copy(first.slice(0, n), second.slice(1, n));
    EXPECT_TRUE(same(first.slice(1, n).read(), ramp(n)));
}

TEST_F(Wraps, OfASubBufferAndThenItsParentAreTheSameData) {
    const Words part = wrap(half(1));
    EXPECT_EQ(part.size(), n);
    write_late(part);
    const Values all = read_then_open(wrap(memory));
    EXPECT_TRUE(all_are(std::span(all).first(n), 0));
    EXPECT_TRUE(all_are(std::span(all).last(n), 7));
}

TEST_F(Wraps, OfAParentAndThenItsSubBufferAreTheSameData) {
    const Words whole = wrap(memory);
    write_late(whole.slice(n, n));
    EXPECT_TRUE(all_are(read_then_open(wrap(half(1))), 7));
}

TEST_F(Wraps, FollowTheWorkOfOneThatWasDropped) {
    write_late(wrap(memory));
    let_work_run(rt);
    EXPECT_TRUE(all_are(read_then_open(wrap(half(0))), 7));
}

TEST_F(Wraps, MadeOnSeveralThreadsAreTheSameData) {
    if (on_simulator()) {
        GTEST_SKIP() << "the test's own threads would enter this driver at once";
    }
    const std::size_t rounds = 50;
    // PoCL 7 may crash if a sub-buffer is made or released while its parent is in use.
    const auto part = half(0);
    on_threads(4, [&](std::size_t thread) {
        for (std::size_t round = 0; round < rounds; ++round) {
            rt.launch(add, n, thread % 2 == 0 ? wrap(memory) : wrap(part), 1);
        }
    });
    EXPECT_TRUE(all_are(wrap(part).read(), 4 * rounds));
}

TEST_F(Wraps, ShowWhatTheOwnerHasWrittenSinceAnEarlierOne) {
    const auto first_on_host = [&](const Words& buffer) {
        std::uint32_t first = 0;
        rt.host([&](auto values) { first = values[0]; }, in(buffer)).wait();
        return first;
    };
    const Words earlier = wrap(memory);
    EXPECT_EQ(first_on_host(earlier), 0U);
    const std::uint32_t value = 5;
    const auto queue = make_queue(context, rt.device(0).native_handle());
    check_status(clEnqueueWriteBuffer(queue.get(), memory.get(), CL_FALSE, 0, sizeof value, &value,
                                      0, nullptr, nullptr));
    check_status(clFinish(queue.get()));
    EXPECT_EQ(first_on_host(wrap(memory)), 5U);
}

TEST_F(Wraps, OfAnImageAndTheBufferUnderItAreTheSameData) {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    shape.image_width = n / 4;
    shape.buffer = memory.get();
    const std::shared_ptr<_cl_mem> over(
        clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr),
        clReleaseMemObject);
    if (!over) {
        GTEST_SKIP() << "the device has no images over buffers";
    }
    const Kernel scan = rt.build(R"(
        kernel void scan(read_only image1d_buffer_t image, global uint* out) {
            out[get_global_id(0)] = read_imageui(image, (int)get_global_id(0)).w;
        })")
                            .kernel("scan");
    const Image image = rt.wrap_image(over.get());
    // PoCL 3 crashes on a kernel that is given both such an image and shared virtual memory.
    const Words out = wrap(make_buffer(context, bytes / 4));
    write_late(wrap(memory));
    rt.launch(scan, n / 4, image, out);
    EXPECT_TRUE(all_are(read_then_open(out), 7));
}

TEST_F(Wraps, OfOnePinnedArrayAreTheSameData) {
    const auto pinned = rt.pinned<std::uint32_t>(n);
    const Words first = rt.wrap(pinned);
    write_late(first);
    EXPECT_TRUE(all_are(read_then_open(rt.wrap(pinned)), 7));
}

/// The parameter says whether there are several devices.
class Printing : public SharedRig, public testing::WithParamInterface<bool> {
protected:
    Printing() : SharedRig(GetParam() ? several_devices() : one_device()) {}

    void SetUp() override {
        if (is_under_wine()) {
            GTEST_SKIP()
                << "the driver prints to Linux's output, which this program cannot capture";
        }
    }

    /// Each is in a program of its own.
    Kernel printer(const std::string& name) const {
        return rt
            .build("kernel void say(global const uint* x, uint k) { printf(\"" + name +
                   "%u \", x[0] + k); }")
            .kernel("say");
    }

    std::string printed_by(const std::function<void()>& calls) const {
        testing::internal::CaptureStdout();
        EXPECT_NO_THROW(calls(); rt.wait());
        return testing::internal::GetCapturedStdout();
    }

    Device last_device = rt.device(rt.device_count() - 1);
    Kernel first = printer("a");
    Kernel second = printer("b");
};

TEST_P(Printing, KeepsProgramOrderAcrossProgramsAndDevices) {
    const std::string text = printed_by([&] {
        const Words late = zeros(1);
        Gate gate;
        gate.block(rt, late);
        rt.device(0).launch(first, 1, late, 1);
        const Event later = last_device.launch(second, 1, zeros(1), 2);
        const Event latest = rt.launch(second, 1, zeros(1), 3);
        let_work_run(rt);
        EXPECT_FALSE(later.done() || latest.done());
    });
    EXPECT_EQ(text, "a1 b2 b3 ");
}

TEST_P(Printing, LaunchesNeverShareABatch) {
    first.prepare();
    const Counting counting(rt);
    const Graph graph = rt.record([&] {
        for (int k = 0; k < 4; ++k) {
            rt.launch(first, 1, zeros(1), k);
        }
    });
    EXPECT_EQ(printed_by([&] { graph.run(); }), "a0 a1 a2 a3 ");
    EXPECT_EQ(counting(&Stats::batches), 0U);
}

TEST_P(Printing, GoesOnAfterALaunchHasFailed) {
    const Words spoilt = zeros(1);
    const Graph graph = rt.record([&] { rt.device(0).launch(second, 1, zeros(1), 3); });
    const auto fail = [&] {
        rt.host([](auto) { throw Error("on purpose"); }, discard(spoilt));
        EXPECT_ERROR(rt.device(0).launch(first, 1, spoilt, 1).wait(), "on purpose");
    };
    const std::string text = printed_by([&] {
        fail();
        last_device.launch(second, 1, zeros(1), 2).wait();
        fail();
        graph.run().wait();
        EXPECT_ERROR(rt.record([&] { rt.launch(first, 1, spoilt, 1); }).run().wait(), "on purpose");
        last_device.launch(second, 1, zeros(1), 4).wait();
    });
    EXPECT_EQ(text, "b2 b3 b4 ");
}

INSTANTIATE_TEST_SUITE_P(On, Printing, testing::Bool());

} // namespace
