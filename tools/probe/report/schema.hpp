// The JSON names of the report's fields and values, for writing and for reading.
#pragma once

#include "probe/report/fields.hpp"

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

namespace clmulti::probe {

#define PROBE_WRITE(unused, data, field) write_field(json, BOOST_PP_STRINGIZE(field), record.field);
#define PROBE_READ(unused, data, field)                                                            \
    read_field(json, path, BOOST_PP_STRINGIZE(field), record.field);
#define PROBE_RECORD(Type, ...)                                                                    \
    inline void to_json(Json& json, const Type& record) {                                          \
        BOOST_PP_SEQ_FOR_EACH(PROBE_WRITE, ~, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))               \
    }                                                                                              \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */                                       \
    inline void read_value(const Json& json, const std::string& path, Type& record) {              \
        BOOST_PP_SEQ_FOR_EACH(PROBE_READ, ~, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))                \
    }

template <>
inline constexpr auto json_words<Verdict> = std::to_array<std::string_view>({"inconclusive", "no",
                                                                             "yes"});
template <>
inline constexpr auto json_words<Variant> =
    std::to_array<std::string_view>({"flushed", "no_flush", "event_per_launch", "profiling",
                                     "out_of_order", "shared_input", "sub_buffers"});
template <>
inline constexpr auto json_words<Effect> = std::to_array<std::string_view>(
    {"unclear", "none", "serial", "lower", "higher", "unsupported"});
template <>
inline constexpr auto json_words<Failure::Kind> =
    std::to_array<std::string_view>({"error", "crash", "timeout", "usage"});

PROBE_RECORD(Spread, low, median, high)
PROBE_RECORD(Overlap, verdict, speedup)
PROBE_RECORD(SweepPoint, queues, launches, at_once, wall_ms)
PROBE_RECORD(Span, queue, start_ms, end_ms)
PROBE_RECORD(Witness, handshake_peak, timestamps_at_once, clock_note, timeline)
PROBE_RECORD(Concurrency, verdict, reason, at_once, queues, idle_ms, alone_ms, sweep, witness)
PROBE_RECORD(Factor, variant, launches, at_once, effect)
PROBE_RECORD(EventWaits, independent, reason, long_kernel_ms, finish_ms, event_ms, marker_ms,
             dependent_ms)
PROBE_RECORD(LaunchCost, per_launch_us, launch_and_wait_us)
PROBE_RECORD(Transfers, bytes, pageable_upload_gbps, pageable_download_gbps, pinned_upload_gbps,
             pinned_download_gbps, copy_with_kernel, upload_with_download)
PROBE_RECORD(AxpySin, kernels, size, iterations, queues, host_share, host_ms, combined_ms,
             serial_ms, parallel_ms, clmulti_ms)
PROBE_RECORD(UserKernel, name, launches, arguments, alone_ms, serial_ms, parallel_ms, batched_ms,
             overlap, batches, results_match, explanation)
PROBE_RECORD(Trial, variable, value, verdict, at_once, factors)
PROBE_RECORD(Failure, kind, stage, message, output)
PROBE_RECORD(DeviceReport, index, name, vendor, platform, version, driver_version, kind,
             compute_units, memory_bytes, concurrency, factors, event_waits, launch, transfers,
             axpy_sin, user_kernel, trial, findings, advice, failures)
PROBE_RECORD(DeviceGroup, devices, one_context, overlap)
PROBE_RECORD(Link, from, to, one_context, gbps)
PROBE_RECORD(Bandwidth, device, one_context, buffer_gbps, svm_gbps)
PROBE_RECORD(Together, groups, links, bandwidths, advice)
PROBE_RECORD(Report, clmulti_version, environment, devices, together, failures)
PROBE_RECORD(Progress, stage, finished, report)

#undef PROBE_RECORD
#undef PROBE_READ
#undef PROBE_WRITE

} // namespace clmulti::probe
