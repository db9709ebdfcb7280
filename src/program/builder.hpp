// Turns source into kernels for every device of a runtime.
#pragma once

#include "platform/topology.hpp"
#include "program/built_kernel.hpp"

#include <filesystem>
#include <memory>

namespace clmulti::detail {

struct Source {
    std::string text;
    std::string flags;
    /// Where the text came from, for includes and messages; empty for a string.
    std::filesystem::path path{};
};

/// Throws an Error that names the file when it cannot be read.
Source read_source(const std::filesystem::path& path, std::string_view flags);

class BuiltProgram {
public:
    std::vector<std::string> kernel_names() const;
    /// The same object for the same name. Throws with the names that exist.
    std::shared_ptr<BuiltKernel> kernel(std::string_view name);
};

/// One for each runtime, outliving what it builds. Every member may be called from any thread.
class Builder {
public:
    /// An empty `cache_dir` keeps nothing on disk.
    Builder(const Topology& topology, std::filesystem::path cache_dir);

    /// Throws an Error with the device and its build log.
    std::shared_ptr<BuiltProgram> build(const Source& source);

    /// Drops background compiles that have not begun, and waits for the rest. So does destruction.
    void stop_background();

    std::uint64_t programs_compiled() const;
    std::uint64_t programs_from_cache() const;
};

} // namespace clmulti::detail
