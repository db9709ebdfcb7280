#include "harness/device_sets.hpp"

namespace clmulti::bench {

Options divided(const Target& target, const std::string& parts) {
    Options options = target.options();
    options.sub_devices = parts;
    return options;
}

std::optional<Options> with_another_cpu(const Target& target) {
    for (const DeviceInfo& other : list_devices()) {
        if (other.kind == DeviceKind::Cpu && other.index != target.device.index) {
            return Options{.devices =
                               *target.options().devices + "," + std::to_string(other.index)};
        }
    }
    return std::nullopt;
}

bool divides_into(const Target& target, std::size_t parts) {
    const cl::Device device(target.device.native, true);
    return target.device.kind == DeviceKind::Cpu &&
           device.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() >= parts;
}

std::map<std::string, Options> pairs_of_devices(const Target& target) {
    std::map<std::string, Options> pairs{{"twice", divided(target, "x2")}};
    if (const std::optional<Options> both = with_another_cpu(target); both && target.is_gpu()) {
        pairs["with_cpu"] = *both;
    } else if (divides_into(target, 2)) {
        pairs["halves"] = divided(target, "2");
    }
    return pairs;
}

raw::Session session_of(const Device& device) {
    return {cl::Device(device.native_handle(), true), cl::Context(device.native_context(), true)};
}

const Runtime& runtime_with(Trial& trial, const Options& options) {
    return trial.shared("devices " + options.devices.value_or("") + " in " +
                            options.sub_devices.value_or("") +
                            (options.batching.value_or(true) ? "" : " unbatched") +
                            (options.svm.value_or(true) ? "" : " without SVM"),
                        [&] { return Runtime(options); });
}

} // namespace clmulti::bench
