// A plain OpenCL program for clmulti-run to run. Its argument says what it does:
//   platforms   prints the platforms' names
//   launch      makes 20 launches on the first device, and prints a result
//   abandon     does the same, but ends without exit handlers
//   thread      launches on a thread of its own, and releases nothing
//   signals     says "ready", and exits with the number of SIGRTMIN that came before SIGRTMIN + 1
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

namespace {

std::vector<cl_platform_id> platforms() {
    std::vector<cl_platform_id> found(16);
    cl_uint count = 0;
    if (clGetPlatformIDs(16, found.data(), &count) != CL_SUCCESS) {
        std::puts("no platform");
        std::exit(1);
    }
    found.resize(count);
    return found;
}

void print_platforms() {
    for (cl_platform_id platform : platforms()) {
        std::array<char, 256> name{};
        clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
        std::puts(name.data());
    }
}

enum class Objects : std::uint8_t { Released, Left };

void launch(Objects objects = Objects::Released) {
    cl_device_id device = nullptr;
    clGetDeviceIDs(platforms().front(), CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    const char* source = "kernel void count_up(global int* x) { x[get_global_id(0)] += 1; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "count_up", nullptr);
    std::array<int, 64> values{};
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values.data(), nullptr);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    const std::size_t items = values.size();
    for (int i = 0; i < 20; ++i) {
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr);
    }
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values.data(), 0, nullptr,
                        nullptr);
    std::printf("%d\n", values.back());
    std::fflush(stdout);
    if (objects == Objects::Left) {
        return;
    }
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

/// Real-time signals are queued, so one that comes twice is counted twice.
int count_signals() {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigaddset(&set, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &set, nullptr);
    std::puts("ready");
    std::fflush(stdout);
    int count = 0;
    for (int signal = 0; signal != SIGRTMIN + 1;) {
        signal = sigwaitinfo(&set, nullptr);
        count += signal == SIGRTMIN ? 1 : 0;
    }
    return count;
}

} // namespace

int main(int count, char** arguments) {
    const std::string_view task = count > 1 ? arguments[1] : "";
    if (task == "platforms") {
        print_platforms();
    } else if (task == "launch") {
        launch();
    } else if (task == "abandon") {
        launch();
        std::_Exit(0);
    } else if (task == "thread") {
        std::thread(launch, Objects::Left).join();
    } else if (task == "signals") {
        return count_signals();
    }
}
