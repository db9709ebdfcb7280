// The JSON names of the report's fields and values, for writing and for reading.
#pragma once

#include "probe/report/report.hpp"

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <nlohmann/json.hpp>

namespace clmulti::probe {

using Json = nlohmann::ordered_json;

template <class T> void write_field(Json& object, const char* key, const T& value) {
    object[key] = value;
}

template <class T> void write_field(Json& object, const char* key, const std::optional<T>& value) {
    if (value) {
        object[key] = *value;
    }
}

template <class T> void read_value(const Json& json, T& value) { json.get_to(value); }

template <class T> void read_value(const Json& json, std::optional<T>& value) {
    json.get_to(value.emplace());
}

/// A missing field keeps its default, so files from before it was added still open.
template <class T> void read_field(const Json& object, const char* key, T& value) {
    const auto& fields = object.get_ref<const Json::object_t&>();
    if (const auto found = fields.find(key); found != fields.end() && !found->second.is_null()) {
        read_value(found->second, value);
    }
}

#define PROBE_FIELD(unused, access, field) access(json, BOOST_PP_STRINGIZE(field), record.field);
#define PROBE_RECORD(Type, ...)                                                                    \
    inline void to_json(Json& json, const Type& record) {                                          \
        BOOST_PP_SEQ_FOR_EACH(PROBE_FIELD, write_field, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))     \
    }                                                                                              \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */                                       \
    inline void from_json(const Json& json, Type& record) {                                        \
        BOOST_PP_SEQ_FOR_EACH(PROBE_FIELD, read_field, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))      \
    }

// A value that is not listed reads as the first.
NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::Inconclusive, "inconclusive"},
                                       {Verdict::No, "no"},
                                       {Verdict::Yes, "yes"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Variant, {{Variant::Flushed, "flushed"},
                                       {Variant::NoFlush, "no_flush"},
                                       {Variant::Events, "event_per_launch"},
                                       {Variant::Profiling, "profiling"},
                                       {Variant::OutOfOrder, "out_of_order"},
                                       {Variant::SharedInput, "shared_input"},
                                       {Variant::SubBuffers, "sub_buffers"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Effect, {{Effect::Unclear, "unclear"},
                                      {Effect::None, "none"},
                                      {Effect::Serial, "serial"},
                                      {Effect::Lower, "lower"},
                                      {Effect::Higher, "higher"},
                                      {Effect::Unsupported, "unsupported"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Failure::Kind, {{Failure::Kind::Error, "error"},
                                             {Failure::Kind::Crash, "crash"},
                                             {Failure::Kind::Timeout, "timeout"},
                                             {Failure::Kind::Usage, "usage"}})

PROBE_RECORD(Spread, low, median, high)
PROBE_RECORD(Overlap, verdict, speedup)
PROBE_RECORD(SweepPoint, queues, launches, at_once, wall_ms)
PROBE_RECORD(Span, queue, start_ms, end_ms)
PROBE_RECORD(Witness, handshake_peak, timestamps_at_once, clock_note, timeline)
PROBE_RECORD(Concurrency, verdict, reason, at_once, queues, idle_ms, alone_ms, sweep, witness)
PROBE_RECORD(Factor, variant, launches, at_once, effect)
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
             compute_units, memory_bytes, concurrency, factors, launch, transfers, axpy_sin,
             user_kernel, trial, findings, advice, failures)
PROBE_RECORD(DeviceGroup, devices, one_context, overlap)
PROBE_RECORD(Link, from, to, one_context, gbps)
PROBE_RECORD(Together, groups, links, advice)
PROBE_RECORD(Report, clmulti_version, environment, devices, together, failures)
PROBE_RECORD(Progress, stage, finished, report)

#undef PROBE_RECORD
#undef PROBE_FIELD

} // namespace clmulti::probe
