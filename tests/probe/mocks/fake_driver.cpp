// An OpenCL driver with one awkwardly named GPU that cannot be opened. FAKE_DRIVER says how it
// fails: `hang` or `crash`, followed by `-loading` or `-opening`; otherwise with an error.
#include <CL/cl_icd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include <unistd.h>

namespace {

struct Object {
    const cl_icd_dispatch* dispatch;
};

cl_icd_dispatch table;
Object the_platform{&table};
Object the_device{&table};

void misbehave(const std::string& moment) {
    const char* fault = std::getenv("FAKE_DRIVER");
    if (fault != nullptr && fault == "crash-" + moment) {
        std::fputs("fake driver: giving up\n", stderr);
        std::abort();
    }
    while (fault != nullptr && fault == "hang-" + moment) {
        pause();
    }
}

cl_int answer(const void* data, size_t size, void* value, size_t* size_out) {
    if (value != nullptr) {
        std::memcpy(value, data, size);
    }
    if (size_out != nullptr) {
        *size_out = size;
    }
    return CL_SUCCESS;
}

cl_int answer_text(const char* text, void* value, size_t* size_out) {
    return answer(text, std::strlen(text) + 1, value, size_out);
}

template <class Handle> cl_int list_one(Object& object, Handle* handles, cl_uint* count) {
    if (handles != nullptr) {
        *handles = reinterpret_cast<Handle>(&object);
    }
    if (count != nullptr) {
        *count = 1;
    }
    return CL_SUCCESS;
}

cl_int platform_info(cl_platform_id, cl_platform_info name, size_t, void* value, size_t* size) {
    switch (name) {
    case CL_PLATFORM_EXTENSIONS:
        return answer_text("cl_khr_icd", value, size);
    case CL_PLATFORM_VERSION:
        return answer_text("OpenCL 1.2 fake", value, size);
    default:
        return answer_text("Fake", value, size);
    }
}

cl_int device_info(cl_device_id, cl_device_info name, size_t room, void* value, size_t* size) {
    const Object* platform = &the_platform;
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    const cl_ulong number = 1;
    switch (name) {
    case CL_DEVICE_NAME:
        return answer_text("<script>\x1b[2J\xff|*fake*", value, size);
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
    case CL_DEVICE_VENDOR:
    case CL_DEVICE_EXTENSIONS:
        return answer_text("OpenCL 1.2 fake", value, size);
    case CL_DEVICE_PLATFORM:
        return answer(&platform, sizeof(void*), value, size);
    case CL_DEVICE_TYPE:
        return answer(&type, sizeof(type), value, size);
    default:
        return answer(&number, room < sizeof(number) ? room : sizeof(number), value, size);
    }
}

cl_int list_platforms(cl_uint, cl_platform_id* platforms, cl_uint* count) {
    misbehave("loading");
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceInfo = device_info;
    table.clGetDeviceIDs = [](cl_platform_id, cl_device_type, cl_uint, cl_device_id* devices,
                              cl_uint* found) { return list_one(the_device, devices, found); };
    table.clRetainDevice = table.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
    table.clCreateContext = [](const cl_context_properties*, cl_uint, const cl_device_id*, auto,
                               void*, cl_int* status) -> cl_context {
        misbehave("opening");
        *status = CL_DEVICE_NOT_AVAILABLE;
        return nullptr;
    };
    return list_one(the_platform, platforms, count);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the loader looks for this name
void* clGetExtensionFunctionAddress(const char* name) {
    if (std::strcmp(name, "clGetPlatformInfo") == 0) {
        return reinterpret_cast<void*>(platform_info);
    }
    return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0
               ? reinterpret_cast<void*>(list_platforms)
               : nullptr;
}
