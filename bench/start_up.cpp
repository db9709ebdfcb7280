// What a program does once: starting a runtime, and building a program cold and warm.
#include "harness/data.hpp"
#include "harness/raw_memory.hpp"
#include "harness/suite.hpp"
#include "stamps.cl.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <random>

namespace clmulti::bench {
namespace {

using Stamp = std::array<std::uint32_t, 1>;

/// A start-up ends with a first word sent to the device and back, so that none of it is put off.
constexpr Stamp first_word{42};

void raw_start_up(Trial& trial) {
    // Drivers load once in a process. This keeps that out of both contenders' times.
    trial.session();
    std::optional<raw::Session> session;
    cl::CommandQueue queue;
    Stamp echo{};
    const auto run = [&] {
        session = raw::open(trial.target().device);
        queue = cl::CommandQueue(session->context, session->device);
        const cl::Buffer buffer = raw_buffer<std::uint32_t>(*session, 1);
        upload(queue, buffer, first_word, CL_FALSE);
        download(queue, buffer, echo);
    };
    const auto close = [&] {
        queue = {};
        session.reset();
    };
    trial.time({.run = run, .clear = [&] { echo = {}; }, .after_each = close});
    expect_same(echo, first_word);
}

void library_start_up(Trial& trial) {
    trial.session();
    std::optional<Runtime> runtime;
    Stamp echo{};
    const auto run = [&] {
        runtime.emplace(trial.target().options());
        runtime->buffer(first_word).read_into(echo);
    };
    trial.time({.run = run, .clear = [&] { echo = {}; }, .after_each = [&] { runtime.reset(); }});
    expect_same(echo, first_word);
}

/// A source that no cache has seen, whose kernel `stamp_0` writes the stamp that makes it new.
struct FreshSource {
    explicit FreshSource(std::size_t kernel_count)
        : stamp{std::random_device()()}, text("#define STAMP " + std::to_string(stamp[0]) + "u\n") {
        for (std::size_t i = 0; i < kernel_count; ++i) {
            text += boost::replace_all_copy(std::string(kernels::stamps), "NAME",
                                            "stamp_" + std::to_string(i));
        }
    }

    Stamp stamp;
    std::string text;
};

enum class Build : std::uint8_t { Cold, Warm, FromBinary };

/// Warm builds come from the driver's own cache, or from a binary that the program kept.
void raw_build(Trial& trial, std::size_t kernel_count, Build build) {
    const raw::Session& session = trial.session();
    FreshSource source(kernel_count);
    const cl::Program::Binaries binaries =
        build == Build::FromBinary ? raw::build(session, source.text).getInfo<CL_PROGRAM_BINARIES>()
                                   : cl::Program::Binaries();
    const auto from_binary = [&] {
        cl::Program program(session.context, {session.device}, binaries);
        program.build(std::vector{session.device});
        return program;
    };
    cl::Kernel kernel;
    const auto run = [&] {
        kernel = cl::Kernel(binaries.empty() ? raw::build(session, source.text) : from_binary(),
                            "stamp_0");
    };
    const auto renew = [&] {
        kernel = {};
        if (build == Build::Cold) {
            source = FreshSource(kernel_count);
        }
    };
    trial.time({.run = run, .before_each = renew});

    const cl::CommandQueue queue(session.context, session.device);
    const cl::Buffer y = raw_buffer<std::uint32_t>(session, 1);
    Stamp written{};
    upload(queue, y, written);
    kernel.setArg(0, y);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    download(queue, y, written);
    expect_same(written, source.stamp);
}

/// Keeps programs that will never be built again out of the user's cache.
class ScratchFolder {
public:
    ScratchFolder() { std::filesystem::create_directory(path_); }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                  ("clmulti-bench-" + std::to_string(std::random_device()()));
};

/// Each round has a new runtime, so that a warm build comes from the disk and not from memory.
void library_build(Trial& trial, std::size_t kernel_count, Build build) {
    const ScratchFolder cache;
    FreshSource source(kernel_count);
    std::optional<Runtime> runtime;
    Kernel kernel;
    const auto renew = [&] {
        kernel = {};
        runtime.emplace(trial.session().context, Options{.cache_dir = cache.path()});
        if (build == Build::Cold) {
            source = FreshSource(kernel_count);
        }
    };
    trial.time({.run = [&] { kernel = runtime->build(source.text).kernel("stamp_0"); },
                .before_each = renew});

    const Buffer<std::uint32_t> y = runtime->buffer<std::uint32_t>(1);
    runtime->launch(kernel, 1, y);
    expect_same(y.read(), source.stamp);
}

const Workloads start_up([](Suite& suite) {
    suite.add("set_up.start", "raw", raw_start_up);
    suite.add("set_up.start", "clmulti", library_start_up);
    for (const std::size_t kernel_count : {1U, 16U}) {
        const std::string size = kernel_count == 1 ? "_small" : "_large";
        const auto add = [&](const std::string& workload, const char* name, auto time,
                             Build build) {
            suite.add(workload + size, name,
                      [=](Trial& trial) { time(trial, kernel_count, build); });
        };
        add("set_up.build_cold", "raw", raw_build, Build::Cold);
        add("set_up.build_cold", "clmulti", library_build, Build::Cold);
        add("set_up.build_warm", "raw", raw_build, Build::Warm);
        add("set_up.build_warm", "raw_from_binary", raw_build, Build::FromBinary);
        add("set_up.build_warm", "clmulti", library_build, Build::Warm);
    }
});

} // namespace
} // namespace clmulti::bench
