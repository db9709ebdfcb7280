#include "program/compile/cache.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <random>

namespace clmulti::detail {
namespace {

namespace fs = std::filesystem;

// A file is a checksum of the rest in hexadecimal digits, then the key and the fields in CBOR.
constexpr std::size_t checksum_digits = 16;
constexpr std::string_view entry_extension = ".clmulti";

std::string checksum(std::string_view bytes) {
    boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return fmt::format("{:016x}", crc.checksum());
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
    if (error || size < checksum_digits || size > most_bytes_) {
        return std::nullopt;
    }
    std::string bytes(size, '\0');
    std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size));
    const std::string_view content = std::string_view(bytes).substr(checksum_digits);
    const nlohmann::json stored =
        nlohmann::json::from_cbor(bytes.starts_with(checksum(content)) ? content : "", true, false);
    if (!stored.contains(std::string(key))) {
        return std::nullopt;
    }
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    return stored.front().get<Entry>();
}

void Cache::store(std::string_view key, const Entry& entry) const {
    std::string content;
    nlohmann::json::to_cbor(nlohmann::json::object({{key, entry}}), content);
    if (folder_.empty() || checksum_digits + content.size() > most_bytes_) {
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
