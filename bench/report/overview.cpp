// The table that has one line for each workload.
#include "report/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti::bench {
namespace {

constexpr std::string_view overview_format =
    "{:<23} {:>9} {:>6} {:>6} {:<20} {:>6} {:>5} {:>5} {:>5} {:>6} {}\n";

std::string speed_up_text(const Outcome* ours, const Outcome* rival) {
    if (ours == nullptr || rival == nullptr) {
        return "-";
    }
    const double ratio = rival->result.time / ours->result.time;
    return fmt::format("{:.{}f}", ratio, ratio < 10 ? 2 : 1);
}

std::string count_text(const Outcome* outcome, const std::string& counter) {
    return outcome == nullptr || !outcome->result.counters.contains(counter)
               ? "-"
               : fmt::format("{:.0f}", outcome->result.counters.at(counter));
}

std::string overview_line(const Results& results, const std::string& workload) {
    const auto best = [&](std::string_view pattern) { return results.best(workload, pattern); };
    const Outcome* plain = best("clmulti");
    if (plain == nullptr) {
        return {};
    }
    const Outcome* one_queue = best("raw|raw_1_queue");
    const Outcome* best_rival = best("raw*|starpu");
    const Outcome* hinted = best("clmulti_hinted");
    const Outcome* recorded = best("clmulti_recorded");
    std::vector<std::string> driver_launches;
    for (const Outcome* outcome : {plain, hinted, recorded, best("clmulti_recorded_hinted")}) {
        driver_launches.push_back(count_text(outcome, "driver_launches"));
    }
    return fmt::format(
        fmt::runtime(overview_format), workload, time_text(plain->result.time.count()),
        speed_up_text(plain, one_queue), speed_up_text(plain, best_rival),
        best_rival == nullptr ? "-" : best_rival->contender,
        speed_up_text(plain, best("cuda_graph")), speed_up_text(hinted, plain),
        speed_up_text(recorded, plain), speed_up_text(best("clmulti_unbatched"), one_queue),
        count_text(plain, "launches"), fmt::to_string(fmt::join(driver_launches, "/")));
}

} // namespace

std::string overview_table(const Results& results) {
    std::string lines;
    for (const std::string& workload : results.workloads()) {
        lines += overview_line(results, workload);
    }
    if (lines.empty()) {
        return {};
    }
    return fmt::format("\n{}\n", results.device) +
           "Speed of plain calls over: one raw queue (raw), the best OpenCL rival (best), a CUDA "
           "graph.\n"
           "Speed of hinted (hint) and recorded (rec) over plain calls; of batching off over raw.\n"
           "Driver launches: plain/hinted/recorded/recorded and hinted.\n" +
           fmt::format(fmt::runtime(overview_format), "workload", "clmulti", "raw", "best", "is",
                       "graph", "hint", "rec", "off", "calls", "driver") +
           lines;
}

} // namespace clmulti::bench
