#include "platform/host.hpp"

#if defined(_WIN32)
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace clmulti::detail {

std::size_t host_memory_bytes() {
#if defined(_WIN32)
    MEMORYSTATUSEX status{sizeof status};
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
#else
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
           static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
#endif
}

} // namespace clmulti::detail
