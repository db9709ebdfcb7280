// The probe's three pages: a list of devices, a report and a comparison.
#pragma once

#include "probe/render/document.hpp"
#include "probe/report/json.hpp"

namespace clmulti::probe {

/// A list of the devices where nothing was measured.
Document report_page(const Report& report);

struct SavedFile {
    std::string name;
    SavedResults results;
};

/// One column for each device of each file. Probe and benchmark results get a table each.
Document comparison_page(const std::vector<SavedFile>& files);

} // namespace clmulti::probe
