#include "run/loaders.hpp"

#include "run/substitution.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <dlfcn.h>
#include <link.h>
#include <sstream>
#include <sys/auxv.h>

namespace clmulti::run {
namespace {

constexpr const char* layers_variable = "OPENCL_LAYERS";

fs::path find_layer() {
    constexpr const char* name = "libclmulti-layer.so";
    const fs::path own_folder = fs::read_symlink("/proc/self/exe").parent_path();
    const fs::path installed = (own_folder / INSTALLED_LAYER_FOLDER / name).lexically_normal();
    fs::path layer = fs::exists(own_folder / name) ? own_folder / name : installed;
    if (!fs::exists(layer)) {
        throw std::runtime_error(fmt::format("the layer is missing: expected {}", layer.string()));
    }
    if (layer.string().find(':') != std::string::npos) {
        throw std::runtime_error(fmt::format("{} cannot name {}, because of the colon in it",
                                             layers_variable, layer.string()));
    }
    return layer;
}

/// A list such as PATH with `entry` first, and nowhere else.
std::string with_first(const std::string& entry, const char* name) {
    std::vector<std::string> entries = split_at_colons(variable(name));
    std::erase(entries, entry);
    entries.insert(entries.begin(), entry);
    return fmt::format("{}", fmt::join(entries, ":"));
}

/// Starting a loader to ask it would start every driver, so this looks for the variable's name.
bool has_layers(const fs::path& loader) {
    return contents_of(loader).find(layers_variable) != std::string::npos;
}

/// The file that the dynamic linker gives a program for `name`; empty if none.
fs::path library_named(const char* name) {
    void* library = dlopen(name, RTLD_LAZY);
    if (library == nullptr) {
        return {};
    }
    const link_map* map = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    fs::path file = map->l_name;
    dlclose(library);
    return file;
}

/// Asks the dynamic linker, as `ldd` does, since a program can have a search path of its own.
fs::path linked_loader(const fs::path& program, const Variables& variables) {
    Dl_info linker{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (program.empty() || dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) == 0) {
        return {};
    }
    // A line is "\tlibOpenCL.so.1 => /usr/lib/libOpenCL.so.1 (0x7f0000000000)".
    std::istringstream lines(output_of({linker.dli_fname, "--list", program}, variables));
    for (std::string line; std::getline(lines, line);) {
        const std::size_t arrow = line.find("=> ");
        if (line.starts_with("\tlibOpenCL") && arrow != std::string::npos && line.ends_with(')')) {
            return line.substr(arrow + 3, line.rfind(" (") - arrow - 3);
        }
    }
    return {};
}

/// The first that there is; empty if there is none.
fs::path loader_with_layers() {
    for (const fs::path& folder : library_folders()) {
        if (const fs::path file = folder / loader_names.front(); has_layers(file)) {
            return fs::absolute(file);
        }
    }
    return {};
}

fs::path unfit_loader(const fs::path& linked) {
    if (!linked.empty()) {
        return has_layers(linked) ? fs::path() : linked;
    }
    // The program may open a loader as it runs, or start other programs.
    for (const char* name : loader_names) {
        if (fs::path loader = library_named(name); !loader.empty() && !has_layers(loader)) {
            return loader;
        }
    }
    return {};
}

void substitute_loader(LoaderPlan& plan, const fs::path& program) {
    // ocl-icd puts platforms with GPUs first, and CUDA's loader does not. The order is kept only
    // for a program that surely uses the latter: the variable would also reach PyOpenCL's ocl-icd.
    const bool keeps_order =
        !plan.linked.empty() && contents_of(plan.unfit).find(sorting_variable) == std::string::npos;
    plan.variables.merge(variables_for_same_drivers(keeps_order));
    plan.variables["LD_LIBRARY_PATH"] =
        with_first(folder_of_links_to(plan.substitute), "LD_LIBRARY_PATH");
    // Preloading also beats a path that is built into the program. It is the last resort, because
    // it replaces every loader in every child process, and AddressSanitizer objects to it.
    if (!plan.linked.empty() && !has_layers(linked_loader(program, plan.variables))) {
        plan.variables["LD_PRELOAD"] = variable("LD_PRELOAD") + ':' + plan.substitute.string();
    }
}

} // namespace

LoaderPlan plan_loader(const fs::path& program) {
    LoaderPlan plan{.layer = find_layer(), .linked = linked_loader(program, {})};
    // First, because ocl-icd hands only the first layer on to child processes.
    plan.variables[layers_variable] = with_first(plan.layer, layers_variable);
    plan.unfit = unfit_loader(plan.linked);
    if (!plan.unfit.empty()) {
        plan.substitute = loader_with_layers();
    }
    if (!plan.substitute.empty()) {
        substitute_loader(plan, program);
    }
    return plan;
}

std::string why_layer_was_unused(const LoaderPlan& plan, const fs::path& program) {
    if (!plan.unfit.empty() && plan.substitute.empty()) {
        return fmt::format("The OpenCL loader {} cannot load layers, and no other was found. "
                           "Install ocl-icd 2.3 or later (ocl-icd-libopencl1 on Debian and Ubuntu, "
                           "ocl-icd on conda-forge), and have it on LD_LIBRARY_PATH.",
                           plan.unfit.string());
    }
    if (dlopen(plan.layer.c_str(), RTLD_NOW) == nullptr) {
        return fmt::format("The layer cannot be loaded: {}.", dlerror());
    }
    std::error_code absent;
    const fs::perms privileges = fs::perms::set_uid | fs::perms::set_gid;
    if ((fs::status(program, absent).permissions() & privileges) != fs::perms::none && !absent) {
        return "The program is setuid or setgid, so it may ignore clmulti-run's variables.";
    }
    if (registered_drivers().empty() && !plan.variables.contains("OCL_ICD_VENDORS")) {
        return fmt::format("No OpenCL driver is registered, and a loader that finds none starts no "
                           "layer.{}",
                           variable("OCL_ICD_FILENAMES").empty()
                               ? ""
                               : " Not every loader reads OCL_ICD_FILENAMES.");
    }
    if (!plan.linked.empty()) {
        return "The program is linked with OpenCL, but made no call, or no driver could be loaded.";
    }
    return "The program is not linked with OpenCL. If it does use OpenCL, it opens a loader of its "
           "own that has no layers, or changes the environment before it starts what does the "
           "work.";
}

} // namespace clmulti::run
