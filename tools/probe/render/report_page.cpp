// The order of a report: verdicts first, then the evidence, then the advice.
#include "probe/render/pages.hpp"
#include "probe/render/rows.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace clmulti::probe {
namespace {

void add_failure_blocks(const std::vector<Failure>& failures, Document& page) {
    for (const Failure& failure : failures) {
        // What follows the first line is a build log or a list.
        const std::size_t line_end = std::min(failure.message.find('\n'), failure.message.size());
        page.emplace_back(Callout{Verdict::No, "Failed while " + failure.stage,
                                  failure.message.substr(0, line_end)});
        for (const std::string& text : {failure.message.substr(line_end), failure.output}) {
            if (const std::size_t first = text.find_first_not_of("\r\n"); first < text.size()) {
                page.emplace_back(Verbatim{text.substr(first)});
            }
        }
    }
}

void add_advice(const std::vector<std::string>& advice, Document& page) {
    if (!advice.empty()) {
        page.emplace_back(Heading{3, "Advice"});
        page.emplace_back(Bullets{advice});
    }
}

Table device_list(const Report& report) {
    Table table{{"index", "device", "kind", "platform", "driver", "units", "memory"}, {}, false};
    for (const DeviceReport& device : report.devices) {
        table.rows.push_back(
            {count_text(device.index), name_text(device.name), name_text(device.kind),
             name_text(device.platform), name_text(device.driver_version),
             count_text(device.compute_units),
             is_absent(device.memory_bytes)
                 ? std::string(dash)
                 : number_text(static_cast<double>(device.memory_bytes) / (1 << 30)) + " GiB"});
    }
    return table;
}

Concurrency concurrency_of(const DeviceReport& device) {
    Concurrency missing;
    missing.verdict = Verdict::Absent;
    return device.concurrency.value_or(missing);
}

Callout verdict_callout(std::string_view question, Verdict verdict, const std::string& reason) {
    return {verdict == Verdict::Absent ? Verdict::Inconclusive : verdict,
            fmt::format("{}: {}", question, verdict_text(verdict)), reason};
}

void add_verdicts(const DeviceReport& device, Document& page) {
    const Concurrency concurrency = concurrency_of(device);
    page.emplace_back(
        verdict_callout("Kernels run concurrently", concurrency.verdict, concurrency.reason));
    if (!device.findings.empty()) {
        page.emplace_back(Bullets{device.findings});
    }
    if (const auto& waits = device.event_waits) {
        page.emplace_back(
            verdict_callout("Events ignore other queues", waits->independent, waits->reason));
    }
    if (const auto& kernel = device.user_kernel) {
        Callout callout = verdict_callout(
            name_text(kernel->name) + " overlaps", kernel->overlap.verdict,
            fmt::format(
                "Several queues give a speed-up of {} over the best time of {} launches in turn.",
                spread_text(kernel->overlap.speedup), count_text(kernel->launches)));
        callout.lead += "; batches: " + answer_text(kernel->batches);
        page.emplace_back(std::move(callout));
        if (kernel->batches != true && !kernel->explanation.empty()) {
            page.emplace_back(Verbatim{kernel->explanation});
        }
    }
}

void add_measurements(const DeviceReport& device, Document& page) {
    Table table{{"measurement", "result", "note"}, {}};
    std::string group;
    for (const Measurement& row : measurements_of(device)) {
        if (row.group != group) {
            group = row.group;
            table.rows.push_back({group});
        }
        table.rows.push_back({row.label, row.value, row.note});
    }
    if (!table.rows.empty()) {
        page.emplace_back(std::move(table));
    }
}

void add_charts(Concurrency concurrency, Document& page) {
    // What a saved file has only in part cannot be drawn.
    std::erase_if(concurrency.sweep, [](const SweepPoint& point) {
        return is_absent(point.queues) ||
               is_absent(point.at_once.low + point.at_once.median + point.at_once.high);
    });
    std::erase_if(concurrency.witness.timeline, [](const Span& span) {
        return is_absent(span.queue) || is_absent(span.start_ms) || is_absent(span.end_ms);
    });
    if (concurrency.sweep.empty()) {
        return;
    }
    page.emplace_back(Heading{3, "Scaling"});
    page.emplace_back(Paragraph{fmt::format(
        "Kernels at once by wall time: the median and the middle half of {} "
        "rounds.",
        concurrency.alone_ms.empty() ? "the" : count_text(concurrency.alone_ms.size()))});
    page.emplace_back(Curve{concurrency.sweep});
    const Witness& witness = concurrency.witness;
    page.emplace_back(Heading{3, "Timeline"});
    if (witness.timeline.empty()) {
        page.emplace_back(Paragraph{witness.clock_note});
        return;
    }
    page.emplace_back(Paragraph{"One kernel on each queue, by the device's timestamps. Profiling "
                                "may itself limit overlap." +
                                (witness.clock_note.empty() ? "" : ' ' + witness.clock_note)});
    page.emplace_back(Timeline{witness.timeline});
}

void add_device(const DeviceReport& device, Document& page) {
    page.emplace_back(
        Heading{2, fmt::format("Device {}: {}", count_text(device.index), name_text(device.name))});
    page.emplace_back(Paragraph{
        fmt::format("Platform {}, driver {}, {} with {} compute unit{}", name_text(device.platform),
                    name_text(device.driver_version), name_text(device.kind),
                    count_text(device.compute_units), device.compute_units == 1 ? "" : "s")});
    add_verdicts(device, page);
    add_failure_blocks(device.failures, page);
    add_measurements(device, page);
    add_charts(concurrency_of(device), page);
    add_advice(device.advice, page);
}

std::string context_text(bool one_context) {
    return one_context ? "one context" : "a context each";
}

void add_together(const Together& together, Document& page) {
    page.emplace_back(Heading{2, "Devices together"});
    Table groups{{"devices", "in", "run at once", "how many"}, {}};
    for (const DeviceGroup& group : together.groups) {
        groups.rows.push_back(
            {fmt::format("{}", fmt::join(group.devices, ", ")), context_text(group.one_context),
             std::string(verdict_text(group.overlap.verdict)), spread_text(group.overlap.speedup)});
    }
    Table links{{"copy", "route", "rate"}, {}};
    for (const Link& link : together.links) {
        links.rows.push_back({fmt::format("{} to {}", count_text(link.from), count_text(link.to)),
                              link.one_context ? "in one context" : "through the host",
                              number_text(link.gbps) + " GB/s"});
    }
    Table bandwidths{{"kernel on", "in", "with a cl_mem", "with SVM"}, {}};
    for (const Bandwidth& each : together.bandwidths) {
        bandwidths.rows.push_back(
            {count_text(each.device), context_text(each.one_context),
             number_text(each.buffer_gbps) + " GB/s",
             each.svm_gbps ? number_text(*each.svm_gbps) + " GB/s" : std::string(dash)});
    }
    for (const Table& table : {groups, links, bandwidths}) {
        if (!table.rows.empty()) {
            page.emplace_back(table);
        }
    }
    add_advice(together.advice, page);
}

Table verdict_summary(const Report& report) {
    Table table{{"index", "device", "concurrent", "at once"}, {}, false};
    for (const DeviceReport& device : report.devices) {
        const Concurrency concurrency = concurrency_of(device);
        table.rows.push_back({count_text(device.index), name_text(device.name),
                              std::string(verdict_text(concurrency.verdict)) +
                                  (device.failures.empty() ? "" : ", with a failure"),
                              was_measured(concurrency) ? fixed_text(concurrency.at_once) : ""});
    }
    return table;
}

} // namespace

Document report_page(const Report& report) {
    Document page{Heading{1, "clmulti-probe " + report.clmulti_version},
                  Paragraph{"Environment: " + environment_text(report)}};
    add_failure_blocks(report.failures, page);
    const auto measured = [](const DeviceReport& device) {
        return device.concurrency || !measurements_of(device).empty();
    };
    if (!report.devices.empty() && std::ranges::none_of(report.devices, measured)) {
        page.emplace_back(device_list(report));
        return page;
    }
    if (report.devices.size() > 1) {
        page.emplace_back(verdict_summary(report));
    }
    for (const DeviceReport& device : report.devices) {
        add_device(device, page);
    }
    if (report.together) {
        add_together(*report.together, page);
    }
    return page;
}

} // namespace clmulti::probe
