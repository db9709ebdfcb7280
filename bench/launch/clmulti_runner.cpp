// Runs a description through the library, live or recorded.
#include "launch/runner.hpp"

namespace clmulti::bench {
namespace {

class LibraryRunner final : public Runner {
public:
    LibraryRunner(Loaded kernels, const Description& description, bool recorded)
        : description_(description), loaded_(std::move(kernels)) {
        if (description.sliced) {
            whole_ = loaded_.runtime.buffer<float>(description.initial.size());
        }
        for (const Elements& part : description.buffers) {
            loaded_.buffers.push_back(description.sliced
                                          ? whole_.slice(part.first, part.count)
                                          : loaded_.runtime.buffer<float>(part.count));
        }
        if (!description.calls) {
            make_arguments();
        }
        if (recorded) {
            graph_ = loaded_.runtime.record([this] { launch_all(); });
        }
    }

    void load() override {
        if (description_.sliced) {
            whole_.write(description_.initial);
        } else {
            for (std::size_t i = 0; i < loaded_.buffers.size(); ++i) {
                loaded_.buffers[i].write(description_.initial_of(i));
            }
        }
        wait();
    }

    void start() override {
        if (graph_) {
            graph_->run();
        } else {
            launch_all();
        }
    }

    void wait() override { loaded_.runtime.wait(); }

    std::vector<float> read() override {
        std::vector<float> values(description_.initial.size());
        for (std::size_t i = 0; i < loaded_.buffers.size(); ++i) {
            const Elements& part = description_.buffers[i];
            loaded_.buffers[i].read_into(std::span(values).subspan(part.first, part.count));
        }
        return values;
    }

    /// Vendors round differently.
    bool is_exact() const override {
        const Runtime& runtime = loaded_.runtime;
        return runtime.device(0).info().platform ==
               runtime.device(runtime.device_count() - 1).info().platform;
    }

    void before_round() override { before_ = loaded_.runtime.stats(); }

    void after_round() override {
        const Stats now = loaded_.runtime.stats();
        driver_launches_.push_back(
            static_cast<double>(now.driver_launches - before_.driver_launches));
        moved_bytes_.push_back(static_cast<double>(moved(now) - moved(before_)));
    }

    /// Queues and staging grow on demand, and placement learns from measured times.
    void configure(Rounds& rounds) const override {
        rounds.warm_up_rounds = loaded_.runtime.device_count() > 1 ? 8 : 3;
    }

    void add_counters(Result& result) const override {
        result.counters["driver_launches"] = median(driver_launches_);
        if (loaded_.runtime.device_count() > 1) {
            result.counters["moved_bytes"] = median(moved_bytes_);
        }
    }

private:
    static std::uint64_t moved(const Stats& stats) {
        return stats.bytes_to_devices + stats.bytes_from_devices + stats.bytes_between_devices;
    }

    Argument argument_for(const Access& access) const { return loaded_.buffers[access.buffer]; }
    template <Number T> Argument argument_for(const T& value) const { return value; }

    void make_arguments() {
        for (const Launch& launch : description_.launches) {
            for (const Operand& operand : launch.operands) {
                arguments_.push_back(
                    std::visit([this](const auto& value) { return argument_for(value); }, operand));
            }
        }
    }

    void launch_all() const {
        if (description_.calls) {
            description_.calls(loaded_);
            return;
        }
        std::span<const Argument> rest = arguments_;
        for (const Launch& launch : description_.launches) {
            const std::size_t count = launch.operands.size();
            loaded_.runtime.launch_with(loaded_.kernels[launch.kernel], launch.range,
                                        rest.first(count));
            rest = rest.subspan(count);
        }
    }

    const Description& description_;
    Loaded loaded_;
    Buffer<float> whole_;
    std::vector<Argument> arguments_;
    std::optional<Graph> graph_;
    Stats before_;
    std::vector<double> driver_launches_;
    std::vector<double> moved_bytes_;
};

} // namespace

Loaded load_kernels(const Runtime& runtime, const Description& description) {
    Loaded loaded{runtime};
    const Program program = runtime.build(description.source, description.flags);
    for (const std::string& name : description.kernels) {
        loaded.kernels.push_back(program.kernel(name));
        loaded.kernels.back().prepare();
    }
    return loaded;
}

RunnerPtr run_live(Loaded kernels, const Description& description) {
    return std::make_unique<LibraryRunner>(std::move(kernels), description, false);
}

RunnerPtr run_recorded(Loaded kernels, const Description& description) {
    return std::make_unique<LibraryRunner>(std::move(kernels), description, true);
}

} // namespace clmulti::bench
