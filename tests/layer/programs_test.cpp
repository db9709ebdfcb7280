// The layer's own builds and spare kernels must not show.
#include "layer/sequence/player.hpp"
#include "support/rig.hpp"
#include "support/scoped.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <future>

namespace layer_test {
namespace {

/// One program, and a word for its kernel `put` to write.
class OneProgram {
public:
    OneProgram(const Api& api, const char* source)
        : context(api, {device}),
          program(created(api.clCreateProgramWithSource, context.handle, 1U, &source, nullptr)),
          cl_(api) {}
    OneProgram(const OneProgram&) = delete;
    OneProgram& operator=(const OneProgram&) = delete;
    ~OneProgram() {
        cl_.clReleaseMemObject(word_);
        cl_.clReleaseCommandQueue(queue_);
        cl_.clReleaseProgram(program);
    }

    /// Launches and releases the kernel, whose other arguments are set, and gives what it wrote.
    Word use_up(cl_kernel kernel) const {
        const std::size_t one = 1;
        Word result = 0;
        must(cl_.clSetKernelArg(kernel, 0, sizeof(cl_mem), &word_));
        must(cl_.clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                        nullptr));
        must(cl_.clEnqueueReadBuffer(queue_, word_, CL_TRUE, 0, sizeof result, &result, 0, nullptr,
                                     nullptr));
        must(cl_.clReleaseKernel(kernel));
        return result;
    }

    cl_device_id device = support::first_device().native;
    Context context;
    cl_program program;

private:
    const Api& cl_;
    cl_command_queue queue_ = created(cl_.clCreateCommandQueue, context.handle, device, 0U);
    cl_mem word_ = created(cl_.clCreateBuffer, context.handle, 0U, sizeof(Word), nullptr);
};

TEST(DeferringAllPrograms, OfTwoHeadersWithOneNameTheDriverChooses) {
    const support::TemporaryFolder folder;
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(folder.path());
    std::filesystem::create_directory("other");
    std::ofstream("value.h") << "#define VALUE 1\n";
    std::ofstream("other/value.h") << "#define VALUE 2\n";
    const auto value_with = [](const Api& cl) {
        const OneProgram own(
            cl, "#include \"value.h\"\nkernel void put(global uint* y) { *y = VALUE; }");
        must(cl.clBuildProgram(own.program, 0, nullptr, "-I other", nullptr, nullptr));
        return own.use_up(created(cl.clCreateKernel, own.program, "put"));
    };
    EXPECT_EQ(value_with(through_layer()), value_with(driver_alone()));
    std::filesystem::current_path(before);
}

TEST(DeferringAllPrograms, ANewKernelHasNoLocalMemoryOfAnEarlierOne) {
    const auto local_bytes_with = [](const Api& cl) {
        const OneProgram own(cl, "kernel void put(global uint* y, local uint* l) { *y = *l = 1; }");
        must(cl.clBuildProgram(own.program, 0, nullptr, "", nullptr, nullptr));
        cl_kernel kernel = created(cl.clCreateKernel, own.program, "put");
        must(cl.clSetKernelArg(kernel, 1, 1024, nullptr));
        own.use_up(kernel);
        kernel = created(cl.clCreateKernel, own.program, "put");
        cl_ulong bytes = 0;
        must(cl.clGetKernelWorkGroupInfo(kernel, own.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                         &bytes, nullptr));
        must(cl.clReleaseKernel(kernel));
        return bytes;
    };
    EXPECT_EQ(local_bytes_with(through_layer()), local_bytes_with(driver_alone()));
}

TEST(DeferringAllPrograms, ALinkThatFailsCallsBackWithAProgram) {
    const auto is_told_with = [](const Api& cl) {
        const OneProgram own(cl, "void missing(void); kernel void put() { missing(); }");
        must(cl.clCompileProgram(own.program, 0, nullptr, "", 0, nullptr, nullptr, nullptr,
                                 nullptr));
        std::promise<bool> has_program;
        const auto notify = [](cl_program program, void* to) {
            static_cast<std::promise<bool>*>(to)->set_value(program != nullptr);
        };
        if (cl_program linked = cl.clLinkProgram(own.context.handle, 0, nullptr, "", 1,
                                                 &own.program, notify, &has_program, nullptr)) {
            cl.clReleaseProgram(linked);
        }
        std::future<bool> answer = has_program.get_future();
        return answer.wait_for(std::chrono::seconds(10)) == std::future_status::ready &&
               answer.get();
    };
    EXPECT_EQ(is_told_with(through_layer()), is_told_with(driver_alone()));
}

} // namespace
} // namespace layer_test
