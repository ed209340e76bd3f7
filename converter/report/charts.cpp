#include "report/charts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "base/text_table.h"

namespace edgefm::report {
namespace {

// The plot's edges, within a picture of 760 by 300.
constexpr double kPlotLeft = 70;
constexpr double kPlotRight = 740;
constexpr double kPlotTop = 24;
constexpr double kPlotBottom = 250;

std::string render_label(double x, double y, std::string_view text,
                         std::string_view anchor = "middle") {
  return std::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     text);
}

std::string render_line(double x1, double y1, double x2, double y2) {
  return std::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x1, y1, x2, y2);
}

std::string render_svg(std::string_view caption, const std::string& elements) {
  return std::format(R"(<svg viewBox="0 0 760 300" role="img" aria-label="{}">{}{}</svg>)", caption,
                     elements, render_label((kPlotLeft + kPlotRight) / 2, 292, caption));
}

}  // namespace

std::string render_size_drift_chart(const convert::Conversion& conversion) {
  const auto get_log_drift = [](const convert::Candidate& c) {
    return std::log10(std::clamp(c.drift.mean, 1e-9, 1e3));
  };
  double min_decade = 3;
  double max_decade = -9;
  for (const convert::Candidate& candidate : conversion.candidates) {
    min_decade = std::min(min_decade, std::floor(get_log_drift(candidate)));
    max_decade = std::max(max_decade, std::floor(get_log_drift(candidate)) + 1);
  }
  const auto to_y = [&](double decade) {
    return kPlotBottom -
           (decade - min_decade) / (max_decade - min_decade) * (kPlotBottom - kPlotTop);
  };
  const double min_log_size = std::floor(std::log2(conversion.candidates.front().size));
  const double max_log_size = std::floor(std::log2(conversion.candidates.back().size)) + 1;
  const auto to_x = [&](double log_size) {
    return kPlotLeft + (log_size - min_log_size) / (max_log_size - min_log_size) *
                           (kPlotRight - kPlotLeft - 20);
  };

  std::string elements;
  for (auto decade = static_cast<int>(min_decade); decade <= max_decade; ++decade) {
    elements +=
        render_line(kPlotLeft, to_y(decade), to_x(max_log_size), to_y(decade)) +
        render_label(kPlotLeft - 8, to_y(decade) + 4, format_drift(std::pow(10, decade)), "end");
  }
  for (auto power = static_cast<int>(min_log_size); power <= max_log_size; ++power) {
    const std::string size =
        std::format("{} {}", 1 << (power % 10), std::array{"B", "KB", "MB", "GB"}.at(power / 10));
    elements += render_line(to_x(power), kPlotTop, to_x(power), kPlotBottom) +
                render_label(to_x(power), kPlotBottom + 18, size);
  }
  const auto point = [&](size_t index) {
    const convert::Candidate& candidate = conversion.candidates[index];
    const double x = to_x(std::log2(candidate.size));
    const double y = to_y(get_log_drift(candidate));
    const char* style = candidate.violation.empty() ? "" : "refused";
    return std::format(R"(<g class="point {}"><circle cx="{:.1f}" cy="{:.1f}" r="9"/>{}</g>)",
                       index == conversion.chosen_index ? "chosen" : style, x, y,
                       render_label(x, y + 4, std::to_string(index + 1)));
  };
  for (size_t index = 0; index < conversion.candidates.size(); ++index) {
    if (index != conversion.chosen_index) elements += point(index);
  }
  return render_svg("File size (across) against mean drift (up), on logarithmic scales",
                    elements + point(conversion.chosen_index));
}

std::string render_drift_histogram(const convert::Conversion& conversion) {
  const std::vector<evaluate::DriftBin>& bins = conversion.distribution.histogram;
  uint64_t max_row_count = 1;
  for (const evaluate::DriftBin& bin : bins) max_row_count = std::max(max_row_count, bin.row_count);
  const double width = (kPlotRight - kPlotLeft) / static_cast<double>(bins.size());
  std::string elements = render_line(kPlotLeft, kPlotBottom, kPlotRight, kPlotBottom) +
                         render_label(kPlotLeft, kPlotBottom + 18, "0");
  double left = kPlotLeft;
  for (const evaluate::DriftBin& bin : bins) {
    if (bin.row_count != 0) {
      const double fraction =
          static_cast<double>(bin.row_count) / static_cast<double>(max_row_count);
      const double height = std::max(fraction * (kPlotBottom - kPlotTop), 1.0);
      elements += std::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                              left + 1, kPlotBottom - height, width - 2, height) +
                  render_label(left + width / 2, kPlotBottom - height - 5,
                               format_grouped_digits(bin.row_count));
    }
    left += width;
    elements += render_label(left, kPlotBottom + 18, format_drift(bin.limit));
  }
  return render_svg("Rows, by their drift as a share of the output range", elements);
}

}  // namespace edgefm::report
