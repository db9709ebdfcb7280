// The layer's own memory and threads must not get in the program's way.
#include "layer/layer_file.hpp"
#include "layer/sequence/player.hpp"
#include "strict_driver/driver.hpp"
#include "support/rig.hpp"

#include <gtest/gtest.h>

namespace layer_test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// A program that adds to the first words of its buffers. Every call must succeed.
class Adder {
public:
    Adder(const Api& api, const std::vector<cl_device_id>& devices)
        : context(api, devices),
          queue(created(api.clCreateCommandQueue, context.handle, devices.front(), 0U)), cl_(api) {}
    Adder(const Adder&) = delete;
    Adder& operator=(const Adder&) = delete;
    ~Adder() {
        cl_.clFinish(queue);
        std::ranges::for_each(buffers_, cl_.clReleaseMemObject);
        cl_.clReleaseKernel(kernel_);
        cl_.clReleaseCommandQueue(queue);
    }

    void add_buffer(std::size_t mebibytes) {
        buffers_.push_back(
            created(cl_.clCreateBuffer, context.handle, 0U, mebibytes * mebibyte, nullptr));
    }

    /// Launches a kernel on each buffer that has not had one.
    void use_new_buffers() {
        const Word zero = 0;
        const std::size_t items = 256;
        for (; used_ < buffers_.size(); ++used_) {
            cl_mem buffer = buffers_[used_];
            must(cl_.clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, items * sizeof zero,
                                         0, nullptr, nullptr));
            set_arguments(cl_, kernel_, buffer, buffer, 0, 0, static_cast<Word>(used_ + 1));
            must(cl_.clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &items, &items, 0, nullptr,
                                            nullptr));
        }
        must(cl_.clFinish(queue));
    }

    /// A map is always forwarded, so it needs the `cl_mem`'s own memory.
    void check_by_mapping() const {
        for (std::size_t i = 0; i < buffers_.size(); ++i) {
            void* first = created(cl_.clEnqueueMapBuffer, queue, buffers_[i], CL_TRUE, CL_MAP_READ,
                                  0, sizeof(Word), 0, nullptr, nullptr);
            EXPECT_EQ(*static_cast<const Word*>(first), i + 1);
            must(cl_.clEnqueueUnmapMemObject(queue, buffers_[i], first, 0, nullptr, nullptr));
        }
    }

    Context context;
    cl_command_queue queue;

private:
    const Api& cl_;
    cl_kernel kernel_ = created(cl_.clCreateKernel, context.program(Origin::Source), "scale");
    std::vector<cl_mem> buffers_;
    std::size_t used_ = 0;
};

/// The parameter says whether the device has no SVM.
class DeferringAll : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        if (std::getenv("CLMULTI_DEFER_ALL") == nullptr ||
            std::getenv("CLMULTI_REPEATABLE") == nullptr) {
            GTEST_SKIP() << "it needs CLMULTI_DEFER_ALL=1 and CLMULTI_REPEATABLE=1";
        }
    }

    /// Runs the program without the layer and with it, where other processes have left only so
    /// much. Returns how many of its launches were deferred.
    template <class Program> std::int64_t run_in(std::size_t mebibytes, const Program& program) {
        strict_.limit_memory(mebibytes * mebibyte);
        through_layer();
        const LaunchCounts before = LaunchCounts::now();
        for (const Api* api : {&driver_alone(), &through_layer()}) {
            SCOPED_TRACE(api == &driver_alone() ? "without the layer" : "with the layer");
            Adder adder(*api, {device_});
            EXPECT_NO_THROW(program(adder); adder.use_new_buffers(); adder.check_by_mapping());
        }
        const LaunchCounts made = LaunchCounts::now() - before;
        return made.launches - made.forwarded;
    }

    cl_device_id device_ = support::first_device().native;
    strict::Driver strict_{{.pose = strict::Pose::Nvidia, .hide_svm = GetParam()}};
};

TEST_P(DeferringAll, AProgramMayNeedAllThatIsFreeFromItsStart) {
    run_in(16, [](Adder& adder) {
        for (int i = 0; i < 16; ++i) {
            adder.add_buffer(1);
        }
    });
}

TEST_P(DeferringAll, AProgramMayGrowIntoAllThatIsFree) {
    // The layer's queues keep a few small buffers.
    const auto deferred = run_in(321, [](Adder& adder) {
        for (int i = 0; i < 40; ++i) {
            adder.add_buffer(8);
            adder.use_new_buffers();
        }
    });
    EXPECT_GT(deferred, 0);
}

