#include "trainers/fm/sparse_scaling.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "features/label_association.h"
#include "features/timestamps.h"
#include "format.h"

namespace edgefm::fm {
namespace {

// Limits on |center| * scale. The device sums uncentered terms in float32, whose rounding error
// grows with this for a linear term, and with its square for a pair.
constexpr double kMaxPairShift = 512;
constexpr double kMaxLinearShift = 1e5;
// With fewer than kRareValueCount values, a feature's magnitude is no evidence of its unit. From
// kFrequentValueCount it is, even if the feature is uncorrelated with the label.
constexpr double kRareValueCount = 30;
constexpr double kFrequentValueCount = 1000;
// The test statistic from which a feature counts as correlated with the label.
constexpr double kMinCorrelationScore = 4;

// One feature's entries in the training rows.
struct ValueSummary {
  float low = HUGE_VALF;
  float high = -HUGE_VALF;
  uint32_t row_count = 0;
  uint32_t last_row = format::kNone;
  bool repeats_in_row = false;
  bool has_several_fields = false;
  float first_nonzero = 0;
  bool nonzero_values_vary = false;
  double nonzero_count = 0;
  double sum = 0;
  double squares = 0;
  // Of value times standardized label.
  double product_sum = 0;
  double product_squares = 0;
  // Only for features that may be centered: over all rows, an absent value being 0.
  double mean = 0;
  double deviation = 0;
};

std::vector<ValueSummary> summarize_values(const TrainingSet& set) {
  const model::RowBatch& rows = set.examples.rows;
  const size_t row_count = set.examples.get_training_row_count();
  const std::vector<float> targets =
      features::standardize_targets(std::span(rows.labels).first(row_count), set.task);
  std::vector<ValueSummary> summaries(set.origins.size());
  for (uint32_t index = 0; index < row_count; ++index) {
    const edgefm_row row = rows[index];
    const double target = targets[index];
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      ValueSummary& summary = summaries[row.ids[entry]];
      const float value = row.values[entry];
      summary.low = std::min(summary.low, value);
      summary.high = std::max(summary.high, value);
      summary.has_several_fields |= row.fields[entry] != set.origins[row.ids[entry]].entry_field;
      summary.repeats_in_row |= summary.last_row == index;
      summary.row_count += std::exchange(summary.last_row, index) != index ? 1 : 0;
      if (value == 0) continue;
      if (summary.nonzero_count++ == 0) summary.first_nonzero = value;
      summary.nonzero_values_vary |= value != summary.first_nonzero;
      summary.sum += value;
      summary.squares += double{value} * value;
      summary.product_sum += value * target;
      summary.product_squares += value * target * value * target;
    }
  }
  return summaries;
}

// Sets the mean and deviation of the features that act as numeric columns: those with varying
// values in at least half of the rows. Centering a rarer one would gain little, and fill every row.
void measure_numeric_features(const Examples& examples, std::vector<ValueSummary>& summaries) {
  const auto row_count = static_cast<double>(examples.get_training_row_count());
  const auto is_numeric = [&](const ValueSummary& summary) {
    return 2 * summary.nonzero_count >= row_count && summary.nonzero_values_vary &&
           !summary.repeats_in_row;
  };
  if (std::ranges::none_of(summaries, is_numeric)) return;
  struct CentralSums {
    double second = 0;
    double fourth = 0;

    void add(double difference, double count) {
      second += count * difference * difference;
      fourth += count * difference * difference * difference * difference;
    }
  };
  std::vector<CentralSums> sums(summaries.size());
  const model::RowBatch& rows = examples.rows;
  for (size_t entry = 0; entry < rows.ends[examples.get_training_row_count() - 1]; ++entry) {
    const uint32_t feature = rows.ids[entry];
    sums[feature].add(rows.values[entry] - summaries[feature].sum / row_count, 1);
  }
  for (auto&& [summary, central] : std::views::zip(summaries, sums)) {
    if (!is_numeric(summary)) continue;
    central.add(summary.sum / row_count, row_count - summary.row_count);
    // If fewer than about 3 rows account for the variance, it is no measure of the feature's unit.
    if (central.second * central.second < 3 * central.fourth) continue;
    summary.mean = summary.sum / row_count;
    summary.deviation = std::sqrt(central.second / row_count);
  }
}

// The 90th percentile of the magnitudes of the uncentered values, from a sample; or 1.
double find_typical_magnitude(const Examples& examples, std::span<const ValueSummary> summaries) {
  constexpr size_t kSampleRowCount = 10000;
  const size_t row_count = examples.get_training_row_count();
  std::vector<float> magnitudes;
  for (size_t index = 0; index < row_count; index += row_count / kSampleRowCount + 1) {
    const edgefm_row row = examples.rows[index];
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      const ValueSummary& summary = summaries[row.ids[entry]];
      if (row.values[entry] == 0 || summary.deviation > 0 || summary.nonzero_count < 2) continue;
      magnitudes.push_back(std::abs(row.values[entry]));
    }
  }
  // Too small a sample may consist of the outliers themselves, so it is not used.
  if (2 * magnitudes.size() < std::min(row_count, kSampleRowCount / 2)) return 1;
  const auto percentile = magnitudes.begin() + static_cast<ptrdiff_t>(magnitudes.size() * 9 / 10);
  std::ranges::nth_element(magnitudes, percentile);
  return *percentile;
}

