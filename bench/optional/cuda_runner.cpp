// Runs a description with CUDA: on streams, or as graphs that are built once and replayed.
#include "launch/plan.hpp"
#include "launch/runner.hpp"
#include "optional/cuda_kernels.hpp"

#include <cuda_runtime_api.h>

namespace clmulti::bench {
namespace {

void check_cuda(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
    }
}

/// Owns what `create(&handle, args...)` makes.
template <class Object, class Destroy, class... Parameters, class... Args>
std::shared_ptr<Object> own(cudaError_t (*create)(Object**, Parameters...), Destroy destroy,
                            Args... args) {
    Object* handle = nullptr;
    check_cuda(create(&handle, args...));
    return {handle, destroy};
}

auto make_stream() {
    return own(cudaStreamCreateWithFlags, cudaStreamDestroy, unsigned{cudaStreamNonBlocking});
}

/// Makes current the CUDA device on the same PCI bus as the OpenCL one.
void select_cuda_device(const cl::Device& device) {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        throw Unavailable(cudaGetErrorString(status));
    }
    constexpr cl_device_info pci_bus_id_nv = 0x4008;
    cl_uint wanted = 0;
    clGetDeviceInfo(device(), pci_bus_id_nv, sizeof(wanted), &wanted, nullptr);
    for (int index = 0; index < count; ++index) {
        int bus = 0;
        check_cuda(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, index));
        if (count == 1 || static_cast<cl_uint>(bus) == wanted) {
            check_cuda(cudaSetDevice(index));
            return;
        }
    }
    throw Unavailable("CUDA does not list this device");
}

/// The buffers, and each launch ready for the driver.
class CudaRunner : public PhaseRunner {
public:
    CudaRunner(Trial& trial, const Description& description)
        : PhaseRunner(description), description_(description) {
        select_cuda_device(trial.session().device);
        stream_ = make_stream();
        answer_ = own(cudaMallocHost, cudaFreeHost, sizeof(float));
        for (const Elements& buffer : description.buffers) {
            memory_.push_back(own(cudaMalloc, cudaFree, buffer.count * sizeof(float)));
            pointers_.push_back(memory_.back().get());
        }
        arguments_.reserve(description.launches.size());
        for (const Launch& launch : description.launches) {
            launches_.push_back(parameters_of(launch));
        }
    }

    void load() override {
        for (std::size_t i = 0; i < pointers_.size(); ++i) {
            const std::span<const float> values = description_.initial_of(i);
            check_cuda(cudaMemcpyAsync(pointers_[i], values.data(), values.size_bytes(),
                                       cudaMemcpyHostToDevice, nullptr));
        }
        check_cuda(cudaDeviceSynchronize());
    }

    std::vector<float> read() override {
        std::vector<float> values(description_.initial.size());
        for (std::size_t i = 0; i < pointers_.size(); ++i) {
            const Elements& part = description_.buffers[i];
            check_cuda(cudaMemcpy(&values[part.first], pointers_[i], part.count * sizeof(float),
                                  cudaMemcpyDeviceToHost));
        }
        return values;
    }

    bool is_exact() const override { return !description_.rounds; }

protected:
    const cudaKernelNodeParams& launch_at(std::size_t index) const { return launches_[index]; }
    /// The stream of the host's own reads and writes.
    const std::shared_ptr<CUstream_st>& main_stream() const { return stream_; }

    void clear_cell(Cell cell) override {
        check_cuda(cudaMemsetAsync(address_of(cell), 0, sizeof(float), stream_.get()));
    }

    float read_cell(Cell cell) override {
        check_cuda(cudaMemcpyAsync(answer_.get(), address_of(cell), sizeof(float),
                                   cudaMemcpyDeviceToHost, stream_.get()));
        check_cuda(cudaStreamSynchronize(stream_.get()));
        return *static_cast<const float*>(answer_.get());
    }

private:
    float* address_of(Cell cell) const {
        return static_cast<float*>(pointers_[cell.buffer]) + cell.index;
    }

