// OpenCL's entry points that make, retain and release objects.
#include "strict_driver/machine.hpp"

namespace strict {
namespace {

template <class Create>
auto create_counted(Call& call, const char* type, cl_int* status, Create create) {
    const auto handle = call.fails() ? refuse(status, injected_status) : create();
    if (handle != nullptr) {
        call.machine.retain(handle, type);
    }
    return handle;
}

cl_command_queue adopt_queue(Call& call, cl_context context, cl_device_id device,
                             cl_command_queue_properties properties, cl_int* status) {
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        return refuse(status, CL_INVALID_QUEUE_PROPERTIES);
    }
    cl_command_queue handle = create_counted(call, "cl_command_queue", status, [&] {
        return REAL(clCreateCommandQueue)(context, device, properties, status);
    });
    if (handle != nullptr) {
        Queue& queue = call.machine.queues.emplace_back();
        queue.real = {handle, REAL(clReleaseCommandQueue)};
        queue.context = context;
        queue.device = device;
        queue.profiling = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
        queue.index = call.machine.queues.size() - 1;
    }
    return handle;
}

cl_mem adopt_buffer(Machine& machine, cl_mem handle, Memory memory) {
    if (handle != nullptr) {
        memory.buffer = handle;
        memory.real = std::shared_ptr<_cl_mem>(handle, REAL(clReleaseMemObject));
        machine.buffers[handle] = std::make_shared<Memory>(std::move(memory));
    }
    return handle;
}

bool is_of_cpus(cl_context context) {
    cl_device_type type = 0;
    REAL(clGetDeviceInfo)(devices_of(context).front(), CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    return type == CL_DEVICE_TYPE_CPU;
}

/// For types whose one real reference belongs to the model.
cl_int retain_modelled(Call& call, const void* handle, const char* type) {
    if (!call.machine.counts.contains(handle)) {
        call.machine.violation(std::string("a released ") + type + " was retained");
        return CL_INVALID_VALUE;
    }
    call.machine.retain(handle, type);
    return CL_SUCCESS;
}

cl_int release_modelled(Call& call, const void* handle, const char* type) {
    return call.machine.release(handle, type) ? CL_SUCCESS : CL_INVALID_VALUE;
}

} // namespace
} // namespace strict

using namespace strict;

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* user,
                           cl_int* status) {
    ENTER(clCreateContext, properties, count, devices, notify, user, status);
    return create_counted(call, "cl_context", status, [&] {
        return REAL(clCreateContext)(properties, count, devices, notify, user, status);
    });
}

cl_int clRetainContext(cl_context context) {
    ENTER(clRetainContext, context);
    call.machine.retain(context, "cl_context");
    return REAL(clRetainContext)(context);
}

cl_int clReleaseContext(cl_context context) {
    ENTER(clReleaseContext, context);
    return call.machine.release(context, "cl_context") ? REAL(clReleaseContext)(context)
                                                       : CL_INVALID_CONTEXT;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
    ENTER(clCreateCommandQueue, context, device, properties, status);
    return adopt_queue(call, context, device, properties, status);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* list,
                                                    cl_int* status) {
    ENTER(clCreateCommandQueueWithProperties, context, device, list, status);
    call.machine.check_version_2(call.name);
    const bool given = list != nullptr && list[0] == CL_QUEUE_PROPERTIES;
    return adopt_queue(call, context, device, given ? list[1] : 0, status);
}

cl_int clRetainCommandQueue(cl_command_queue queue) {
    ENTER(clRetainCommandQueue, queue);
    return retain_modelled(call, queue, "cl_command_queue");
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
    ENTER(clReleaseCommandQueue, queue);
    if (Queue* known = call.machine.queue_of(queue)) {
        call.machine.flush(*known);
    }
    return release_modelled(call, queue, "cl_command_queue");
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
    ENTER(clCreateBuffer, context, flags, size, host, status);
    if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0 && call.machine.settings.refuse_pinned) {
        return refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    if (const cl_int refusal = call.machine.check_allocation(context, size)) {
        return refuse(status, refusal);
    }
    const cl_mem_flags pinning_flag = call.machine.facts.pinning_flag;
    if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0 && (flags & pinning_flag) != pinning_flag) {
        call.machine.violation("memory that was meant to be pinned is taken from the device");
    }
    flags &= ~pinning_flag;
    const auto svm = call.machine.svm_at(address_of(host));
    if ((flags & CL_MEM_USE_HOST_PTR) != 0 && svm && svm->extent.begin != address_of(host)) {
        call.machine.violation("a cl_mem was made inside an SVM allocation, not at its start");
    }
    Memory memory;
    memory.context = context;
    memory.extent = {0, size};
    memory.is_pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
    cl_mem handle = create_counted(call, "cl_mem", status, [&] {
        return REAL(clCreateBuffer)(context, flags, size, host, status);
    });
    return adopt_buffer(call.machine, handle, memory);
}

