#include "program/compile/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <random>

namespace clmulti::detail {
namespace {

namespace fs = std::filesystem;

// A file is a checksum of the rest, then the key and the fields, each behind its size. Numbers are
// hexadecimal. Most of a file is a driver's binary, and a parser of CBOR, which copies byte by
// byte, would take longer over it than the driver does.
constexpr std::size_t digits = 16;
constexpr std::string_view entry_extension = ".clmulti";

std::string in_digits(std::size_t number) { return fmt::format("{:0{}x}", number, digits); }

/// It differs between standard libraries, which then only miss each other's entries.
std::string checksum(std::string_view bytes) {
    return in_digits(std::hash<std::string_view>()(bytes));
}

/// Up to `count` bytes, which are taken off the front.
std::string_view take(std::string_view& bytes, std::size_t count) {
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(front.size());
    return front;
}

std::string_view take_field(std::string_view& bytes) {
    const std::string_view number = take(bytes, digits);
    std::size_t size = 0;
    std::from_chars(number.data(), number.data() + number.size(), size, 16);
    return take(bytes, size);
}

/// A name of its own, which trim() clears away should the process die before renaming it.
fs::path scratch_path(const fs::path& folder) {
    std::random_device random;
    return folder / fmt::format("part-{:08x}{:08x}{}", random(), random(), entry_extension);
}

} // namespace

fs::path Cache::path_of(std::string_view key) const {
    return folder_ / checksum(key).append(entry_extension);
}

bool Cache::is_writable() const {
    if (folder_.empty()) {
        return false;
    }
    std::error_code error;
    fs::create_directories(folder_, error);
    const fs::path trial = scratch_path(folder_);
    const bool opened = std::ofstream(trial).is_open();
    fs::remove(trial, error);
    return opened;
}

std::optional<Cache::Entry> Cache::load(std::string_view key) const {
    if (folder_.empty()) {
        return std::nullopt;
    }
    const fs::path path = path_of(key);
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error || size > most_bytes_) {
        return std::nullopt;
    }
    std::string bytes(size, '\0');
    std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size));
    std::string_view rest = bytes;
    const std::string_view stored_checksum = take(rest, digits);
    if (stored_checksum != checksum(rest) || take_field(rest) != key) {
        return std::nullopt;
    }
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    Entry entry;
    while (!rest.empty()) {
        entry.emplace_back(take_field(rest));
    }
    return entry;
}

void Cache::store(std::string_view key, const Entry& entry) const {
    std::string content = in_digits(key.size()).append(key);
    for (const std::string& field : entry) {
        content.append(in_digits(field.size())).append(field);
    }
    if (folder_.empty() || digits + content.size() > most_bytes_) {
        return;
    }
    std::error_code error;
    fs::create_directories(folder_, error);
    const fs::path scratch = scratch_path(folder_);
    std::ofstream file(scratch, std::ios::binary);
    file << checksum(content) << content;
    file.close();
    if (file) {
        fs::rename(scratch, path_of(key), error);
    }
    fs::remove(scratch, error);
    trim();
}

void Cache::trim() const {
    struct Stored {
        fs::file_time_type used;
        std::uintmax_t bytes;
        fs::path path;
    };
    std::vector<Stored> entries;
    std::error_code error;
    for (fs::directory_iterator file(folder_, error), end; !error && file != end;
         file.increment(error)) {
        std::error_code gone;
        const std::uintmax_t bytes = file->file_size(gone);
        if (!gone && file->path().extension() == entry_extension) {
            entries.push_back({file->last_write_time(gone), bytes, file->path()});
        }
    }
    std::ranges::sort(entries, std::greater(), &Stored::used);
    std::uintmax_t total = 0;
    for (const Stored& entry : entries) {
        total += entry.bytes;
        if (total > most_bytes_) {
            fs::remove(entry.path, error);
        }
    }
}

} // namespace clmulti::detail
