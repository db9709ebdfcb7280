#include "probe/run/environment.hpp"

#include "probe/judge/advice.hpp"

#include <algorithm>
#include <array>

namespace clmulti::probe {
namespace {

constexpr std::array variable_prefixes{"AMD_SERIALIZE_",
                                       "CLMULTI_",
                                       "CL_CONFIG_",
                                       "CUDA_DEVICE_",
                                       "CUDA_LAUNCH_",
                                       "CUDA_MPS_",
                                       "CUDA_VISIBLE_DEVICES",
                                       "GPU_DEVICE_ORDINAL",
                                       "GPU_MAX_HW_QUEUES",
                                       "LD_PRELOAD",
                                       "OCLGRIND_",
                                       "OCL_ICD_",
                                       "OPENCL_",
                                       "POCL_",
                                       "ROCR_VISIBLE_DEVICES",
                                       "RUSTICL_",
                                       "ZEX_NUMBER_OF_CCS",
                                       "ZE_AFFINITY_MASK"};

Trial changing(std::string variable, std::optional<std::string> value) {
    Trial trial;
    trial.variable = std::move(variable);
    trial.value = std::move(value);
    return trial;
}

std::optional<Trial> pocl_trial(const Variables& variables) {
    const auto devices = variables.find("POCL_DEVICES");
    if (devices != variables.end() &&
        (devices->second == "basic" || devices->second == "cpu-minimal")) {
        return changing(devices->first, std::nullopt);
    }
    for (const char* name : {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"}) {
        if (variables.contains(name)) {
            return changing(name, std::nullopt);
        }
    }
    return std::nullopt;
}

} // namespace

Variables variables_that_matter(Variables all) {
    std::erase_if(all, [](const auto& variable) {
        return std::ranges::none_of(variable_prefixes, [&](const char* prefix) {
            return variable.first.starts_with(prefix);
        });
    });
    return all;
}

std::optional<Trial> trial_for(const DeviceReport& device, const Variables& variables) {
    if (!device.concurrency || !device.failures.empty()) {
        return std::nullopt;
    }
    const bool overlaps = device.concurrency->verdict == Verdict::Yes;
    if (device.platform == "Portable Computing Language") {
        return overlaps ? std::nullopt : pocl_trial(variables);
    }
    if (device.platform == "NVIDIA CUDA") {
        if (!overlaps && variables.contains("CUDA_LAUNCH_BLOCKING")) {
            return changing("CUDA_LAUNCH_BLOCKING", std::nullopt);
        }
        const Factor* events = find_factor(device.factors, Variant::Events);
        if (events != nullptr && events->effect == Effect::Lower) {
            return changing("CUDA_DEVICE_MAX_CONNECTIONS", "32");
        }
    }
    if (device.platform.starts_with("AMD") && !variables.contains("GPU_MAX_HW_QUEUES")) {
        return changing("GPU_MAX_HW_QUEUES", "16");
    }
    return std::nullopt;
}

} // namespace clmulti::probe
