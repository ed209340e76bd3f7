#include "trainers/fm/labels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/error.h"
#include "features/moments.h"

namespace edgefm::fm {
namespace {

// Row counts by label. Empty if there are too many distinct labels for two classes with outliers.
std::map<float, size_t> count_labels(std::span<const float> labels) {
  std::map<float, size_t> counts;
  for (const float label : labels) {
    ++counts[label];
    if (counts.size() > labels.size() / 100 + 5) return {};
  }
  return counts;
}

// Whether the labels are 0, 1 and 2 with decreasing frequencies, and 2 has at least half of the
// frequency that a Poisson distribution predicts.
bool is_count_distribution(const std::map<float, size_t>& counts) {
  if (!std::ranges::equal(counts | std::views::keys, std::array{0.0F, 1.0F, 2.0F})) return false;
  const size_t zero_count = counts.at(0);
  const size_t one_count = counts.at(1);
  const size_t two_count = counts.at(2);
  return zero_count >= 2 * one_count && one_count > two_count &&
         4 * zero_count * two_count >= one_count * one_count;
}

}  // namespace

format::Task infer_task(std::span<const float> labels, const RowErrorHandler& fail_at) {
  const std::map<float, size_t> counts = count_labels(labels);
  if (counts.size() < 2) return format::Task::Regression;
  const auto get_count = [&](float label) { return counts.contains(label) ? counts.at(label) : 0; };
  const auto count_outliers = [&](float low, float high) {
    return labels.size() - get_count(low) - get_count(high);
  };
  const auto has_few_outliers = [&](float low, float high, size_t max_count) {
    return count_outliers(low, high) <= std::min({max_count, get_count(low), get_count(high)});
  };
  const auto fail_at_outlier = [&](float low, float high, std::string_view options) {
    const auto outlier =
        std::ranges::find_if(labels, [&](float label) { return label != low && label != high; });
    fail_at(
        static_cast<size_t>(outlier - labels.begin()),
        std::format("the label is {}, but {} of the {} labels are {} or {}; correct it, or give {}",
                    *outlier, get_count(low) + get_count(high), labels.size(), low, high, options));
  };

  const float negative = get_count(-1) > get_count(0) ? -1 : 0;
  if (get_count(negative) > 0 && get_count(1) > 0) {
    if (counts.size() == 2) return format::Task::Classification;
    // 1% of the rows; in a small file, up to 3 rows if that is at most 10%.
    const size_t max_outlier_count =
        std::max(labels.size() / 100, std::min<size_t>(labels.size() / 10, 3));
    const bool has_sentinel = counts.size() == 3 && !is_count_distribution(counts) &&
                              20 * count_outliers(negative, 1) <= labels.size();
    if (has_sentinel || has_few_outliers(negative, 1, max_outlier_count)) {
      fail_at_outlier(negative, 1,
                      "--task classification (a label above 0 is positive) or --task regression");
    }
  }

  std::array<float, 2> most_frequent{};
  std::ranges::partial_sort_copy(counts | std::views::keys, most_frequent,
                                 [&](float a, float b) { return get_count(a) > get_count(b); });
  const auto [low, high] = std::ranges::minmax(most_frequent);
  // 1% of the rows, rounded. A small file of ratings has rare values by chance.
  if (counts.size() > 2 && has_few_outliers(low, high, (labels.size() + 50) / 100)) {
    fail_at_outlier(low, high, "--task regression");
  }
  return format::Task::Regression;
}

format::Task choose_task(std::span<const float> labels, const TrainOptions& options,
                         const RowErrorHandler& fail_at) {
  if (options.task) return *options.task;
  if (!options.initial_model) return infer_task(labels, fail_at);
  const format::Task task = options.initial_model->task;
  if (task == format::Task::Classification) require_class_labels(labels, fail_at);
  return task;
}

void require_class_labels(std::span<const float> labels, const RowErrorHandler& fail_at) {
  for (size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] == 0 || std::abs(labels[row]) == 1) continue;
    fail_at(row, std::format("the label is {}, but the training labels are two classes; correct "
                             "it, or give --task",
                             labels[row]));
  }
}

features::LabelScale normalize_labels(Examples& examples, format::Task task,
                                      const std::string& source) {
  const auto labels = std::span(examples.rows.labels).first(examples.get_training_row_count());
  if (labels.empty()) fail("{}: there are no rows to train on", source);
  const auto [min_label, max_label] = std::ranges::minmax(labels);
  if (min_label == max_label)
    fail(
        "{}: every label is {}, so there is nothing to learn; for a log of who chose what, use "
        "--implicit",
        source, min_label);
  if (task == format::Task::Classification && (min_label > 0 || max_label <= 0)) {
    fail("{}: a label above 0 is the positive class, so labels from {} to {} make only one class",
         source, min_label, max_label);
  }

  features::LabelScale result;
  result.task = task;
  if (task == format::Task::Regression) {
    constexpr size_t kMaxRatingLevelCount = 11;  // 0 to 10, or half stars
    std::set<float> distinct;
    features::Moments moments;
    for (size_t row = 0; row < labels.size(); ++row) {
      moments.add(labels[row], examples.get_sample_weight(row));
      if (distinct.size() <= kMaxRatingLevelCount) distinct.insert(labels[row]);
    }
    result.offset = moments.mean();
    result.scale = moments.deviation();
    if (distinct.size() <= kMaxRatingLevelCount && labels.size() >= 10 * distinct.size()) {
      result.clamp = model::Clamp{min_label, max_label};
    }
  }
  for (float& label : examples.rows.labels) label = result.normalize_label(label);
  return result;
}

}  // namespace edgefm::fm
