// What the kernels of one program need to compile their other forms.
#pragma once

#include "program/build/compiler.hpp"
#include "program/parse/outline.hpp"

namespace clmulti::detail {

struct ProgramCode {
    ProgramCode(Compiler& owner, Preprocessed source, std::string build_flags)
        : compiler(owner), outline(std::move(source)), flags(std::move(build_flags)) {}

    Compiler& compiler;
    Outline outline;
    std::string flags;
};

} // namespace clmulti::detail
