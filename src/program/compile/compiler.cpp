#include "program/compile/compiler.hpp"

#include "program/compile/build_log.hpp"
#include "program/preprocess/preprocessor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

namespace clmulti::detail {
namespace {

/// Part of every key. It changes when entries or descriptions change their meaning, and when the
/// analysis or the rewriter gives other results.
constexpr std::string_view cache_format = "clmulti program 11";

// An entry is `built`, the description and each device's binary, unless binaries are too
// costly; or `rejected` and the message.
constexpr std::string_view entry_built = "built";
constexpr std::string_view entry_rejected = "rejected";

std::string values_of(std::initializer_list<const char*> variables, std::string_view separator) {
    std::string values;
    for (const char* variable : variables) {
        const char* value = std::getenv(variable);
        values.append(value != nullptr ? value : "").append(separator);
    }
    return values;
}

std::string identity_of(const OpenDevice& open) {
    const cl::Platform platform(query<CL_DEVICE_PLATFORM>(open.device));
    const DeviceInfo& info = open.info;
    return fmt::format(
        "{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", info.platform, query<CL_PLATFORM_VERSION>(platform),
        info.vendor, info.name, info.version, info.driver_version, fmt::join(info.extensions, " "),
        values_of({"POCL_WORK_GROUP_METHOD", "POCL_LLVM_CPU_NAME", "POCL_KERNELLIB_NAME",
                   "POCL_FULL_REPLICATION_THRESHOLD", "POCL_WILOOPS_MAX_UNROLL_COUNT",
                   "CL_CONFIG_CPU_TARGET_ARCH", "CL_CONFIG_CPU_VECTORIZER_MODE",
                   "CL_CONFIG_USE_VECTORIZER", "IGC_EnableDPEmulation",
                   "OverrideDefaultFP64Settings", "HSA_OVERRIDE_GFX_VERSION", "RUSTICL_FEATURES"},
                  "\n"));
}

std::vector<Target> group_devices(const Topology& topology) {
    std::vector<Target> targets;
    for (std::size_t position = 0; position < topology.size(); ++position) {
        const OpenDevice& open = topology[device_at(position)];
        auto target = std::ranges::find_if(targets, [&](const Target& other) {
            return other.leader->context() == open.context() &&
                   other.leader->info.has_svm == open.info.has_svm &&
                   other.leader->quirks.inline_row_bytes == open.quirks.inline_row_bytes;
        });
        if (target == targets.end()) {
            target = targets.insert(target, {{}, {}, &open, {}});
        }
        target->devices.push_back(device_at(position));
        if (std::ranges::count(target->ids, open.device()) == 0) {
            target->ids.push_back(open.device());
            target->identity += identity_of(open);
        }
    }
    return targets;
}

cl_int build_for(const Target& target, const cl::Program& program, const std::string& flags) {
    return clBuildProgram(program(), static_cast<cl_uint>(target.ids.size()), target.ids.data(),
                          flags.c_str(), nullptr, nullptr);
}

/// Asked for a program's binary, PoCL compiles every kernel in it, launched or not. With many
/// kernels that takes longer than the user's work, and saves little, as PoCL has its own cache.
bool binaries_are_costly(const Target& target, const cl::Program& program) {
    constexpr std::size_t most_kernels = 2;
    return target.leader->quirks.binaries_are_costly &&
           query<CL_PROGRAM_NUM_KERNELS>(program) > most_kernels;
}

/// That also loads a variant of each kernel. If the kernel requires a local size, PoCL confuses the
/// variant with that of a launch which is running, and aborts; see VariantGuard.
bool binaries_disturb_launches(const Target& target, cl::Program program) {
    if (!target.leader->quirks.mixes_up_variants) {
        return false;
    }
    std::vector<cl::Kernel> kernels;
    check(program.createKernels(&kernels), "clCreateKernelsInProgram");
    return std::ranges::any_of(kernels, [&](const cl::Kernel& kernel) {
        return kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(
                   target.leader->device)[0] != 0;
    });
}

} // namespace

Compiler::Compiler(const Topology& topology, std::filesystem::path cache_dir)
    : topology_(topology), targets_(group_devices(topology)),
      driver_flags_(values_of({"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS",
                               "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"},
                              " ")),
      cache_(std::move(cache_dir)) {}

const Target& Compiler::target_of(DeviceIndex device) const {
    return *std::ranges::find_if(targets_, [&](const Target& target) {
        return std::ranges::count(target.devices, device) > 0;
    });
}

Compiled Compiler::compile(const Target& target, const Compilation& job) {
    std::unique_lock alone(single_thread_, std::defer_lock);
    if (target.leader->quirks.single_threaded) {
        alone.lock();
    }
    // Programs of 32 and of 64 bits may share a folder, and lay out entries and tables differently.
    std::string key = fmt::format("{} {}\n{}\n{}\n{}\n{}\n{}", cache_format, sizeof(void*),
                                  target.identity, driver_flags_, job.flags, job.role, job.text);
    if (std::optional<Compiled> cached = job.cacheable ? load(target, job, key) : std::nullopt) {
        return std::move(*cached);
    }
    if (job.effort == Effort::CacheOnly) {
        throw NotCached();
    }
    Compiled result;
    try {
        result.program = build_afresh(target, job);
    } catch (const Rejected& rejection) {
        const std::string message = rejection.what();
        if (job.cacheable && message.find("error") != std::string::npos &&
            (job.keeps_rejection || message.find(misjudged_marker) != std::string::npos)) {
            cache_.store(key, {std::string(entry_rejected), message});
        }
        throw;
    }
    if (job.describe) {
        result.description = job.describe(result.program);
    }
    if (job.cacheable && cache_.is_writable()) {
        // Asking for binaries makes some drivers compile every kernel, and holds up launches.
        auto keep = [this, &target, result, key = std::move(key)] { store(target, result, key); };
        if (alone) {
            keep();
        } else {
            background_.post(Background::Need::Required, std::move(keep));
        }
    }
    return result;
}

cl::Program Compiler::build_afresh(const Target& target, const Compilation& job) {
    const std::string rewritten = job.rewrite ? job.rewrite() : "";
    const std::string& source = job.rewrite ? rewritten : job.text;
    const char* text = source.c_str();
    const std::size_t size = source.size();
    auto program = create<cl::Program>("clCreateProgramWithSource", clCreateProgramWithSource,
                                       target.leader->context(), 1U, &text, &size);
    ++compiled_;
    const cl_int status = build_for(target, program, job.flags);
    if (status != CL_BUILD_PROGRAM_FAILURE && status != CL_INVALID_BUILD_OPTIONS) {
        check(status, fmt::format("building {} for {}", job.name, target.leader->info.name));
        return program;
    }
    const auto failed = std::ranges::find_if(target.devices, [&](DeviceIndex device) {
        return program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(topology_[device].device) ==
               CL_BUILD_ERROR;
    });
    const OpenDevice& device = failed == target.devices.end() ? *target.leader : topology_[*failed];
    const std::string cause = status == CL_INVALID_BUILD_OPTIONS
                                  ? fmt::format(", which refuses the flags '{}'", job.flags)
                                  : "";
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.device);
    throw Rejected(fmt::format("cannot build {} for {}{}:\n{}", job.name, device.info.name, cause,
                               with_user_lines(log.substr(0, log.find('\0')), source)),
                   status);
}

