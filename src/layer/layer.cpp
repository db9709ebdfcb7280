// What the layer exports: the functions by which a loader starts it, and its report.
#include "layer/calls/entry.hpp"
#include "layer/state/program.hpp"

#include <CL/cl_layer.h>

namespace clmulti::detail::layer {

cl_icd_dispatch layer_table{};

namespace {

report::ProcessFacts facts() {
    report::ProcessFacts all;
    if (!in_forked_child()) {
        all.runtimes = Runtime::findings_of_all();
        Tally::add_all_to(all);
    }
    return all;
}

/// It is told before the runtimes, which start later.
struct Farewell : ExitListener {
    void before_exit(Exit /*how*/) override {
        give_time_to_all_callbacks();
        if (!std::exchange(has_finished_compiles, true)) {
            Runtime::finish_all_compiles();
            for (const std::shared_ptr<Program>& program : Registry<Program>::all_records()) {
                program->current_build()->remember_fused_sets();
            }
        }
        report::leave_report(facts());
    }

    bool has_finished_compiles = false;
};

void start(const cl_icd_dispatch& below, std::size_t entries) {
    connect_driver(below, entries);
    watch_for_fork();
    intercept_objects();
    intercept_programs();
    intercept_launches();
    intercept_transfers();
    intercept_other_commands();
    intercept_events();
    intercept_extensions();
    listen_for_exit(immortal<std::shared_ptr<Farewell>>() = std::make_shared<Farewell>());
    report::announce_process();
}

} // namespace
} // namespace clmulti::detail::layer

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names
#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, std::size_t room, void* value, std::size_t* size) {
    const clmulti::detail::layer::Question question{room, value, size};
    constexpr cl_layer_info layer_name = 0x4241; // Older headers lack it.
    switch (name) {
    case CL_LAYER_API_VERSION:
        return question.answer(cl_layer_api_version{CL_LAYER_API_VERSION_100});
    case layer_name:
        return question.answer(std::to_array("clmulti"));
    default:
        return CL_INVALID_VALUE;
    }
}

/// Only the first call starts the layer. If there are two loaders, both lead to the same drivers.
cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* below, cl_uint* own_entries,
                   const cl_icd_dispatch** own) {
    if (below == nullptr || own_entries == nullptr || own == nullptr) {
        return CL_INVALID_VALUE;
    }
    static std::once_flag once;
    std::call_once(once, [&] { clmulti::detail::layer::start(*below, entries); });
    *own_entries = sizeof(cl_icd_dispatch) / sizeof(void*);
    *own = &clmulti::detail::layer::layer_table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* below,
                                 cl_uint* own_entries, const cl_icd_dispatch** own,
                                 const cl_ulong* /*properties*/) {
    return clInitLayer(entries, below, own_entries, own);
}

/// The report so far, as JSON. It is valid until this thread asks again.
const char* clmulti_layer_report() {
    thread_local std::string text;
    text = clmulti::report::report_json(clmulti::detail::layer::facts());
    return text.c_str();
}

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
