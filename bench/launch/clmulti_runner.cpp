// Runs a description through the library, live or recorded.
#include "launch/runner.hpp"

#include <deque>

namespace clmulti::bench {
namespace {

class LibraryRunner final : public PhaseRunner {
public:
    LibraryRunner(Loaded kernels, const Description& description, Calling calling)
        : PhaseRunner(description), description_(description), loaded_(std::move(kernels)) {
        if (description.sliced) {
            whole_ = loaded_.runtime.buffer<float>(description.initial.size());
        }
        for (const Elements& part : description.buffers) {
            loaded_.buffers.push_back(description.sliced
                                          ? whole_.slice(part.first, part.count)
                                          : loaded_.runtime.buffer<float>(part.count));
        }
        if (!description.calls) {
            make_arguments(calling.hinted);
        }
        for (std::size_t phase = 0; calling.recorded && phase < phases().size(); ++phase) {
            graphs_.push_back(loaded_.runtime.record([&] { launch_phase(phase); }));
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

    void clear_cell(Cell cell) override {
        static constexpr float zero = 0;
        loaded_.buffers[cell.buffer].slice(cell.index, 1).write({&zero, 1});
    }

    float read_cell(Cell cell) override { return loaded_.buffers[cell.buffer].get(cell.index); }

    void submit(std::size_t phase) override {
        if (graphs_.empty()) {
            launch_phase(phase);
        } else {
            graphs_[phase].run();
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

    /// Vendors round differently. Intel's CPU compiler even reorders sums by the local size.
    bool is_exact() const override {
        const Runtime& runtime = loaded_.runtime;
        const DeviceInfo first = runtime.device(0).info();
        return first.platform == runtime.device(runtime.device_count() - 1).info().platform &&
               !(description_.rounds && first.kind == DeviceKind::Cpu &&
                 first.platform.starts_with("Intel"));
    }

    void before_round() override { before_ = loaded_.runtime.stats(); }

    void after_round() override {
        const Stats now = loaded_.runtime.stats();
        launches_ = static_cast<double>(now.launches - before_.launches);
        driver_launches_.push_back(
            static_cast<double>(now.driver_launches - before_.driver_launches));
        moved_bytes_.push_back(static_cast<double>(moved(now) - moved(before_)));
    }

    /// Queues and staging grow on demand, and placement learns from measured times.
    void configure(Rounds& rounds) const override {
        rounds.warm_up_rounds = loaded_.runtime.device_count() > 1 ? 8 : 3;
        rounds.progress = [this] { return progress_of(loaded_.runtime, loaded_.kernels); };
    }

    void add_counters(Result& result) override {
        result.counters["launches"] = launches_;
        result.counters["driver_launches"] = median(driver_launches_);
        if (loaded_.runtime.device_count() > 1) {
            result.counters["moved_bytes"] = median(moved_bytes_);
        }
        driver_launches_.clear();
        moved_bytes_.clear();
    }

private:
    static std::uint64_t moved(const Stats& stats) {
        return stats.bytes_to_devices + stats.bytes_from_devices + stats.bytes_between_devices;
    }

    static AnyBuffer with_type(const Buffer<float>& buffer, Holds type) {
        if (type == Holds::Floats) {
            return buffer;
        }
        return type == Holds::Ints ? AnyBuffer(buffer.as<std::int32_t>())
                                   : AnyBuffer(buffer.as<std::uint32_t>());
    }

    AnyUse hint_for(const Access& access) const {
        AnyUse use{typed_[access.buffer]};
        if (access.input.count > 0) {
            use = loaded_.buffers[access.buffer].only(std::vector{access.input, access.part});
        } else if (access.part.count > 0) {
            use = loaded_.buffers[access.buffer].only(access.part.first, access.part.count);
        }
        use.intent = access.writes ? Intent::Declared : Intent::Read;
        return use;
    }

    Argument argument_for(const Access& access, bool hinted) {
        return hinted ? Argument(hints_.emplace_back(hint_for(access)))
                      : Argument(typed_[access.buffer]);
    }
    template <Number T> Argument argument_for(const T& value, bool /*hinted*/) { return value; }

    void make_arguments(bool hinted) {
        for (std::size_t i = 0; i < loaded_.buffers.size(); ++i) {
            typed_.push_back(with_type(loaded_.buffers[i], description_.holds[i]));
        }
        for (const Launch& launch : description_.launches) {
            first_arguments_.push_back(arguments_.size());
            for (const Operand& operand : launch.operands) {
                arguments_.push_back(std::visit(
                    [&](const auto& value) { return argument_for(value, hinted); }, operand));
            }
        }
    }

    void launch_phase(std::size_t phase) const {
        if (description_.calls) {
            description_.calls(loaded_);
            return;
        }
        const auto [first, count] = phases()[phase].launches;
        for (std::size_t i = first; i < first + count; ++i) {
            const Launch& launch = description_.launches[i];
            loaded_.runtime.launch_with(loaded_.kernels[launch.kernel], launch.range,
                                        {&arguments_[first_arguments_[i]], launch.operands.size()});
        }
    }

    const Description& description_;
    Loaded loaded_;
    Buffer<float> whole_;
    /// What the arguments refer to.
    std::vector<AnyBuffer> typed_;
    std::deque<AnyUse> hints_;
    std::vector<Argument> arguments_;
    /// For each launch, where its arguments begin.
    std::vector<std::size_t> first_arguments_;
    std::vector<Graph> graphs_;
    Stats before_;
    double launches_ = 0;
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

RunnerPtr run_on_library(Loaded kernels, const Description& description, Calling calling) {
    return std::make_unique<LibraryRunner>(std::move(kernels), description, calling);
}

} // namespace clmulti::bench
