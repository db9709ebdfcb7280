// Plain OpenCL programs that need a process of their own: layer_child SCENARIO. Each prints what it
// sees, which must be the same whether or not OPENCL_LAYERS names the layer.
#include "layer/layer_file.hpp"
#include "support/opencl.hpp"
#include "support/rig.hpp"

#include <fmt/core.h>

#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <map>
#include <thread>

namespace {

using namespace std::chrono_literals;
using layer_test::LaunchCounts;
using support::check_status;
using support::make;

/// A queue on which launches add to the words of one buffer.
class Counter {
public:
    /// Under the layer it returns once launches are merged, so that the scenario meets held work.
    Counter() {
        const char* source =
            "kernel void add(global uint* y, int at) { y[at + get_global_id(0)] += 1; }";
        program_ =
            make(clReleaseProgram, clCreateProgramWithSource, context.get(), 1U, &source, nullptr);
        check_status(clBuildProgram(program_.get(), 0, nullptr, "", nullptr, nullptr));
        kernel_ = make(clReleaseKernel, clCreateKernel, program_.get(), "add");
        const bool has_layer = std::getenv("OPENCL_LAYERS") != nullptr;
        for (bool is_warm = false; !is_warm; std::this_thread::sleep_for(10ms)) {
            const LaunchCounts before = has_layer ? LaunchCounts::now() : LaunchCounts{};
            add_one();
            check_status(clFinish(queue.get()));
            is_warm = !has_layer || (LaunchCounts::now() - before).are_merged();
        }
        const cl_uint zero = 0;
        check_status(clEnqueueFillBuffer(queue.get(), buffer_.get(), &zero, sizeof zero, 0, bytes,
                                         0, nullptr, nullptr));
    }

    /// Adds one to every word, in many launches, of which the first waits and the last signals.
    void add_one(cl_event after = nullptr, cl_event* done = nullptr) const {
        cl_mem memory = buffer_.get();
        check_status(clSetKernelArg(kernel_.get(), 0, sizeof(cl_mem), &memory));
        for (std::size_t part = 0; part < parts; ++part) {
            const auto at = static_cast<cl_int>(part * items);
            const cl_uint waits = after != nullptr && part == 0 ? 1 : 0;
            check_status(clSetKernelArg(kernel_.get(), 1, sizeof at, &at));
            check_status(clEnqueueNDRangeKernel(queue.get(), kernel_.get(), 1, nullptr, &items,
                                                &items, waits, waits == 0 ? nullptr : &after,
                                                part + 1 == parts ? done : nullptr));
        }
    }

    /// Adds one to the first words of `memory`, which the program may release at once.
    void add_one_in(cl_mem memory) const {
        const cl_int at = 0;
        check_status(clSetKernelArg(kernel_.get(), 0, sizeof(cl_mem), &memory));
        check_status(clSetKernelArg(kernel_.get(), 1, sizeof at, &at));
        check_status(clEnqueueNDRangeKernel(queue.get(), kernel_.get(), 1, nullptr, &items, &items,
                                            0, nullptr, nullptr));
    }

    void read_last(cl_uint& word, cl_bool blocks, cl_event* done = nullptr) const {
        check_status(clEnqueueReadBuffer(queue.get(), buffer_.get(), blocks, bytes - sizeof word,
                                         sizeof word, &word, 0, nullptr, done));
    }

    /// The layer forwards such a read.
    void read_first_as_rectangle(cl_uint& word) const {
        const std::array<std::size_t, 3> origin{};
        const std::array<std::size_t, 3> region{sizeof word, 1, 1};
        check_status(clEnqueueReadBufferRect(queue.get(), buffer_.get(), CL_FALSE, origin.data(),
                                             origin.data(), region.data(), 0, 0, 0, 0, &word, 0,
                                             nullptr, nullptr));
    }

    void print() const {
        cl_uint word = 0;
        read_last(word, CL_TRUE);
        fmt::print("counted {}\n", word);
        std::fflush(stdout);
    }

