// Runs the driver's compiler, or takes its earlier result from the cache.
#pragma once

#include <clmulti/error.hpp>

#include "platform/topology.hpp"
#include "program/compile/background.hpp"
#include "program/compile/cache.hpp"

#include <atomic>

namespace clmulti::detail {

/// Devices of one context for which one program serves.
struct Target {
    std::vector<DeviceIndex> devices;
    std::vector<cl_device_id> ids;
    /// The first of them, which has the context and the quirks of all.
    const OpenDevice* leader = nullptr;
    /// Everything about the devices and their driver that could change a build.
    std::string identity;
};

/// The compiler ran, and found fault with the source or the flags.
class Rejected : public Error {
public:
    Rejected(const std::string& message, int status) : Error(message, status) {}
};

/// How far to go for a program.
enum class Effort : std::uint8_t { CompileIfNeeded, CacheOnly };

/// Effort::CacheOnly found nothing.
class NotCached : public std::exception {};

struct Compilation {
    std::string text;
    std::string flags;
    /// For messages.
    std::string name;
    bool cacheable = true;
    /// The source is the library's rewriting, so a rejection is kept like a result.
    bool keeps_rejection = false;
    Effort effort = Effort::CompileIfNeeded;
    /// Called after a real build. Its result is kept with the binaries.
    std::function<std::string(const cl::Program&)> describe{};
    /// Tells apart entries of the cache that have the same text and flags.
    std::string role{};
    /// If set, what it returns is compiled in place of `text`. It must depend only on the text, the
    /// role and cache_format, and is not called if the cache has the result.
    std::function<std::string()> rewrite{};
};

struct Compiled {
    cl::Program program;
    std::string description;
    /// The cache had an entry for it.
    bool was_cached = false;
};

/// Every member may be called from any thread.
class Compiler {
public:
    /// An empty `cache_dir` keeps nothing on disk.
    Compiler(const Topology& topology, std::filesystem::path cache_dir);

    const Topology& topology() const { return topology_; }
    const std::vector<Target>& targets() const { return targets_; }
    const Target& target_of(DeviceIndex device) const;
    Background& background() { return background_; }

    /// Flags that the environment has the driver add to every build.
    const std::string& driver_flags() const { return driver_flags_; }

    /// Throws Rejected with the build log, NotCached, or an Error when the driver fails.
    Compiled compile(const Target& target, const Compilation& job);

    std::uint64_t programs_compiled() const { return compiled_; }
    std::uint64_t programs_from_cache() const { return from_cache_; }

private:
    cl::Program build_afresh(const Target& target, const Compilation& job);
    std::optional<Compiled> load(const Target& target, const Compilation& job,
                                 const std::string& key);
    void store(const Target& target, const Compiled& result, const std::string& key) const;

    const Topology& topology_;
    std::vector<Target> targets_;
    std::string driver_flags_;
    Cache cache_;
    std::recursive_mutex single_thread_;
    std::atomic<std::uint64_t> compiled_ = 0;
    std::atomic<std::uint64_t> from_cache_ = 0;
    /// Last, since its jobs use the members above.
    Background background_;
};

} // namespace clmulti::detail
