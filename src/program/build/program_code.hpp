// What the kernels of one program need to compile their other forms.
#pragma once

#include "program/compile/compiler.hpp"
#include "program/parse/tree.hpp"

#include <boost/container_hash/hash.hpp>

#include <mutex>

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

inline std::uint64_t address_bytes_of(const OpenDevice& open) {
    return query<CL_DEVICE_ADDRESS_BITS>(open.device) == 32 ? 4 : 8;
}

class ProgramCode {
public:
    ProgramCode(Compiler& owner, Preprocessed text, std::string build_flags)
        : compiler(owner), source(std::move(text)), flags(std::move(build_flags)),
          identity(identity_of(source, flags)) {}

    /// Parsed at the first call, which a program that the cache holds in full never makes.
    const Tree& tree() const {
        const std::scoped_lock lock(mutex_);
        return tree_ ? *tree_
                     : tree_.emplace(source, address_bytes_of(compiler.topology().front()));
    }
    bool is_parsed() const {
        const std::scoped_lock lock(mutex_);
        return tree_.has_value();
    }

    Compiler& compiler;
    const Preprocessed source;
    const std::string flags;
    const std::size_t identity;

private:
    mutable std::mutex mutex_;
    mutable std::optional<Tree> tree_;
};

} // namespace clmulti::detail
