#include "program/build/build_log.hpp"

#include <fmt/format.h>

#include <iomanip>
#include <set>
#include <sstream>
#include <vector>

namespace clmulti::detail {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream in(text);
    for (std::string line; std::getline(in, line);) {
        lines.push_back(std::move(line));
    }
    return lines;
}

/// Compilers quote tabs as spaces.
std::string without_blanks(std::string line) {
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t'; });
    return line;
}

} // namespace

std::string with_user_lines(const std::string& log, const std::string& text) {
    const std::vector<std::string> source = lines_of(text);
    std::set<std::string> files{""};
    std::vector<std::pair<const std::string*, std::size_t>> places{{&*files.begin(), 1}};
    for (const std::string& line : source) {
        auto [file, number] = places.back();
        ++number;
        if (line.starts_with("#line ")) {
            std::string name = *file;
            std::istringstream(line.substr(line.find(' '))) >> number >> std::quoted(name);
            file = &*files.insert(name).first;
        }
        places.emplace_back(file, number);
    }

    std::vector<std::string> messages = lines_of(log);
    for (std::size_t m = 0; m + 1 < messages.size(); ++m) {
        std::istringstream in(messages[m]);
        std::string file;
        std::size_t line = 0;
        std::string rest;
        if (std::getline(in, file, ':') >> line && std::getline(in, rest) &&
            !files.contains(file) && line - 1 < source.size() &&
            without_blanks(source[line - 1]) == without_blanks(messages[m + 1])) {
            messages[m] =
                fmt::format("{}:{}{}", *places[line - 1].first, places[line - 1].second, rest);
        }
    }
    return fmt::format("{}", fmt::join(messages, "\n"));
}

} // namespace clmulti::detail
