#include "program/compile/cache.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <random>

namespace clmulti::detail {
namespace {

namespace fs = std::filesystem;

// A file is a checksum of the rest, then the key and each field, every one after its length. All
// numbers are 16 hexadecimal digits.
constexpr std::size_t number_digits = 16;
constexpr std::string_view entry_extension = ".clmulti";

std::string hex_number(std::uint64_t value) { return fmt::format("{:016x}", value); }

std::string checksum(std::string_view bytes) {
    boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return hex_number(crc.checksum());
}

std::optional<Cache::Entry> split_fields(std::string_view bytes) {
    Cache::Entry fields;
    while (bytes.size() >= number_digits) {
        std::size_t size = bytes.size();
        std::from_chars(bytes.data(), bytes.data() + number_digits, size, 16);
        bytes.remove_prefix(number_digits);
        if (size > bytes.size()) {
            return std::nullopt;
        }
        fields.emplace_back(bytes.substr(0, size));
        bytes.remove_prefix(size);
    }
    return fields;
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
    if (error || size < number_digits || size > most_bytes_) {
        return std::nullopt;
    }
    std::string bytes(size, '\0');
    std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size));
    const std::string_view content = std::string_view(bytes).substr(number_digits);
    auto fields = bytes.starts_with(checksum(content)) ? split_fields(content) : std::nullopt;
    if (!fields || fields->empty() || fields->front() != key) {
        return std::nullopt;
    }
    fields->erase(fields->begin());
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    return fields;
}

void Cache::store(std::string_view key, const Entry& entry) const {
    std::string content = hex_number(key.size()).append(key);
    for (const std::string& field : entry) {
        content.append(hex_number(field.size())).append(field);
    }
    if (folder_.empty() || number_digits + content.size() > most_bytes_) {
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
