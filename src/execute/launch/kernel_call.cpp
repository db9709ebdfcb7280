#include "execute/launch/kernel_call.hpp"

#include "common/slab_address.hpp"

#include <bit>

namespace clmulti::detail {
namespace {

using SlotWay = ArgumentSlot::Way;

const void* pointer_in(std::uint64_t word) {
    return std::bit_cast<const void*>(static_cast<std::uintptr_t>(word));
}

cl_int set_argument(cl_kernel kernel, cl_uint index, const ArgumentSlot& slot) {
    const void* pointer = pointer_in(slot.content);
    switch (slot.way) {
    case SlotWay::Bytes:
        return clSetKernelArg(kernel, index, slot.size, pointer);
    case SlotWay::Number:
        return clSetKernelArg(kernel, index, slot.size, &slot.content);
    case SlotWay::Local:
        return clSetKernelArg(kernel, index, slot.content, nullptr);
    case SlotWay::Memory:
        return clSetKernelArg(kernel, index, sizeof pointer, &pointer);
    default:
        return clSetKernelArgSVMPointer(kernel, index, pointer);
    }
}

/// Bytes behind an address may have changed, and a `cl_mem`'s handle may be another's by now.
bool stays_valid(const ArgumentSlot& slot) {
    return slot.way != SlotWay::Bytes && (slot.way != SlotWay::Memory || slot.content == 0);
}

} // namespace

KernelObjects::Object& KernelObjects::get(const KernelForm& form, std::uint64_t svm_arguments,
                                          bool declares_svm, std::size_t svm_frees) {
    const auto found = std::ranges::find_if(objects_, [&](const Object& each) {
        return each.form == &form && each.declares_svm == declares_svm &&
               each.svm_arguments == svm_arguments;
    });
    Object& object = found != objects_.end() ? *found : objects_.emplace_back();
    if (object.kernel() == nullptr || object.svm_frees != svm_frees) {
        const std::string name = query<CL_KERNEL_FUNCTION_NAME>(form.kernel);
        object = {
            &form, svm_arguments, declares_svm,
            create<cl::Kernel>("clCreateKernel", clCreateKernel, form.program(), name.c_str()),
            svm_frees};
    }
    return object;
}

void KernelCall::argument(const Parameter& parameter, const Word* words) {
    if (parameter.kind == Parameter::Kind::Local) {
        local(*words);
    } else if (parameter.kind == Parameter::Kind::Value && parameter.size <= sizeof(Word)) {
        number(*words, parameter.size);
    } else if (parameter.kind == Parameter::Kind::Value) {
        value(words, parameter.size);
    } else if (parameter.kind == Parameter::Kind::Sampler) {
        value(words, sizeof(cl_sampler));
    } else {
        svm(pointer_in(*words));
    }
}

void KernelCall::slabs(const Enqueuer& to, std::span<void* const> addresses) {
    for (std::size_t i = 0; i < most_slabs_in_a_launch; ++i) {
        const void* address = i < addresses.size() ? addresses[i] : nullptr;
        memory(address != nullptr ? to.slabs().slab_at(address) : nullptr);
        const std::array<std::uint32_t, 2> padded{slab_number(address)};
        number(std::bit_cast<std::uint64_t>(padded), sizeof padded[0]);
    }
}

void KernelCall::set_arguments(KernelObjects::Object& object) const {
    // A slot of bytes never counts as set.
    object.arguments.resize(slots_.size(), {Way::Bytes});
    for (cl_uint i = 0; i < slots_.size(); ++i) {
        if (slots_[i] != object.arguments[i] || !stays_valid(slots_[i])) {
            object.arguments[i].way = Way::Bytes;
            check(set_argument(object.kernel(), i, slots_[i]), "setting a kernel argument");
            object.arguments[i] = slots_[i];
        }
    }
    if (!std::ranges::equal(reached_, object.declared)) {
        object.declared.clear();
        check(clSetKernelExecInfo(object.kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                  reached_.size_bytes(), reached_.data()),
              "clSetKernelExecInfo");
        object.declared.assign(reached_.begin(), reached_.end());
    }
}

void KernelCall::enqueue(const Enqueuer& to, KernelObjects& objects, const KernelForm& form,
                         const Range& range) const {
    KernelObjects::Object& object =
        objects.get(form, svm_arguments_, !reached_.empty(), to.svm_frees());
    set_arguments(object);
    const Range::Sizes& offset = range.global_offset();
    const bool has_offset = (offset[0] | offset[1] | offset[2]) != 0;
    check(clEnqueueNDRangeKernel(
              to.queue(), object.kernel(), range.dimensions(), has_offset ? offset.data() : nullptr,
              range.global_size().data(), range.has_local() ? range.local_size().data() : nullptr,
              needed_ != nullptr ? 1 : 0, needed_ != nullptr ? &needed_ : nullptr, to.event()),
          "clEnqueueNDRangeKernel");
}

} // namespace clmulti::detail
