#include "schedule/replay/graph_planner.hpp"

#include <clmulti/error.hpp>

#include "common/batch_row.hpp"

namespace clmulti::detail {
namespace {

bool may_run_on(const Command& command, DeviceIndex device) {
    const auto* launch = std::get_if<Launch>(&command.action);
    const bool is_store = std::holds_alternative<Copy>(command.action) ||
                          std::holds_alternative<Fill>(command.action);
    return (launch != nullptr ? !launch->share : is_store) &&
           command.device.value_or(device) == device;
}

std::vector<UnplacedLaunches> unplaced_in(const GraphState& graph) {
    std::vector<UnplacedLaunches> all;
    std::map<const KernelState*, std::size_t> position;
    for (const Command& command : graph.commands) {
        const auto* launch = std::get_if<Launch>(&command.action);
        if (launch == nullptr || command.device) {
            continue;
        }
        const auto [entry, is_new] = position.try_emplace(launch->kernel, all.size());
        UnplacedLaunches& own =
            is_new ? all.emplace_back(UnplacedLaunches{launch->kernel}) : all[entry->second];
        own.most_items = std::max(own.most_items, launch->work_items());
    }
    return all;
}

std::vector<Access> footprint_of(const GraphState& graph) {
    struct Use {
        BufferState* buffer = nullptr;
        std::size_t base = SIZE_MAX;
        ByteSet read;
        ByteSet written;
    };
    std::map<BufferId, Use> uses;
    for (const Command& command : graph.commands) {
        for (const Access& access : command.accesses) {
            Use& use = uses[access.buffer->id];
            use.buffer = access.buffer;
            use.base = std::min(use.base, access.base);
            ByteSet& bytes = access.mode == Mode::Read ? use.read : use.written;
            if (!covers(bytes, access.range)) {
                bytes.add(interval_of(access.range));
            }
        }
    }
    std::vector<Access> footprint;
    for (const auto& [id, use] : uses) {
        for (const Interval& part : use.read - use.written) {
            footprint.push_back({use.buffer, range_of(part), use.base, Mode::Read});
        }
        for (const Interval& part : use.written) {
            footprint.push_back({use.buffer, range_of(part), use.base, Mode::ReadWrite});
        }
    }
    return footprint;
}

/// Hides the replicas' past while it lives, so that steps planned meanwhile need only each other.
class CleanSlate {
public:
    CleanSlate(Window& window, std::span<const Touch> touches)
        : window_(window), gate_(window.exchange_gate(StepId::None)) {
        for (const Touch& touch : touches) {
            Replica& replica = *touch.replica;
            if (saved_.empty() || saved_.back().replica != &replica) {
                saved_.push_back({&replica,
                                  std::exchange(replica.hazards, HazardMap(replica.extent)),
                                  std::exchange(replica.exclusive, {})});
            }
        }
    }
    CleanSlate(const CleanSlate&) = delete;
    CleanSlate& operator=(const CleanSlate&) = delete;

    ~CleanSlate() {
        window_.exchange_gate(gate_);
        for (Saved& saved : saved_) {
            saved.replica->hazards = std::move(saved.hazards);
            saved.replica->exclusive = std::move(saved.exclusive);
        }
    }

private:
    struct Saved {
        Replica* replica;
        HazardMap hazards;
        Uses exclusive;
    };

