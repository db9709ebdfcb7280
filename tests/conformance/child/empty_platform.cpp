// An installable driver whose one platform has no device, like a GPU driver without its card.
#include "support/opencl.hpp"

#include <CL/cl_icd.h>

#include <cstdio>
#include <cstring>
#include <string_view>

namespace {

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info what, size_t room, void* to,
                     size_t* size) {
    const char* text = what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "OpenCL 1.2 Empty";
    if (size != nullptr) {
        *size = std::strlen(text) + 1;
    }
    std::snprintf(static_cast<char*>(to), to != nullptr ? room : 0, "%s", text);
    return CL_SUCCESS;
}

cl_int device_ids(cl_platform_id /*platform*/, cl_device_type /*type*/, cl_uint /*room*/,
                  cl_device_id* /*devices*/, cl_uint* count) {
    std::puts("the empty platform was asked");
    if (count != nullptr) {
        *count = 0;
    }
    return CL_DEVICE_NOT_FOUND;
}

cl_int platform_ids(cl_uint /*room*/, cl_platform_id* platforms, cl_uint* count) {
    static cl_icd_dispatch table{};
    static cl_icd_dispatch* platform = &table;
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = device_ids;
    if (platforms != nullptr) {
        *platforms = reinterpret_cast<cl_platform_id>(&platform);
    }
    if (count != nullptr) {
        *count = 1;
    }
    return CL_SUCCESS;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): OpenCL's name
void* clGetExtensionFunctionAddress(const char* name) {
    if (std::string_view(name) == "clIcdGetPlatformIDsKHR") {
        return reinterpret_cast<void*>(platform_ids);
    }
    return std::string_view(name) == "clGetPlatformInfo" ? reinterpret_cast<void*>(platform_info)
                                                         : nullptr;
}
