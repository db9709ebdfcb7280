// Turns source into kernels for every device of a runtime.
#pragma once

#include "program/build/built_kernel.hpp"
#include "program/compile/compiler.hpp"
#include "program/preprocess/source.hpp"

#include <memory>

namespace clmulti::detail {

class BuiltProgram {
public:
    BuiltProgram(std::shared_ptr<const ProgramCode> code, std::vector<cl::Program> programs,
                 std::vector<Signature> declared, bool was_cached);

    const std::vector<Signature>& declared() const { return declared_; }
    std::vector<std::string> kernel_names() const;
    /// A new object at each call. Throws with the names that exist. If the program
    /// came from the cache, the kernel has its batched form at once, provided that is there too.
    std::shared_ptr<BuiltKernel> kernel(std::string_view name) const;

private:
    std::shared_ptr<const ProgramCode> code_;
    /// One for each of the compiler's targets.
    std::vector<cl::Program> programs_;
    std::vector<Signature> declared_;
    bool was_cached_;
};

/// One for each runtime, outliving what it builds. Every member may be called from any thread.
class Builder : public Compiler {
public:
    using Compiler::Compiler;

    /// Throws an Error with the device and its build log, or NotCached.
    std::shared_ptr<BuiltProgram> build(const Source& source,
                                        Effort effort = Effort::CompileIfNeeded);

    /// A program that was built elsewhere, used as it is; see Runtime::wrap_program().
    std::shared_ptr<BuiltProgram> adopt(const cl::Program& program, std::string_view declarations);
};

} // namespace clmulti::detail