    Window& window_;
    StepId gate_;
    std::vector<Saved> saved_;
};

/// Whether each of the graph's commands is sure to find these same replicas, with nothing to move.
bool is_self_contained(std::span<const Touch> touches) {
    return std::ranges::all_of(touches, [](const Touch& touch) {
        const BufferState& buffer = touch.replica->buffer;
        return touch.replica->extent == buffer.whole() &&
               (buffer.anchor == nullptr || buffer.anchor == touch.replica);
    });
}

} // namespace

void analyse_graph(GraphState& graph, const Devices& devices) {
    for (std::size_t d = 0; d < devices.size(); ++d) {
        if (std::ranges::all_of(graph.commands, [&](const Command& command) {
                return may_run_on(command, device_at(d));
            })) {
            graph.possible_devices.push_back(device_at(d));
        }
    }
    if (graph.possible_devices.empty()) {
        return;
    }
    if (devices.size() > 1) {
        graph.unplaced = unplaced_in(graph);
    }
    if (graph.possible_devices.size() > 1 && graph.unplaced.empty()) {
        // Copies and fills go where their data is.
        graph.possible_devices.clear();
        return;
    }
    graph.footprint = footprint_of(graph);
    std::vector<Demand> wholes = demands_of(graph.footprint, false);
    for (Demand& demand : wholes) {
        demand.range = demand.buffer->whole();
    }
    std::erase_if(graph.possible_devices, [&](DeviceIndex device) {
        const auto is_anchored_elsewhere = [&](const Demand& demand) {
            return demand.buffer->anchor != nullptr && demand.buffer->anchor->device() != device;
        };
        return !fit_on(devices[device], wholes) ||
               std::ranges::any_of(wholes, is_anchored_elsewhere);
    });
}

void set_params(GraphState& graph, const std::vector<Word>& values) {
    if (values == graph.param_values) {
        return;
    }
    for (const ParamSite& site : graph.sites) {
        const Word* value = &values[site.first_value];
        Word* words = &std::get<Launch>(graph.commands[site.command].action).words[site.word];
        if (std::equal(value, value + site.word_count, words)) {
            continue;
        }
        std::copy_n(value, site.word_count, words);
        if (!graph.plan) {
            continue;
        }
        const GraphPlan::Row& row = graph.plan->rows[site.command];
        std::shared_ptr<Work>& work = graph.plan->steps[row.step].work;
        if (work.use_count() > 1) {
            work = std::make_shared<Work>(*work);
        }
        work->prepared.reset();
        std::copy_n(value, site.word_count,
                    &std::get<Launches>(work->what).rows[row.first_word + site.word]);
    }
    graph.param_values = values;
}

bool GraphPlanner::bind(const std::shared_ptr<GraphState>& graph, const Ledger& ledger) {
    const DeviceIndex usual = placement_.usual_device(*graph);
    if (graph == unrecorded_ && usual == usual_device_ &&
        !(ledger.has_failures() && ledger.failure_of(last_run_))) {
        return true;
    }
    settle();
    usual_device_ = usual;
    device_ = placement_.device_for(*graph);
    try {
        if (device_ == the_host || !residency_.bind(graph->footprint, device_, false, touches_)) {
            return false;
        }
    } catch (const LostData&) {
        return false;
    } catch (const Error&) {
        return false;
    }
    if (!is_self_contained(touches_)) {
        return false;
    }
    if (ledger.has_failures() || !window_.empty()) {
        window_.gather(touches_);
        if (window_.spoiled_by()) {
            return false;
        }
    }
    residency_.finish(touches_);
    unrecorded_ = graph;
    last_run_ = StepId::None;
    return true;
}

void GraphPlanner::make_plan(GraphState& graph) {
    const CleanSlate slate(window_, touches_);
    GraphPlan plan{residency_.epoch(), device_};
    std::vector<StepId> step_of_command;
    for (const Command& command : graph.commands) {
        const StepId step = planner_.plan(command, device_).value_or(StepId::None);
        step_of_command.push_back(step);
        const auto* launch = std::get_if<Launch>(&command.action);
        plan.rows.push_back(
            {0, launch ? window_.find(step)->launches()->rows.size() - launch->words.size() : 0});
    }
    std::map<StepId, std::size_t> position;
    for (const auto& step : window_.take_back().steps) {
        position[step->id] = plan.steps.size();
        placement_.forget(*step);
        merge_needs(step->needs);
        for (Need& need : step->needs) {
            need.step = static_cast<StepId>(position[need.step]);
        }
        step->work->repeats = true;
        plan.steps.push_back({step->route, step->work, std::move(step->needs)});
    }
    for (std::size_t i = 0; i < plan.rows.size(); ++i) {
        plan.rows[i].step = position[step_of_command[i]];
    }
    graph.plan = std::move(plan);
}

StepId GraphPlanner::add_run(GraphState& graph) {
    if (!graph.plan || graph.plan->epoch != residency_.epoch() || graph.plan->device != device_) {
        make_plan(graph);
    }
    window_.gather(last_run_ == StepId::None ? std::span(touches_) : std::span<Touch>());
    // A run may use tables that the one before it uploaded.
    window_.need({.step = graph.last_run, .data = last_run_ != StepId::None});
    Step& entry = window_.open(Route::Nowhere, the_host, make_work(Join{}));
    window_.commit(entry, {});

    std::vector<StepId> steps{entry.id};
    for (const StepTemplate& each : graph.plan->steps) {
        window_.gather({});
        if (std::none_of(each.needs.begin(), each.needs.end(),
                         [](const Need& need) { return need.data; })) {
            window_.need({.step = entry.id, .data = true});
        }
        for (Need need : each.needs) {
            need.step = advanced(entry.id, 1 + number(need.step));
            window_.need(need);
        }
        Step& step = window_.open(each.route, device_, each.work);
        window_.commit(step, {});
        steps.push_back(step.id);
    }
    last_run_ = graph.last_run = window_.join(steps).id;
    return last_run_;
}

void GraphPlanner::record_last_run() {
    window_.record(last_run_, true, touches_);
    unrecorded_.reset();
}

} // namespace clmulti::detail
