// The HTML report of --report: one file, with no scripts or external resources.

#include <format>
#include <optional>

#include "convert/candidate_table.h"
#include "convert/compatibility.h"
#include "report/charts.h"
#include "report/conversion_output.h"
#include "report/inspect.h"
#include "report/summary.h"

namespace edgefm::report {
namespace {

constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --line: #8884; --accent: #1f6fd0; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .4rem; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
.number { text-align: right; white-space: nowrap; }
tr.chosen { background: #1f6fd022; font-weight: 600; }
svg { width: 100%; max-width: 760px; font-size: 12px; fill: currentColor; }
svg path { stroke: var(--line); }
svg rect, .chosen circle { fill: var(--accent); }
circle { fill: #555; stroke: Canvas; }
.refused circle { fill: #b3402a; }
.point text { fill: #fff; font-size: 11px; }
</style>
)";

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += is_markup ? std::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

// All of a user's text reaches the page through here, or as the title.
std::string render_table(const TextTable& table, std::string_view alignments,
                         bool has_heading = true, std::optional<size_t> chosen = std::nullopt) {
  std::string html = R"(<div class="table"><table>)";
  for (size_t row = 0; row < table.size(); ++row) {
    html += row == chosen ? R"(<tr class="chosen">)" : "<tr>";
    for (size_t column = 0; column < table[row].size(); ++column) {
      html += std::format("<{0}{1}>{2}</{0}>", (has_heading ? row : column) == 0 ? "th" : "td",
                          alignments[column] == '>' ? R"( class="number")" : "",
                          escape_html(table[row][column]));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string render_candidates(const convert::Conversion& conversion) {
  TextTable table = convert::build_candidate_table(conversion.candidates);
  table[conversion.chosen_index + 1].back() = "chosen";
  for (size_t row = 0; row < table.size(); ++row) {
    table[row].insert(table[row].begin(), row == 0 ? "" : std::to_string(row));
  }
  return "<h2>Size against accuracy</h2>\n" + render_size_drift_chart(conversion) +
         render_table(table, "><" + std::string(table[0].size() - 3, '>') + '<', true,
                      conversion.chosen_index + 1);
}

std::string render_worst_rows(const convert::Conversion& conversion) {
  TextTable table = {{"row", "float", "packed", "drift", "entries"}};
  for (const evaluate::DriftedRow& row : conversion.distribution.worst_rows) {
    table.push_back({std::to_string(row.row_number), std::format("{:.5g}", row.before),
                     std::format("{:.5g}", row.after), format_drift(row.drift), row.entries});
  }
  if (std::ranges::all_of(conversion.distribution.worst_rows, &std::string::empty,
                          &evaluate::DriftedRow::entries)) {
    for (std::vector<std::string>& row : table) row.pop_back();
  }
  return std::format(
      "<h2>The worst rows</h2>\n<p>{}</p>\n{}",
      conversion.is_estimate()
          ? "These rows are synthetic, and the scores are raw."
          : "Predictions before and after. Rows are numbered by their line in the file.",
      render_table(table, ">>>><"));
}

}  // namespace

std::string format_conversion_html(const convert::Conversion& conversion) {
  const inference::LoadedModel model(conversion.image, conversion.output_name);
  std::string page(kPageHead);
  page += std::format("<title>{0}</title>\n<h1>{0}</h1>\n",
                      escape_html("What converting " + conversion.source_name + " cost"));
  page += render_table(build_summary_table(conversion), "<<", false);
  page += render_candidates(conversion);
  page += "<h2>Drift</h2>\n" + render_drift_histogram(conversion);
  page += render_worst_rows(conversion);
  page += "<h2>Bytes by table</h2>\n" + render_table(build_contents_table(model), "<<>>>");
  page += "<h2>On the device</h2>\n" + render_table(build_memory_table(model), "<>");
  page += std::format("<p>Runtime parts needed: <code>{}</code></p>\n</html>\n",
                      join(convert::list_part_names(model.info().parts), ","));
  return page;
}

}  // namespace edgefm::report
