#include "report/report.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace clmulti::report {
namespace {

void rank(std::vector<Cost>& costs) {
    std::ranges::stable_sort(costs, std::greater<>(), &Cost::seconds);
}

void remove_repeats(std::vector<std::string>& names) {
    std::set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
}

std::vector<Cost> one_for_each_cause(std::vector<Cost> costs) {
    rank(costs); // The kernels of the dearest part are then named first.
    std::vector<Cost> totals;
    std::map<std::tuple<CostKind, std::string, std::string>, std::size_t> positions;
    for (const Cost& cost : costs) {
        const auto [position, is_new] =
            positions.try_emplace({cost.kind, cost.what, cost.why}, totals.size());
        if (is_new) {
            totals.push_back(cost);
            continue;
        }
        Cost& total = totals[position->second];
        total.kernels.insert(total.kernels.end(), cost.kernels.begin(), cost.kernels.end());
        total.count += cost.count;
        total.count_is_estimate |= cost.count_is_estimate;
        total.seconds += cost.seconds;
    }
    for (Cost& total : totals) {
        remove_repeats(total.kernels);
    }
    rank(totals);
    return totals;
}

} // namespace

Report merged(const std::vector<Report>& reports) {
    Report all;
    for (const Report& report : reports) {
        all.processes += report.processes;
        all.unreported_processes += report.unreported_processes;
        all.launches += report.launches;
        all.driver_launches += report.driver_launches;
        all.batched_launches += report.batched_launches;
        all.fused_launches += report.fused_launches;
        all.passed_launches += report.passed_launches;
        all.costs.insert(all.costs.end(), report.costs.begin(), report.costs.end());
    }
    all.costs = one_for_each_cause(std::move(all.costs));
    return all;
}

} // namespace clmulti::report
