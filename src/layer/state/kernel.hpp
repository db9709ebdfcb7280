// A kernel of the program's, and its arguments.
#pragma once

#include "layer/spin_lock.hpp"
#include "layer/state/program.hpp"

namespace clmulti::detail::layer {

/// What was last given for one parameter. Its meaning depends on the parameter's type, which the
/// layer knows only once it has compiled the kernel.
struct KernelArgument {
    enum class Kind : std::uint8_t { Unset, Bytes, Null, Svm };

    /// Null unless it could be one.
    cl_mem as_memory() const {
        return kind == Kind::Bytes && size == sizeof(cl_mem)
                   ? std::bit_cast<cl_mem>(static_cast<std::uintptr_t>(words.front()))
                   : nullptr;
    }
    void store(std::size_t bytes, const void* value);

    Kind kind = Kind::Unset;
    /// It is a value or an ordinary buffer that the driver is certain to accept.
    bool is_plain = false;
    /// The driver has not been given it yet.
    bool is_unsent = false;
    /// Buffer::serial, or 0 for a value, if it is plain.
    std::uint64_t buffer = 0;
    std::size_t size = 0;
    boost::container::small_vector<Word, 2> words;
};

/// OpenCL lets only one thread at a time change a kernel, so reading its arguments needs no lock.
struct Kernel : std::enable_shared_from_this<Kernel> {
    using Handle = cl_kernel;

    Kernel(cl_kernel created, Program& owner, std::shared_ptr<Build> built, std::string_view name)
        : program(owner.shared_from_this()), handle(created), build(std::move(built)),
          code(build->code(name)) {}
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    ~Kernel();

    bool is_ready() const { return code.state == Build::Code::State::Ready; }
    bool uses_svm() const;

    /// These two are OpenCL's calls. The driver gets a plain argument only if it has changed and a
    /// launch is forwarded, which saves more time than the layer takes.
    cl_int set_argument(cl_uint index, std::size_t size, const void* value);
    cl_int set_svm_argument(cl_uint index, const void* pointer);
    /// Before the driver launches it. Needs the context's lock.
    cl_int send_arguments();

    const std::shared_ptr<Program> program;
    const cl::Kernel handle;
    const std::shared_ptr<Build> build;
    Build::Code& code;
    boost::container::small_vector<KernelArgument, 8> arguments;
    /// It has been told of SVM that it reaches through pointers in memory.
    bool has_exec_info = false;
    bool has_had_svm = false;
    /// The driver still has the arguments of its last life; see Build::keep_spare().
    bool was_spare = false;
    /// A launch with its present arguments has been deferred.
    bool was_deferred = false;

private:
    /// KernelArgument::buffer, if the argument is plain.
    std::optional<std::uint64_t> if_plain(cl_uint index, std::size_t size, const void* value) const;
    KernelArgument& argument(cl_uint index);

    /// A thread that looks up an extension sends the arguments of other threads' kernels.
    SpinLock changing_;
};

} // namespace clmulti::detail::layer
