#include "probe/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace clmulti::probe {
namespace {

constexpr std::size_t most_kernels = 4096;
constexpr std::size_t most_axpy_items = std::size_t{1} << 26;
constexpr int most_iterations = 10'000'000;
constexpr std::size_t most_work_items = std::size_t{1} << (sizeof(std::size_t) == 8 ? 40 : 31);

constexpr const char* help_footer = R"(Examples:
  clmulti-probe --devices gpu --html report.html
  clmulti-probe --quick --expect-concurrent
  clmulti-probe --kernels 16 --size 1000 --iterations 5000
  clmulti-probe --source saxpy.cl --kernel saxpy --global 4096 --arg a=0.5
  clmulti-probe compare a.json b.json --markdown

Exit status: 0 done; 1 not concurrent, with --expect-concurrent; 2 wrong use;
3 no device, or a driver failed.)";

CLI::Validator one_to(std::size_t most) { return CLI::Range(std::size_t{1}, most).description(""); }

void add_page_options(CLI::App& app, Settings& settings) {
    app.add_flag("--markdown", settings.markdown, "Print Markdown instead of text")
        ->group("Output");
    app.add_option("--html", settings.html, "Also write one self-contained page")
        ->type_name("FILE")
        ->group("Output");
}

void add_run_options(CLI::App& app, Settings& settings) {
    auto* list = app.add_flag("--list", settings.list, "List the devices, and measure nothing");
    app.add_option("--devices", settings.devices,
                   "gpu, cpu, all (the default), indices or parts of names")
        ->type_name("A,B")
        ->envname("CLMULTI_DEVICES");
    app.add_flag("--quick", settings.quick, "Measure only what the verdict needs");
    app.add_flag("--expect-concurrent", settings.expect_concurrent,
                 "Exit with 1 unless every verdict is yes")
        ->excludes(list);
    app.add_option("--time-limit", settings.time_limit_s, "Seconds for each device (60)")
        ->type_name("S");
    app.add_flag("--json", settings.json, "Print JSON instead of text")->group("Output");
    add_page_options(app, settings);
    app.get_option("--json")->excludes("--markdown");

    const auto axpy = [](CLI::Option* option, std::size_t most) {
        option->type_name("N")->check(one_to(most))->group("axpy-sin");
    };
    axpy(app.add_option("--kernels", settings.kernels, "Launches, of your kernel too (16)"),
         most_kernels);
    axpy(app.add_option("--size", settings.size, "Work-items in each (1000)"), most_axpy_items);
    axpy(app.add_option("--iterations", settings.iterations,
                        "Sines for each work-item (scaled to the device, up to 5000)"),
         most_iterations);
}

void add_kernel_options(CLI::App& app, UserKernelSettings& kernel) {
    const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
        return app.add_option(flag, value, help)->type_name(type)->group("Your own kernel");
    };
    const auto add_sizes = [&](const char* flag, auto& sizes, const char* help) {
        return add(flag, sizes, "X[,Y[,Z]]", help)->delimiter(',')->check(one_to(most_work_items));
    };
    auto* source = add("--source", kernel.source, "FILE", "OpenCL C source")
                       ->check(CLI::Validator(CLI::ExistingFile).description(""))
                       ->excludes("--list");
    auto* name = add("--kernel", kernel.name, "NAME", "The kernel in it");
    auto* global = add_sizes("--global", kernel.global, "Work-items of one launch");
    source->needs(name)->needs(global);
    for (auto* option :
         {name, global, add_sizes("--local", kernel.local, "Work-group size"),
          add("--arg", kernel.arguments, "NAME=VALUE",
              "A value, or COUNT[:FILL] for a pointer (one element a work-item)"),
          add("--build-flags", kernel.build_flags, "FLAGS", "For the OpenCL compiler")}) {
        option->needs(source);
    }
}

void check_range(const UserKernelSettings& kernel) {
    if (kernel.global.empty() || kernel.global.size() > 3) {
        throw UsageError("--global takes one to three sizes");
    }
    if (!kernel.local.empty() && kernel.local.size() != kernel.global.size()) {
        throw UsageError("--local takes as many sizes as --global");
    }
    std::size_t room = most_work_items;
    for (std::size_t d = 0; d < kernel.global.size(); ++d) {
        room /= kernel.global[d];
        if (!kernel.local.empty() && kernel.global[d] % kernel.local[d] != 0) {
            throw UsageError(fmt::format("--local {} does not divide --global {}", kernel.local[d],
                                         kernel.global[d]));
        }
    }
    if (room == 0) {
        throw UsageError("--global is more than 2^40 work-items");
    }
}

void check_limits(const Settings& settings) {
    if (!(settings.time_limit_s > 0 && settings.time_limit_s <= 86400)) {
        throw UsageError("--time-limit must be above 0 and at most 86400 seconds");
    }
    if (settings.kernels * settings.size.value_or(default_axpy_size) > most_axpy_items) {
        throw UsageError(fmt::format("--kernels times --size must be at most {}", most_axpy_items));
    }
    if (settings.user_kernel) {
        check_range(*settings.user_kernel);
    }
}

} // namespace

std::optional<Settings> parse_command_line(int argc, const char* const* argv) {
    Settings settings;
    UserKernelSettings kernel;
    CLI::App app(
        "Measures whether OpenCL kernels run at the same time here, and what changes that.",
        "clmulti-probe");
    app.set_version_flag("--version", "clmulti-probe " CLMULTI_VERSION);
    app.require_subcommand(0, 1);
    add_run_options(app, settings);
    add_kernel_options(app, kernel);
    std::pair<int, std::string> worker;
    const auto* is_worker = app.add_option("--worker", worker)->group("");

    const auto add_reader = [&](const char* name, const char* help, int most_files) {
        CLI::App* reader = app.add_subcommand(name, help);
        reader->add_option("files", settings.files, "JSON files")
            ->required()
            ->expected(1, most_files);
        add_page_options(*reader, settings);
        return reader;
    };
    const auto* compare = add_reader("compare", "Set probe or benchmark results side by side", 64);
    const auto* show = add_reader("show", "Print a report that was saved with --json", 1);
    app.footer(help_footer);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw UsageError(fmt::format("{}\nRun with --help for the options.", error.what()));
    }

    if (*compare || *show) {
        settings.command = *show ? Settings::Command::Show : Settings::Command::Compare;
        if (settings.json || settings.expect_concurrent) {
            throw UsageError("--json and --expect-concurrent do not apply to saved results");
        }
    }
    if (app.count("--source") > 0) {
        settings.user_kernel = kernel;
    }
    if (*is_worker) {
        settings.job = static_cast<Job>(worker.first);
        settings.devices = worker.second;
    }
    check_limits(settings);
    return settings;
}

} // namespace clmulti::probe
