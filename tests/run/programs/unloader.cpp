// Looks for OpenCL, unloads the loader, and uses OpenCL later. Each use prints its status.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdio>

namespace {

/// Returns the loader's address.
void* make_a_context_and_unload() {
    void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    const auto find = [&]<class Function>(const char* name, Function*& function) {
        function = reinterpret_cast<Function*>(dlsym(loader, name));
    };
    decltype(&clCreateContextFromType) create = nullptr;
    decltype(&clReleaseContext) release = nullptr;
    find("clCreateContextFromType", create);
    find("clReleaseContext", release);
    std::printf("%d\n", release(create(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr)));
    Dl_info place{};
    dladdr(reinterpret_cast<void*>(create), &place);
    dlclose(loader);
    return place.dli_fbase;
}

} // namespace

int main() {
    // Where the loader has gone, this makes it come back at another address.
    void* const taken =
        mmap(make_a_context_and_unload(), 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    make_a_context_and_unload();
    return munmap(taken, 1);
}
