#include "execute/trace/timeline.hpp"

#include <clmulti/error.hpp>

namespace clmulti::detail {
namespace {

constexpr std::size_t remembered_calls = 1 << 18;

std::int64_t stamp_of(const cl::Event& event, cl_profiling_info which) {
    cl_ulong nanoseconds = 0;
    check(clGetEventProfilingInfo(event(), which, sizeof nanoseconds, &nanoseconds, nullptr),
          "clGetEventProfilingInfo");
    return static_cast<std::int64_t>(nanoseconds);
}

} // namespace

Timeline::Timeline(const std::filesystem::path& trace_file, const Devices& devices,
                   const Lanes& lanes)
    : tickets_(remembered_calls), spans_(remembered_calls) {
    if (!trace_file.empty()) {
        trace_.emplace(trace_file, devices, lanes);
    }
}

void Timeline::note_ticket(Ticket ticket, StepId step) {
    tickets_[number(ticket) % remembered_calls] = {ticket, step};
}

void Timeline::note_commands(StepId step, std::span<const cl::Event> events, double enqueued_at) {
    try {
        // Device clocks are unrelated, so each step is tied to the host's by when it was queued.
        const std::int64_t queued = stamp_of(events.front(), CL_PROFILING_COMMAND_QUEUED);
        const std::int64_t start = stamp_of(events.front(), CL_PROFILING_COMMAND_START);
        const std::int64_t end = stamp_of(events.back(), CL_PROFILING_COMMAND_END);
        const auto seconds = [](std::int64_t span) { return static_cast<double>(span) * 1e-9; };
        const double begin = enqueued_at + seconds(std::max<std::int64_t>(start - queued, 0));
        note_span(step, {begin, begin + seconds(std::max<std::int64_t>(end - start, 0))});
    } catch (const Error&) {
        // The work itself is done; it only goes untimed.
        return;
    }
}

void Timeline::note_span(StepId step, Span span) {
    spans_[number(step) % remembered_calls] = {step, span};
}

Span Timeline::span_of(StepId step) const {
    const auto& [known, span] = spans_[number(step) % remembered_calls];
    return known == step ? span : Span{};
}

void Timeline::note_retired(const Step& step) {
    if (step.route != Route::Nowhere) {
        if (trace_) {
            trace_->add(step, span_of(step.id));
        }
        return;
    }
    // A split launch or a graph ends with a join, and lasts as long as its parts together.
    Span all;
    for (const Need& need : step.needs) {
        const Span part = span_of(need.step);
        if (part.end > 0 && std::get<Join>(*step.work).spans_needs) {
            all = all.end > 0 ? Span{std::min(all.begin, part.begin), std::max(all.end, part.end)}
                              : part;
        }
    }
    note_span(step.id, all);
}

std::optional<double> Timeline::seconds_of(Ticket ticket) const {
    const auto& [known, step] = tickets_[number(ticket) % remembered_calls];
    if (known != ticket || spans_[number(step) % remembered_calls].first > step) {
        return std::nullopt;
    }
    const Span span = span_of(step);
    return span.end - span.begin;
}

void Timeline::flush() {
    if (trace_) {
        trace_->flush();
    }
}

} // namespace clmulti::detail
