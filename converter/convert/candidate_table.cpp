#include "convert/candidate_table.h"

#include <format>

namespace edgefm::convert {

TextTable build_candidate_table(const std::vector<Candidate>& candidates) {
  TextTable table = {{"candidate", "bytes", "mean drift", "99.9%", "worst"}};
  for (const evaluate::Metric& metric : candidates.front().metrics) table[0].push_back(metric.name);
  if (candidates.front().top_overlap) table[0].emplace_back("top 10");
  table[0].emplace_back();
  for (const Candidate& candidate : candidates) {
    std::vector<std::string> row = {
        candidate.name, format_grouped_digits(candidate.size), format_drift(candidate.drift.mean),
        format_drift(candidate.drift.tail), format_drift(candidate.drift.worst)};
    for (const evaluate::Metric& metric : candidate.metrics)
      row.push_back(std::format("{:.5f}", metric.value));
    if (candidate.top_overlap) row.push_back(format_percent(*candidate.top_overlap, 1));
    row.push_back(candidate.violation);
    table.push_back(std::move(row));
  }
  return table;
}

std::string format_candidates(const std::vector<Candidate>& candidates) {
  const TextTable table = build_candidate_table(candidates);
  return format_text_table(table, '<' + std::string(table[0].size() - 2, '>') + '<');
}

}  // namespace edgefm::convert
