// Turns source into kernels for every device of a runtime.
#pragma once

#include "platform/topology.hpp"
#include "program/build/built_kernel.hpp"
#include "program/compile/compiler.hpp"
#include "program/preprocess/source.hpp"

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

namespace clmulti::detail {

class BuiltProgram {
public:
    BuiltProgram(std::shared_ptr<const ProgramCode> code, std::vector<cl::Program> programs,
                 std::vector<Signature> declared, bool was_cached);

    const std::vector<Signature>& declared() const { return declared_; }
    std::vector<std::string> kernel_names() const;
    /// The same object for the same name. Throws with the names that exist. If the program
    /// came from the cache, the kernel has its batched form at once, provided that is there too.
    std::shared_ptr<BuiltKernel> kernel(std::string_view name);

private:
    std::shared_ptr<const ProgramCode> code_;
    /// One for each of the compiler's targets.
    std::vector<cl::Program> programs_;
    std::vector<Signature> declared_;
    bool was_cached_;
    std::mutex mutex_;
    std::map<std::string_view, std::shared_ptr<BuiltKernel>> kernels_;
};

/// One for each runtime, outliving what it builds. Every member may be called from any thread.
class Builder {
public:
    /// An empty `cache_dir` keeps nothing on disk.
    Builder(const Topology& topology, std::filesystem::path cache_dir);
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder();

    /// Throws an Error with the device and its build log, or NotCached.
    std::shared_ptr<BuiltProgram> build(const Source& source,
                                        Effort effort = Effort::CompileIfNeeded);

    /// A program that was built elsewhere, used as it is; see Runtime::wrap_program().
    std::shared_ptr<BuiltProgram> adopt(const cl::Program& program, std::string_view declarations);

    Background& background() { return compiler_->background(); }
    /// Drops background compiles that have not begun, and waits for the rest and for the cache.
    /// So does destruction.
    void stop_background();

    std::uint64_t programs_compiled() const;
    std::uint64_t programs_from_cache() const;

private:
    std::unique_ptr<Compiler> compiler_;
};

} // namespace clmulti::detail
