// The strict driver itself: plain OpenCL that breaks each rule is caught, and correct code is not.
#include "strict_driver/driver.hpp"
#include "support/checks.hpp"
#include "support/opencl.hpp"
#include "support/rig.hpp"
#include "support/scoped.hpp"

#include <set>

namespace {

using namespace support;

class RawCalls {
public:
    using Event = std::shared_ptr<_cl_event>;
    using Queue = std::shared_ptr<_cl_command_queue>;
    using Memory = std::shared_ptr<_cl_mem>;

    explicit RawCalls(const strict::Settings& settings = {}) : driver(settings) {}

    testing::AssertionResult caught(std::string_view rule) {
        std::string all;
        for (const std::string& violation : driver.take_violations()) {
            all += violation + "\n";
        }
        return mentions(all, {rule});
    }

    static Event fill(const Queue& queue, const Memory& to, int value, const Event& after = {}) {
        cl_event wait = after.get();
        cl_event event = nullptr;
        clEnqueueFillBuffer(queue.get(), to.get(), &value, 4, 0, 4, after ? 1 : 0,
                            after ? &wait : nullptr, &event);
        return event != nullptr ? Event(event, clReleaseEvent) : nullptr;
    }

    static int read(const Queue& queue, const Memory& from) {
        int value = 0;
        clEnqueueReadBuffer(queue.get(), from.get(), CL_TRUE, 0, 4, &value, 0, nullptr, nullptr);
        return value;
    }

    static void fill_svm(const Queue& queue, void* to) {
        const int value = 0;
        check_status(clEnqueueSVMMemFill(queue.get(), to, &value, 4, 4, 0, nullptr, nullptr));
    }

    static cl_int status_of(cl_event event) {
        cl_int status = CL_QUEUED;
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr);
        return status;
    }

    static void poll(cl_event event) {
        while (status_of(event) > CL_COMPLETE) {
        }
    }

    std::shared_ptr<void> svm() const {
        return {clSVMAlloc(context.get(), CL_MEM_READ_WRITE, 64, 0),
                [owner = context](void* pointer) { clSVMFree(owner.get(), pointer); }};
    }

    std::shared_ptr<_cl_kernel> kernel_of(const char* source, const char* name,
                                          const char* flags = "") const {
        const auto program =
            make(clReleaseProgram, clCreateProgramWithSource, context.get(), 1U, &source, nullptr);
        check_status(clBuildProgram(program.get(), 0, nullptr, flags, nullptr, nullptr));
        return make(clReleaseKernel, clCreateKernel, program.get(), name);
    }

    /// A kernel that writes through an address given as a number.
    std::shared_ptr<_cl_kernel> poke() const {
        return kernel_of("kernel void poke(ulong address) { *(global int*)address = 1; }", "poke");
    }

    static void launch(const Queue& queue, cl_kernel kernel, void* address) {
        const std::size_t one = 1;
        check_status(clSetKernelArg(kernel, 0, sizeof(address), &address));
        check_status(clEnqueueNDRangeKernel(queue.get(), kernel, 1, nullptr, &one, &one, 0, nullptr,
                                            nullptr));
    }

    cl_device_id device = first_device().native;
    strict::Driver driver;
    std::shared_ptr<_cl_context> context = make_context(device);
    Queue a = make_queue(context.get(), device);
    Queue b = make_queue(context.get(), device);
    Memory memory = make_buffer(context.get(), 4);
};

class StrictDriver : public testing::Test, public RawCalls {};

TEST_F(StrictDriver, HoldsCommandsUntilTheirQueueIsFlushed) {
    const Event filled = fill(a, memory, 1);
    for (int i = 0; i < 100; ++i) {
        ASSERT_GT(status_of(filled.get()), CL_COMPLETE);
    }
    clFlush(a.get());
    fill(b, memory, 2, filled);
    EXPECT_EQ(read(b, memory), 2);
}

TEST(StrictDriverAsNvidia, CompletesAnEventOnlyAfterAllEarlierWork) {
    RawCalls raw({.pose = strict::Pose::Nvidia});
    const RawCalls::Memory other = make_buffer(raw.context.get(), 4);
    raw.driver.hold("Fill");
    RawCalls::fill(raw.a, other, 1);
    clFlush(raw.a.get());
    const RawCalls::Event later = RawCalls::fill(raw.b, raw.memory, 2);
    EXPECT_EQ(RawCalls::read(raw.b, raw.memory), 2);
    EXPECT_GT(RawCalls::status_of(later.get()), CL_COMPLETE);
    raw.driver.let_go();
    RawCalls::poll(later.get());
}

TEST_F(StrictDriver, RunsUnorderedCommandsInEitherOrder) {
    std::set<int> last_values;
    for (int i = 0; i < 40; ++i) {
        fill(a, memory, 1);
        fill(b, memory, 2);
        clFlush(a.get());
        clFlush(b.get());
        clFinish(b.get());
        last_values.insert(read(a, memory));
    }
    EXPECT_EQ(last_values, (std::set{1, 2}));
    EXPECT_TRUE(caught("races with the earlier clEnqueueFillBuffer for a cl_mem"));
}

TEST_F(StrictDriver, CatchesAWaitOnAnUnflushedQueue) {
    fill(b, memory, 2, fill(a, memory, 1));
    EXPECT_TRUE(caught("not been flushed"));
}

TEST_F(StrictDriver, CatchesEventsAndMemoryOfAnotherContext) {
    const auto other = make_context(device);
    const Queue queue = make_queue(other.get(), device);
    fill(queue, memory, 1);
    EXPECT_TRUE(caught("memory of another context"));
    fill(queue, make_buffer(other.get(), 4), 1, fill(a, memory, 1));
    EXPECT_TRUE(caught("event of another context"));
}

