#include "execute/kernel_call.hpp"

namespace clmulti::detail {

cl_kernel KernelObjects::get(const KernelForm& form, const std::string& ways) {
    for (const Entry& entry : entries_) {
        if (entry.form == &form && entry.ways == ways) {
            return entry.kernel();
        }
    }
    const std::string name = query<CL_KERNEL_FUNCTION_NAME>(form.kernel);
    const cl::Program program = query<CL_KERNEL_PROGRAM>(form.kernel);
    entries_.push_back(
        {&form, ways,
         create<cl::Kernel>("clCreateKernel", clCreateKernel, program(), name.c_str())});
    return entries_.back().kernel();
}

cl_kernel KernelCall::set_arguments(KernelObjects& objects, const KernelForm& form) const {
    cl_kernel kernel = objects.get(form, ways_);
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