std::optional<Compiled> Compiler::load(const Target& target, const Compilation& job,
                                       const std::string& key) {
    const Cache::Entry entry = cache_.load(key).value_or(Cache::Entry{});
    if (entry.size() == 2 && entry[0] == entry_rejected) {
        throw Rejected(entry[1], CL_BUILD_PROGRAM_FAILURE);
    }
    if (entry.size() == 2 && entry[0] == entry_built) {
        return Compiled{build_afresh(target, job), entry[1], true};
    }
    if (entry.size() != 2 + target.ids.size() || entry[0] != entry_built) {
        return std::nullopt;
    }
    std::vector<std::size_t> sizes;
    std::vector<const unsigned char*> binaries;
    for (const std::string& binary : std::span(entry).subspan(2)) {
        sizes.push_back(binary.size());
        binaries.push_back(reinterpret_cast<const unsigned char*>(binary.data()));
    }
    cl_int status = CL_SUCCESS;
    const cl::Program program(clCreateProgramWithBinary(
        target.leader->context(), static_cast<cl_uint>(target.ids.size()), target.ids.data(),
        sizes.data(), binaries.data(), nullptr, &status));
    if (status != CL_SUCCESS || build_for(target, program, job.flags) != CL_SUCCESS) {
        return std::nullopt;
    }
    ++from_cache_;
    return Compiled{program, entry[1], true};
}

void Compiler::store(const Target& target, const Compiled& result, const std::string& key) const {
    Cache::Entry entry{std::string(entry_built), result.description};
    if (binaries_are_costly(target, result.program) ||
        binaries_disturb_launches(target, result.program)) {
        cache_.store(key, entry);
        return;
    }
    std::vector<cl::Device> devices;
    std::vector<std::vector<unsigned char>> binaries;
    if (result.program.getInfo(CL_PROGRAM_DEVICES, &devices) != CL_SUCCESS ||
        result.program.getInfo(CL_PROGRAM_BINARIES, &binaries) != CL_SUCCESS) {
        return;
    }
    for (cl_device_id id : target.ids) {
        // Some drivers list the one parent in place of its sub-devices.
        const auto listed = std::ranges::find(devices, id, [](const cl::Device& d) { return d(); });
        const auto index = binaries.size() == 1 ? 0 : std::size_t(listed - devices.begin());
        if (index >= binaries.size() || binaries[index].empty()) {
            return;
        }
        entry.emplace_back(binaries[index].begin(), binaries[index].end());
    }
    cache_.store(key, entry);
}

} // namespace clmulti::detail
