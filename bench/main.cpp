// clmulti-bench: times the library beside its rivals, and checks the results of all of them.
#include "report/chart.hpp"
#include "report/summary.hpp"

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <fstream>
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

std::string tables_of(const Results& results) {
    return requirements_table(results) + overview_table(results) + means_table(results);
}

/// Prints the tables of saved runs, and draws the chart of their first device if it has a path.
ExitStatus report_saved(const std::vector<std::string>& paths, const std::string& chart_path) {
    try {
        const std::vector<Results> all = read_results(paths);
        for (const Results& results : all) {
            std::cout << tables_of(results);
        }
        if (!chart_path.empty()) {
            const std::string svg = draw_chart(all.empty() ? Results{} : all.front());
            if (!(std::ofstream(chart_path) << svg << std::flush)) {
                throw std::invalid_argument("cannot write " + chart_path);
            }
        }
        return AllRight;
    } catch (const std::exception& error) {
        std::cerr << "clmulti-bench: " << error.what() << '\n';
        return WrongUse;
    }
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
            out << tables_of(results_of(suite)) << std::flush;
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
    std::vector<std::string> saved;
    std::string chart;
    Target target;
    CLI::App app("Times clmulti beside raw OpenCL and other rivals, and checks every result.");
    app.add_option("--devices", devices,
                   "gpu, cpu, all, indices or parts of names, joined by commas; each in its turn")
        ->envname("CLMULTI_DEVICES");
    app.add_flag("--quick", target.quick, "Only check results, at small sizes");
    app.add_option("--effort", target.effort, "Multiplies the time spent on each contender")
        ->check(CLI::Range(0.01, 1000.0));
    app.add_option("--turns", target.turns, "How often the contenders of a workload take turns")
        ->check(CLI::Range(1, 100));
    app.add_option("--settle", target.settle_seconds,
                   "Seconds without a new compile after which the library counts as warm")
        ->check(CLI::Range(0.0, 10.0));
    auto* report =
        app.add_option("--report", saved, "Time nothing; print the tables of these JSON files")
            ->check(CLI::ExistingFile);
    app.add_option("--chart", chart, "Draw the whole programs of the report into this SVG file")
        ->needs(report);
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
    if (!saved.empty()) {
        return report_saved(saved, chart);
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