TEST_P(DeferringAll, TheLayerGivesItsMemoryBackForOneLargeBuffer) {
    const auto deferred = run_in(320, [](Adder& adder) {
        for (int i = 0; i < 8; ++i) {
            adder.add_buffer(1);
        }
        adder.use_new_buffers();
        adder.add_buffer(304);
    });
    EXPECT_EQ(deferred, 8);
}

TEST_P(DeferringAll, ADeviceWithRoomKeepsDeferring) {
    const auto deferred = run_in(2048, [](Adder& adder) {
        for (int i = 0; i < 12; ++i) {
            adder.add_buffer(8);
            adder.use_new_buffers();
        }
    });
    EXPECT_EQ(deferred, 12);
}

/// The strict driver fails the test for such a release.
TEST_P(DeferringAll, TheCompilerReleasesNothingWhileAUserEventIsAwaited) {
    const Api& cl = through_layer();
    const Adder waiting(cl, {device_});
    Adder compiling(cl, {device_});
    cl_event gate = created(cl.clCreateUserEvent, waiting.context.handle);
    must(cl.clEnqueueMarkerWithWaitList(waiting.queue, 1, &gate, nullptr));
    compiling.add_buffer(1);
    compiling.use_new_buffers();
    must(cl.clSetUserEventStatus(gate, CL_COMPLETE));
    must(cl.clReleaseEvent(gate));
    compiling.check_by_mapping();
}

TEST(DeferringAllOnTheRealDriver, AReadOfNothingMayFollowADeferredRead) {
    const auto status_with = [](const Api& cl) {
        const Adder adder(cl, {support::first_device().native});
        std::array<Word, 4> words{};
        cl_mem buffer = created(cl.clCreateBuffer, adder.context.handle, 0U, sizeof words, nullptr);
        must(cl.clEnqueueReadBuffer(adder.queue, buffer, CL_FALSE, 0, sizeof words, words.data(), 0,
                                    nullptr, nullptr));
        const cl_int status = cl.clEnqueueReadBuffer(adder.queue, buffer, CL_FALSE, 0, 0, &words[1],
                                                     0, nullptr, nullptr);
        must(cl.clFinish(adder.queue));
        must(cl.clReleaseMemObject(buffer));
        return status;
    };
    EXPECT_EQ(status_with(through_layer()), status_with(driver_alone()));
}

/// A driver refuses to build a program that has kernels, and the layer keeps released ones.
TEST(DeferringAllOnTheRealDriver, AProgramMayBeBuiltAgainWhileAUserEventIsAwaited) {
    const Api& cl = through_layer();
    Adder adder(cl, {support::first_device().native});
    cl_program program = adder.context.program(Origin::OtherFlags);
    cl_kernel kernel = created(cl.clCreateKernel, program, "scale");
    cl_mem buffer = created(cl.clCreateBuffer, adder.context.handle, 0U, sizeof(Word), nullptr);
    const std::size_t one = 1;
    set_arguments(cl, kernel, buffer, buffer, 0, 0, 1);
    must(cl.clEnqueueNDRangeKernel(adder.queue, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                   nullptr));
    must(cl.clFinish(adder.queue));
    must(cl.clReleaseKernel(kernel));
    must(cl.clReleaseMemObject(buffer));

    cl_event gate = created(cl.clCreateUserEvent, adder.context.handle);
    must(cl.clEnqueueMarkerWithWaitList(adder.queue, 1, &gate, nullptr));
    EXPECT_EQ(cl.clBuildProgram(program, 0, nullptr, "-DFACTOR=3", nullptr, nullptr), CL_SUCCESS);
    must(cl.clSetUserEventStatus(gate, CL_COMPLETE));
    must(cl.clReleaseEvent(gate));
}

TEST(DeferringAllOnUnlikeDevices, TheLayerAllocatesNoMoreThanTheSmallestAllows) {
    const strict::Driver strict({.pose = strict::Pose::Mobile});
    std::array<cl_device_id, 2> devices{};
    must(clGetDeviceIDs(
        info<cl_platform_id>(clGetDeviceInfo, support::first_device().native, CL_DEVICE_PLATFORM),
        CL_DEVICE_TYPE_ALL, 2, devices.data(), nullptr));
    if (devices[1] == nullptr) {
        GTEST_SKIP() << "the platform has one device";
    }
    Adder adder(through_layer(), {devices[0], devices[1]});
    adder.add_buffer(1);
    adder.use_new_buffers();
    adder.check_by_mapping();
}

INSTANTIATE_TEST_SUITE_P(Layer, DeferringAll, testing::Bool(), [](const auto& hides_svm) {
    return hides_svm.param ? "without_svm" : "with_svm";
});

} // namespace
} // namespace layer_test
