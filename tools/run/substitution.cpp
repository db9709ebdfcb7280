#include "run/substitution.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace clmulti::run {
namespace {

/// Programs load code from here, so nobody else may be able to write to it.
fs::path private_folder() {
    fs::path folder =
        fs::absolute(fs::temp_directory_path()) / fmt::format("clmulti-run-{}", geteuid());
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status {};
    or_throw(lstat(folder.c_str(), &status), "make " + folder.string());
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        throw std::runtime_error(fmt::format(
            "{} is not a folder of yours alone; remove it, or set TMPDIR", folder.string()));
    }
    return folder;
}

/// Several runs may fill such a folder at once, and all write the same.
fs::path folder_for(std::string_view kind, const std::string& contents) {
    fs::path folder =
        private_folder() / fmt::format("{}-{:x}", kind, std::hash<std::string>()(contents));
    fs::create_directory(folder);
    return folder;
}

/// In the order in which loaders meet them.
std::vector<fs::path> driver_files_in(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code absent;
    for (const fs::path& file : fs::directory_iterator(folder, absent)) {
        if (file.extension() == ".icd") {
            files.push_back(file);
        }
    }
    return files;
}

/// Loaders read a folder in the file system's order, so the files are made first and then filled
/// in that order.
fs::path folder_of_drivers(const std::vector<std::string>& libraries) {
    fs::path folder = folder_for("drivers", fmt::format("{}", fmt::join(libraries, ":")));
    for (std::size_t i = 0; i < libraries.size(); ++i) {
        const std::ofstream file(folder / fmt::format("{}.icd", i), std::ios::app);
    }
    const std::vector<fs::path> files = driver_files_in(folder);
    for (std::size_t i = 0; i < libraries.size(); ++i) {
        const std::string line = libraries[i] + '\n';
        if (contents_of(files.at(i)) != line) {
            // Without truncating, which a loader of another run could see.
            std::ofstream(files[i], std::ios::in) << line;
            fs::resize_file(files[i], line.size());
        }
    }
    return folder;
}

/// Keeps the first name of each file. ocl-icd would list a driver once for each of its names, such
/// as libpocl.so.2 and libpocl.so.2.12.0.
void remove_aliases(std::vector<std::string>& libraries) {
    std::vector<fs::path> folders = library_folders();
    for (const fs::path library : libraries) {
        folders.push_back(library.parent_path()); // The linker's cache may have it.
    }
    const auto file_of = [&](const fs::path& library) {
        for (const fs::path& folder : folders) {
            std::error_code absent;
            if (fs::path file = fs::canonical(folder / library, absent); !absent) {
                return file;
            }
        }
        return library;
    };
    std::set<fs::path> seen;
    std::erase_if(libraries, [&](const std::string& library) {
        return !seen.insert(file_of(library)).second;
    });
}

} // namespace

fs::path folder_of_links_to(const fs::path& loader) {
    fs::path folder = folder_for("loader", loader);
    for (const char* name : loader_names) {
        if (symlink(loader.c_str(), (folder / name).c_str()) == -1 && errno != EEXIST) {
            or_throw(-1, "make a link in " + folder.string());
        }
    }
    return folder;
}

std::vector<std::string> registered_drivers() {
    const std::string chosen = variable("OCL_ICD_VENDORS");
    if (fs::is_regular_file(chosen)) {
        return {chosen}; // ocl-icd also takes a single driver.
    }
    std::vector<std::string> libraries;
    for (const fs::path& file : driver_files_in(chosen.empty() ? "/etc/OpenCL/vendors" : chosen)) {
        const std::string text = contents_of(file);
        libraries.push_back(text.substr(0, text.find('\n')));
    }
    return libraries;
}

Variables variables_for_same_drivers(bool keeps_order) {
    Variables variables;
    if (keeps_order) {
        variables[sorting_variable] = "none";
    }
    std::vector<std::string> libraries = split_at_colons(variable("OCL_ICD_FILENAMES"));
    if (libraries.empty()) {
        return variables;
    }
    std::ranges::copy(registered_drivers(), std::back_inserter(libraries));
    remove_aliases(libraries);
    variables["OCL_ICD_VENDORS"] = folder_of_drivers(libraries);
    variables["OCL_ICD_FILENAMES"] = ""; // A loader that reads both would list drivers twice.
    return variables;
}

} // namespace clmulti::run
