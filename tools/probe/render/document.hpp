// What a page says, apart from its format. Its strings are plain text, which each format escapes.
#pragma once

#include "probe/report/report.hpp"

#include <variant>

namespace clmulti::probe {

struct Heading {
    /// 1 is the page's title.
    int level = 1;
    std::string text;
};

struct Paragraph {
    std::string text;
};

/// A verdict or a failure, which stands out.
struct Callout {
    Verdict tone = Verdict::Inconclusive;
    std::string lead;
    std::string text;
};

struct Bullets {
    std::vector<std::string> items;
};

/// Lines that keep their layout, such as a build log.
struct Verbatim {
    std::string text;
};

struct Table {
    using Row = std::vector<std::string>;

    Row header;
    /// Each as long as the header, or one cell that heads the rows below it.
    std::vector<Row> rows;
    /// Whether text may break cells to fit the page.
    bool wraps = true;
};

struct Timeline {
    std::vector<Span> spans;
};

/// Kernels at once against the number of queues.
struct Curve {
    std::vector<SweepPoint> points;
};

using Block = std::variant<Heading, Paragraph, Callout, Bullets, Verbatim, Table, Timeline, Curve>;
using Document = std::vector<Block>;

/// At most 100 columns wide where the words allow. `colour` is for terminals.
std::string to_text(const Document& document, bool colour = false);
std::string to_markdown(const Document& document);
/// One page that loads nothing and runs nothing.
std::string to_html(const Document& document);

} // namespace clmulti::probe
