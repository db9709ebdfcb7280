#include "layer/state/program.hpp"

#include "common/arithmetic.hpp"
#include "layer/postponed_releases.hpp"
#include "program/preprocess/preprocessor.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

namespace clmulti::detail::layer {
namespace {

using State = Build::Code::State;

std::string key_of_binary(std::string_view binary) {
    return fmt::format("clmulti source of binary 1\n{}", binary);
}

} // namespace

Build::Build(Runtime& runtime, std::optional<Source> source)
    : runtime_(runtime), source_(runtime.is_possible() ? std::move(source) : std::nullopt) {}

std::string Build::cache_key() const {
    return fmt::format("clmulti layer wants 2\n{}\n{}", source_->flags, source_->text);
}

void Build::anticipate() {
    if (std::optional<Cache::Entry> sets =
            source_ ? disk_cache().load(cache_key()) : std::nullopt) {
        was_wanted_before_ = true;
        remembered_ = *sets;
        if (!sets->empty()) {
            runtime_.expect_bytes(std::strtoull(sets->back().c_str(), nullptr, 10) * mib);
            sets->pop_back();
            has_fused_before_ = true;
        }
        runtime_.prepare([self = shared_from_this(), sets = std::move(*sets)] {
            if (self->program() != nullptr) {
                std::ranges::for_each(sets, [&](const auto& set) { self->expect_fused(set); });
                self->runtime_.warm_up();
            }
        });
    }
}

void Build::await_anticipated() {
    if (has_fused_before_) {
        runtime_.await_preparations_briefly();
    }
}

void Build::expect_fused(const std::string& names) {
    Engine& engine = program()->core->engine();
    const WordMovers* movers = engine.move_kernels().word_movers();
    if (movers == nullptr || !engine.settings().scheduling.batching ||
        engine.devices().size() > 1) {
        return;
    }
    std::vector<std::shared_ptr<KernelState>> kernels;
    std::istringstream words(names);
    for (std::string name; words >> name;) {
        kernels.push_back(name == movers->copy->signature.name   ? movers->copy
                          : name == movers->fill->signature.name ? movers->fill
                                                                 : program()->kernel(name)->state);
    }
    engine.inspect(
        false, [&](Scheduler& scheduler) { scheduler.fusions().expect(kernels, device_at(0)); });
}

std::optional<std::string> Build::names_in(const Fusion& set) const {
    std::set<std::string> names;
    bool has_own = false;
    for (const std::weak_ptr<KernelState>& each : set.kernels) {
        const std::shared_ptr<KernelState> kernel = each.lock();
        const auto code = kernel ? codes_.find(kernel->signature.name) : codes_.end();
        const bool is_own = code != codes_.end() && code->second->state == State::Ready &&
                            code->second->handle->state == kernel;
        if (!is_own && (!kernel || kernel->is_users)) {
            return std::nullopt;
        }
        has_own |= is_own;
        names.insert(kernel->signature.name);
    }
    return has_own ? std::optional(fmt::to_string(fmt::join(names, " "))) : std::nullopt;
}

void Build::remember_fused_sets() noexcept {
    constexpr std::size_t most_sets = 8;
    const std::shared_ptr<Core>* core = source_ ? runtime_.core() : nullptr;
    try {
        const std::scoped_lock lock(mutex_);
        if (core == nullptr || std::ranges::none_of(codes_, [](const auto& code) {
                return code.second->state == State::Ready;
            })) {
            return;
        }
        Cache::Entry sets;
        (*core)->engine().inspect(false, [&](Scheduler& scheduler) {
            for (const std::shared_ptr<Fusion>& set : scheduler.fusions().with_forms()) {
                if (std::optional<std::string> names = names_in(*set);
                    names && !set->is_slower && sets.size() < most_sets) {
                    sets.push_back(std::move(*names));
                }
            }
        });
        sets.push_back(
            std::to_string(divide_up((*core)->engine().memory().peak_bytes(device_at(0)), mib)));
        if (sets.size() > 1 && sets != remembered_) {
            disk_cache().store(cache_key(), sets);
            remembered_ = std::move(sets);
        }
    } catch (const std::exception&) {
        // The next run finds the sets again, a little later.
    }
}

Build::Code& Build::code(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    auto known = codes_.find(name);
    if (known == codes_.end()) {
        std::unique_ptr<Code> fresh(new Code{std::string(name), Tally::of(name)});
        known = codes_.emplace(name, std::move(fresh)).first;
        if (was_wanted_before_) {
            post(*known->second, false);
        }
    }
    return *known->second;
}

void Build::keep_spare(Code& code, const cl::Kernel& kernel) noexcept {
    const std::scoped_lock lock(mutex_);
    code.spare = kernel;
    code.spare_of = std::this_thread::get_id();
}

cl_kernel Build::take_spare(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    const auto known = codes_.find(name);
    return known == codes_.end() || known->second->spare_of != std::this_thread::get_id()
               ? nullptr
               : std::exchange(known->second->spare(), nullptr);
}

void Build::drop_spares() {
    std::unique_lock lock(mutex_);
    bool had_spares = false;
    for (const auto& [name, code] : codes_) {
        had_spares |= std::exchange(code->spare, {})() != nullptr;
    }
    lock.unlock();
    // The program has released these, so the driver must not be left holding them.
    if (had_spares) {
        resume_all_releases();
    }
}

void Build::request(Code& code, bool waits) {
    post(code, true);
    if (waits) {
        runtime_.await_preparations();
    }
}

void Build::post(Code& code, bool is_wanted) {
    State unwanted = State::Unwanted;
    if (code.state.compare_exchange_strong(unwanted,
                                           source_ ? State::Compiling : State::Impossible) &&
        source_) {
        runtime_.prepare(
            [self = shared_from_this(), &code, is_wanted] { self->compile(code, is_wanted); });
    }
}

ProgramHandle* Build::program() {
    if (!program_) {
        program_.emplace();
        if (const std::shared_ptr<Core>* core = runtime_.start()) {
            *program_ = std::make_shared<ProgramHandle>(*core, *source_);
            if (!was_wanted_before_) {
                disk_cache().store(cache_key(), {});
            }
            (*core)->engine().move_kernels().prepare();
        }
    }
    return program_->get();
}

void Build::compile(Code& code, bool is_wanted) {
    try {
        if (ProgramHandle* built = program()) {
            code.handle = built->kernel(code.name);
            runtime_.warm_up();
            if (is_wanted && built->core->engine().settings().scheduling.batching) {
                code.handle->state->built->request_batched();
            }
        }
    } catch (const std::exception&) {
        // The driver runs the program's own build of it instead.
    }
    // What a kernel prints, and its program's variables, belong to the program's own build.
    code.state = code.handle && !code.handle->has_stand_ins ? State::Ready : State::Impossible;
}

std::shared_ptr<Build> Program::current_build() {
    const Lock lock(context->mutex);
    if (!build_) {
        build_ = std::make_shared<Build>(context->runtime, std::nullopt);
    }
    return build_;
}

void Program::replace_build(std::shared_ptr<Build> build) {
    const Lock lock(context->mutex);
    build_.swap(build);
}

std::optional<Source> fixed_source(const std::string& text, std::string_view flags) {
    const auto mentions = [&](std::string_view word) {
        return text.find(word) != std::string::npos || flags.find(word) != std::string::npos;
    };
    Source source{text, std::string(flags)};
    if (mentions("__DATE__") || mentions("__TIME")) {
        return std::nullopt;
    }
    if (!mentions("include")) {
        return source;
    }
    // By the time that the core builds it, its headers may have changed or gone.
    try {
        Flags parsed = parse_flags(flags);
        Preprocessed whole = preprocess(source, parsed, Guessing::Never);
        if (whole.complete && !whole.has_ambiguous_header) {
            return Source{std::move(whole.text), std::move(parsed.without_folders)};
        }
    } catch (const Error&) {
        // Whether it is valid is for the driver to say.
    }
    return std::nullopt;
}

void remember_source(std::string_view binary, const Source& source) {
    const std::string key = key_of_binary(binary);
    const Cache::Entry entry{source.text, source.flags};
    if (disk_cache().load(key) != entry) {
        disk_cache().store(key, entry);
    }
}

std::optional<Source> source_of(std::string_view binary) {
    std::optional<Cache::Entry> entry = disk_cache().load(key_of_binary(binary));
    if (!entry || entry->size() != 2) {
        return std::nullopt;
    }
    return Source{std::move(entry->front()), std::move(entry->back())};
}

} // namespace clmulti::detail::layer
