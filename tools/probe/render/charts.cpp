#include "probe/render/charts.hpp"

#include "probe/report/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace clmulti::probe {
namespace {

constexpr std::size_t timeline_columns = 64;
constexpr std::size_t bar_columns = 48;

constexpr double svg_width = 860;
constexpr double plot_left = 72;
constexpr double plot_width = svg_width - plot_left - 36;

/// A saved file may hold anything, so every position goes through this.
double share_of(double value, double whole) {
    return whole > 0 ? std::clamp(value / whole, 0.0, 1.0) : 0;
}

std::size_t column_of(double value, double whole, std::size_t columns) {
    return static_cast<std::size_t>(
        std::lround(share_of(value, whole) * static_cast<double>(columns)));
}

struct Lanes {
    std::map<std::size_t, std::vector<Span>> by_queue;
    double end_ms = 0;
};

Lanes lanes_of(const Timeline& timeline) {
    Lanes lanes;
    for (const Span& span : timeline.spans) {
        lanes.by_queue[span.queue].push_back(span);
        lanes.end_ms = std::max(lanes.end_ms, span.end_ms);
    }
    return lanes;
}

double highest(const Curve& curve) {
    double top = 2;
    for (const SweepPoint& point : curve.points) {
        top = std::max(top, point.at_once.high);
    }
    return top;
}

/// Round values from zero to the first that is at least `top`.
std::vector<double> axis_ticks(double top) {
    top = std::clamp(top, 1e-6, 1e12);
    const double power = std::pow(10, std::floor(std::log10(top / 6)));
    double step = power;
    for (const double factor : {10, 5, 2}) {
        step = factor * power * 6 >= top ? factor * power : step;
    }
    std::vector<double> ticks{0};
    while (ticks.back() < top) {
        ticks.push_back(step * static_cast<double>(ticks.size()));
    }
    return ticks;
}

std::string svg_start(double height, const char* label) {
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", svg_width, height,
                       label);
}

std::string svg_text(double x, double y, const char* anchor, const std::string& text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       text);
}

std::string svg_line(const char* style, double x1, double y1, double x2, double y2) {
    return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2,
                       y2);
}

} // namespace

std::string draw_text(const Timeline& timeline) {
    const Lanes lanes = lanes_of(timeline);
    std::string text;
    for (const auto& [queue, spans] : lanes.by_queue) {
        std::string lane(timeline_columns, '.');
        for (const Span& span : spans) {
            const std::size_t first = std::min(
                column_of(span.start_ms, lanes.end_ms, timeline_columns), timeline_columns - 1);
            const std::size_t last =
                std::max(column_of(span.end_ms, lanes.end_ms, timeline_columns), first + 1);
            lane.replace(first, last - first, last - first, '#');
        }
        text += fmt::format("queue {:>2} |{}|\n", queue, lane);
    }
    return text +
           fmt::format("{:9}0{:>{}}\n", "", duration_text(lanes.end_ms), timeline_columns + 1);
}

std::string draw_text(const Curve& curve) {
    const double top = highest(curve);
    std::string text;
    for (const SweepPoint& point : curve.points) {
        const std::size_t length = column_of(point.at_once.median, top, bar_columns);
        text += fmt::format("{:>2} {:<6} |{:<{}} {}\n", point.queues,
                            point.queues == 1 ? "queue" : "queues",
                            std::string(std::max<std::size_t>(length, 1), '#'), bar_columns,
                            spread_text(point.at_once));
    }
    return text;
}

std::string draw_svg(const Timeline& timeline) {
    const Lanes lanes = lanes_of(timeline);
    const double lane_height = lanes.by_queue.size() > 8 ? 17 : 26;
    const double bottom = lane_height * static_cast<double>(lanes.by_queue.size()) + 4;
    const std::vector<double> ticks = axis_ticks(lanes.end_ms);
    const auto x = [&](double ms) { return plot_left + plot_width * share_of(ms, ticks.back()); };

    std::string svg = svg_start(bottom + 24, "Timeline of the queues");
    for (const double tick : ticks) {
        svg += svg_line("grid", x(tick), 0, x(tick), bottom);
        svg += svg_text(x(tick), bottom + 17, "middle", fmt::format("{:g} ms", tick));
    }
    double y = 4;
    for (const auto& [queue, spans] : lanes.by_queue) {
        svg +=
            svg_text(plot_left - 8, y + lane_height / 2 + 2, "end", fmt::format("queue {}", queue));
        for (const Span& span : spans) {
            svg += fmt::format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" rx="2">)"
                               "<title>{} to {}</title></rect>",
                               x(span.start_ms), y,
                               std::max(x(span.end_ms) - x(span.start_ms), 1.0), lane_height - 4,
                               duration_text(span.start_ms), duration_text(span.end_ms));
        }
        y += lane_height;
    }
    return svg + "</svg>\n";
}

std::string draw_svg(const Curve& curve) {
    constexpr double top = 24;
    constexpr double bottom = 224;
    const std::vector<double> ticks = axis_ticks(highest(curve));
    const auto y = [&](double value) {
        return bottom - (bottom - top) * share_of(value, ticks.back());
    };

    std::string svg = svg_start(bottom + 44, "Kernels at once for each number of queues");
    for (const double tick : ticks) {
        svg += svg_line("grid", plot_left, y(tick), plot_left + plot_width, y(tick));
        svg += svg_text(plot_left - 8, y(tick) + 4, "end", fmt::format("{:g}", tick));
    }
    svg += R"svg(<g transform="rotate(-90)">)svg" +
           svg_text(-(top + bottom) / 2, 22, "middle", "kernels at once") + "</g>";
    svg += svg_text(plot_left + plot_width / 2, bottom + 38, "middle", "in-order queues");

    const double step =
        plot_width / static_cast<double>(std::max<std::size_t>(curve.points.size(), 1));
    double x = plot_left + step / 2;
    std::string line;
    std::string marks;
    for (const SweepPoint& point : curve.points) {
        const Spread& at_once = point.at_once;
        line += fmt::format("{:.1f},{:.1f} ", x, y(at_once.median));
        marks += svg_line("spread", x, y(at_once.low), x, y(at_once.high));
        marks += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)",
                             x, y(at_once.median), spread_text(at_once));
        marks += svg_text(x, y(at_once.high) - 10, "middle", fmt::format("{:.1f}", at_once.median));
        marks += svg_text(x, bottom + 18, "middle", std::to_string(point.queues));
        x += step;
    }
    return fmt::format(R"({}<polyline points="{}"/>{}</svg>)", svg, line, marks) + '\n';
}

} // namespace clmulti::probe
