// Saved files whose fields are missing, respelt or wrong.
#include "probe/render/pages.hpp"
#include "samples.hpp"

#include <nlohmann/json.hpp>

namespace clmulti::probe {
namespace {

using SavedJson = nlohmann::json;
using FieldPath = SavedJson::json_pointer;

SavedJson saved_json(const char* name) { return SavedJson::parse(contents_of(sample_path(name))); }

/// What `compare` and `show` print, or their refusal.
std::string shown(const SavedJson& json) {
    std::string text;
    const std::string refusal = refusal_of([&] {
        const SavedResults results = parse_results(json.dump());
        text = to_markdown(comparison_page({{"f", results}}));
        if (const auto* report = std::get_if<Report>(&results)) {
            text += to_html(report_page(*report));
        }
    });
    return text + refusal;
}

std::string shown_with(const char* path, const SavedJson& value, const char* name = "h200.json") {
    SavedJson json = saved_json(name);
    json[FieldPath(path)] = value;
    return shown(json);
}

/// Every field, in the first element of each array.
void list_fields(const SavedJson& json, const FieldPath& path, std::vector<FieldPath>& fields) {
    if (json.is_array() && !json.empty()) {
        list_fields(json[0], path / 0, fields);
    } else if (json.is_object()) {
        for (const auto& [key, value] : json.items()) {
            fields.push_back(path / key);
            list_fields(value, path / key, fields);
        }
    }
}

std::size_t zeros_in(const std::string& text) {
    std::size_t count = 0;
    for (const char* zero : {"| 0", " 0 us", " 0.0 ", " 0.0)", "(0.0 "}) {
        for (auto at = text.find(zero); at != std::string::npos; at = text.find(zero, at + 1)) {
            ++count;
        }
    }
    return count;
}

TEST(Fields, NoneThatIsNullOrMissingTurnsIntoANumber) {
    for (const char* name : {"probe-v1.json", "bench-v1.json"}) {
        const SavedJson whole = saved_json(name);
        const std::size_t zeros = zeros_in(shown(whole));
        std::vector<FieldPath> fields;
        list_fields(whole, FieldPath(), fields);
        for (const FieldPath& field : fields) {
            SCOPED_TRACE(field.to_string());
            SavedJson json = whole;
            json[field] = nullptr;
            const std::string text = shown(json);
            EXPECT_LE(zeros_in(text), zeros);
            for (const char* nonsense : {"nan", "18446744", "2147483647"}) {
                EXPECT_THAT(text, Not(HasSubstr(nonsense)));
            }
            if (text.starts_with("it ")) {
                EXPECT_THAT(text, HasSubstr(field.back()));
            } else {
                json[field.parent_pointer()].erase(field.back());
                EXPECT_EQ(shown(json), text);
            }
        }
    }
}

TEST(Fields, ThatAreMissingShowADash) {
    EXPECT_THAT(shown_with("/devices/0/concurrency/at_once", {}),
                HasSubstr("| by wall time | - |"));
    EXPECT_THAT(shown_with("/devices/0/concurrency/verdict", {}),
                HasSubstr("| kernels run concurrently | - |"));
    EXPECT_THAT(shown_with("/devices/0/concurrency/witness", {}),
                HasSubstr("| by device timestamps | - |\n| by handshake | - |"));
    EXPECT_THAT(shown_with("/devices/0/user_kernel/results_match", {}, "probe-v1.json"),
                HasSubstr("| same results every way | - |"));
    EXPECT_THAT(shown_with("/devices/0/concurrency", {}), HasSubstr("Launch cost</"));
}

TEST(Fields, MayBeSpeltAsOtherProgramsAndPeopleDo) {
    const std::string usual = shown(saved_json("h200.json"));
    EXPECT_EQ(shown_with("/schema_version", 1.0), usual);
    EXPECT_EQ(shown_with("/devices/0/concurrency/queues", 64.0), usual);
    EXPECT_EQ(shown_with("/devices/0/concurrency/verdict", "Yes"), usual);
    EXPECT_EQ(shown_with("/devices/0/factors/0/variant", " FLUSHED"), usual);
    EXPECT_EQ(shown_with("/context/clmulti_schema", "1.0", "bench-v1.json"),
              shown(saved_json("bench-v1.json")));
}

TEST(Fields, ThatAreWrongAreRefusedByName) {
    EXPECT_THAT(shown_with("/devices/0/concurrency/verdict", "maybe"),
                HasSubstr(R"(devices[0].concurrency.verdict is "maybe", but must be one of)"));
    EXPECT_THAT(shown_with("/devices/0/factors/1/effect", 3),
                HasSubstr("devices[0].factors[1].effect is 3"));
    for (const SavedJson& count :
         {SavedJson(-1), SavedJson(1.5), SavedJson(1e30), SavedJson(true), SavedJson("4")}) {
        EXPECT_THAT(shown_with("/devices/0/compute_units", count),
                    HasSubstr("devices[0].compute_units is"));
    }
    EXPECT_THAT(shown_with("/schema_version", 0), HasSubstr("schema_version is 0, but must be 1"));
    EXPECT_THAT(shown_with("/benchmarks/0/real_time", "fast", "bench-v1.json"),
                HasSubstr("benchmarks[0].real_time is"));
}

} // namespace
} // namespace clmulti::probe
