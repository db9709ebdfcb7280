#include "program/merge/fused_kernel.hpp"

#include "common/slab_address.hpp"
#include "common/table.hpp"
#include "program/compile/build_log.hpp"
#include "program/merge/fusability.hpp"
#include "program/merge/merged_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace clmulti::detail {
namespace {

/// Sorts the kernels by their text, and gives equal ones the same place.
std::vector<MergedPart> arrange(std::span<const std::shared_ptr<BuiltKernel>> kernels,
                                DeviceIndex device, std::vector<FusedKernel::Member>& places) {
    const auto text_of = [](const ProgramCode& code) {
        return std::tie(code.source.text, code.flags);
    };
    std::vector<std::size_t> order(kernels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t k) {
        return std::tuple_cat(text_of(kernels[k]->code()), std::tie(kernels[k]->signature().name));
    });
    std::vector<MergedPart> parts;
    const ProgramCode* last = nullptr;
    std::size_t count = 0;
    places.resize(kernels.size());
    for (const std::size_t k : order) {
        const ProgramCode& code = kernels[k]->code();
        const Signature& signature = kernels[k]->signature();
        if (last == nullptr || text_of(*last) != text_of(code)) {
            parts.push_back({&code.tree(), {}, shared_flags(code).definitions});
            last = &code;
        }
        std::vector<MemberSource>& members = parts.back().members;
        if (members.empty() || members.back().signature->name != signature.name) {
            members.push_back({&signature, count++,
                               variable_bytes_of(code.tree(), signature,
                                                 kernels[k]->plain(device).local_memory_bytes)});
        }
        places[k] = {members.back().index, members.back().variable_bytes};
    }
    return parts;
}

/// NVIDIA reports work-groups of at most 256 for any kernel, but runs all that its registers allow.
std::size_t group_size_by_registers(const KernelForm& form, const OpenDevice& open) {
    constexpr cl_kernel_work_group_info kernel_register_count = 0x11B3;
    constexpr cl_device_info registers_per_group = 0x4002;
    constexpr std::size_t register_grain = 8;
    std::size_t used = 0;
    cl_uint available = 0;
    if (clGetKernelWorkGroupInfo(form.kernel(), open.device(), kernel_register_count, sizeof used,
                                 &used, nullptr) != CL_SUCCESS ||
        clGetDeviceInfo(open.device(), registers_per_group, sizeof available, &available,
                        nullptr) != CL_SUCCESS ||
        used == 0) {
        return form.max_group_size;
    }
    return std::min(std::bit_floor(available / round_up(used, register_grain)), open.max_local[0]);
}

/// CPU drivers finish compiling at a kernel's first launch, which would hold up the user's work.
void launch_empty(const KernelForm& form, const OpenDevice& open) {
    std::array<std::byte, 256> zeros{};
    const auto counters =
        create<cl::Buffer>("clCreateBuffer", clCreateBuffer, open.context(),
                           cl_mem_flags{CL_MEM_COPY_HOST_PTR}, zeros.size(), zeros.data());
    const cl::CommandQueue queue = create_queue(open, false);
    cl::Kernel kernel = form.kernel;
    cl_uint index = 0;
    const auto pass = [&](const auto& value) {
        check(kernel.setArg(index++, value), "clSetKernelArg");
    };
    pass(counters);
    for (std::size_t slab = 0; !open.info.has_svm && slab < most_slabs_in_a_launch; ++slab) {
        pass(cl::Buffer());
        pass(cl_uint{0});
    }
    pass(FusedPlan{});
    pass(counters);
    pass(cl::Local(local_alignment));
    check(queue.enqueueNDRangeKernel(kernel, cl::NullRange, open.info.compute_units, 1),
          "clEnqueueNDRangeKernel");
    check(queue.finish(), "clFinish");
}

} // namespace

FusedKernel compile_fused(std::span<const std::shared_ptr<BuiltKernel>> kernels,
                          DeviceIndex device) {
    const ProgramCode& first = kernels.front()->code();
    const OpenDevice& open = first.compiler.topology()[device];
    if (open.quirks.estimates_in_two_ways) {
        for (const auto& kernel : kernels) {
            require_no_estimates(kernel->code().tree(), kernel->signature());
        }
    }
    FusedKernel fused;
    const Compilation job{.text = merged_source(arrange(kernels, device, fused.members),
                                                table_format_of(open), open.quirks.fusing),
                          .flags = shared_flags(first).rest + " -w",
                          .name = "a fused kernel",
                          .keeps_rejection = true};
    fused.identity = boost::hash_value(std::tie(job.text, job.flags));
    try {
        fused.form = form_of(first.compiler.compile(first.compiler.target_of(device), job).program,
                             fused_kernel_name, open.device);
    } catch (const Rejected& rejection) {
        throw Unclear(fmt::format("its fused form does not compile for {} ({})", open.info.name,
                                  first_error_in(rejection.what())));
    }
    std::size_t variable_bytes = local_alignment;
    for (const FusedKernel::Member& member : fused.members) {
        variable_bytes = std::max(variable_bytes, member.variable_bytes);
    }
    // Aligning the pool may take some too.
    const std::size_t own =
        round_up(fused.form.local_memory_bytes, local_alignment) + local_alignment;
    if (own + variable_bytes > open.local_memory_bytes) {
        throw Unclear(fmt::format("its `local` variables leave a fused kernel too little of the "
                                  "local memory of {}",
                                  open.info.name));
    }
    fused.pool_bytes = open.local_memory_bytes - own;
    fused.local_argument_bytes = fused.pool_bytes - variable_bytes;
    if (open.quirks.fusing.has_partial_barriers) {
        fused.form.max_group_size = group_size_by_registers(fused.form, open);
    }
    fused.form.max_group_size = std::min(fused.form.max_group_size, open.max_local[0]);
    if (open.quirks.fusing.style == Fusing::Style::Loops) {
        launch_empty(fused.form, open);
    }
    return fused;
}

} // namespace clmulti::detail
