// Runs a description as StarPU tasks on its OpenCL driver, with the data resident on the device.
#include "launch/raw_launch.hpp"
#include "launch/runner.hpp"

#include <starpu.h>

#include <atomic>
#include <cstdlib>

namespace clmulti::bench {
namespace {

void check_starpu(int status, const char* call) {
    if (status != 0) {
        throw std::runtime_error(std::string(call) + " failed with status " +
                                 std::to_string(status));
    }
}

/// StarPU with one worker, which drives the given device and spins for as long as this lives.
class StarpuWorker {
public:
    explicit StarpuWorker(const Target& target) {
        setenv("STARPU_SILENT", "1", 0);
        setenv("STARPU_OPENCL_ON_CPUS", target.is_gpu() ? "0" : "1", 1);
        // StarPU numbers devices in its own way, and shows how only once it runs.
        start(0);
        const std::optional<int> number = number_of(target.device);
        if (number != 0) {
            starpu_shutdown();
            if (!number) {
                throw Unavailable("StarPU does not list this device");
            }
            start(*number);
        }
        cl_context context = nullptr;
        starpu_opencl_get_context(*number, &context);
        session_ = {cl::Device(target.device.native, true), cl::Context(context, true)};
    }

    StarpuWorker(const StarpuWorker&) = delete;
    StarpuWorker& operator=(const StarpuWorker&) = delete;
    ~StarpuWorker() { starpu_shutdown(); }

    const raw::Session& session() const { return session_; }

    static unsigned memory_node() {
        return starpu_worker_get_memory_node(
            static_cast<unsigned>(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0)));
    }

private:
    static void start(int device) {
        starpu_conf configuration{};
        starpu_conf_init(&configuration);
        configuration.ncpus = 0;
        configuration.ncuda = 0;
        configuration.nopencl = 1;
        configuration.use_explicit_workers_opencl_gpuid = 1;
        configuration.workers_opencl_gpuid[0] = static_cast<unsigned>(device);
        configuration.catch_signals = 0;
        if (starpu_init(&configuration) != 0) {
            throw Unavailable("StarPU found no OpenCL device");
        }
    }

    static std::optional<int> number_of(const DeviceInfo& device) {
        for (int number = 0; number < STARPU_MAXOPENCLDEVS; ++number) {
            cl_device_id id = nullptr;
            starpu_opencl_get_device(number, &id);
            if (id == device.native) {
                return number;
            }
        }
        return std::nullopt;
    }

    raw::Session session_;
};

class StarpuRunner final : public Runner {
public:
    StarpuRunner(Trial& trial, const Description& description)
        : description_(description), worker_(trial.target()),
          kernels_(kernels_of(raw::build(worker_.session(), description.source, description.flags),
                              description)),
          host_(description.initial), memory_(description.buffers.size()) {
        starpu_codelet_init(&codelet_);
        codelet_.where = STARPU_OPENCL;
        codelet_.opencl_funcs[0] = execute;
        codelet_.opencl_flags[0] = STARPU_OPENCL_ASYNC;
        codelet_.nbuffers = STARPU_VARIABLE_NBUFFERS;
        for (const Elements& part : description.buffers) {
            starpu_vector_data_register(&handles_.emplace_back(), STARPU_MAIN_RAM,
                                        reinterpret_cast<std::uintptr_t>(&host_[part.first]),
                                        static_cast<std::uint32_t>(part.count), sizeof(float));
        }
        for (const Launch& launch : description.launches) {
            Job& job = jobs_.emplace_back(Job{this, &launch, {}});
            for (const Operand& operand : launch.operands) {
                if (const auto* access = std::get_if<Access>(&operand)) {
                    job.accesses.push_back(*access);
                }
            }
        }
    }

    ~StarpuRunner() override {
        starpu_task_wait_for_all();
        std::ranges::for_each(handles_, starpu_data_unregister_no_coherency);
    }

    void load() override {
        on_host(STARPU_W, [&] { std::ranges::copy(description_.initial, host_.begin()); });
        for (starpu_data_handle_t handle : handles_) {
            check_starpu(starpu_data_fetch_on_node(handle, StarpuWorker::memory_node(), 0),
                         "starpu_data_fetch_on_node");
        }
    }

    void start() override {
        for (Job& job : jobs_) {
            starpu_task* task = starpu_task_create();
            task->cl = &codelet_;
            task->cl_arg = &job;
            for (const Access& access : job.accesses) {
                task->handles[task->nbuffers] = handles_[access.buffer];
                task->modes[task->nbuffers++] = access.writes ? STARPU_RW : STARPU_R;
            }
            check_starpu(starpu_task_submit(task), "starpu_task_submit");
        }
    }

    void wait() override {
        check_starpu(starpu_task_wait_for_all(), "starpu_task_wait_for_all");
        check_starpu(launch_status_, "launching a kernel");
    }

    std::vector<float> read() override {
        std::vector<float> values;
        on_host(STARPU_R, [&] { values = host_; });
        return values;
    }

private:
    struct Job {
        StarpuRunner* runner = nullptr;
        const Launch* launch = nullptr;
        std::vector<Access> accesses;
    };

    /// The codelet, on the worker's thread.
    static void execute(void** buffers, void* argument) {
        const Job& job = *static_cast<const Job*>(argument);
        StarpuRunner& runner = *job.runner;
        for (const Access& access : job.accesses) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps handles as integers
            runner.memory_[access.buffer] = reinterpret_cast<cl_mem>(
                static_cast<const starpu_vector_interface*>(*buffers++)->dev_handle);
        }
        cl_command_queue queue = nullptr;
        starpu_opencl_get_current_queue(&queue);
        if (const cl_int status = enqueue_launch(queue, runner.kernels_[job.launch->kernel](),
                                                 *job.launch, runner.memory_)) {
            runner.launch_status_ = status;
        }
    }

    template <class Use> void on_host(starpu_data_access_mode mode, Use use) {
        for (starpu_data_handle_t handle : handles_) {
            check_starpu(starpu_data_acquire(handle, mode), "starpu_data_acquire");
        }
        use();
        std::ranges::for_each(handles_, starpu_data_release);
    }

    const Description& description_;
    StarpuWorker worker_;
    std::vector<cl::Kernel> kernels_;
    std::vector<float> host_;
    std::vector<cl_mem> memory_;
    std::vector<starpu_data_handle_t> handles_;
    std::vector<Job> jobs_;
    starpu_codelet codelet_{};
    std::atomic<cl_int> launch_status_ = CL_SUCCESS;
};

} // namespace

RunnerPtr run_on_starpu(Trial& trial, const Description& description) {
    return std::make_unique<StarpuRunner>(trial, description);
}

} // namespace clmulti::bench
