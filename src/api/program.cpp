#include "api/program.hpp"

namespace clmulti {

using namespace detail;

namespace {

BuiltProgram& built(const Program& program) {
    refuse_if_forked();
    if (!Handles::inside(program)) {
        throw Error("expected a Program from Runtime::build(), given an empty one");
    }
    return *Handles::inside(program)->built.get();
}

void find_limits(KernelHandle& kernel) {
    const Topology& topology = kernel.core.engine().topology();
    KernelHandle::Limits& all = kernel.limits;
    for (std::size_t d = 0; d < topology.size(); ++d) {
        const OpenDevice& device = topology[device_at(d)];
        const KernelForm& form = kernel.state->built->plain(device_at(d));
        const std::size_t taken = std::min(form.local_memory_bytes, device.local_memory_bytes);
        const KernelHandle::Limits& own = kernel.limits_by_device.emplace_back(
            KernelHandle::Limits{form.max_group_size, device.max_local,
                                 device.local_memory_bytes - taken, device.max_constant_bytes});
        all.group_size = std::min(all.group_size, own.group_size);
        all.local_bytes = std::min(all.local_bytes, own.local_bytes);
        all.constant_bytes = std::min(all.constant_bytes, own.constant_bytes);
        for (std::size_t axis = 0; axis < all.local.size(); ++axis) {
            all.local[axis] = std::min(all.local[axis], own.local[axis]);
        }
    }
}

} // namespace

Program detail::start_build(const std::shared_ptr<Core>& core, Source source, bool in_background) {
    refuse_if_forked();
    auto handle = std::make_shared<ProgramHandle>(core);
    const bool threaded = in_background && !any_single_threaded(core->engine().topology());
    handle->built = std::async(threaded ? std::launch::async : std::launch::deferred,
                               [&builder = core->engine().builder(), text = std::move(source)] {
                                   return builder.build(text);
                               });
    if (!in_background) {
        handle->built.get();
    } else if (!threaded) {
        handle->built.wait();
    }
    Program program;
    Handles::inside(program) = std::move(handle);
    return program;
}

Program Runtime::build(std::string_view source, std::string_view flags) const {
    return start_build(Handles::runtime(*this).core, {std::string(source), std::string(flags)},
                       false);
}

Program Runtime::build_file(const std::filesystem::path& path, std::string_view flags) const {
    return start_build(Handles::runtime(*this).core, read_source(path, flags), false);
}

Program Runtime::build_async(std::string_view source, std::string_view flags) const {
    return start_build(Handles::runtime(*this).core, {std::string(source), std::string(flags)},
                       true);
}

Program Runtime::build_file_async(const std::filesystem::path& path, std::string_view flags) const {
    return start_build(Handles::runtime(*this).core, read_source(path, flags), true);
}

bool Program::ready() const {
    return !handle_ || handle_->built.wait_for(Seconds(0)) == std::future_status::ready;
}

std::vector<std::string> Program::kernel_names() const { return built(*this).kernel_names(); }

Kernel Program::kernel(std::string_view name) const {
    BuiltProgram& program = built(*this);
    const std::scoped_lock lock(handle_->mutex);
    auto known = handle_->kernels.find(name);
    if (known == handle_->kernels.end()) {
        Core& core = *handle_->core;
        KernelHandle fresh{
            core, *handle_,
            std::make_shared<RunnableKernel>(program.kernel(name), core.engine().devices().size())};
        find_limits(fresh);
        if (fresh.state->signature.has_program_state && !handle_->variables) {
            handle_->variables = std::make_unique<BufferHandle>(handle_->core, 1);
        }
        core.remember(fresh.state);
        known = handle_->kernels.emplace(name, std::move(fresh)).first;
    }
    Kernel kernel;
    Handles::inside(kernel) = {handle_, &known->second};
    return kernel;
}

const std::string& Kernel::name() const { return Handles::kernel(*this).state->signature.name; }

std::span<const Parameter> Kernel::parameters() const {
    return Handles::kernel(*this).state->signature.parameters;
}

bool Kernel::prepare() const {
    const KernelHandle& kernel = Handles::kernel(*this);
    Engine& engine = kernel.core.engine();
    refuse_if_forked();
    if (!engine.settings().scheduling.batching) {
        for (std::size_t d = 0; d < engine.topology().size(); ++d) {
            if (engine.topology()[device_at(d)].quirks.prefers_addresses) {
                kernel.state->built->with_offsets(device_at(d));
            }
        }
        return false;
    }
    // Small transfers are batched by a kernel too.
    kernel.state->built->request_batched();
    if (std::ranges::any_of(engine.devices(), &DeviceTraits::has_svm)) {
        engine.move_kernels().prepare();
    }
    return kernel.state->built->prepare_batched();
}

} // namespace clmulti