    cudaKernelNodeParams parameters_of(const Launch& launch) {
        const std::string& name = description_.kernels[launch.kernel];
        cudaKernelNodeParams parameters{};
        parameters.func = const_cast<void*>(find_cuda_kernel(name, description_.flags));
        if (parameters.func == nullptr) {
            throw std::runtime_error("cuda_kernels.cu does not list " + name);
        }
        // CUDA needs a block size. Kernels launched without one ignore extra work-items.
        const Range range =
            launch.range.has_local() ? launch.range : launch.range.local(256).round_up();
        const auto block = [&](std::size_t d) {
            return static_cast<unsigned>(range.local_size()[d]);
        };
        const auto grid = [&](std::size_t d) {
            return static_cast<unsigned>(range.global_size()[d]) / block(d);
        };
        parameters.blockDim = dim3(block(0), block(1), block(2));
        parameters.gridDim = dim3(grid(0), grid(1), grid(2));
        std::vector<void*>& arguments = arguments_.emplace_back();
        for (const Operand& operand : launch.operands) {
            arguments.push_back(const_cast<void*>(bytes_of(operand, pointers_).value));
        }
        parameters.kernelParams = arguments.data();
        return parameters;
    }

    const Description& description_;
    std::shared_ptr<CUstream_st> stream_;
    /// A pinned word.
    std::shared_ptr<void> answer_;
    std::vector<std::shared_ptr<void>> memory_;
    std::vector<void*> pointers_;
    std::vector<std::vector<void*>> arguments_;
    std::vector<cudaKernelNodeParams> launches_;
};

class StreamRunner final : public CudaRunner {
public:
    StreamRunner(Trial& trial, const Description& description, std::size_t streams)
        : CudaRunner(trial, description), plan_(plan_by_lanes(description, streams)),
          streams_(streams, main_stream()) {
        std::generate(streams_.begin() + 1, streams_.end(), make_stream);
        for (const Step& step : plan_) {
            events_.push_back(step.signals ? own(cudaEventCreateWithFlags, cudaEventDestroy,
                                                 unsigned{cudaEventDisableTiming})
                                           : nullptr);
        }
    }

    void submit(std::size_t phase) override {
        const auto [first, count] = phases()[phase].launches;
        for (std::size_t i = first; i < first + count; ++i) {
            const Step& step = plan_[i];
            cudaStream_t stream = streams_[step.queue].get();
            for (const std::size_t earlier : step.waits) {
                check_cuda(cudaStreamWaitEvent(stream, events_[earlier].get(), 0));
            }
            const cudaKernelNodeParams& launch = launch_at(i);
            check_cuda(cudaLaunchKernel(launch.func, launch.gridDim, launch.blockDim,
                                        launch.kernelParams, 0, stream));
            if (step.signals) {
                check_cuda(cudaEventRecord(events_[i].get(), stream));
            }
        }
    }

    void wait() override {
        check_cuda(streams_.size() == 1 ? cudaStreamSynchronize(streams_[0].get())
                                        : cudaDeviceSynchronize());
    }

private:
    Plan plan_;
    std::vector<std::shared_ptr<CUstream_st>> streams_;
    std::vector<std::shared_ptr<CUevent_st>> events_;
};

class GraphRunner final : public CudaRunner {
public:
    GraphRunner(Trial& trial, const Description& description) : CudaRunner(trial, description) {
        const Plan plan = plan_by_dependencies(description);
        for (const Phase& phase : phases()) {
            replays_.push_back(instantiate(plan, phase.launches));
        }
    }

    void submit(std::size_t phase) override {
        check_cuda(cudaGraphLaunch(replays_[phase].get(), main_stream().get()));
    }

    void wait() override { check_cuda(cudaStreamSynchronize(main_stream().get())); }

private:
    /// Launches of earlier phases need no edge, since the stream orders the graphs.
    std::shared_ptr<CUgraphExec_st> instantiate(const Plan& plan, Elements launches) const {
        const auto graph = own(cudaGraphCreate, cudaGraphDestroy, 0U);
        std::vector<cudaGraphNode_t> nodes(launches.count);
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            std::vector<cudaGraphNode_t> edges;
            for (const std::size_t earlier : plan[launches.first + i].waits) {
                if (earlier >= launches.first) {
                    edges.push_back(nodes[earlier - launches.first]);
                }
            }
            check_cuda(cudaGraphAddKernelNode(&nodes[i], graph.get(), edges.data(), edges.size(),
                                              &launch_at(launches.first + i)));
        }
        return own(cudaGraphInstantiateWithFlags, cudaGraphExecDestroy, graph.get(), 0ULL);
    }

    std::vector<std::shared_ptr<CUgraphExec_st>> replays_;
};

} // namespace

RunnerPtr run_on_cuda_streams(Trial& trial, const Description& description, std::size_t streams) {
    return std::make_unique<StreamRunner>(trial, description, streams);
}

RunnerPtr run_as_cuda_graph(Trial& trial, const Description& description) {
    return std::make_unique<GraphRunner>(trial, description);
}

} // namespace clmulti::bench
