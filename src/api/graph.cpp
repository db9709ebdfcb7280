// Recording graphs, running them, and their Params.
#include "api/launch.hpp"

#include <cstring>

namespace clmulti {
namespace detail {

struct GraphHandle {
    GraphHandle(std::shared_ptr<Core> owner, Recording::Content content);
    GraphHandle(const GraphHandle&) = delete;
    GraphHandle& operator=(const GraphHandle&) = delete;
    ~GraphHandle() { core->engine().release({}, std::move(state)); }

    const std::shared_ptr<Core> core;
    std::shared_ptr<GraphState> state = std::make_shared<GraphState>();
    std::vector<std::shared_ptr<void>> handles;
    /// Each converts once for a run, however many launches take it.
    std::vector<ParamUse> params;
    std::size_t value_words = 0;
};

namespace {

/// A graph is planned once, so the batched forms that it could use must exist by then.
void prepare_kernels(Engine& engine, std::span<const Command> commands) {
    std::map<KernelState*, std::size_t> launches;
    std::size_t transfers = 0;
    for (const Command& command : commands) {
        const auto* launch = std::get_if<Launch>(&command.action);
        ++(launch != nullptr ? launches[launch->kernel] : transfers);
    }
    std::erase_if(launches, [](const auto& entry) { return entry.second < 2; });
    for (const auto& [kernel, count] : launches) {
        kernel->built->request_batched();
    }
    for (const auto& [kernel, count] : launches) {
        kernel->built->prepare_batched();
    }
    if (transfers > 0 && commands.size() > 1) {
        engine.move_kernels().prepare();
    }
}

} // namespace

GraphHandle::GraphHandle(std::shared_ptr<Core> owner, Recording::Content content)
    : core(std::move(owner)), handles(std::move(content.handles)) {
    std::ranges::sort(handles);
    handles.erase(std::unique(handles.begin(), handles.end()), handles.end());
    handles.shrink_to_fit();

    std::map<std::tuple<ParamCell*, const Signature*, std::size_t>, std::size_t> first_values;
    for (auto& [site, use] : content.params) {
        const auto [known, is_new] =
            first_values.try_emplace({use.cell.get(), use.kernel, use.parameter}, value_words);
        site.first_value = use.first_value = known->second;
        state->sites.push_back(site);
        if (is_new) {
            value_words += site.word_count;
            params.push_back(std::move(use));
        }
    }
    state->commands = std::move(content.commands);
    analyse_graph(*state, core->engine().devices());
}

} // namespace detail

using namespace detail;

Graph Runtime::record(const std::function<void()>& calls) const {
    const std::shared_ptr<Core>& core = Handles::runtime(*this).core;
    Engine& engine = core->engine();
    engine.refuse_if_unusable();
    Recording::refuse(engine, "record()");
    Recording recording(engine, true);
    calls();
    if (engine.settings().scheduling.batching) {
        prepare_kernels(engine, recording.content.commands);
    }
    return Handles::around<Graph>(
        std::make_shared<GraphHandle>(core, std::move(recording.content)));
}

Event Graph::run() const {
    if (!handle_) {
        return {};
    }
    Recording::refuse(handle_->core->engine(), "Graph::run()");
    GraphRun run{handle_->state, std::vector<Word>(handle_->value_words)};
    for (const ParamUse& use : handle_->params) {
        pack_param(*use.cell, *use.kernel, use.parameter, &run.param_values[use.first_value]);
    }
    return Handles::event(submit(*handle_->core, std::move(run)));
}

AnyParam::AnyParam(ElementType type, const void* value) : cell_(std::make_shared<ParamCell>()) {
    cell_->type = type;
    cell_->value.resize(type.size);
    store(value);
}

void AnyParam::store(const void* value) const {
    const std::scoped_lock lock(cell_->mutex);
    std::memcpy(cell_->value.data(), value, cell_->value.size());
}

void AnyParam::load(void* value) const {
    const std::scoped_lock lock(cell_->mutex);
    std::memcpy(value, cell_->value.data(), cell_->value.size());
}

} // namespace clmulti
