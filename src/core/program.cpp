#include "core/program.hpp"

#include "execute/launch/fused_forms.hpp"

namespace clmulti::detail {
namespace {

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

ProgramHandle::ProgramHandle(std::shared_ptr<Core> owner, Source source, bool in_background)
    : core(std::move(owner)) {
    refuse_if_forked();
    const bool threaded = in_background && !any_single_threaded(core->engine().topology());
    built_ = std::async(threaded ? std::launch::async : std::launch::deferred,
                        [&builder = core->engine().builder(), text = std::move(source)] {
                            return builder.build(text);
                        });
    if (!in_background) {
        built_.get();
    } else if (!threaded) {
        built_.wait();
    }
}

ProgramHandle::ProgramHandle(std::shared_ptr<Core> owner, cl_program program,
                             std::string_view declarations)
    : core(std::move(owner)), is_adopted(true) {
    refuse_if_forked();
    std::promise<std::shared_ptr<BuiltProgram>> adopted;
    adopted.set_value(core->engine().builder().adopt(cl::Program(program, true), declarations));
    built_ = adopted.get_future();
}

ProgramHandle::~ProgramHandle() {
    if (!in_forked_child()) {
        built_.wait();
    }
    for (const auto& [name, kernel] : kernels_) {
        kernel.state->is_dropped = true;
    }
    using Remains = std::pair<decltype(built_), decltype(kernels_)>;
    core->engine().release({}, std::make_shared<Remains>(std::move(built_), std::move(kernels_)));
}

BuiltProgram& ProgramHandle::built() const {
    refuse_if_forked();
    return *built_.get();
}

std::shared_ptr<KernelHandle> ProgramHandle::kernel(std::string_view name) {
    static std::atomic<std::uint64_t> kernels_made = 0;
    BuiltProgram& program = built();
    core->engine().move_kernels().load();
    const std::scoped_lock lock(mutex_);
    auto known = kernels_.find(name);
    if (known == kernels_.end()) {
        const std::shared_ptr<BuiltKernel> code = program.kernel(name);
        KernelHandle fresh{*core, *this, ++kernels_made,
                           std::make_shared<KernelState>(code->signature(), code)};
        fresh.footprint_words = fresh.signature().footprint.words_used();
        fresh.has_stand_ins = fresh.signature().has_program_state || fresh.signature().prints;
        find_limits(fresh);
        if (fresh.state->signature.has_program_state && !variables) {
            variables = std::make_unique<BufferHandle>(core, 1);
        }
        core->remember(fresh.state);
        known = kernels_.emplace(name, std::move(fresh)).first;
    }
    return {shared_from_this(), &known->second};
}

std::shared_ptr<KernelHandle>
Core::library_kernel(std::string_view source, const std::string& flags, std::string_view name) {
    const std::scoped_lock lock(programs_mutex_);
    std::shared_ptr<ProgramHandle>& program = programs_[{source, flags}];
    if (!program) {
        // Unlike other programs it does not own the Core, which owns it.
        auto built =
            std::make_shared<ProgramHandle>(std::shared_ptr<Core>(std::shared_ptr<Core>(), this),
                                            Source{std::string(source), flags});
        for (const std::string& each : built->built().kernel_names()) {
            built->kernel(each)->state->is_users = false;
        }
        program = std::move(built);
    }
    return program->kernel(name);
}

bool KernelHandle::prepare() const {
    Engine& engine = core.engine();
    refuse_if_forked();
    if (!engine.settings().scheduling.batching) {
        for (std::size_t d = 0; d < engine.topology().size(); ++d) {
            if (engine.topology()[device_at(d)].quirks.prefers_addresses) {
                state->built->with_offsets(device_at(d));
            }
        }
        return false;
    }
    // Small transfers are batched by a kernel too.
    state->built->request_batched();
    engine.move_kernels().prepare();
    await_fusing(*state->built);
    return state->built->prepare_batched();
}

} // namespace clmulti::detail
