#include "features/datetime_field.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "features/numeric_field.h"
#include "features/timestamps.h"

namespace edgefm::features {
namespace {

// A period and its buckets. `period` and `bucket_width` are in the column's units.
struct Cycle {
  std::string_view name;
  double period;
  double bucket_width;
  size_t bucket_count;
};

std::vector<Cycle> list_cycles(const TimestampFormat& format) {
  if (format.units_per_second == 0) {
    const double day = format.units_per_day;
    const Cycle months{"month of the year", 10000 * day, 100 * day, 13};
    if (day <= 1) return {months};
    return {{"hour of the day", day, day / 100, 24}, months};
  }
  const double hour = 3600 * format.units_per_second;
  const double year = 365.2425 * 24 * hour;
  return {{"hour of the day", 24 * hour, hour, 24},
          {"day of the week", 168 * hour, 24 * hour, 7},
          {"hour of the week", 168 * hour, hour, 168},
          {"month of the year", year, year / 12, 12}};
}

// Keeps the encoding with the highest score; of equal ones, the first.
class EncodingSelector {
 public:
  EncodingSelector(const DictionaryColumn& cells, std::span<const float> targets,
                   std::span<const RowPartition> contexts)
      : cells_(cells), targets_(targets), contexts_(contexts) {}

  void add_candidate(LearnedField candidate, double score) {
    if (best_ && score <= best_score_) return;
    best_ = std::move(candidate);
    best_score_ = score;
  }

  void add_buckets(LearnedField candidate) {
    const RowPartition bins = partition_rows(cells_, candidate);
    double score = score_partition(targets_, bins);
    for (const RowPartition& context : contexts_) {
      if (size_t{context.size} * bins.size > targets_.size()) continue;  // fewer rows than cells
      score = std::max(score, score_partition(targets_, bins, &context));
    }
    add_candidate(std::move(candidate), score);
  }

  std::optional<LearnedField> take_best(bool is_required) && {
    return is_required || best_score_ > 0 ? std::move(best_) : std::nullopt;
  }

 private:
  const DictionaryColumn& cells_;
  std::span<const float> targets_;
  std::span<const RowPartition> contexts_;
  std::optional<LearnedField> best_;
  double best_score_ = 0;
};

}  // namespace

bool holds_times_of_day(const DictionaryColumn& cells) {
  return cells.count_texts([](std::string_view text) { return text.substr(0, 3).contains(':'); }) >
         cells.count_datetimes() / 2;
}

std::optional<LearnedField> learn_datetime(const DictionaryColumn& cells,
                                           std::span<const float> targets,
                                           std::span<const RowPartition> contexts,
                                           bool is_required) {
  const NumericColumn column = read_numeric_column(cells);
  const std::vector<double> sorted = column.sort_values();
  if (sorted.empty()) fail_without_values(cells);
  const std::optional<TimestampFormat> format =
      cells.count_datetimes() > 0 ? TimestampFormat{} : detect_timestamps(sorted, true);
  EncodingSelector selector(cells, targets, contexts);

  // Every encoding of a time of day is periodic, so that it ignores the date of a full datetime.
  const double period = holds_times_of_day(cells) ? 86400 : 0;
  if (period == 0) {
    LearnedField line = learn_dense_field(column, false);
    line.summary = "a linear trend, constant outside the trained range";
    selector.add_candidate(std::move(line), fit_line(targets, column.expand_values()).score);
  }
  for (const size_t bucket_count : {4, 16}) {
    LearnedField steps = learn_buckets(column, find_quantile_edges(sorted, bucket_count), period);
    steps.summary = (period > 0 ? "time of day in " : "a trend in ") + steps.summary;
    selector.add_buckets(std::move(steps));
  }
  // A cycle differs from a trend only where the rows, excluding outliers and the sentinels of a
  // numeric timestamp, span about two periods.
  std::span<const double> times = sorted;
  if (format && cells.count_datetimes() == 0)
    times = {std::ranges::upper_bound(times, 0.0), times.end()};
  const size_t outlier_count = times.size() / 50;
  const double span = times[times.size() - 1 - outlier_count] - times[outlier_count];
  for (const Cycle& cycle : list_cycles(format.value_or(TimestampFormat{}))) {
    if (span < 1.75 * cycle.period && cycle.period != period) continue;
    std::vector<double> edges;
    for (size_t bucket = 1; bucket < cycle.bucket_count; ++bucket) {
      edges.push_back(static_cast<double>(bucket) * cycle.bucket_width);
    }
    LearnedField phases = learn_buckets(column, std::move(edges), cycle.period);
    phases.summary = cycle.name;
    selector.add_buckets(std::move(phases));
  }
  std::optional<LearnedField> best = std::move(selector).take_best(is_required);
  if (best) best->field.encoder.takes_datetime = format && format->units_per_second == 1;
  return best;
}

}  // namespace edgefm::features
