// Saved results open as people save them, and every format keeps names as text.
#include "probe/render/pages.hpp"
#include "probe/report/words.hpp"
#include "samples.hpp"

namespace clmulti::probe {
namespace {

std::string rewritten(const std::string& text) {
    return to_json(std::get<Report>(parse_results(text)));
}

std::string parse_refusal(const std::string& text) {
    return refusal_of([&] { parse_results(text); });
}

std::string benchmark_file(const std::string& runs) {
    return R"({"context": {"clmulti_schema": "1", "device:0": "A | B | Platform | 1.0"},
               "benchmarks": [)" +
           runs + "]}";
}

Report with_names(const std::string& name) {
    Report report = sample_report("probe-v1.json");
    DeviceReport& device = report.devices.front();
    device.name = device.platform = device.driver_version = name;
    device.user_kernel.emplace().name = name;
    device.user_kernel->explanation = name;
    device.failures = {{Failure::Kind::Error, name, name, name}};
    device.advice = {name};
    report.environment = {{name, name}};
    return report;
}

/// The report's own page, and a comparison that holds it.
std::vector<Document> pages_naming(const std::string& name) {
    return {report_page(with_names(name)), comparison_page({{name, with_names(name)}})};
}

TEST(SavedResults, EveryFieldOfAVersionOneReportIsStillRead) {
    const std::string saved = contents_of(sample_path("probe-v1.json"));
    const std::vector<std::string> now = printable_lines(rewritten(saved));
    auto next = now.begin();
    for (std::string line : printable_lines(saved)) {
        // Later releases may add fields, and with them commas.
        line.erase(line.find_last_not_of(',') + 1);
        next = std::find_if(next, now.end(), [&](const auto& l) { return l.starts_with(line); });
        ASSERT_NE(next, now.end()) << line;
    }
}

TEST(SavedResults, AVersionOneBenchmarkFileIsStillRead) {
    const auto devices = std::get<1>(load_results(sample_path("bench-v1.json")));
    ASSERT_EQ(devices.size(), 1U);
    EXPECT_EQ(devices[0].platform, "Portable Computing Language");
    ASSERT_THAT(devices[0].entries, Not(IsEmpty()));
    for (const auto& entry : devices[0].entries) {
        EXPECT_THAT(entry.name, Not(ContainsRegex("device:|_time")));
        EXPECT_GT(entry.ms, 0.0);
    }
}

TEST(SavedResults, ByteOrderMarksAndCrlfChangeNothing) {
    const std::string clean = contents_of(sample_path("pocl-basic.json"));
    std::string windows = "\xEF\xBB\xBF";
    std::string utf16 = "\xFF\xFE";
    for (const char c : clean) {
        windows += c == '\n' ? "\r\n" : std::string(1, c);
        utf16 += {c, '\0'};
    }
    EXPECT_EQ(rewritten(windows), rewritten(clean));
    EXPECT_EQ(rewritten(utf16), rewritten(clean));
}

TEST(SavedResults, BrokenForeignAndNewerFilesAreRefusedWithTheReason) {
    const std::string probe = R"({"tool": "clmulti-probe", "schema_version": )";
    EXPECT_THAT(parse_refusal(""), HasSubstr("not valid JSON"));
    EXPECT_THAT(parse_refusal(probe + "1, "), HasSubstr("not valid JSON"));
    EXPECT_THAT(parse_refusal("[1, 2]"), HasSubstr("not from clmulti-probe"));
    EXPECT_THAT(parse_refusal(R"({"context": {}, "benchmarks": []})"), HasSubstr("not from"));
    EXPECT_THAT(parse_refusal(probe + "2}"), HasSubstr("schema version 2"));
    EXPECT_THAT(parse_refusal(R"({"context": {"clmulti_schema": "2"}})"), HasSubstr("version 2"));
    EXPECT_THAT(parse_refusal(probe + R"(1, "devices": [7]})"), HasSubstr("damaged"));
    EXPECT_THAT(parse_refusal(benchmark_file("{}")), HasSubstr("damaged"));
    EXPECT_THAT(parse_refusal(std::string(100'000, '[')), HasSubstr("nested too deeply"));
    EXPECT_EQ(parse_refusal(probe + R"(1, "added_later": 1})"), "");
    EXPECT_THAT(refusal_of([] { load_results(sample_path("absent.json")); }),
                AllOf(HasSubstr("absent.json"), HasSubstr("No such file")));
    EXPECT_THAT(refusal_of([] { load_results(PROBE_SAMPLES); }), HasSubstr("directory"));
}

TEST(SavedResults, RepetitionsGiveTheirMedianAndFailuresNoTime) {
    const auto devices = std::get<1>(parse_results(benchmark_file(R"(
        {"name": "w/raw/device:0/k:4/manual_time", "real_time": 1000, "time_unit": "us"},
        {"name": "w/raw/device:0/k:4/manual_time", "real_time": 9000, "time_unit": "us"},
        {"name": "w/raw/device:0/k:4/manual_time", "real_time": 2000, "time_unit": "us"},
        {"name": "w/raw/device:0/k:4/manual_time_cv", "aggregate_name": "cv", "real_time": NaN,
         "run_name": "w/raw/device:0/k:4/manual_time"},
        {"name": "w/other/device:0", "error_occurred": true, "real_time": 0})")));
    ASSERT_EQ(devices.size(), 1U);
    EXPECT_EQ(devices[0].device, "A | B");
    ASSERT_EQ(devices[0].entries.size(), 2U);
    EXPECT_EQ(devices[0].entries[0].name, "w/raw/k:4");
    EXPECT_EQ(devices[0].entries[0].ms, 2);
    EXPECT_FALSE(devices[0].entries[1].ms);
}

TEST(Comparison, MatchesRowsAndMarksWhatOneSideLacks) {
    const auto file = [](std::vector<BenchmarkResults::Entry> entries) {
        return SavedFile{"f", std::vector{BenchmarkResults{"d", "p", "1", std::move(entries)}}};
    };
    const std::string page =
        to_markdown(comparison_page({file({{"tiny/raw", 2.0}, {"tiny/cuda", 0.05}}),
                                     file({{"tiny/raw", 1500.0}}),
                                     {"a", sample_report("pocl-basic.json")},
                                     {"b", sample_report("pocl-one-core.json")}}));
    EXPECT_THAT(page, HasSubstr("| raw | 2.00 ms | 1.50 s |\n| cuda | 50.0 us | - |"));
    EXPECT_THAT(page, HasSubstr("| kernels run concurrently | no | inconclusive |"));
}

TEST(Pages, PutTheVerdictFirstAndNameTheDriver) {
    const Report report = sample_report("pocl-basic.json");
    EXPECT_THAT(to_text(report_page(report)),
                ContainsRegex("POCL_DEVICES=basic.*Portable Computing Language, driver 3.1"
                              ".*concurrently: no.*by wall time.*queue  0 \\|#.*Advice"));
}

TEST(Pages, TextFitsOneHundredColumns) {
    const Report report = sample_report("probe-v1.json");
    for (const Document& page : {report_page(report), comparison_page({{"a", report}})}) {
        for (const std::string& line : printable_lines(to_text(page))) {
            EXPECT_LE(line.size(), 100U) << line;
        }
    }
}

TEST(Pages, HtmlHoldsBothChartsAndLoadsNothing) {
    const std::string html = to_html(report_page(sample_report("probe-v1.json")));
    EXPECT_THAT(html, AllOf(HasSubstr("<polyline"), HasSubstr("<rect")));
    EXPECT_THAT(html, Not(ContainsRegex("src=|href=|url\\(|<script")));
}

TEST(Pages, ChartsSurviveSenselessNumbers) {
    Report report = sample_report("pocl-basic.json");
    Concurrency& concurrency = *report.devices[0].concurrency;
    concurrency.witness.timeline = {{SIZE_MAX, 1e300, -1e300}, {0, -5, 0}};
    concurrency.sweep[0].at_once = {1e308, -1, 1e308};
    EXPECT_THAT(to_html(report_page(report)), Not(ContainsRegex("nan|\"inf")));
    EXPECT_THAT(to_text(report_page(report)), HasSubstr("queue  0 |"));
}

TEST(Names, StayTextInHtml) {
    for (const Document& page : pages_naming("</td><script>alert(\"&\")</script>")) {
        EXPECT_THAT(to_html(page),
                    AllOf(Not(HasSubstr("<script")),
                          HasSubstr("&lt;/td&gt;&lt;script&gt;alert(&quot;&amp;&quot;)")));
    }
}

TEST(Names, StayTextInMarkdown) {
    const std::string name = "a|b *c* [d](e) <i>\n# _f_ g_h";
    EXPECT_THAT(to_markdown(pages_naming(name).back()),
                HasSubstr(R"(| a\|b \*c\* \[d\](e) &lt;i\> \# \_f\_ g_h |)"));
    EXPECT_EQ(to_markdown({Verbatim{"```\n<b>"}}), "````text\n```\n<b>\n````\n");
}

TEST(Names, CannotCommandATerminal) {
    for (const Document& page : pages_naming("a\x1b[2Jb\xC2\x9B\xFF\xE2\x80 caf\xC3\xA9")) {
        const std::string text = to_text(page);
        EXPECT_EQ(text.find_first_of("\x1b\x9B\xFF"), std::string::npos);
        EXPECT_THAT(text, HasSubstr("caf\xC3\xA9"));
    }
}

TEST(Names, SurviveJsonAndInvalidBytesAreReplaced) {
    const std::string json = to_json(with_names("\"\\\n caf\xC3\xA9 \xFF"));
    EXPECT_EQ(std::get<Report>(parse_results(json)).devices[0].name,
              "\"\\\n caf\xC3\xA9 \xEF\xBF\xBD");
}

TEST(Messages, ThatAChildLeftHalfWrittenAreIgnored) {
    const std::string line = encode({"stage", false, sample_report("pocl-basic.json")});
    EXPECT_EQ(decode(line).value().stage, "stage");
    EXPECT_FALSE(decode(line.substr(0, line.size() / 2)));
}

} // namespace
} // namespace clmulti::probe
