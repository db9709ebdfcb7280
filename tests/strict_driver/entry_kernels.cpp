// OpenCL's entry points that make kernels, set their arguments and launch them.
#include "strict_driver/submit.hpp"

#include <array>
#include <cstring>

namespace strict {
namespace {

/// Without argument info a parameter counts as read, which can miss a race but not invent one.
KernelParameter parameter_of(cl_kernel kernel, cl_uint index) {
    std::array<char, 256> name{};
    cl_kernel_arg_type_qualifier qualifier = CL_KERNEL_ARG_TYPE_CONST;
    cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_CONSTANT;
    const auto ask = [&](cl_kernel_arg_info what, auto& value) {
        REAL(clGetKernelArgInfo)(kernel, index, what, sizeof(value), &value, nullptr);
    };
    ask(CL_KERNEL_ARG_NAME, name);
    ask(CL_KERNEL_ARG_TYPE_QUALIFIER, qualifier);
    ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER, space);
    return {name.data(),
            space == CL_KERNEL_ARG_ADDRESS_GLOBAL && (qualifier & CL_KERNEL_ARG_TYPE_CONST) == 0 &&
                !std::string_view(name.data()).starts_with("source"),
            name[0] != 0 && space == CL_KERNEL_ARG_ADDRESS_CONSTANT};
}

void adopt_kernel(Machine& machine, cl_kernel handle) {
    std::array<char, 256> name{};
    cl_uint count = 0;
    KernelState& kernel = machine.kernels[handle];
    clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
    clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof(count), &count, nullptr);
    clGetKernelInfo(handle, CL_KERNEL_CONTEXT, sizeof(cl_context), &kernel.context, nullptr);
    kernel.name = name.data();
    for (cl_uint index = 0; index < count; ++index) {
        KernelParameter parameter = parameter_of(handle, index);
        bool& original_writes = machine.written_parameters[{kernel.name, index}];
        if (parameter.name.starts_with("clmulti_base")) {
            // The form that takes offsets has lost the names and qualifiers of its pointers.
            parameter.may_write = original_writes;
        } else if (!parameter.name.starts_with("clmulti_") && parameter.may_write) {
            original_writes = true;
        }
        kernel.parameters.push_back(parameter);
    }
    kernel.real = {handle, REAL(clReleaseKernel)};
    machine.retain(handle, "cl_kernel");
}

/// Runs `change` on a kernel's state, once it is known that this thread may.
template <class Change> cl_int with_kernel(Call& call, cl_kernel handle, Change change) {
    const auto known = call.machine.kernels.find(handle);
    if (known == call.machine.kernels.end()) {
        call.machine.violation("a released or unknown kernel was used");
        return CL_INVALID_KERNEL;
    }
    call.machine.check_setter(known->second);
    return change(known->second);
}

template <class Change> cl_int set_on_kernel(Call& call, cl_kernel handle, Change change) {
    return call.fails() ? injected_status : with_kernel(call, handle, change);
}

std::vector<Access> accesses_of(Machine& machine, const KernelState& kernel) {
    std::vector<Access> accesses;
    for (const auto& [index, argument] : kernel.arguments) {
        if (const auto& memory = argument.memory) {
            accesses.push_back(
                {memory, memory->extent, kernel.parameters[index].may_write, memory->is_svm()});
        }
    }
    for (const void* pointer : kernel.declared) {
        if (const auto memory = machine.svm_at(address_of(pointer))) {
            accesses.push_back({memory, memory->extent, true, true});
        } else {
            machine.violation(kernel.name + " has an address declared that is not SVM");
        }
    }
    return accesses;
}

cl_int restore_arguments(const KernelState& kernel) {
    cl_kernel handle = kernel.real.get();
    for (const auto& [index, argument] : kernel.arguments) {
        const void* value = argument.value.empty() ? nullptr : argument.value.data();
        const cl_int status = argument.svm
                                  ? REAL(clSetKernelArgSVMPointer)(handle, index, *argument.svm)
                                  : REAL(clSetKernelArg)(handle, index, argument.size, value);
        if (status != CL_SUCCESS) {
            return status;
        }
    }
    return kernel.declared.empty()
               ? CL_SUCCESS
               : REAL(clSetKernelExecInfo)(handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                           kernel.declared.size() * sizeof(void*),
                                           kernel.declared.data());
}