// A scale multiplies the weights too, so an ordinary value of a feature that was trained on tiny
// ones would dominate a score. Small values are scaled up only on evidence that their unit is
// small.
double choose_uncentered_scale(const ValueSummary& summary, double typical_magnitude) {
  if (summary.squares < 1e-40) return 0;  // always 0, so nothing is learned
  const double magnitude = std::sqrt(summary.squares / summary.nonzero_count);
  const bool is_indicator =
      summary.nonzero_count > 1 && !summary.nonzero_values_vary && summary.first_nonzero == 1;
  const bool is_correlated =
      std::abs(summary.product_sum) >
      kMinCorrelationScore * std::sqrt(std::max(summary.squares, summary.product_squares));
  if (is_indicator || is_correlated || summary.nonzero_count >= kFrequentValueCount) {
    return 1 / magnitude;
  }
  const bool is_rare = summary.nonzero_count < kRareValueCount;
  const double prior_magnitude = is_rare ? typical_magnitude : std::min(typical_magnitude, 1.0);
  // The noise in a weight falls as the root of the count, so the scale may grow as that.
  return 1 / std::max(magnitude, prior_magnitude / std::sqrt(summary.nonzero_count));
}

void center_feature(const ValueSummary& summary, double max_shift, FeatureOrigin& origin) {
  origin.center = summary.mean;
  origin.scale = static_cast<float>(
      1 / std::max({summary.deviation, std::abs(summary.mean) / max_shift, 1e-20}));
}

// Returns each feature's linear-only copy, or kNone. A copy has the full scale that the feature's
// own pairs cannot have.
std::vector<uint32_t> choose_scales(TrainingSet& set, std::span<const ValueSummary> summaries,
                                    const TrainOptions& options) {
  const double typical_magnitude = find_typical_magnitude(set.examples, summaries);
  // In an FFM, what centering adds to a linear weight depends on that feature's field.
  const bool can_fold_pairs = options.architecture != Architecture::kFfm ||
                              std::ranges::none_of(summaries, &ValueSummary::has_several_fields);
  std::vector<uint32_t> copies(summaries.size(), format::kNone);
  for (size_t feature = 0; feature < summaries.size(); ++feature) {
    const ValueSummary& summary = summaries[feature];
    FeatureOrigin& origin = set.origins[feature];
    if (summary.row_count == 0) continue;  // only validation rows have it
    if (summary.deviation > 0 && features::is_timestamp_range(summary.low, summary.high)) {
      options.log(std::format(
          "ignoring id {}: its values are timestamps, which only a table's column can bound",
          origin.id));
      origin.scale = 0;
      continue;
    }
    if (summary.deviation == 0) {
      origin.scale = static_cast<float>(choose_uncentered_scale(summary, typical_magnitude));
      continue;
    }
    if (can_fold_pairs && !summary.has_several_fields) {
      center_feature(summary, kMaxPairShift, origin);
    } else {
      origin.scale = static_cast<float>(1 / std::hypot(summary.mean, summary.deviation, 1e-20));
    }
    if (origin.scale * summary.deviation >= 0.5) continue;
    FeatureOrigin copy = origin;
    center_feature(summary, kMaxLinearShift, copy);
    copies[feature] = set.examples.feature_count++;
    set.examples.linear_only_features.push_back(copies[feature]);
    set.origins.push_back(copy);
  }
  return copies;
}

