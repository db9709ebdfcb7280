// Source text and build flags as users give them.
#pragma once

#include "common/arithmetic.hpp"

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace clmulti::detail {

/// For one file or string, and for a program with its headers.
inline constexpr std::size_t most_source_bytes = 64 * mib;

struct Source {
    std::string text;
    std::string flags;
    /// Where the text came from, for includes and messages; empty for a string.
    std::filesystem::path path{};
};

/// Throws an Error that names the file when it cannot be read.
Source read_source(const std::filesystem::path& path, std::string_view flags);

/// The name that build logs give to the text of `path`.
std::string source_name(const std::filesystem::path& path);

/// Without a byte-order mark, and with every line ending in `\n`. Throws an Error that names `path`
/// for what is not source text.
std::string clean_text(std::string_view text, const std::filesystem::path& path);

/// A line of a text, with the file and the number that #line gives it.
struct UserLine {
    std::size_t offset = 0;
    std::uint32_t number = 1;
    std::string_view quoted_file;

    std::string file() const;
};

/// The result points into `text`.
std::vector<UserLine> user_lines_of(std::string_view text);

struct Flags {
    /// The -I folders, in order.
    std::vector<std::filesystem::path> folders;
    /// The -D and -U flags as directives.
    std::string definitions;
    /// All but the -I flags.
    std::string without_folders;
    /// A flag changes the language or brings in text that the preprocessor does not see.
    bool hide_source = false;
};

Flags parse_flags(std::string_view flags);

} // namespace clmulti::detail
