// Making and releasing contexts, queues and memory.
#include "layer/calls/entry.hpp"
#include "layer/state/buffer.hpp"

namespace clmulti::detail::layer {
namespace {

template <auto Entry, class... Rest> cl_context create_context(Rest... arguments) {
    cl_context context = (driver.*Entry)(arguments...);
    if (context != nullptr) {
        Registry<Context>::add(context);
    }
    return context;
}

/// The core's queues, programs and memory all hold references of the driver's.
cl_int get_context_info(cl_context handle, cl_uint name, std::size_t room, void* value,
                        std::size_t* size) {
    Context* context =
        name == CL_CONTEXT_REFERENCE_COUNT ? Registry<Context>::find(handle) : nullptr;
    const auto is_held_by_layer = [&] {
        const Lock lock(context->mutex);
        context->forget_ended_queues();
        return context->runtime.core() != nullptr || !context->ends_of_released_queues.empty();
    };
    if (context != nullptr && is_held_by_layer()) {
        return Question{room, value, size}.answer(
            static_cast<cl_uint>(Registry<Context>::references(handle)));
    }
    return driver.clGetContextInfo(handle, name, room, value, size);
}

template <auto Entry, class Properties>
cl_command_queue make_queue(cl_context handle, cl_device_id device, Properties properties,
                            cl_int* status) {
    cl_command_queue queue = (driver.*Entry)(handle, device, properties, status);
    Context* context = queue != nullptr ? Registry<Context>::find(handle) : nullptr;
    if (context != nullptr) {
        const auto given =
            ask<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
        // A queue on the device takes no commands from the host, and may be handed out twice.
        if ((given & CL_QUEUE_ON_DEVICE) == 0) {
            Registry<Queue>::add(queue, *context, device, given);
        }
    }
    return queue;
}

/// A release flushes the queue, even where the driver is not told of it.
cl_int release_queue(cl_command_queue queue) {
    if (Registry<Queue>::references(queue) == 1) {
        driver.clFlush(queue);
    }
    return release_object<Queue, &Table::clReleaseCommandQueue>(queue);
}

cl_int set_queue_property(cl_command_queue handle, cl_command_queue_properties properties,
                          cl_bool enable, cl_command_queue_properties* old) {
    if (const Queue* queue = Registry<Queue>::find(handle)) {
        Lock lock(queue->context->mutex);
        queue->context->stop_deferring(lock);
    }
    return driver.clSetCommandQueueProperty(handle, properties, enable, old);
}

/// No device has so much, so the driver will refuse it whatever the layer holds.
constexpr std::size_t impossible_bytes = SIZE_MAX / 4;

void make_room_for(std::size_t bytes) {
    Context::make_room_for(bytes < impossible_bytes ? bytes : 0);
}

/// For images and SVM, whose first use is not followed.
void note_other_memory(std::size_t bytes) {
    Headroom::note_created(bytes);
    Headroom::note_first_use(bytes);
}

void note_image(cl_mem image, std::size_t bytes) {
    const auto note_freed = [](cl_mem /*image*/, void* size) {
        Headroom::note_freed(std::bit_cast<std::uintptr_t>(size));
    };
    note_other_memory(bytes);
    driver.clSetMemObjectDestructorCallback(image, note_freed, std::bit_cast<void*>(bytes));
}

cl_mem note_buffer(cl_mem buffer, cl_context handle, cl_mem_flags flags, std::size_t size) {
    constexpr cl_mem_flags standard = (CL_MEM_HOST_NO_ACCESS << 1) - 1;
    Context* context = buffer != nullptr ? Registry<Context>::find(handle) : nullptr;
    // A buffer that has no record stays the driver's.
    if (context != nullptr && (flags & ~standard) == 0) {
        Registry<Buffer>::add(buffer, *context, flags, size);
    }
    return buffer;
}

cl_mem make_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                   cl_int* status) {
    make_room_for(size);
    return note_buffer(driver.clCreateBuffer(context, flags, size, host, status), context, flags,
                       size);
}

cl_mem make_buffer_with(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                        std::size_t size, void* host, cl_int* status) {
    make_room_for(size);
    cl_mem buffer =
        driver.clCreateBufferWithProperties(context, properties, flags, size, host, status);
    return properties == nullptr || *properties == 0 ? note_buffer(buffer, context, flags, size)
                                                     : buffer;
}

void leave_to_driver(cl_mem memory) {
    if (Buffer* buffer = Registry<Buffer>::find(memory)) {
        Context& context = *buffer->context;
        Lock lock(context.mutex);
        const bool was_deferred = buffer->is_admitted();
        buffer->leave_to_driver();
        if (was_deferred) {
            context.await(lock, context.everything());
        }
    }
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info, cl_int* status) {
    Buffer* whole = Registry<Buffer>::find(handle);
    if (whole != nullptr && whole->context->runtime.sub_buffers_race()) {
        // The core would enqueue its commands on another thread.
        leave_to_driver(handle);
    }
    cl_mem part = driver.clCreateSubBuffer(handle, flags, type, info, status);
    if (part == nullptr || whole == nullptr) {
        return part;
    }
    if (type == CL_BUFFER_CREATE_TYPE_REGION && &whole->whole() == whole &&
        Registry<Buffer>::find(part) == nullptr) {
        const auto& region = *static_cast<const cl_buffer_region*>(info);
        Registry<Buffer>::add(part, *whole, flags,
                              ByteRange{region.origin, region.origin + region.size});
    } else {
        // Some drivers hand out one sub-buffer twice, with a reference for each time.
        leave_to_driver(handle);
    }
    return part;
}

/// At the most.
std::size_t bytes_of(const cl_image_desc& image) {
    constexpr std::size_t largest_pixel = 16;
    const cl_mem_object_type type = image.image_type;
    const bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    const bool has_rows =
        is_3d || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const bool is_array =
        type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    return largest_pixel * image.image_width * (has_rows ? image.image_height : 1) *
           (is_3d ? image.image_depth : 1) * (is_array ? image.image_array_size : 1);
}

/// An image may lie in a buffer's memory.
template <auto Entry, class... Properties>
cl_mem create_image(cl_context context, Properties... properties, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* description, void* host,
                    cl_int* status) {
    std::size_t bytes = 0;
    if (description != nullptr) {
        leave_to_driver(description->buffer);
        bytes = description->buffer == nullptr ? bytes_of(*description) : 0;
        make_room_for(bytes);
    }
    cl_mem image =
        (driver.*Entry)(context, properties..., flags, format, description, host, status);
    if (image != nullptr && bytes > 0) {
        note_image(image, bytes);
    }
    return image;
}

/// The callback says that no command uses the buffer any more, which only the driver can time.
cl_int set_destructor_callback(cl_mem memory, void (*callback)(cl_mem, void*), void* data) {
    leave_to_driver(memory);
    return driver.clSetMemObjectDestructorCallback(memory, callback, data);
}

cl_int get_memory_info(cl_mem handle, cl_uint name, std::size_t room, void* value,
                       std::size_t* size) {
    const cl_int status = driver.clGetMemObjectInfo(handle, name, room, value, size);
    const Buffer* buffer =
        name == CL_MEM_REFERENCE_COUNT && status == CL_SUCCESS && value != nullptr
            ? Registry<Buffer>::find(handle)
            : nullptr;
    if (buffer != nullptr) {
        const Lock lock(buffer->context->mutex);
        *static_cast<cl_uint*>(value) -= buffer->is_wrapped() ? 1 : 0;
    }
    return status;
}

void* allocate_svm(cl_context handle, cl_svm_mem_flags flags, std::size_t size,
                   unsigned alignment) {
    make_room_for(size);
    void* memory = driver.clSVMAlloc(handle, flags, size, alignment);
    if (Context* context = memory != nullptr ? Registry<Context>::find(handle) : nullptr) {
        const Lock lock(context->mutex);
        // A command may have freed what was there.
        Headroom::note_freed(context->own_svm.remove(memory));
        context->own_svm.add(memory, size);
        note_other_memory(size);
    }
    return memory;
}

void free_svm(cl_context handle, void* memory) {
    if (Context* context = Registry<Context>::find(handle)) {
        const Lock lock(context->mutex);
        Headroom::note_freed(context->own_svm.remove(memory));
    }
    driver.clSVMFree(handle, memory);
}

} // namespace

