#include "execute/launch/kernel_call.hpp"

namespace clmulti::detail {

cl_kernel KernelObjects::get(const KernelForm& form, const std::string& ways, bool declares_svm,
                             std::size_t svm_frees) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& each) {
        return each.form == &form && each.declares_svm == declares_svm && each.ways == ways;
    });
    Entry& entry =
        found != entries_.end() ? *found : entries_.emplace_back(Entry{&form, ways, declares_svm});
    if (entry.kernel() == nullptr || entry.svm_frees != svm_frees) {
        const std::string name = query<CL_KERNEL_FUNCTION_NAME>(form.kernel);
        entry.kernel =
            create<cl::Kernel>("clCreateKernel", clCreateKernel, form.program(), name.c_str());
        entry.svm_frees = svm_frees;
    }
    return entry.kernel();
}

cl_kernel KernelCall::set_arguments(const Enqueuer& to, KernelObjects& objects,
                                    const KernelForm& form) const {
    cl_kernel kernel = objects.get(form, ways_, !reached_.empty(), to.svm_frees());
    for (cl_uint i = 0; i < slots_.size(); ++i) {
        const Slot& slot = slots_[i];
        switch (ways_[i]) {
        case 's':
            check(clSetKernelArgSVMPointer(kernel, i, slot.pointer), "clSetKernelArgSVMPointer");
            break;
        case 'm':
            check(clSetKernelArg(kernel, i, sizeof slot.pointer, &slot.pointer), "clSetKernelArg");
            break;
        case 'n':
            check(clSetKernelArg(kernel, i, sizeof slot.size, &slot.size), "clSetKernelArg");
            break;
        default:
            check(clSetKernelArg(kernel, i, slot.size, slot.pointer), "clSetKernelArg");
        }
    }
    if (!reached_.empty()) {
        check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, reached_.size_bytes(),
                                  reached_.data()),
              "clSetKernelExecInfo");
    }
    return kernel;
}

void KernelCall::enqueue_as_set(const Enqueuer& to, cl_kernel kernel, const Range& range) {
    const Range::Sizes& offset = range.global_offset();
    const bool has_offset = (offset[0] | offset[1] | offset[2]) != 0;
    check(clEnqueueNDRangeKernel(to.queue(), kernel, range.dimensions(),
                                 has_offset ? offset.data() : nullptr, range.global_size().data(),
                                 range.has_local() ? range.local_size().data() : nullptr, 0,
                                 nullptr, to.event()),
          "clEnqueueNDRangeKernel");
}

} // namespace clmulti::detail
