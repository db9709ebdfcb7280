// A document for bug reports and manuals.
#include "probe/render/charts.hpp"
#include "probe/report/words.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

namespace clmulti::probe {
namespace {

std::string escape_markdown(std::string_view raw) {
    const std::string text = printable(raw);
    const auto in_word = [&](std::size_t i) {
        return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
    };
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        if (c == '<') {
            result += "&lt;";
            continue;
        }
        // An underscore within a word is no emphasis.
        if (std::string_view("\\`*[]>|#&~$").find(c) != std::string_view::npos ||
            (c == '_' && !(in_word(i - 1) && in_word(i + 1)))) {
            result += '\\';
        }
        result += c;
    }
    return result;
}

std::string fenced(std::string_view text) {
    // Longer than any run of backticks inside, so that the text cannot close it.
    std::size_t longest = 2;
    std::size_t run = 0;
    for (const char c : text) {
        run = c == '`' ? run + 1 : 0;
        longest = std::max(longest, run);
    }
    return fmt::format("{0}text\n{1}\n{0}\n", std::string(longest + 1, '`'),
                       fmt::join(printable_lines(text), "\n"));
}

std::string markdown_row(const Table::Row& row, std::size_t columns) {
    const char* emphasis = row.size() < columns ? "**" : "";
    std::string text = "|";
    for (std::size_t i = 0; i < columns; ++i) {
        text +=
            i < row.size() ? fmt::format(" {0}{1}{0} |", emphasis, escape_markdown(row[i])) : " |";
    }
    return text + '\n';
}

struct MarkdownWriter {
    std::string operator()(const Heading& heading) const {
        return std::string(heading.level, '#') + ' ' + escape_markdown(heading.text) + '\n';
    }

    std::string operator()(const Paragraph& paragraph) const {
        return escape_markdown(paragraph.text) + '\n';
    }

    std::string operator()(const Callout& callout) const {
        return fmt::format("**{}.** {}\n", escape_markdown(callout.lead),
                           escape_markdown(callout.text));
    }

    std::string operator()(const Bullets& bullets) const {
        std::string text;
        for (const std::string& item : bullets.items) {
            text += "- " + escape_markdown(item) + '\n';
        }
        return text;
    }

    std::string operator()(const Verbatim& verbatim) const { return fenced(verbatim.text); }

    std::string operator()(const Table& table) const {
        const std::size_t columns = table.header.size();
        std::string text =
            markdown_row(table.header, columns) + markdown_row(Table::Row(columns, "---"), columns);
        for (const Table::Row& row : table.rows) {
            text += markdown_row(row, columns);
        }
        return text;
    }

    template <class Chart> std::string operator()(const Chart& chart) const {
        return fenced(draw_text(chart));
    }
};

} // namespace

std::string to_markdown(const Document& document) {
    std::string text;
    for (const Block& block : document) {
        text += (text.empty() ? "" : "\n") + std::visit(MarkdownWriter{}, block);
    }
    return text;
}

} // namespace clmulti::probe
