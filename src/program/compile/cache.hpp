// Compiled programs on disk.
#pragma once

#include "common/arithmetic.hpp"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clmulti::detail {

/// A folder that any number of threads and processes share. Nothing here throws: an entry that
/// cannot be read or written is a miss.
class Cache {
public:
    using Entry = std::vector<std::string>;
    static constexpr std::size_t default_bytes = 256 * mib;

    /// An empty `folder` keeps nothing.
    explicit Cache(std::filesystem::path folder, std::size_t most_bytes = default_bytes)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {}

    /// Makes the folder if need be, and says whether store() has a chance.
    bool is_writable() const;

    std::optional<Entry> load(std::string_view key) const;
    /// Then removes the least recently used entries beyond the size limit.
    void store(std::string_view key, const Entry& entry) const;

private:
    std::filesystem::path path_of(std::string_view key) const;
    void trim() const;

    std::filesystem::path folder_;
    std::size_t most_bytes_;
};

} // namespace clmulti::detail
