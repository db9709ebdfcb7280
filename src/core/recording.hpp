// Commands collected for a graph, or for one call that is made of several.
#pragma once

#include "schedule/replay/graph_state.hpp"

namespace clmulti::detail {

class Engine;
struct ParamCell;

/// A Param as one kind of parameter takes it.
struct ParamUse {
    std::shared_ptr<ParamCell> cell;
    const Signature* kernel = nullptr;
    std::size_t parameter = 0;
    std::size_t first_value = 0;
};

/// While it lives, this thread's calls on the engine are added to it instead of being run.
/// Recordings nest: a split launch inside record() is one.
class Recording {
public:
    /// With `for_graph`, the commands will run again with other values for their Params.
    explicit Recording(const Engine& engine, bool for_graph = false)
        : is_for_graph(for_graph || (of(engine) != nullptr && of(engine)->is_for_graph)),
          engine_(engine), outer_(std::exchange(innermost, this)) {}
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { innermost = outer_; }

    /// Null when this thread's calls on the engine run.
    static Recording* of(const Engine& engine) {
        Recording* recording = innermost;
        while (recording != nullptr && &recording->engine_ != &engine) {
            recording = recording->outer_;
        }
        return recording;
    }

    /// Throws when `call` is made inside record().
    static void refuse(const Engine& engine, std::string_view call);

    struct Content {
        std::vector<Command> commands;
        /// The handles of all that the commands name.
        std::vector<std::shared_ptr<void>> handles;
        /// For each argument that is a Param; a site's `first_value` is still an index here.
        std::vector<std::pair<ParamSite, ParamUse>> params;
    };
    Content content;
    const bool is_for_graph;

private:
    static inline thread_local Recording* innermost = nullptr;

    const Engine& engine_;
    Recording* outer_;
};

} // namespace clmulti::detail
