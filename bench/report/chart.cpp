#include "report/chart.hpp"

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <fmt/format.h>

#include <array>
#include <cmath>

namespace clmulti::bench {
namespace {

constexpr double chart_width = 860;
constexpr double names_width = 100;
constexpr double panel_width = 380;
/// At both ends of a panel, for the figures beside the bars.
constexpr double figure_room = 40;
constexpr double chart_top = 84;
constexpr double row_height = 30;
constexpr double bar_height = 11;

struct Series {
    std::string_view contender;
    std::string_view label;
    std::string_view colour;
};

constexpr std::array chart_series{Series{"clmulti", "clmulti, plain calls", "#1f6fb4"},
                                  Series{"cuda_graph", "CUDA graph replay", "#e08a1e"}};
constexpr std::array<std::string_view, 2> chart_sizes{"small", "large"};

struct Bar {
    std::size_t panel = 0;
    std::size_t row = 0;
    std::size_t series = 0;
    /// The speed-up's logarithm to base 2, so that a loss is drawn as long as an equal gain.
    double doublings = 0;
};

struct Chart {
    std::vector<std::string> programs;
    std::vector<Bar> bars;
    /// The ends of the axis, in doublings.
    int least = -1;
    int most = 1;

    double x_of(std::size_t panel, double doublings) const {
        return names_width + static_cast<double>(panel) * panel_width + figure_room +
               (doublings - least) / (most - least) * (panel_width - 2 * figure_room);
    }

    static double y_of(std::size_t row) {
        return chart_top + static_cast<double>(row) * row_height;
    }

    void add(std::size_t panel, const std::string& program, std::size_t series, double speed_up) {
        const auto row =
            static_cast<std::size_t>(std::ranges::find(programs, program) - programs.begin());
        if (row == programs.size()) {
            programs.push_back(program);
        }
        // A saved file may hold any number.
        const double doublings = std::fmin(std::fmax(std::log2(speed_up), -12), 12);
        bars.push_back({panel, row, series, doublings});
        least = std::min(least, static_cast<int>(std::floor(doublings)));
        most = std::max(most, static_cast<int>(std::ceil(doublings)));
    }
};

Chart chart_of(const Results& results) {
    Chart chart;
    for (std::size_t panel = 0; panel < chart_sizes.size(); ++panel) {
        const std::string prefix = fmt::format("app.{}.", chart_sizes[panel]);
        for (const Outcome& raw : results.outcomes) {
            if (!raw.workload.starts_with(prefix) || raw.contender != "raw_1_queue") {
                continue;
            }
            for (std::size_t series = 0; series < chart_series.size(); ++series) {
                if (const Outcome* other =
                        results.best(raw.workload, chart_series[series].contender)) {
                    chart.add(panel, raw.workload.substr(prefix.size()), series,
                              raw.result.time / other->result.time);
                }
            }
        }
    }
    return chart;
}

std::string svg_text(double x, double y, std::string_view anchor, const std::string& text) {
    return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                       boost::property_tree::xml_parser::encode_char_entities(text));
}

std::string svg_box(double x, double y, double width, double height, std::string_view colour) {
    return fmt::format("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'/>\n",
                       x, y, width, height, colour);
}

std::string draw_axis(const Chart& chart, std::size_t panel) {
    const double bottom = Chart::y_of(chart.programs.size());
    std::string svg = svg_text(chart.x_of(panel, (chart.least + chart.most) / 2.0), chart_top - 12,
                               "middle", fmt::format("{} sizes", chart_sizes[panel]));
    for (int doublings = chart.least; doublings <= chart.most; ++doublings) {
        const double x = chart.x_of(panel, doublings);
        svg += svg_box(x - 0.5, chart_top - 4, 1, bottom - chart_top + 4,
                       doublings == 0 ? "#333" : "#ddd");
        svg += svg_text(x, bottom + 16, "middle", fmt::format("{}×", std::exp2(doublings)));
    }
    return svg;
}

std::string draw_bar(const Chart& chart, const Bar& bar) {
    const double base = chart.x_of(bar.panel, 0);
    const double tip = chart.x_of(bar.panel, bar.doublings);
    const double y = Chart::y_of(bar.row) + static_cast<double>(bar.series) * (bar_height + 1);
    return svg_box(std::min(base, tip), y, std::abs(tip - base), bar_height,
                   chart_series[bar.series].colour) +
           svg_text(std::max(base, tip) + 4, y + bar_height - 1, "start",
                    fmt::format("{:#.3g}", std::exp2(bar.doublings)));
}

} // namespace

std::string draw_chart(const Results& results) {
    const Chart chart = chart_of(results);
    if (chart.bars.empty()) {
        throw std::invalid_argument("a chart needs results of app.* for raw_1_queue and clmulti");
    }
    const double height = Chart::y_of(chart.programs.size()) + 28;
    std::string svg = fmt::format("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {} {}' "
                                  "font-family='sans-serif' font-size='12' fill='#222'>\n",
                                  chart_width, height);
    svg += svg_box(0, 0, chart_width, height, "#fff");
    svg += svg_text(12, 22, "start",
                    "Speed of whole programs over one raw OpenCL queue, on " +
                        results.device.substr(results.device.find(' ') + 1));
    for (std::size_t series = 0; series < chart_series.size(); ++series) {
        if (std::ranges::count(chart.bars, series, &Bar::series) > 0) {
            const double x = 12 + 170 * static_cast<double>(series);
            svg += svg_box(x, 34, bar_height, bar_height, chart_series[series].colour);
            svg += svg_text(x + 16, 44, "start", std::string(chart_series[series].label));
        }
    }
    for (std::size_t panel = 0; panel < chart_sizes.size(); ++panel) {
        svg += draw_axis(chart, panel);
    }
    for (std::size_t row = 0; row < chart.programs.size(); ++row) {
        svg += svg_text(names_width, Chart::y_of(row) + 16, "end", chart.programs[row]);
    }
    for (const Bar& bar : chart.bars) {
        svg += draw_bar(chart, bar);
    }
    return svg + "</svg>\n";
}

} // namespace clmulti::bench
