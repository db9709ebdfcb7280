// The drivers that the strict driver can pose as, each as a list of facts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace strict {

/// What the devices claim to be, which decides the library's quirks, and how they then behave.
enum class Pose : std::uint8_t {
    Themselves,
    UnknownGpu,
    Nvidia,
    /// Before Volta, or before CUDA 12.1.
    OldNvidia,
    Amd,
    IntelGpu,
    Rusticl,
    Apple,
    /// The tightest limits of Mali, Adreno and clvk together.
    Mobile,
};

/// In the order of the poses.
inline constexpr std::array<std::string_view, 9> pose_names{
    "itself", "gpu", "nvidia", "oldnvidia", "amd", "intel", "rusticl", "apple", "mobile"};

inline std::string_view name_of(Pose pose) { return pose_names.at(static_cast<std::size_t>(pose)); }
std::optional<Pose> pose_named(std::string_view name);

/// What becomes of the commands that follow a failed one.
enum class Dependants : std::uint8_t {
    Fail,
    /// Those in other queues run.
    Run,
    /// Only those that name its event fail. The rest of its queue runs, and markers complete.
    RunInItsQueue,
};

/// How far a failure reaches beyond its dependants, from least to most.
enum class Failures : std::uint8_t {
    Pass,
    /// All that is ever put in its queue afterwards fails.
    StickToTheQueue,
    /// All later commands of the context fail, and a flush says so.
    StopTheContext,
    /// They fail too, but to a poll each looks pending until it has had a wait or a callback.
    Hang,
};

/// Which cards the devices say that they are, through the extensions that give a PCI address or a
/// UUID. Those must be among `more_extensions`.
enum class Cards : std::uint8_t { Unsaid, OneForAll, OneForEachPlatform };

/// What is empty or unset is as the real driver has it.
struct Facts {
    // What the driver says.
    std::string_view platform{};
    std::string_view device_name{};
    std::string_view more_extensions{};
    bool is_gpu = true;
    bool is_version_1_2 = false;
    bool has_svm = true;
    bool has_argument_info = true;
    std::optional<unsigned> address_bits{};
    Cards cards = Cards::Unsaid;

    // Limits that it reports and enforces.
    std::optional<std::size_t> parameter_bytes{};
    std::optional<unsigned> constant_parameters{};
    std::optional<std::size_t> local_memory_bytes{};
    std::optional<std::size_t> largest_group{};
    /// For the library's rewritten kernels, which may need more registers than the originals.
    std::optional<std::size_t> largest_rewritten_group{};
    /// On the platform's first device, and on its others.
    std::optional<std::size_t> largest_allocation{};
    std::optional<std::size_t> largest_allocation_of_others{};

    // How it behaves.
    /// Flushed commands run with no further call.
    bool runs_unprompted = true;
    /// An event completes only after all earlier commands of its context, and a download to pinned
    /// memory lands as it runs.
    bool events_wait_for_all = false;
    /// A copy to or from SVM leaves the rest of that allocation alone, so kernels may be using it.
    bool copies_only_the_range = false;
    /// SVM in a context of several devices is host memory, or is allocated on all of them.
    bool spreads_shared_svm = false;
    /// With no local size, only the low 32 bits of each global size count.
    bool cuts_ranges = false;
    /// Without this flag, CL_MEM_ALLOC_HOST_PTR takes the device's memory.
    std::uint64_t pinning_flag = 0;
    Dependants dependants = Dependants::Fail;
    Failures failures = Failures::Pass;
};

Facts facts_of(Pose pose);

} // namespace strict
