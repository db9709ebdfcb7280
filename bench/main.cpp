// clmulti-bench: times the library beside its rivals, and checks the results of all of them.
#include "harness/summary.hpp"

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <iostream>
#include <list>

namespace clmulti::bench {
namespace {

enum ExitStatus { AllRight = 0, ContenderFailed = 1, WrongUse = 2, NoDevice = 3 };

/// Hands Google Benchmark its flags, and says whether it knew them all.
bool initialise(char* program, std::vector<std::string> flags) {
    // Google Benchmark keeps a pointer to the program's name, but to nothing else.
    std::vector<char*> words{program};
    for (std::string& flag : flags) {
        words.push_back(flag.data());
    }
    int count = static_cast<int>(words.size());
    benchmark::Initialize(&count, words.data());
    return !benchmark::ReportUnrecognizedArguments(count, words.data());
}

ExitStatus run_suites(const std::string& devices, Target target, const std::string& format) {
    benchmark::AddCustomContext("clmulti_schema", "1");
    std::list<Suite> suites;
    for (const DeviceInfo& device : select_devices(devices)) {
        target.device = device;
        suites.emplace_back(target);
    }
    ExitStatus status = benchmark::RunSpecifiedBenchmarks() == 0 ? WrongUse : AllRight;
    // JSON or CSV on standard output stays fit for a program to read.
    std::ostream& out = format == "console" ? std::cout : std::cerr;
    for (const Suite& suite : suites) {
        if (!target.quick) {
            out << summarise(suite.target(), suite.outcomes()) << std::flush;
        }
        for (const std::string& name : suite.failures()) {
            std::cerr << "FAILED: " << name << '\n';
            status = ContenderFailed;
        }
    }
    return status;
}

int run_command(int argc, char** argv) {
    std::string devices;
    std::string format = "console";
    Target target;
    CLI::App app("Times clmulti beside raw OpenCL and other rivals, and checks every result.");
    app.add_option("--devices", devices,
                   "gpu, cpu, all, indices or parts of names, joined by commas; each in its turn")
        ->envname("CLMULTI_DEVICES");
    app.add_flag("--quick", target.quick, "Only check results, at small sizes");
    app.add_option("--effort", target.effort, "Multiplies the time spent on each contender")
        ->check(CLI::Range(0.01, 1000.0));
    app.add_option("--benchmark_format", format, "Of standard output: console, json or csv")
        ->envname("BENCHMARK_FORMAT");
    app.allow_extras();
    app.footer("Google Benchmark's other flags apply too, among them --benchmark_list_tests,\n"
               "--benchmark_filter=REGEX and --benchmark_out=FILE.json.");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? AllRight : WrongUse;
    }
    std::vector<std::string> flags = app.remaining();
    flags.push_back("--benchmark_format=" + format);
    return initialise(argv[0], flags) ? run_suites(devices, target, format) : WrongUse;
}

} // namespace
} // namespace clmulti::bench

int main(int argc, char** argv) {
    try {
        return clmulti::bench::run_command(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "clmulti-bench: " << clmulti::raw::describe(error) << '\n';
        return clmulti::bench::NoDevice;
    }
}
