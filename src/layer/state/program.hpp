// The program's programs, and the core's own builds of them.
#pragma once

#include "core/program.hpp"
#include "layer/state/context.hpp"

namespace clmulti::detail::layer {

/// One build of a program. Many programs make a new `cl_kernel` for each launch, so what the layer
/// knows of a kernel is kept here, by name. Every member may be called from any thread.
class Build : public std::enable_shared_from_this<Build> {
public:
    struct Code {
        enum class State : std::uint8_t { Unwanted, Compiling, Ready, Impossible };

        const std::string name;
        Tally& tally;
        std::atomic<State> state = State::Unwanted;
        /// Set before it is Ready.
        std::shared_ptr<KernelHandle> handle{};
        cl::Kernel spare{};
        std::thread::id spare_of{};
    };

    /// `source` is empty if the layer cannot have it.
    Build(Runtime& runtime, std::optional<Source> source);

    Build(const Build&) = delete;
    Build& operator=(const Build&) = delete;
    ~Build() { remember_fused_sets(); }

    const std::optional<Source>& source() const { return source_; }
    /// Starts the core's build if an earlier run of the program had a use for it, and then the
    /// fused kernels that that run remembered.
    void anticipate();
    /// Gives that a moment to finish, if the earlier run had fused kernels.
    void await_anticipated();
    void remember_fused_sets() noexcept;
    Code& code(std::string_view name);
    /// Has the core compile the kernel in the background, once.
    void request(Code& code, bool waits);

    // A driver takes about as long to make and release a kernel as to launch it. So released
    // kernels whose launches are deferred are handed out again, to the thread that released them.

    void keep_spare(Code& code, const cl::Kernel& kernel) noexcept;
    /// The caller owns the result, which is null if there is none.
    cl_kernel take_spare(std::string_view name);
    /// Before the driver could tell that the program still has kernels.
    void drop_spares();

private:
    /// On the runtime's background thread. Null if the core cannot build the program.
    ProgramHandle* program();
    void compile(Code& code, bool is_wanted);
    void expect_fused(const std::string& names);
    /// The names of its kernels, unless one is of another build.
    std::optional<std::string> names_in(const Fusion& set) const;
    void post(Code& code, bool is_wanted);
    std::string cache_key() const;

    Runtime& runtime_;
    const std::optional<Source> source_;
    std::atomic<bool> was_wanted_before_ = false;
    bool has_fused_before_ = false;
    /// The cache's entry: for each set, the names of its kernels, joined by spaces. If there are
    /// any, the MiB of device memory that the core used follow.
    Cache::Entry remembered_;
    std::mutex mutex_;
    std::map<std::string, std::unique_ptr<Code>, std::less<>> codes_;
    std::optional<std::shared_ptr<ProgramHandle>> program_;
};

struct Program : std::enable_shared_from_this<Program> {
    using Handle = cl_program;

    Program(cl_program created, Context& owner)
        : context(owner.shared_from_this()), handle(created) {}

    /// One without source, if there is no other.
    std::shared_ptr<Build> current_build();
    void replace_build(std::shared_ptr<Build> build);

    const std::shared_ptr<Context> context;
    const cl::Program handle;
    /// What it was made from: its text, or the source that its binary is known to come from.
    std::optional<std::string> text;
    std::optional<Source> source_of_binary;

private:
    /// Needs the context's lock.
    std::shared_ptr<Build> build_;
};

/// The source that the core must build to get what the driver builds from `text` and `flags` now.
/// Empty if that cannot be had.
std::optional<Source> fixed_source(const std::string& text, std::string_view flags);

/// Programs store binaries and load them in later runs. These two carry the source along.
void remember_source(std::string_view binary, const Source& source);
std::optional<Source> source_of(std::string_view binary);

} // namespace clmulti::detail::layer
