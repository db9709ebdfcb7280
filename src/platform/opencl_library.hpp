// Finds a function in the system's OpenCL library, which may be too old to have it.
#pragma once

#if defined(_WIN32)
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace clmulti::detail {

/// Null if it is missing.
inline void* find_in_opencl_library(const char* name) {
#if defined(_WIN32)
    return reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"OpenCL.dll"), name));
#else
    return dlsym(RTLD_DEFAULT, name);
#endif
}

} // namespace clmulti::detail
