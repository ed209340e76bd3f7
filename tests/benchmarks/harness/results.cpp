#include "harness/results.h"

#include <algorithm>
#include <format>

#include "base/output_file.h"

namespace edgefm::benchmarks {
namespace {

std::string format_csv_line(const Contender& each) {
  return std::format("{},{},{},{},{:.3f},{:.0f},{:.0f},{:.0f}\n", each.workload->shape.name,
                     each.library, each.variant, each.batch, each.per_row, each.median,
                     each.percentile_99, each.first_score);
}

std::string format_ratio_line(const Contender& ours, const Contenders& contenders) {
  const Contender* best = nullptr;
  double limit = 0;
  for (const Contender& other : contenders) {
    if (other.library == "limit") {
      limit = std::max(limit, other.per_row);
    } else if (other.library != "edgefm" && other.batch <= ours.batch &&
               (best == nullptr || other.per_row < best->per_row)) {
      best = &other;
    }
  }
  const std::string peer =
      best == nullptr ? "none | |"
                      : std::format("{} {} | {:.1f} | {:.2f}", best->library, best->variant,
                                    best->per_row, best->per_row / ours.per_row);
  return std::format("| {} | {} | {} | {:.2f} | {} | {:.2f} |\n", ours.workload->shape.name,
                     ours.variant, ours.batch, ours.per_row, peer, limit);
}

}  // namespace

void print_header(const Settings& settings) {
  write_stdout(settings.csv
                   ? "workload,library,variant,batch,per_row,median,percentile_99,first_score\n"
                   : "| Workload | Precision | Batch | ns per row | Fastest peer | Its ns per row "
                     "| Ratio | Limit, ns |\n|---|---|--:|--:|---|--:|--:|--:|\n");
}

void print_results(const Contenders& contenders, const Settings& settings) {
  for (const Contender& contender : contenders) {
    if (settings.csv) {
      write_stdout(format_csv_line(contender));
    } else if (contender.library == "edgefm") {
      write_stdout(format_ratio_line(contender, contenders));
    }
  }
}

}  // namespace edgefm::benchmarks