std::vector<size_t> sizes_at(const size_t* given, cl_uint count) {
    return {given, given == nullptr ? given : given + count};
}

const size_t* or_null(const std::vector<size_t>& sizes) {
    return sizes.empty() ? nullptr : sizes.data();
}

} // namespace
} // namespace strict

using namespace strict;

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
    ENTER(clCreateKernel, program, name, status);
    cl_kernel kernel = call.fails() ? refuse(status, injected_status)
                                    : REAL(clCreateKernel)(program, name, status);
    if (kernel != nullptr) {
        adopt_kernel(call.machine, kernel);
    }
    return kernel;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels,
                                cl_uint* count) {
    ENTER(clCreateKernelsInProgram, program, room, kernels, count);
    cl_uint made = 0;
    const cl_int status = call.fails()
                              ? injected_status
                              : REAL(clCreateKernelsInProgram)(program, room, kernels, &made);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels != nullptr && i < made; ++i) {
        adopt_kernel(call.machine, kernels[i]);
    }
    if (count != nullptr) {
        *count = made;
    }
    return status;
}

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
    ENTER(clSetKernelArg, handle, index, size, value);
    return set_on_kernel(call, handle, [&](KernelState& kernel) {
        KernelArgument argument;
        argument.size = size;
        if (value != nullptr) {
            const auto* bytes = static_cast<const std::byte*>(value);
            argument.value.assign(bytes, bytes + size);
        }
        if (value != nullptr && size == sizeof(cl_mem)) {
            const void* buffer = nullptr;
            std::memcpy(&buffer, value, size);
            const auto known = call.machine.buffers.find(buffer);
            argument.memory = known == call.machine.buffers.end() ? nullptr : known->second;
        }
        const cl_int status = REAL(clSetKernelArg)(handle, index, size, value);
        if (status == CL_SUCCESS) {
            kernel.arguments[index] = std::move(argument);
        }
        return status;
    });
}

cl_int clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
    ENTER(clSetKernelArgSVMPointer, handle, index, pointer);
    call.machine.check_version_2(call.name);
    return set_on_kernel(call, handle, [&](KernelState& kernel) {
        const auto memory = call.machine.svm_at(address_of(pointer));
        if (pointer != nullptr && !memory) {
            call.machine.violation(kernel.name + " was given an address outside all SVM");
        }
        const cl_int status = REAL(clSetKernelArgSVMPointer)(handle, index, pointer);
        if (status == CL_SUCCESS) {
            kernel.arguments[index] = {0, {}, pointer, memory};
        }
        return status;
    });
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info what, size_t size,
                           const void* value) {
    ENTER(clSetKernelExecInfo, handle, what, size, value);
    call.machine.check_version_2(call.name);
    return set_on_kernel(call, handle, [&](KernelState& kernel) {
        const cl_int status = REAL(clSetKernelExecInfo)(handle, what, size, value);
        if (status == CL_SUCCESS && what == CL_KERNEL_EXEC_INFO_SVM_PTRS) {
            const auto* pointers = static_cast<void* const*>(value);
            kernel.declared.assign(pointers, pointers + size / sizeof(void*));
        }
        return status;
    });
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* waits, cl_event* event) {
    ENTER(clEnqueueNDRangeKernel, queue, handle, dimensions, offset, global, local, count, waits,
          event);
    return with_kernel(call, handle, [&](KernelState& kernel) {
        kernel.setter = {};
        const LaunchShape shape{sizes_at(offset, dimensions), sizes_at(global, dimensions),
                                sizes_at(local, dimensions)};
        if (const cl_int refusal = call.machine.check_launch(kernel, shape)) {
            return refusal;
        }
        auto launch = [=, &machine = call.machine](const Command& command) {
            machine.check_tables(command, kernel, shape);
            const cl_int status = restore_arguments(kernel);
            return status != CL_SUCCESS
                       ? status
                       : REAL(clEnqueueNDRangeKernel)(queue, handle, dimensions,
                                                      or_null(shape.offset), or_null(shape.global),
                                                      or_null(shape.local), 0, nullptr, nullptr);
        };
        return submit(call, {queue, count, waits, event}, accesses_of(call.machine, kernel),
                      std::move(launch), kernel.name);
    });
}

// NOLINTEND(readability-identifier-naming)
