// A document for terminals and pipes.
#include "probe/render/charts.hpp"
#include "probe/report/words.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <sstream>

namespace clmulti::probe {
namespace {

constexpr std::size_t page_columns = 100;
constexpr std::size_t column_gap = 2;
constexpr std::size_t narrowest_column = 16;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::size_t width_of(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

/// Breaks at spaces, and within a word only when that is wider than a line.
std::vector<std::string> wrap(std::string_view text, std::size_t width) {
    std::vector<std::string> lines(1);
    std::size_t used = 0;
    std::istringstream words(printable(text));
    for (std::string word; words >> word;) {
        if (used > 0 && used + 1 + width_of(word) <= width) {
            word.insert(0, 1, ' ');
        } else if (used > 0) {
            used = width;
        }
        for (const char byte : word) {
            if (starts_character(byte) && used++ == width) {
                lines.emplace_back();
                used = 1;
            }
            lines.back() += byte;
        }
    }
    return lines;
}

std::string flow(std::string_view text, const std::string& first_prefix = "") {
    std::string result;
    for (const std::string& line : wrap(text, page_columns - first_prefix.size())) {
        result += result.empty() ? first_prefix : std::string(first_prefix.size(), ' ');
        result += line + '\n';
    }
    return result;
}

std::string indented(std::string_view text) {
    std::string result;
    for (const std::string& line : printable_lines(text)) {
        result += boost::trim_right_copy("  " + line) + '\n';
    }
    return result;
}

std::vector<std::size_t> column_widths(const Table& table) {
    std::vector<std::size_t> widths(table.header.size(), 1);
    const auto fit = [&](const Table::Row& row) {
        for (std::size_t i = 0; i < row.size() && row.size() == widths.size(); ++i) {
            widths[i] = std::clamp(width_of(printable(row[i])), widths[i], page_columns);
        }
    };
    fit(table.header);
    std::ranges::for_each(table.rows, fit);
    std::size_t total = std::accumulate(widths.begin(), widths.end(), column_gap * widths.size());
    // The first column names the rows, and reads badly when wrapped.
    for (; table.wraps && total > page_columns && widths.size() > 1; --total) {
        const auto widest = std::max_element(widths.begin() + 1, widths.end());
        if (*widest <= narrowest_column) {
            break;
        }
        --*widest;
    }
    return widths;
}

std::string row_text(const Table::Row& row, const std::vector<std::size_t>& widths) {
    std::vector<std::string> lines;
    std::size_t start = column_gap;
    for (std::size_t i = 0; i < row.size(); ++i) {
        const std::vector<std::string> cell = wrap(row[i], widths[i]);
        lines.resize(std::max(lines.size(), cell.size()));
        for (std::size_t n = 0; n < cell.size(); ++n) {
            lines[n] += std::string(start - width_of(lines[n]), ' ') + cell[n];
        }
        start += widths[i] + column_gap;
    }
    std::string text;
    for (const std::string& line : lines) {
        text += boost::trim_right_copy(line) + '\n';
    }
    return text;
}

struct TextWriter {
    bool colour;

    std::string styled(const char* code, const std::string& text) const {
        return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
    }

    std::string operator()(const Heading& heading) const {
        const std::string text = printable(heading.text);
        const std::string rule(std::min(width_of(text), page_columns), '=');
        return styled("1", text) + '\n' + (heading.level == 2 ? rule + '\n' : "");
    }

    std::string operator()(const Paragraph& paragraph) const { return flow(paragraph.text); }

    std::string operator()(const Callout& callout) const {
        constexpr std::array codes{"1;33", "1;31", "1;32"};
        return styled(codes.at(static_cast<std::size_t>(callout.tone)), printable(callout.lead)) +
               '\n' + flow(callout.text, "  ");
    }

    std::string operator()(const Bullets& bullets) const {
        std::string text;
        for (const std::string& item : bullets.items) {
            text += flow(item, "  - ");
        }
        return text;
    }

    std::string operator()(const Verbatim& verbatim) const { return indented(verbatim.text); }

    std::string operator()(const Table& table) const {
        const std::vector<std::size_t> widths = column_widths(table);
        Table::Row rules;
        for (const std::size_t width : widths) {
            rules.emplace_back(width, '-');
        }
        std::string text = row_text(table.header, widths) + row_text(rules, widths);
        for (const Table::Row& row : table.rows) {
            const bool heads_group = row.size() < widths.size();
            text +=
                heads_group ? styled("1", printable(row.front())) + '\n' : row_text(row, widths);
        }
        return text;
    }

    template <class Chart> std::string operator()(const Chart& chart) const {
        return indented(draw_text(chart));
    }
};

} // namespace

std::string to_text(const Document& document, bool colour) {
    std::string text;
    bool joined = true;
    for (const Block& block : document) {
        text += (joined ? "" : "\n") + std::visit(TextWriter{colour}, block);
        joined = std::holds_alternative<Heading>(block);
    }
    return text;
}

} // namespace clmulti::probe