    std::shared_ptr<_cl_event> user_event() const {
        return make(clReleaseEvent, clCreateUserEvent, context.get());
    }

    cl_device_id device = support::first_device().native;
    std::shared_ptr<_cl_context> context = support::make_context(device);
    std::shared_ptr<_cl_command_queue> queue = support::make_queue(context.get(), device);

private:
    static constexpr std::size_t parts = 64;
    static constexpr std::size_t items = 32;
    static constexpr std::size_t bytes = parts * items * sizeof(cl_uint);

    std::shared_ptr<_cl_mem> buffer_ = support::make_buffer(context.get(), bytes);
    std::shared_ptr<_cl_program> program_;
    std::shared_ptr<_cl_kernel> kernel_;
};

cl_int status_when_over(cl_event event) {
    cl_int status = CL_QUEUED;
    while (status > CL_COMPLETE) {
        check_status(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                    &status, nullptr));
    }
    check_status(clReleaseEvent(event));
    return status;
}

void poll_after_flush() {
    const Counter counter;
    cl_event done = nullptr;
    counter.add_one(nullptr, &done);
    check_status(clFlush(counter.queue.get()));
    fmt::print("status {}\n", status_when_over(done));
    counter.print();
}

/// After the flush the program makes no further call until the work is over.
void sleep_after_flush() {
    const Counter counter;
    static std::promise<void> called;
    cl_event done = nullptr;
    cl_uint word = 0;
    counter.add_one();
    counter.read_last(word, CL_FALSE, &done);
    check_status(clSetEventCallback(
        done, CL_COMPLETE, [](cl_event, cl_int, void*) { called.set_value(); }, nullptr));
    check_status(clFlush(counter.queue.get()));
    called.get_future().wait();
    fmt::print("counted {}\n", word);
    check_status(clReleaseEvent(done));
}

/// One thread blocks on work that only another thread's calls can let go.
void user_event_of_another_thread() {
    const Counter counter;
    const Counter other;
    const auto gate = counter.user_event();
    counter.add_one();
    counter.add_one(gate.get());
    std::thread opener([&] {
        std::this_thread::sleep_for(50ms);
        other.add_one();
        other.print();
        check_status(clSetUserEventStatus(gate.get(), CL_COMPLETE));
    });
    counter.print();
    opener.join();
}

/// A callback sets the user event for which later work waits.
void user_event_of_a_callback() {
    const Counter counter;
    const auto gate = counter.user_event();
    cl_event first = nullptr;
    counter.add_one(nullptr, &first);
    counter.add_one(gate.get());
    const auto open = [](cl_event, cl_int, void* user) {
        clSetUserEventStatus(static_cast<cl_event>(user), CL_COMPLETE);
    };
    check_status(clSetEventCallback(first, CL_COMPLETE, open, gate.get()));
    counter.print();
    check_status(clReleaseEvent(first));
}

/// Launches that wait for a user event, so that the event of their end is the driver's own.
struct GatedWork {
    explicit GatedWork(const Counter& counter) : gate(counter.user_event()) {
        cl_event before = gate.get();
        cl_event made = nullptr;
        counter.add_one(before, &made);
        end = {made, clReleaseEvent};
        check_status(clFlush(counter.queue.get()));
    }
    void open() const { check_status(clSetUserEventStatus(gate.get(), CL_COMPLETE)); }

    std::shared_ptr<_cl_event> gate;
    std::shared_ptr<_cl_event> end;
};

/// The callback takes the driver's only thread, and enqueues in a context that has work to do.
void callback_in_another_context() {
    setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
    static const Counter* other = nullptr;
    static std::promise<void> has_more_work;
    static std::promise<void> has_read;
    static cl_uint word = 0;
    const Counter counter;
    const Counter second;
    other = &second;
    second.add_one();
    const GatedWork gated(counter);
    const auto read = [](cl_event, cl_int, void*) {
        has_more_work.get_future().wait();
        other->read_first_as_rectangle(word);
        has_read.set_value();
    };
    check_status(clSetEventCallback(gated.end.get(), CL_COMPLETE, read, nullptr));
    gated.open();
    std::this_thread::sleep_for(100ms);
    second.add_one();
    has_more_work.set_value();
    has_read.get_future().wait();
    second.print();
    fmt::print("read {}\n", word);
}

