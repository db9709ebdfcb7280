#include "execute/kernel_call.hpp"

namespace clmulti::detail {

KernelObjects::Entry& KernelObjects::get(const KernelForm& form, const std::string& ways) {
    for (Entry& entry : entries_) {
        if (entry.form == &form && entry.ways == ways) {
            return entry;
        }
    }
    const std::string name = query<CL_KERNEL_FUNCTION_NAME>(form.kernel);
    const cl::Program program = query<CL_KERNEL_PROGRAM>(form.kernel);
    entries_.push_back(
        {&form, ways, create<cl::Kernel>("clCreateKernel", clCreateKernel, program(), name.c_str()),
         std::vector<std::optional<std::uint64_t>>(ways.size())});
    return entries_.back();
}

void KernelCall::enqueue(const Enqueuer& to, KernelObjects& objects, const KernelForm& form,
                         const Range& range) const {
    KernelObjects::Entry& object = objects.get(form, ways_);
    cl_kernel kernel = object.kernel();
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
        case 'w': {
            const Word word = *static_cast<const Word*>(slot.pointer);
            if (std::exchange(object.values[i], std::nullopt) != word) {
                check(clSetKernelArg(kernel, i, slot.size, &word), "clSetKernelArg");
            }
            object.values[i] = word;
            break;
        }
        default:
            check(clSetKernelArg(kernel, i, slot.size, slot.pointer), "clSetKernelArg");
        }
    }
    if (!reached_.empty()) {
        check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, reached_.size_bytes(),
                                  reached_.data()),
              "clSetKernelExecInfo");
    }
    const bool has_offset = range.global_offset() != Range::Sizes{};
    check(clEnqueueNDRangeKernel(
              to.queue(), kernel, range.dimensions(),
              has_offset ? range.global_offset().data() : nullptr, range.global_size().data(),
              range.has_local() ? range.local_size().data() : nullptr, 0, nullptr, to.event()),
          "clEnqueueNDRangeKernel");
}

} // namespace clmulti::detail