void intercept_objects() {
    using Notify = void (*)(const char*, const void*, std::size_t, void*);
    intercept<&Table::clCreateContext,
              create_context<&Table::clCreateContext, const cl_context_properties*, cl_uint,
                             const cl_device_id*, Notify, void*, cl_int*>>();
    intercept<&Table::clCreateContextFromType,
              create_context<&Table::clCreateContextFromType, const cl_context_properties*,
                             cl_device_type, Notify, void*, cl_int*>>();
    intercept_references<Context, &Table::clRetainContext, &Table::clReleaseContext>();
    intercept<&Table::clGetContextInfo, get_context_info>();

    intercept<&Table::clCreateCommandQueue,
              make_queue<&Table::clCreateCommandQueue, cl_command_queue_properties>>();
    intercept<&Table::clCreateCommandQueueWithProperties,
              make_queue<&Table::clCreateCommandQueueWithProperties, const cl_queue_properties*>>();
    intercept<&Table::clRetainCommandQueue, retain_object<Queue, &Table::clRetainCommandQueue>>();
    intercept<&Table::clReleaseCommandQueue, release_queue>();
    intercept<&Table::clSetCommandQueueProperty, set_queue_property>();

    intercept<&Table::clCreateBuffer, make_buffer>();
    intercept<&Table::clCreateBufferWithProperties, make_buffer_with>();
    intercept<&Table::clCreateSubBuffer, create_sub_buffer>();
    intercept<&Table::clCreateImage, create_image<&Table::clCreateImage>>();
    intercept<&Table::clCreateImageWithProperties,
              create_image<&Table::clCreateImageWithProperties, const cl_mem_properties*>>();
    intercept_references<Buffer, &Table::clRetainMemObject, &Table::clReleaseMemObject>();
    intercept<&Table::clSetMemObjectDestructorCallback, set_destructor_callback>();
    intercept<&Table::clGetMemObjectInfo, get_memory_info>();
    intercept<&Table::clSVMAlloc, allocate_svm>();
    intercept<&Table::clSVMFree, free_svm>();
}

} // namespace clmulti::detail::layer
