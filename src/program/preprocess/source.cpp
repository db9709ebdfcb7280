#include "program/preprocess/source.hpp"

#include <clmulti/error.hpp>

#include "program/preprocess/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace clmulti::detail {
namespace {

[[noreturn]] void refuse_source(const std::filesystem::path& path, std::string_view reason) {
    throw Error(fmt::format("cannot build {}: {}", source_name(path), reason));
}

void check_source_size(std::uintmax_t bytes, const std::filesystem::path& path) {
    if (bytes > most_source_bytes) {
        refuse_source(path, fmt::format("it is larger than the limit of {} MiB for source text",
                                        most_source_bytes / mib));
    }
}

/// Takes the next word off `flags`. Spaces between double quotes do not end it.
std::string_view take_flag(std::string_view& flags) {
    constexpr std::string_view spaces = " \t\r\n";
    flags.remove_prefix(std::min(flags.find_first_not_of(spaces), flags.size()));
    std::size_t end = 0;
    for (bool quoted = false; end < flags.size(); ++end) {
        quoted ^= flags[end] == '"';
        if (!quoted && spaces.find(flags[end]) != std::string_view::npos) {
            break;
        }
    }
    const std::string_view word = flags.substr(0, end);
    flags.remove_prefix(end);
    return word;
}

/// Drivers differ on whether quotes are part of a macro's value, and code is the reading that hides
/// nothing. Only a quote after a backslash is sure to belong to a string.
std::string unquoted(std::string_view value) {
    std::string text;
    for (const char character : value) {
        if (character != '"') {
            text += character;
        } else if (text.ends_with('\\')) {
            text.back() = character;
        }
    }
    return text;
}

} // namespace

std::string source_name(const std::filesystem::path& path) {
    return path.empty() ? "<source>" : path.string();
}

Source read_source(const std::filesystem::path& path, std::string_view flags) {
    std::error_code error;
    if (path.empty()) {
        throw Error("cannot build a file whose path is empty");
    }
    if (std::filesystem::is_directory(path, error)) {
        refuse_source(path, "it is a folder, not a file");
    }
    if (error) {
        refuse_source(path, error.message());
    }
    // A pipe has no size to ask for.
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    check_source_size(error ? 0 : size, path);
    std::ifstream file(path, std::ios::binary);
    Source source{{}, std::string(flags), path};
    for (std::array<char, 16 * kib> chunk{}; file;) {
        file.read(chunk.data(), chunk.size());
        source.text.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
        check_source_size(source.text.size(), path);
    }
    if (!file.eof()) {
        refuse_source(path, "the file cannot be read; check its permissions");
    }
    return source;
}

std::string clean_text(std::string_view text, const std::filesystem::path& path) {
    check_source_size(text.size(), path);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        refuse_source(path, "it is UTF-16 or UTF-32 text; save it as UTF-8");
    }
    while (text.starts_with("\xEF\xBB\xBF")) {
        text.remove_prefix(3);
    }
    // The terminator of an embedded C string, or the end-of-file mark of DOS.
    text = text.substr(0, text.find_last_not_of(std::string_view("\0\x1A", 2)) + 1);
    std::string clean;
    clean.reserve(text.size() + 1);
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '\0') {
            refuse_source(path, fmt::format("line {} holds a NUL byte, so it is binary or UTF-16; "
                                            "give source text in UTF-8",
                                            std::ranges::count(clean, '\n') + 1));
        }
        if (!text.substr(i).starts_with("\r\n")) {
            clean += text[i] == '\r' ? '\n' : text[i];
        }
    }
    return clean.ends_with('\n') ? clean : clean + '\n';
}

std::string UserLine::file() const {
    std::string name;
    std::istringstream(std::string(quoted_file)) >> std::quoted(name);
    return name;
}

std::vector<UserLine> user_lines_of(std::string_view text) {
    constexpr std::string_view directive = "#line ";
    std::vector<UserLine> lines;
    for (UserLine next; next.offset < text.size();) {
        lines.push_back(next);
        const std::string_view line =
            text.substr(next.offset, text.find('\n', next.offset) - next.offset);
        next.offset += line.size() + 1;
        ++next.number;
        if (line.starts_with(directive)) {
            std::from_chars(line.data() + directive.size(), line.data() + line.size(), next.number);
            if (const std::size_t quote = line.find('"'); quote != std::string_view::npos) {
                next.quoted_file = line.substr(quote);
            }
        }
    }
    return lines;
}

Flags parse_flags(std::string_view flags) {
    Flags parsed;
    for (Token flag{take_flag(flags)}; !flag.text.empty(); flag.text = take_flag(flags)) {
        if (!flag.starts_with_any({"-I", "-D", "-U"})) {
            parsed.hide_source |= flag.starts_with_any(
                {"-i", "--include", "-Wp,", "-X", "-x", "@", "-cl-std=CLC++", "-cl-std=clc++"});
            parsed.without_folders += fmt::format(" {}", flag.text);
            continue;
        }
        const char letter = flag.text[1];
        std::string value(flag.text.size() > 2 ? flag.text.substr(2) : take_flag(flags));
        if (letter == 'I') {
            std::erase(value, '"');
            parsed.folders.emplace_back(value);
            continue;
        }
        parsed.without_folders += fmt::format(" -{}{}", letter, value);
        value = unquoted(value);
        parsed.hide_source |= value.find_first_of("'\\") != std::string::npos;
        const std::size_t equals = value.find('=');
        const std::string body = equals == std::string::npos ? "1" : value.substr(equals + 1);
        parsed.definitions += fmt::format("#{} {} {}\n", letter == 'D' ? "define" : "undef",
                                          value.substr(0, equals), body);
    }
    return parsed;
}

} // namespace clmulti::detail