cl_mem clCreateSubBuffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* status) {
    ENTER(clCreateSubBuffer, whole, flags, type, info, status);
    const auto* region = static_cast<const cl_buffer_region*>(info);
    Memory memory;
    memory.parent = call.machine.access_to(whole, false).memory;
    memory.context = memory.parent->context;
    memory.extent = {region->origin, region->size};
    cl_mem handle = create_counted(call, "cl_mem", status, [&] {
        return REAL(clCreateSubBuffer)(whole, flags, type, info, status);
    });
    return adopt_buffer(call.machine, handle, memory);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
    ENTER(clCreateImage, context, flags, format, shape, host, status);
    return refuse(status, CL_INVALID_OPERATION);
}

cl_int clRetainMemObject(cl_mem memory) {
    ENTER(clRetainMemObject, memory);
    return retain_modelled(call, memory, "cl_mem");
}

cl_int clReleaseMemObject(cl_mem memory) {
    ENTER(clReleaseMemObject, memory);
    return memory == nullptr ? CL_INVALID_MEM_OBJECT : release_modelled(call, memory, "cl_mem");
}

void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    ENTER(clSVMAlloc, context, flags, size, alignment);
    if (!call.machine.facts.has_svm) {
        call.machine.violation("SVM was allocated on a device that has none");
    }
    if (call.machine.facts.spreads_shared_svm && devices_of(context).size() > 1) {
        call.machine.violation("SVM of a context of several GPUs is not in one's own memory");
    }
    if (call.machine.check_allocation(context, size) != CL_SUCCESS ||
        call.machine.check_room(size) != CL_SUCCESS) {
        return nullptr;
    }
    void* pointer = create_counted(call, "SVM allocation", nullptr, [&] {
        return REAL(clSVMAlloc)(context, flags, size, alignment);
    });
    if (pointer != nullptr) {
        auto memory = std::make_shared<Memory>();
        memory->context = context;
        memory->extent = {address_of(pointer), size};
        memory->is_host_memory =
            call.machine.settings.pose == Pose::Themselves && is_of_cpus(context);
        REAL(clRetainContext)(context);
        memory->real = {pointer, [context](void* start) {
                            REAL(clSVMFree)(context, start);
                            REAL(clReleaseContext)(context);
                        }};
        call.machine.svm[address_of(pointer)] = memory;
    }
    return pointer;
}

void clSVMFree(cl_context context, void* pointer) {
    ENTER(clSVMFree, context, pointer);
    if (pointer != nullptr && call.machine.release(pointer, "SVM allocation")) {
        const auto memory = call.machine.svm.extract(address_of(pointer)).mapped();
        if (memory->context != context || !call.machine.counts.contains(context)) {
            call.machine.violation("SVM was freed through a released or wrong context");
        }
        memory->freed = true;
        call.machine.check_unused(*memory);
    }
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
    ENTER(clCreateProgramWithSource, context, count, texts, lengths, status);
    return create_counted(call, "cl_program", status, [&] {
        return REAL(clCreateProgramWithSource)(context, count, texts, lengths, status);
    });
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* lengths, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
    ENTER(clCreateProgramWithBinary, context, count, devices, lengths, binaries, statuses, status);
    return create_counted(call, "cl_program", status, [&] {
        return REAL(clCreateProgramWithBinary)(context, count, devices, lengths, binaries, statuses,
                                               status);
    });
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id* devices,
                         const char* flags, cl_uint part_count, const cl_program* parts,
                         void (*notify)(cl_program, void*), void* user, cl_int* status) {
    ENTER(clLinkProgram, context, count, devices, flags, part_count, parts, notify, user, status);
    return create_counted(call, "cl_program", status, [&] {
        return REAL(clLinkProgram)(context, count, devices, flags, part_count, parts, notify, user,
                                   status);
    });
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* flags, void (*notify)(cl_program, void*), void* user) {
    ENTER(clBuildProgram, program, count, devices, flags, notify, user);
    if (call.fails()) {
        return injected_status;
    }
    const std::string_view given = flags != nullptr ? flags : "";
    if (call.machine.facts.is_version_1_2 && given.find("-cl-std=CL") != given.npos &&
        given.find("-cl-std=CL1.") == given.npos) {
        return CL_INVALID_BUILD_OPTIONS;
    }
    call.lock.unlock();
    const std::string with_info = std::string(given) + " -cl-kernel-arg-info";
    return REAL(clBuildProgram)(program, count, devices, with_info.c_str(), notify, user);
}

cl_int clRetainProgram(cl_program program) {
    ENTER(clRetainProgram, program);
    call.machine.retain(program, "cl_program");
    return REAL(clRetainProgram)(program);
}

cl_int clReleaseProgram(cl_program program) {
    ENTER(clReleaseProgram, program);
    return call.machine.release(program, "cl_program") ? REAL(clReleaseProgram)(program)
                                                       : CL_INVALID_PROGRAM;
}

cl_int clRetainKernel(cl_kernel kernel) {
    ENTER(clRetainKernel, kernel);
    return retain_modelled(call, kernel, "cl_kernel");
}

cl_int clReleaseKernel(cl_kernel kernel) {
    ENTER(clReleaseKernel, kernel);
    return release_modelled(call, kernel, "cl_kernel");
}

cl_int clRetainEvent(cl_event event) {
    ENTER(clRetainEvent, event);
    return retain_modelled(call, event, "cl_event");
}

cl_int clReleaseEvent(cl_event event) {
    ENTER(clReleaseEvent, event);
    return release_modelled(call, event, "cl_event");
}

// NOLINTEND(readability-identifier-naming)
