// What the kernels of one program need to compile their other forms.
#pragma once

#include "program/build/compiler.hpp"
#include "program/parse/outline.hpp"

#include <boost/container_hash/hash.hpp>

namespace clmulti::detail {

/// A hash of what the compiler sees after preprocessing, so comments and file names do not count.
inline std::size_t identity_of(const Preprocessed& source, const std::string& flags) {
    std::size_t hash = boost::hash_value(flags);
    if (!source.unclear.empty()) {
        boost::hash_combine(hash, source.text);
    }
    for (const Token& token : source.tokens) {
        boost::hash_combine(hash, token.text);
    }
    return hash;
}

struct ProgramCode {
    ProgramCode(Compiler& owner, Preprocessed source, std::string build_flags)
        : compiler(owner), identity(identity_of(source, build_flags)), outline(std::move(source)),
          flags(std::move(build_flags)) {}

    Compiler& compiler;
    std::size_t identity;
    Outline outline;
    std::string flags;
};

} // namespace clmulti::detail
