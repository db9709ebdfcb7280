// A document as one self-contained page.
#include "probe/render/charts.hpp"
#include "probe/report/words.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace clmulti::probe {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>clmulti-probe</title>
<style>
:root { color-scheme: light dark; --ink: #1c2330; --soft: #586174; --page: #fff; --panel: #f3f5f8;
  --rule: #dde1e8; --mark: #2f6fdb; --yes: #17753c; --no: #b9312b; --inconclusive: #8f6200; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ef; --soft: #9ba5b7; --page: #12161d; --panel: #1c222c; --rule: #303846;
    --mark: #6aa1ff; --yes: #5ccb86; --no: #ff8a80; --inconclusive: #e8bb52; }
}
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif;
  color: var(--ink); background: var(--page); overflow-wrap: break-word; }
h1 { font-size: 1.6rem; margin-bottom: .25rem; }
h2 { font-size: 1.25rem; margin: 2.5rem 0 0; padding-top: 1rem; border-top: 2px solid var(--rule); }
h2:first-child { margin: 0; padding: 0; border: 0; }
h3 { font-size: 1.05rem; margin: 1.75rem 0 .25rem; }
p { margin: .4rem 0; color: var(--soft); }
ul { margin: .5rem 0; padding-left: 1.4rem; }
li { margin: .25rem 0; }
.callout { margin: .75rem 0; padding: .6rem 1rem; border-left: 5px solid var(--tone);
  border-radius: 4px; background: var(--panel); }
.callout strong { display: block; font-size: 1.1rem; color: var(--tone); }
.scroll, pre { overflow-x: auto; margin: .75rem 0; }
pre { padding: .75rem; background: var(--panel); font-size: 13px; white-space: pre-wrap; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .6rem; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top; }
td { min-width: 6rem; overflow-wrap: anywhere; }
thead th { border-bottom-width: 2px; vertical-align: bottom; }
tbody th { background: var(--panel); }
svg { width: 100%; min-width: 36rem; display: block; }
svg text { font-size: 12px; fill: var(--soft); }
svg rect, svg circle { fill: var(--mark); }
svg polyline { fill: none; stroke: var(--mark); stroke-width: 2; }
svg .grid { stroke: var(--rule); }
svg .spread { stroke: var(--mark); stroke-width: 10; opacity: .3; }
</style>
</head>
<body>
)";

std::string escape_html(std::string_view raw) {
    std::string text = printable(raw);
    boost::replace_all(text, "&", "&amp;");
    boost::replace_all(text, "<", "&lt;");
    boost::replace_all(text, ">", "&gt;");
    boost::replace_all(text, "\"", "&quot;");
    return text;
}

std::string elements(std::string_view tag, const std::vector<std::string>& texts) {
    std::string html;
    for (const std::string& text : texts) {
        html += fmt::format("<{0}>{1}</{0}>", tag, escape_html(text));
    }
    return html;
}

struct HtmlWriter {
    std::string operator()(const Heading& heading) const {
        return elements(fmt::format("h{}", heading.level), {heading.text});
    }

    std::string operator()(const Paragraph& paragraph) const {
        return elements("p", {paragraph.text});
    }

    std::string operator()(const Callout& callout) const {
        return fmt::format(R"html(<div class="callout" style="--tone: var(--{})">{}{}</div>)html",
                           verdict_text(callout.tone), elements("strong", {callout.lead}),
                           escape_html(callout.text));
    }

    std::string operator()(const Bullets& bullets) const {
        return "<ul>" + elements("li", bullets.items) + "</ul>";
    }

    std::string operator()(const Verbatim& verbatim) const {
        std::string html = "<pre>";
        for (const std::string& line : printable_lines(verbatim.text)) {
            html += escape_html(line) + '\n';
        }
        return html + "</pre>";
    }

    std::string operator()(const Table& table) const {
        std::string html = R"(<div class="scroll"><table><thead><tr>)" +
                           elements("th", table.header) + "</tr></thead><tbody>\n";
        for (const Table::Row& row : table.rows) {
            html += row.size() < table.header.size()
                        ? fmt::format("<tr><th colspan=\"{}\">{}</th></tr>\n", table.header.size(),
                                      escape_html(row.front()))
                        : "<tr>" + elements("td", row) + "</tr>\n";
        }
        return html + "</tbody></table></div>";
    }

    template <class Chart> std::string operator()(const Chart& chart) const {
        return R"(<div class="scroll">)" + draw_svg(chart) + "</div>";
    }
};

} // namespace

std::string to_html(const Document& document) {
    std::string html(page_head);
    for (const Block& block : document) {
        html += std::visit(HtmlWriter{}, block) + '\n';
    }
    return html + "</body>\n</html>\n";
}

} // namespace clmulti::probe
