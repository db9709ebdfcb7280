// When each step ran, for Event::device_time() and the trace.
#pragma once

#include "execute/trace/trace_file.hpp"
#include "platform/opencl.hpp"

namespace clmulti::detail {

/// Exists only while profiling or tracing. It remembers the latest calls, a bounded number.
class Timeline {
public:
    /// An empty `trace_file` writes none.
    Timeline(const std::filesystem::path& trace_file, const Devices& devices, const Lanes& lanes);

    void note_ticket(Ticket ticket, StepId step);
    /// `events` are those of the step's commands, the first of them enqueued at `enqueued_at`.
    void note_commands(StepId step, std::span<const cl::Event> events, double enqueued_at);
    void note_span(StepId step, Span span);
    void note_retired(const Step& step);

    /// Nothing once the ticket is forgotten.
    std::optional<double> seconds_of(Ticket ticket) const;
    void flush();

private:
    Span span_of(StepId step) const;

    std::vector<std::pair<Ticket, StepId>> tickets_;
    std::vector<std::pair<StepId, Span>> spans_;
    std::optional<TraceFile> trace_;
};

} // namespace clmulti::detail