void last_release_in_a_callback() {
    setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
    static std::promise<void> released;
    auto counter = std::make_unique<Counter>();
    const GatedWork gated(*counter);
    const auto release = [](cl_event, cl_int, void* all) {
        delete static_cast<Counter*>(all);
        released.set_value();
    };
    check_status(clSetEventCallback(gated.end.get(), CL_COMPLETE, release, counter.release()));
    gated.open();
    released.get_future().wait();
    fmt::print("released\n");
}

void last_release_during_a_wait() {
    auto counter = std::make_unique<Counter>();
    const GatedWork gated(*counter);
    std::thread releaser([&] {
        std::this_thread::sleep_for(50ms);
        counter.reset();
        gated.open();
    });
    cl_event end = gated.end.get();
    fmt::print("status {}\n", clWaitForEvents(1, &end));
    releaser.join();
}

/// An event of the driver's keeps its queue alive, though the program has released that.
void queue_from_an_event() {
    Counter counter;
    std::shared_ptr<_cl_command_queue> kept =
        std::exchange(counter.queue, support::make_queue(counter.context.get(), counter.device));
    check_status(clFinish(kept.get()));
    const GatedWork gated(counter);
    gated.open();
    check_status(clFinish(counter.queue.get()));

    counter.queue = std::move(kept);
    counter.add_one();
    check_status(clFinish(counter.queue.get()));

    cl_command_queue released = nullptr;
    check_status(clGetEventInfo(gated.end.get(), CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue),
                                &released, nullptr));
    check_status(clRetainCommandQueue(released));
    counter.queue = {released, clReleaseCommandQueue};
    counter.print();
}

/// The buffer is too large for a shadow, so deferred launches name it to the driver.
void short_lived_sub_buffers() {
    const Counter counter;
    cl_command_queue queue = counter.queue.get();
    const auto whole = support::make_buffer(counter.context.get(), 65 << 20);
    const cl_buffer_region region{0, 4096};
    const auto part = [&] {
        return make(clReleaseMemObject, clCreateSubBuffer, whole.get(), CL_MEM_READ_WRITE,
                    CL_BUFFER_CREATE_TYPE_REGION, &region);
    };
    cl_uint word = 0;
    check_status(clEnqueueFillBuffer(queue, whole.get(), &word, sizeof word, 0, region.size, 0,
                                     nullptr, nullptr));
    for (int round = 0; round < 20; ++round) {
        for (int launch = 0; launch < 500; ++launch) {
            counter.add_one_in(part().get());
        }
        check_status(clFinish(queue));
    }
    // PoCL 7 may still be releasing sub-buffers, and would crash on a command for their parent.
    check_status(clEnqueueReadBuffer(queue, part().get(), CL_TRUE, 0, sizeof word, &word, 0,
                                     nullptr, nullptr));
    fmt::print("counted {}\n", word);
}

/// OpenCL does not say what the answers are, but asking must not crash.
void event_in_a_forked_child() {
    const Counter counter;
    cl_event done = nullptr;
    counter.add_one(nullptr, &done);
    counter.print();
    const pid_t child = fork();
    if (child == 0) {
        clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, 0, nullptr, nullptr);
        clWaitForEvents(1, &done);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    fmt::print("wait status {}, status {}\n", status, status_when_over(done));
}

void fork_with_work_in_flight() {
    const Counter counter;
    for (const auto leave :
         {+[] { std::exit(3); }, +[] { _exit(4); }, +[] { execlp("true", "true", nullptr); }}) {
        counter.add_one();
        const pid_t child = fork();
        if (child == 0) {
            leave();
        }
        int status = 0;
        waitpid(child, &status, 0);
        fmt::print("wait status {:#x}\n", status);
        counter.print();
    }
}

