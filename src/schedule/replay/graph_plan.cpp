#include "schedule/replay/graph_plan.hpp"

#include <unordered_map>

namespace clmulti::detail {
namespace {

bool may_run_on(const Command& command, DeviceIndex device) {
    const auto* launch = std::get_if<Launch>(&command.action);
    const bool is_store = std::holds_alternative<Copy>(command.action) ||
                          std::holds_alternative<Fill>(command.action);
    return (launch != nullptr ? !launch->share : is_store) &&
           command.device.value_or(device) == device;
}

std::vector<LaunchSize> unplaced_in(const GraphState& graph) {
    std::vector<LaunchSize> all;
    std::map<const KernelState*, std::size_t> position;
    for (const Command& command : graph.commands) {
        const auto* launch = std::get_if<Launch>(&command.action);
        if (launch == nullptr || command.device) {
            continue;
        }
        const auto [entry, is_new] = position.try_emplace(launch->kernel, all.size());
        LaunchSize& own = is_new ? all.emplace_back(launch->size()) : all[entry->second];
        own = std::ranges::max(own, launch->size(), {}, &LaunchSize::work_items);
    }
    return all;
}

/// What the commands so far have done with one buffer.
struct BufferUse {
    void add(const Access& access) {
        buffer = access.buffer;
        base = std::min(base, access.base);
        ByteSet& bytes = access.mode == Mode::Read ? read : written;
        if (covers(bytes, access.range)) {
            return;
        }
        const Interval range = interval_of(access.range);
        if (access.mode == Mode::Overwrite) {
            overwritten += ByteSet(range) - (read & range) - (written & range);
        }
        bytes.add(range);
    }

    BufferState* buffer = nullptr;
    std::size_t base = SIZE_MAX;
    ByteSet read;
    ByteSet written;
    /// The part of `written` whose old contents no command needs.
    ByteSet overwritten;
};

std::vector<Access> footprint_of(const GraphState& graph) {
    std::map<BufferId, BufferUse> uses;
    for (const Command& command : graph.commands) {
        // A command may read what it also overwrites.
        for (const bool overwrites : {false, true}) {
            for (const Access& access : command.accesses) {
                if ((access.mode == Mode::Overwrite) == overwrites) {
                    uses[access.buffer->id].add(access);
                }
            }
        }
    }
    std::vector<Access> footprint;
    for (const auto& [id, use] : uses) {
        for (const auto& [parts, mode] : {std::pair(use.read - use.written, Mode::Read),
                                          {use.written - use.overwritten, Mode::ReadWrite},
                                          {use.overwritten, Mode::Overwrite}}) {
            for (const Interval& part : parts) {
                footprint.push_back({use.buffer, range_of(part), use.base, mode});
            }
        }
    }
    return footprint;
}

/// A buffer with no past, whose one replica lies where the given one does.
std::unique_ptr<BufferState> double_of(const Replica& replica) {
    auto buffer = std::make_unique<BufferState>(replica.buffer.id, replica.buffer.bytes);
    buffer->adopt({replica.storage.place, nullptr});
    update_home(*buffer);
    return buffer;
}

/// Copies a word of one of the graph's launches into the plan.
[[gnu::noinline]] void update_plan(GraphState& graph, std::size_t command, std::size_t word) {
    if (!graph.plan) {
        return;
    }
    const Launch& launch = std::get<Launch>(graph.commands[command].action);
    const GraphPlan::Row& row = graph.plan->rows[command];
    StepTemplate& step = graph.plan->steps[row.step];
    Launches& launches = launches_to_change(step);
    launches.list.words[row.first_word + word] = launch.words[word];
    step.has_new_values = true;
    // Merging looks at these words only.
    if (std::ranges::count(launch.kernel->shared_words, word) > 0 ||
        std::ranges::count(launch.kernel->signature.footprint.words_used(), word) > 0) {
        launches.plan.clear();
    }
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

void set_words(GraphState& graph, std::size_t command, std::size_t first,
               std::span<const Word> values) {
    Launch& launch = *std::get_if<Launch>(&graph.commands[command].action);
    for (std::size_t word = first; const Word value : values) {
        if (launch.words[word] != value) {
            launch.words[word] = value;
            update_plan(graph, command, word);
        }
        ++word;
    }
}

void set_params(GraphState& graph, const std::vector<Word>& values) {
    if (values == graph.param_values) {
        return;
    }
    for (const ParamSite& site : graph.sites) {
        set_words(graph, site.command, site.word, {&values[site.first_value], site.word_count});
    }
    graph.param_values = values;
}

Launches& launches_to_change(StepTemplate& step) {
    if (step.work.use_count() > 1) {
        step.work = std::make_shared<Work>(*step.work);
    }
    return std::get<Launches>(*step.work);
}

GraphPlan make_plan(const GraphState& graph, std::span<const Touch> touches, DeviceIndex device,
                    const PlanningContext& context) {
    Ledger ledger(context.devices);
    Stats unused;
    Planner planner(context, ledger, unused);
    std::unordered_map<const BufferState*, std::unique_ptr<BufferState>> doubles;
    for (const Touch& touch : touches) {
        std::unique_ptr<BufferState>& buffer = doubles[&touch.replica->buffer];
        buffer = buffer ? std::move(buffer) : double_of(*touch.replica);
    }

    GraphPlan plan{.device = device,
                   .touches = std::make_shared<std::vector<Touch>>(touches.begin(), touches.end())};
    std::vector<StepId> step_of_command;
    Command doubled;
    for (const Command& command : graph.commands) {
        doubled = command;
        for (Access& access : doubled.accesses) {
            access.buffer = doubles[access.buffer].get();
        }
        Fit fit = Fit::Generous;
        const StepId step = planner.plan(doubled, device, fit).value_or(StepId::None);
        const Launches* launches = planner.window.find(step)->launches();
        step_of_command.push_back(step);
        plan.rows.push_back(
            {0, launches != nullptr ? launches->list.members.back().first_word : 0});
    }
    std::map<StepId, std::size_t> position;
    for (const auto& step : planner.window.close().steps) {
        position[step->id] = plan.steps.size();
        merge_needs(step->needs);
        for (Need& need : step->needs) {
            need.step = static_cast<StepId>(position[need.step]);
        }
        plan.steps.push_back({step->route, step->work, std::move(step->needs), step->is_slow});
    }
    for (std::size_t i = 0; i < plan.rows.size(); ++i) {
        plan.rows[i].step = position[step_of_command[i]];
    }
    return plan;
}

} // namespace clmulti::detail
