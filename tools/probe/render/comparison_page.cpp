// Results from several machines, side by side.
#include "probe/render/pages.hpp"
#include "probe/render/rows.hpp"
#include "probe/report/words.hpp"

#include <algorithm>

namespace clmulti::probe {
namespace {

struct Column {
    std::string device;
    std::vector<Measurement> cells;
};

Column column_for(const std::string& device, const std::string& file, const std::string& platform,
                  const std::string& driver) {
    return {device, {{"", "file", file}, {"", "platform", platform}, {"", "driver", driver}}};
}

Column probe_column(const std::string& file, const Report& report, const DeviceReport& device) {
    Column column = column_for(device.name, file, device.platform, device.driver_version);
    column.cells.push_back(
        {"", "environment", report.environment.empty() ? "default" : environment_text(report)});
    if (device.concurrency) {
        column.cells.push_back({"", "kernels run concurrently",
                                std::string(verdict_text(device.concurrency->verdict))});
    }
    if (device.event_waits) {
        column.cells.push_back({"", "events ignore other queues",
                                std::string(verdict_text(device.event_waits->independent))});
    }
    if (!device.failures.empty()) {
        column.cells.push_back({"", "failed while", device.failures.front().stage});
    }
    std::ranges::move(measurements_of(device), std::back_inserter(column.cells));
    return column;
}

Column benchmark_column(const std::string& file, const BenchmarkResults& results) {
    Column column = column_for(results.device, file, results.platform, results.driver_version);
    for (const auto& [name, ms] : results.entries) {
        // The last part is the contender, and what comes before it the workload.
        const std::size_t slash = name.rfind('/');
        column.cells.push_back({slash == std::string::npos ? "other" : name.substr(0, slash),
                                name.substr(slash + 1), ms ? duration_text(*ms) : "not run"});
    }
    return column;
}

/// Groups, and rows within them, come in the order in which they are first met.
Table side_by_side(const std::vector<Column>& columns) {
    struct Group {
        std::string name;
        std::vector<Table::Row> rows{};
        std::map<std::string, std::size_t> row_of{};
    };
    std::vector<Group> groups;
    std::map<std::string, std::size_t> group_of;
    Table table{{"device"}, {}};
    for (const Column& column : columns) {
        for (const Measurement& cell : column.cells) {
            if (group_of.emplace(cell.group, groups.size()).second) {
                groups.push_back({cell.group});
            }
            Group& group = groups[group_of[cell.group]];
            if (group.row_of.emplace(cell.label, group.rows.size()).second) {
                group.rows.emplace_back(columns.size() + 1, std::string(dash)).front() = cell.label;
            }
            group.rows[group.row_of[cell.label]][table.header.size()] = name_text(cell.value);
        }
        table.header.push_back(name_text(column.device));
    }
    for (Group& group : groups) {
        if (!group.name.empty()) {
            table.rows.push_back({group.name});
        }
        std::ranges::move(group.rows, std::back_inserter(table.rows));
    }
    return table;
}

} // namespace

Document comparison_page(const std::vector<SavedFile>& files) {
    std::vector<Column> probes;
    std::vector<Column> benchmarks;
    std::vector<std::string> without_results;
    for (const auto& [name, results] : files) {
        const std::size_t before = probes.size() + benchmarks.size();
        if (const auto* report = std::get_if<Report>(&results)) {
            for (const DeviceReport& device : report->devices) {
                probes.push_back(probe_column(name, *report, device));
            }
        } else {
            for (const BenchmarkResults& device : std::get<1>(results)) {
                benchmarks.push_back(benchmark_column(name, device));
            }
        }
        if (probes.size() + benchmarks.size() == before) {
            without_results.push_back("There are no results in " + name + '.');
        }
    }

    Document page;
    const auto add_table = [&](const char* title, const char* note, const auto& columns) {
        if (!columns.empty()) {
            page.insert(page.end(), {Heading{2, title}, Paragraph{note}, side_by_side(columns)});
        }
    };
    add_table("Probe results",
              "Brackets hold the middle half of the rounds. axpy-sin is scaled to each device "
              "unless --iterations was given.",
              probes);
    add_table("Benchmark results", "The median wall time of one iteration.", benchmarks);
    if (!without_results.empty()) {
        page.emplace_back(Bullets{without_results});
    }
    return page;
}

} // namespace clmulti::probe