void fork_before_the_first_call() {
    const pid_t child = fork();
    int status = 0;
    if (child != 0) {
        waitpid(child, &status, 0);
        fmt::print("wait status {}\n", status);
    }
    poll_after_flush();
}

/// Never released, as in programs that leave that to the end of the process.
const Counter& counter_with_work_in_flight() {
    static const Counter* const counter = new Counter;
    counter->print();
    for (int round = 0; round < 20; ++round) {
        counter->add_one();
    }
    return *counter;
}

void exit_with_gated_work() {
    const Counter& counter = counter_with_work_in_flight();
    static cl_event gate = clCreateUserEvent(counter.context.get(), nullptr);
    counter.add_one(gate);
    check_status(clFlush(counter.queue.get()));
}

/// The handler is older than the layer, so it runs after the layer's own end.
void calls_at_exit() {
    static const Counter* counter = nullptr;
    std::atexit([] {
        counter->add_one();
        counter->print();
        delete counter;
    });
    counter = &counter_with_work_in_flight();
}

void linked_library() {
    const Counter counter;
    const support::Rig rig(support::one_device());
    const support::Words words = rig.zeros(256);
    for (std::uint32_t round = 0; round < 100; ++round) {
        rig.rt.launch(rig.add, 256, words, round);
        counter.add_one();
    }
    fmt::print("the library counted {}\n", words.read().back());
    counter.print();
}

/// The program holds an event of a deferred launch when it looks up an extension's command.
void event_to_an_extension() {
    const Counter counter;
    cl_event added = nullptr;
    counter.add_one(nullptr, &added);

    cl_platform_id platform = nullptr;
    check_status(clGetDeviceInfo(counter.device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                                 &platform, nullptr));
    const auto find = [&]<class Function>(const char* name, Function*& function) {
        function =
            reinterpret_cast<Function*>(clGetExtensionFunctionAddressForPlatform(platform, name));
    };
    void* (*create)(cl_uint, const cl_command_queue*, const void*, cl_int*) = nullptr;
    cl_int (*finalise)(void*) = nullptr;
    cl_int (*enqueue)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*) =
        nullptr;
    find("clCreateCommandBufferKHR", create);
    find("clFinalizeCommandBufferKHR", finalise);
    find("clEnqueueCommandBufferKHR", enqueue);

    cl_command_queue queue = counter.queue.get();
    void* const commands = create(1, &queue, nullptr, nullptr);
    check_status(finalise(commands));
    const auto drivers = counter.user_event();
    check_status(clSetUserEventStatus(drivers.get(), CL_COMPLETE));
    const std::array waits{added, drivers.get()};
    cl_event done = nullptr;
    check_status(enqueue(0, nullptr, commands, 2, waits.data(), &done));
    check_status(clFlush(queue));
    fmt::print("status {}\n", status_when_over(done));
    check_status(clReleaseEvent(added));
    counter.print();
    std::_Exit(0); // The extension's objects are left to the end of the process.
}

const std::map<std::string_view, void (*)()> scenarios{
    {"poll", poll_after_flush},
    {"sleep", sleep_after_flush},
    {"thread_opens", user_event_of_another_thread},
    {"callback_opens", user_event_of_a_callback},
    {"callback_crosses", callback_in_another_context},
    {"callback_releases", last_release_in_a_callback},
    {"thread_releases", last_release_during_a_wait},
    {"released_queue", queue_from_an_event},
    {"sub_buffers", short_lived_sub_buffers},
    {"fork_asks", event_in_a_forked_child},
    {"fork", fork_with_work_in_flight},
    {"fork_first", fork_before_the_first_call},
    {"return", [] { counter_with_work_in_flight(); }},
    {"thread_exits", [] { counter_with_work_in_flight(), std::thread(std::exit, 0).join(); }},
    {"gated_exit", exit_with_gated_work},
    {"calls_at_exit", calls_at_exit},
    {"extension", event_to_an_extension},
    {"linked", linked_library},
};

} // namespace

int main(int /*count*/, char** arguments) { scenarios.at(arguments[1])(); }