void apply_scales(TrainingSet& set, std::span<const uint32_t> copies) {
  model::RowBatch& rows = set.examples.rows;
  std::vector<uint32_t> centered_features;
  for (uint32_t feature = 0; feature < set.origins.size(); ++feature) {
    if (set.origins[feature].center != 0) centered_features.push_back(feature);
  }
  if (centered_features.empty()) {
    for (auto&& [id, value] : std::views::zip(rows.ids, rows.values))
      value *= set.origins[id].scale;
    return;
  }
  model::RowBatch scaled;
  scaled.ids.reserve(rows.ids.size());
  scaled.values.reserve(rows.ids.size());
  scaled.fields.reserve(rows.ids.size());
  std::vector<uint32_t> last_rows(set.origins.size(), format::kNone);
  for (uint32_t index = 0; index < rows.size(); ++index) {
    const auto add_scaled = [&](uint32_t field, uint32_t feature, float value) {
      const FeatureOrigin& origin = set.origins[feature];
      scaled.add_entry(static_cast<uint16_t>(field), feature,
                       static_cast<float>((value - origin.center) * origin.scale));
      last_rows[feature] = index;
    };
    const edgefm_row row = rows[index];
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      add_scaled(row.fields[entry], row.ids[entry], row.values[entry]);
      if (const uint32_t copy = copies[row.ids[entry]]; copy != format::kNone) {
        add_scaled(row.fields[entry], copy, row.values[entry]);
      }
    }
    for (const uint32_t feature : centered_features) {
      if (last_rows[feature] != index) add_scaled(set.origins[feature].entry_field, feature, 0);
    }
    scaled.end_row();
  }
  scaled.labels = std::move(rows.labels);
  rows = std::move(scaled);
}

// In a warm start, widens the ranges that the initial model has.
void record_value_ranges(std::span<const ValueSummary> summaries, TrainingSet& set) {
  std::vector<model::FeatureStatistics>& features = set.outline.training_statistics.features;
  std::unordered_map<uint32_t, size_t> indices_by_id;
  for (size_t index = 0; index < features.size(); ++index)
    indices_by_id[features[index].id] = index;
  const auto row_count = static_cast<float>(set.examples.get_training_row_count());
  for (const auto& [summary, origin] : std::views::zip(summaries, set.origins)) {
    if (const auto found = indices_by_id.find(origin.id); found != indices_by_id.end()) {
      model::FeatureStatistics& feature = features[found->second];
      feature.low = std::min(feature.low, summary.low);
      feature.high = std::max(feature.high, summary.high);
    } else if (summary.low < 1 || summary.high > 1) {
      features.push_back({origin.entry_field, origin.id, summary.low, summary.high,
                          static_cast<float>(summary.row_count) / row_count});
    }
  }
}

}  // namespace

void standardize_sparse_values(TrainingSet& set, const TrainOptions& options) {
  const model::RowBatch& rows = set.examples.rows;
  const size_t row_count = set.examples.get_training_row_count();
  const auto values = std::span(rows.values).first(rows.ends[row_count - 1]);
  model::TrainingStatistics& statistics = set.outline.training_statistics;
  if (statistics.mean_row_length == 0) {
    statistics.mean_row_length = static_cast<float>(values.size()) / static_cast<float>(row_count);
  }
  if (std::ranges::all_of(values, [](float value) { return value == 1; })) return;

  std::vector<ValueSummary> summaries = summarize_values(set);
  record_value_ranges(summaries, set);
  measure_numeric_features(set.examples, summaries);
  apply_scales(set, choose_scales(set, summaries, options));
}

}  // namespace edgefm::fm
