// Writes steps in the Trace Event format, which Perfetto opens.
#pragma once

#include "schedule/order/lanes.hpp"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <fstream>
#include <set>

namespace clmulti::detail {

/// Seconds on the host's clock; all zero when unknown.
struct Span {
    double begin = 0;
    double end = 0;
};

/// A process for each device and one for the host, with a track for each queue.
class TraceFile {
public:
    /// If `path` is a folder, this makes a new file there, whose name starts with the microsecond
    /// of the steady clock at which the trace does. Throws an Error if it cannot write.
    TraceFile(const std::filesystem::path& path, const Devices& devices, const Lanes& lanes);
    TraceFile(const TraceFile&) = delete;
    TraceFile& operator=(const TraceFile&) = delete;
    ~TraceFile() { flush(); }

    /// Steps come in the order they retire.
    void add(const Step& step, Span span);
    /// Leaves the file as valid JSON; more may be added.
    void flush();

private:
    struct Track {
        std::size_t process = 0;
        std::size_t thread = 0;
        auto operator<=>(const Track&) const = default; // NOLINT(modernize-use-nullptr)
    };

    Track track_for(const Step& step, Span& span);
    void add_arrows(const Step& step, const Track& track, const Span& span);
    void name(const Track& track, const char* what, const std::string& text);
    void write(const Track& track, double time, nlohmann::json event);

    double origin_;
    std::ofstream file_;
    const Lanes& lanes_;
    bool empty_ = true;
    std::set<Track> named_;
    /// When each track's last slice ended, by process.
    std::vector<std::vector<double>> track_ends_;
};

} // namespace clmulti::detail
