// Results that real runs saved, and the matchers that the tests share.
#pragma once

#include "probe/report/json.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

namespace clmulti::probe {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline std::string sample_path(const std::string& name) { return PROBE_SAMPLES "/" + name; }

inline Report sample_report(const std::string& name) {
    return std::get<Report>(load_results(sample_path(name)));
}

inline std::string contents_of(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

/// What `work` throws, or nothing.
template <class Work> std::string refusal_of(const Work& work) {
    try {
        work();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return "";
}

} // namespace clmulti::probe
