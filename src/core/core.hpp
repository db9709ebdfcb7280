// The untyped core. It knows buffers as bytes and arguments as packed words, and names each call
// by its ticket. The typed interface in api/ checks and converts what users give, and calls this.
#pragma once

#include <clmulti/options.hpp>

#include "engine/engine.hpp"

namespace clmulti::detail {

struct KernelHandle;
struct ProgramHandle;
struct UsersMemory;

/// What the layer wants otherwise than a program that links the library.
struct Tuning {
    Numbering numbering = Numbering::AsListed;
    /// As in EngineSettings.
    double linger = EngineSettings().linger;
    std::size_t first_slab_bytes = EngineSettings().first_slab_bytes;
};

/// What all the buffers and programs of one runtime share. Each of them holds it.
class Core {
public:
    /// Opens the devices that `options` and the environment choose, or those of a `context`.
    static std::shared_ptr<Core> start(const Options& options,
                                       std::optional<cl_context> context = {},
                                       const Tuning& tuning = {});
    Core(std::shared_ptr<Engine> started, bool checks);
    Core(const Core&) = delete;
    Core& operator=(const Core&) = delete;
    ~Core();

    Engine& engine() const { return *engine_; }
    const std::shared_ptr<Engine>& shared_engine() const { return engine_; }

    BufferId next_buffer_id() { return BufferId{++buffers_made_}; }
    /// Kept for explain(), for a while even after their last handle has gone.
    void remember(std::shared_ptr<KernelState> kernel);
    std::vector<std::shared_ptr<KernelState>> kernels();
    /// A kernel of one of the library's own sources, which is built at the first call with these
    /// flags.
    std::shared_ptr<KernelHandle> library_kernel(std::string_view source, const std::string& flags,
                                                 std::string_view name);

    // A stand-in is a tiny buffer of the library's that a command names in place of something else.

    /// Kernels that print all use this one, which keeps them in order.
    BufferState& stand_in_for_output() const { return *stand_ins_[0]; }
    /// The others replace buffers that a call is given but does not touch. Nothing writes them, so
    /// they order nothing. Tasks have their own, since a native task turns it into a `cl_mem`.
    BufferState& stand_in_for_tasks() const { return *stand_ins_[1]; }
    /// A different one for each `index`, or null when there are no more.
    BufferState* stand_in_for_pointer(std::size_t index) const {
        return index + 2 < stand_ins_.size() ? stand_ins_[index + 2].get() : nullptr;
    }

    const bool checking;
    /// A launch that touches at most this fits any device.
    const std::size_t bytes_that_always_fit;

    /// The user's memory that buffers lie in, by its `cl_mem` or address.
    struct {
        std::mutex mutex;
        std::map<void*, std::weak_ptr<UsersMemory>> memory;
        std::size_t prune_at = 0;
    } wrapped;

private:
    const std::shared_ptr<Engine> engine_;
    std::array<std::unique_ptr<BufferState>, 32> stand_ins_;
    alignas(64) std::atomic<std::underlying_type_t<BufferId>> buffers_made_ = 0;
    std::mutex mutex_;
    std::vector<std::shared_ptr<KernelState>> kernels_;
    std::size_t forget_at_ = 0;
    std::mutex programs_mutex_;
    std::map<std::pair<std::string_view, std::string>, std::shared_ptr<ProgramHandle>> programs_;
};

} // namespace clmulti::detail
