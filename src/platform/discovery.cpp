#include "platform/discovery.hpp"

#include <clmulti/error.hpp>

#include "platform/host.hpp"
#include "platform/process.hpp"

#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <iterator>
#include <mutex>
#include <sstream>
#include <tuple>

namespace clmulti {
namespace detail {
namespace {

DeviceKind kind_of(cl_device_type type) {
    const bool cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    const bool gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
    if (cpu) {
        // Only a simulator claims to be both.
        return gpu ? DeviceKind::Simulator : DeviceKind::Cpu;
    }
    return gpu ? DeviceKind::Gpu : DeviceKind::Accelerator;
}

bool has_coarse_svm(const cl::Device& device, const std::string& version) {
    return sizeof(void*) == 8 && has_svm_functions() && !version.starts_with("OpenCL 1.") &&
           query<CL_DEVICE_ADDRESS_BITS>(device) == 64 &&
           (query<CL_DEVICE_SVM_CAPABILITIES>(device) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
}

std::vector<cl::Device> devices_of_all_platforms() {
    watch_for_fork();
    // Loaders and drivers start up in these calls, and some cannot from two threads at once.
    static std::mutex start_up;
    const std::scoped_lock lock(start_up);

    std::vector<cl::Platform> platforms;
    const cl_int status = cl::Platform::get(&platforms);
    if (status != CL_PLATFORM_NOT_FOUND_KHR && status != CL_INVALID_VALUE) {
        check(status, "clGetPlatformIDs");
    }
    std::vector<cl::Device> all;
    for (const cl::Platform& platform : platforms) {
        // A platform that is broken or has no device must not hide the others.
        std::vector<cl::Device> devices;
        if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) == CL_SUCCESS) {
            // A driver that is registered twice lists its devices twice.
            std::ranges::copy_if(devices, std::back_inserter(all), [&](const cl::Device& device) {
                return std::ranges::none_of(
                    all, [&](const cl::Device& known) { return known() == device(); });
            });
        }
    }
    return all;
}

} // namespace

DeviceInfo describe_device(const cl::Device& device) {
    DeviceInfo info;
    info.name = boost::trim_copy(query<CL_DEVICE_NAME>(device));
    info.vendor = query<CL_DEVICE_VENDOR>(device);
    info.platform = query<CL_PLATFORM_NAME>(cl::Platform(query<CL_DEVICE_PLATFORM>(device)));
    info.version = query<CL_DEVICE_VERSION>(device);
    info.driver_version = query<CL_DRIVER_VERSION>(device);
    info.kind = kind_of(query<CL_DEVICE_TYPE>(device));
    info.compute_units = query<CL_DEVICE_MAX_COMPUTE_UNITS>(device);
    info.memory_bytes = saturated_size(query<CL_DEVICE_GLOBAL_MEM_SIZE>(device));
    info.has_svm = has_coarse_svm(device, info.version);
    std::istringstream extensions(query<CL_DEVICE_EXTENSIONS>(device));
    info.extensions.assign(std::istream_iterator<std::string>(extensions), {});
    info.native = device();
    return info;
}

} // namespace detail

std::vector<DeviceInfo> list_devices() {
    std::vector<DeviceInfo> all;
    for (const auto& device : detail::devices_of_all_platforms()) {
        all.push_back(detail::describe_device(device));
    }
    if (all.empty()) {
        throw Error("no OpenCL device was found. Install your GPU vendor's OpenCL driver, or PoCL "
                    "to run on the CPU (Debian and Ubuntu: apt install pocl-opencl-icd), and check "
                    "that it is registered in /etc/OpenCL/vendors",
                    CL_DEVICE_NOT_FOUND);
    }
    std::stable_sort(all.begin(), all.end(), [](const DeviceInfo& a, const DeviceInfo& b) {
        return std::tie(a.kind, a.platform) < std::tie(b.kind, b.platform);
    });
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i].index = i;
    }
    return all;
}

std::vector<DeviceInfo> select_devices(std::string_view selection) {
    return detail::choose_devices(list_devices(), selection);
}

} // namespace clmulti