TEST_F(StrictDriver, GivesResultsOnlyAfterAWait) {
    int value = 0;
    cl_event event = nullptr;
    fill(a, memory, 7);
    clEnqueueReadBuffer(a.get(), memory.get(), CL_FALSE, 0, 4, &value, 0, nullptr, &event);
    clFlush(a.get());
    poll(event);
    EXPECT_EQ(value, 0);
    clWaitForEvents(1, &event);
    EXPECT_EQ(value, 7);
    clReleaseEvent(event);
}

TEST_F(StrictDriver, CatchesStagingThatIsUnmappedInUse) {
    const Memory pinned =
        make(clReleaseMemObject, clCreateBuffer, context.get(), CL_MEM_ALLOC_HOST_PTR, 4U, nullptr);
    void* host = clEnqueueMapBuffer(a.get(), pinned.get(), CL_TRUE, CL_MAP_WRITE, 0, 4, 0, nullptr,
                                    nullptr, nullptr);
    clEnqueueWriteBuffer(b.get(), memory.get(), CL_FALSE, 0, 4, host, 0, nullptr, nullptr);
    clEnqueueUnmapMemObject(a.get(), pinned.get(), host, 0, nullptr, nullptr);
    EXPECT_TRUE(caught("for host memory"));
    clFinish(b.get());
}

TEST_F(StrictDriver, CatchesTwoThreadsSettingOneKernel) {
    const auto kernel = poke();
    const auto set = [&](std::size_t value) { clSetKernelArg(kernel.get(), 0, 8, &value); };
    set(1);
    on_threads(1, set);
    set(2);
    EXPECT_TRUE(caught("two threads"));
}

TEST_F(StrictDriver, CatchesAReleaseWhileAUserEventIsAwaited) {
    const Event user = make(clReleaseEvent, clCreateUserEvent, context.get());
    fill(a, memory, 1, user);
    make_buffer(context.get(), 4);
    clSetUserEventStatus(user.get(), CL_COMPLETE);
    EXPECT_TRUE(caught("user event"));
}

TEST_F(StrictDriver, CountsRetainsAndReleases) {
    cl_event event = fill(a, memory, 1).get();
    clReleaseEvent(event);
    EXPECT_TRUE(caught("released more often"));
    EXPECT_EQ(driver.live_objects(), "2 cl_command_queue, 1 cl_context, 1 cl_mem");
}

TEST_F(StrictDriver, FailsACommandAndThoseBehindIt) {
    driver.fail_command("Fill", 1);
    const std::array events{fill(a, memory, 1), fill(a, memory, 2), fill(a, memory, 3)};
    EXPECT_NE(clFinish(a.get()), CL_SUCCESS);
    EXPECT_EQ(status_of(events[0].get()), CL_COMPLETE);
    EXPECT_LT(status_of(events[2].get()), CL_COMPLETE);
    EXPECT_EQ(read(a, memory), 1);
}

TEST(StrictDriverWithLimits, CatchesEachThatIsExceeded) {
    RawCalls raw({.amend = [](strict::Facts& all) {
        all.constant_parameters = 1;
        all.largest_allocation = 64;
        all.largest_group = 2;
    }});
    EXPECT_THROW(make_buffer(raw.context.get(), 65), clmulti::Error);
    EXPECT_TRUE(raw.caught("an allocation is larger"));

    const auto launch = [&](const char* source, std::size_t items) {
        const auto kernel = raw.kernel_of(source, "k", "-cl-kernel-arg-info");
        return clEnqueueNDRangeKernel(raw.a.get(), kernel.get(), 1, nullptr, &items, &items, 0,
                                      nullptr, nullptr);
    };
    EXPECT_NE(launch("kernel void k(constant int* a, constant int* b) {}", 2), CL_SUCCESS);
    EXPECT_TRUE(raw.caught("more constant parameters"));
    EXPECT_NE(launch("kernel void k(constant int* a, global int* b) {}", 3), CL_SUCCESS);
    EXPECT_TRUE(raw.caught("a larger work-group"));
}

TEST(StrictDriverWithSvm, CatchesUndeclaredSharedAndFreedAllocations) {
    if (!first_device().has_svm) {
        GTEST_SKIP() << "the device has no SVM";
    }
    RawCalls raw({.pose = strict::Pose::UnknownGpu});
    const auto kernel = raw.poke();
    auto svm = raw.svm();
    void* address = svm.get();
    RawCalls::launch(raw.a, kernel.get(), address);
    clFinish(raw.a.get());
    EXPECT_TRUE(raw.caught("not declared"));

    clSetKernelExecInfo(kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(address), &address);
    RawCalls::launch(raw.a, kernel.get(), address);
    RawCalls::fill_svm(raw.b, static_cast<int*>(address) + 8);
    EXPECT_TRUE(raw.caught("races with the earlier poke"));
    svm = nullptr;
    EXPECT_TRUE(raw.caught("freed while poke"));
}

TEST(StrictDriverWithSvm, CatchesAnotherDevicesAllocation) {
    const auto twins = clmulti::select_devices(first_device().platform);
    if (twins.size() < 2 || !twins[0].has_svm) {
        GTEST_SKIP() << "the platform has no two devices with SVM";
    }
    RawCalls raw({.pose = strict::Pose::UnknownGpu});
    const std::array devices{twins[0].native, twins[1].native};
    raw.context =
        make(clReleaseContext, clCreateContext, nullptr, 2U, devices.data(), nullptr, nullptr);
    const auto svm = raw.svm();
    for (cl_device_id device : devices) {
        const auto queue = make_queue(raw.context.get(), device);
        RawCalls::fill_svm(queue, svm.get());
        clFinish(queue.get());
    }
    EXPECT_TRUE(raw.caught("another device's SVM"));
}

} // namespace
