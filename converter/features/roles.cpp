#include "features/roles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <ranges>
#include <set>
#include <string>

#include "features/column_name.h"
#include "features/datetime_field.h"
#include "features/label_association.h"
#include "features/learned_field.h"
#include "features/moments.h"
#include "features/numeric_field.h"
#include "features/timestamps.h"

namespace edgefm::features {
namespace {

// The minimum row count at which a column without repeated values is treated as a row identifier.
constexpr size_t kMinIdentifierRowCount = 20;
// The maximum number of distinct values in a low-cardinality column, where per-value weights are
// cheap.
constexpr size_t kMaxLowCardinality = 10;
// Counts may use small negative values as sentinels, as Criteo's do.
constexpr int64_t kMinCountSentinel = -3;
constexpr std::string_view kCategoryHint =
    "; correct it, or make the column a category with --category";

RoleChoice choose_quantity_role(const DictionaryColumn& cells, const std::string& reason) {
  cells.require_numbers(kCategoryHint);
  Moments moments;
  double minimum = HUGE_VAL;
  double maximum = -HUGE_VAL;
  for (size_t row = 0; row < cells.size(); ++row) {
    const double value = cells.number(cells.code(row));
    if (std::isnan(value)) continue;
    moments.add(value);
    minimum = std::min(minimum, value);
    maximum = std::max(maximum, value);
  }
  if (minimum == maximum) return {Role::kIgnore, "it never varies"};
  if (std::max(maximum - moments.mean(), moments.mean() - minimum) > 10 * moments.deviation()) {
    return {Role::kBuckets, reason.empty() ? "it has far outliers" : reason};
  }
  return {Role::kNumber, reason};
}

bool is_right_skewed(std::span<const double> values) {
  Moments moments;
  for (const double value : values) moments.add(value);
  double cubes = 0;
  for (const double value : values) cubes += std::pow(value - moments.mean(), 3);
  return cubes > static_cast<double>(values.size()) * std::pow(moments.deviation(), 3);
}

// The scores of label_association.h for a column that may hold counts; 0 where not significant.
struct CountScores {
  double linear = 0;
  double logarithmic = 0;
  // What these explain of the residuals of the better line.
  double buckets = 0;
  double categories = 0;
};

CountScores score_count_encodings(const DictionaryColumn& cells, std::span<const double> sorted,
                                  std::span<const float> targets) {
  if (targets.empty()) return {};
  const NumericColumn column = get_numbers(cells);
  std::vector<double> values = column.expand_values();
  const LinearFit linear = fit_line(targets, values);
  std::ranges::transform(values, values.begin(), apply_log_transform);
  const LinearFit logarithmic = fit_line(targets, values);
  const auto score_residuals = [&](const LearnedField& learned) {
    const LinearFit& better = linear.score > logarithmic.score ? linear : logarithmic;
    return std::max(score_partition(better.residuals, partition_rows(cells, learned)), 0.0);
  };
  return {std::max(linear.score, 0.0), std::max(logarithmic.score, 0.0),
          score_residuals(learn_buckets(column, find_quantile_edges(sorted, 16))),
          score_residuals(learn_field(cells, Role::kCategory, 1))};
}

// Returns nullopt if the column is not shown to hold counts. `values` are its distinct integers.
std::optional<RoleChoice> choose_count_role(const DictionaryColumn& cells,
                                            const std::vector<int64_t>& values,
                                            std::span<const float> targets) {
  const std::string& name = cells.column().name;
  const bool is_named = is_count_name(name);
  // Ids that are numbered by frequency are skewed too, but leave few gaps.
  const bool has_sparse_tail = values.size() > kMaxLowCardinality &&
                               values.front() >= kMinCountSentinel && values.front() <= 1 &&
                               values.back() > static_cast<int64_t>(values.size() * 3 / 2);
  if (values.size() < 2 || (!is_named && (!has_sparse_tail || is_quantity_name(name)))) {
    return std::nullopt;
  }
  const std::string reason = is_named ? "named like a count" : "distributed like a count";
  if (values.size() <= kMaxLowCardinality && !is_quantity_name(name))
    return RoleChoice{Role::kBuckets, reason};

  const std::vector<double> sorted = get_numbers(cells).sort_values();
  const bool is_skewed = is_right_skewed(sorted);
  if (!is_named && !is_skewed) return std::nullopt;
  const CountScores scores = score_count_encodings(cells, sorted, targets);
  const double line_score = std::max(scores.linear, scores.logarithmic);
  const bool acts_like_ids = scores.categories > scores.buckets + line_score / 4;
  if (!is_named && (scores.buckets >= line_score || acts_like_ids)) return std::nullopt;
  if (!is_skewed && acts_like_ids) return std::nullopt;
  if (scores.buckets > 2 * line_score) return RoleChoice{Role::kBuckets, reason};
  const auto total_squares = static_cast<double>(cells.size());
  const bool is_linear = total_squares - scores.linear < 0.8 * (total_squares - scores.logarithmic);
  return RoleChoice{is_skewed && !is_linear ? Role::kLogCount : Role::kNumber, reason};
}

RoleChoice choose_integer_role(const DictionaryColumn& cells, const std::vector<int64_t>& values,
                               std::span<const float> targets) {
  const std::string& name = cells.column().name;
  const bool is_id_column = is_category_name(name) || cells.count_texts(io::has_leading_zero) > 0;
  const bool is_consecutive = static_cast<double>(values.back()) - static_cast<double>(values[0]) <
                              static_cast<double>(values.size());
  if (const auto count = is_id_column ? std::nullopt : choose_count_role(cells, values, targets)) {
    cells.require_numbers(kCategoryHint);
    return *count;
  }
  if (!is_id_column && is_quantity_name(name)) {
    return choose_quantity_role(cells, "whole numbers, named like a quantity");
  }
  if (values.size() == cells.size() && cells.size() >= kMinIdentifierRowCount &&
      (is_id_column || is_consecutive)) {
    return {Role::kIgnore, "it numbers the rows"};
  }
  if (is_id_column) return {Role::kCategory, "whole numbers that look like ids"};
  if (values.size() <= kMaxLowCardinality || cells.number_count() >= 3 * values.size()) {
    return {Role::kCategory, "whole numbers that repeat; make it a number if it is a quantity"};
  }
  return choose_quantity_role(
      cells, "whole numbers that seldom repeat; make it a category if they are ids");
}

// Prices saved as "$1,902.65" would otherwise be categories that never repeat.
bool holds_formatted_numbers(const DictionaryColumn& cells, const DistinctValues& distinct) {
  const uint64_t formatted_count = cells.count_texts([&](std::string_view text) {
    return io::is_formatted_number(text) &&
           !io::parse_number(text, cells.get_text_format().decimal);
  });
  return distinct.counts.size() > kMaxLowCardinality && formatted_count > 0 &&
         !is_category_name(cells.column().name) && !is_code_name(cells.column().name) &&
         cells.number_count() + formatted_count >=
             9 * (cells.non_numeric_count() - formatted_count);
}

// Whether the column has fractions or is named like a quantity, and any words in it are few, or
// are a few placeholders such as "unknown" among many distinct numbers.
bool holds_quantity(const DictionaryColumn& cells) {
  constexpr size_t kMaxPlaceholderCount = 3;
  const std::string& name = cells.column().name;
  if (is_code_name(name)) return false;
  if (cells.fraction_count() == 0 && (cells.non_numeric_count() == 0 || !is_quantity_name(name))) {
    return false;
  }
  if (cells.number_count() >= 9 * cells.non_numeric_count()) return true;
  std::set<double> numbers;
  std::set<std::string> words;
  for (size_t code = 0; code < cells.code_count() && words.size() <= kMaxPlaceholderCount; ++code) {
    if (std::isnan(cells.number(code))) {
      if (!io::is_missing_value_token(cells.text(code))) words.insert(cells.text(code));
    } else if (numbers.size() <= kMaxLowCardinality) {
      numbers.insert(cells.number(code));
    }
  }
  return words.size() <= kMaxPlaceholderCount && numbers.size() > kMaxLowCardinality &&
         !is_category_name(name);
}

bool holds_datetimes(const DictionaryColumn& cells) {
  const std::string& name = cells.column().name;
  if (const uint64_t count = cells.count_datetimes(); count > 0) {
    const uint64_t value_count = cells.number_count() + cells.non_numeric_count();
    if (!holds_times_of_day(cells)) return 2 * count >= value_count;
    // Durations such as 27:15, and a few fixed times, are categories.
    return count == value_count && cells.distinct().counts.size() > kMaxLowCardinality;
  }
  if (cells.non_numeric_count() > 0 || is_category_name(name) || cells.column().is_categorical)
    return false;
  // Avoids the sort for most columns: the smallest timestamp is a YYMMDD.
  const auto is_large = [&](size_t code) { return cells.number(code) > 10000; };
  return std::ranges::any_of(std::views::iota(size_t{0}, cells.code_count()), is_large) &&
         detect_timestamps(get_numbers(cells).sort_values(), is_time_name(name));
}

// Whether at least 95% of the values are distinct, in a column that is mostly not missing.
bool is_nearly_unique(const DictionaryColumn& cells, const DistinctValues& distinct) {
  const uint64_t value_count = std::ranges::fold_left(distinct.counts, uint64_t{0}, std::plus());
  return value_count >= kMinIdentifierRowCount && 2 * value_count >= cells.size() &&
         20 * distinct.counts.size() >= 19 * value_count;
}

// Whether the cells are all int64 values, although distinct() keeps some, such as "+5", as text.
bool holds_integer_text(const DictionaryColumn& cells) {
  const auto is_other_text = [&](std::string_view text) {
    return io::has_leading_zero(text) ||
           (!io::is_missing_value_token(text) &&
            !io::parse_integer(text, cells.get_text_format().decimal));
  };
  return cells.fraction_count() == 0 && cells.count_texts(is_other_text) == 0 &&
         cells.count_texts([](std::string_view) { return true; }) > 0;
}

}  // namespace

RoleChoice choose_role(const DictionaryColumn& cells, std::span<const float> targets) {
  if (cells.column().has_lists()) return {Role::kList, ""};
  if (holds_datetimes(cells)) return {Role::kDatetime, ""};
  if (cells.column().is_categorical) return {Role::kCategory, "its type is categorical"};
  if (holds_quantity(cells)) return choose_quantity_role(cells, "");
  const uint64_t list_count = cells.count_lists();
  if (list_count > 0 && 20 * list_count >= cells.non_numeric_count()) return {Role::kList, ""};

  const DistinctValues distinct = cells.distinct();
  if (distinct.counts.empty()) return {Role::kIgnore, "it is empty"};
  if (distinct.counts[0] == cells.size()) return {Role::kIgnore, "it never varies"};
  if (!distinct.integers.empty()) return choose_integer_role(cells, distinct.integers, targets);
  if (holds_integer_text(cells)) {
    const std::vector<int64_t> integers = cells.find_distinct_integers().integers;
    if (!integers.empty()) return choose_integer_role(cells, integers, targets);
  }
  if (holds_formatted_numbers(cells, distinct)) return choose_quantity_role(cells, "");
  if (const std::optional<size_t> non_integer_index = io::find_non_integer_id(distinct.strings)) {
    const std::vector<int64_t> integers = cells.find_distinct_integers().integers;
    if (!integers.empty() && choose_integer_role(cells, integers, {}).role == Role::kCategory) {
      return {Role::kCategory,
              "text, because of " + quote_excerpt(distinct.strings[*non_integer_index])};
    }
  }
  if (distinct.counts.size() == cells.size() && cells.size() >= kMinIdentifierRowCount) {
    return {Role::kIgnore, "no value repeats"};
  }
  if (is_nearly_unique(cells, distinct) && !is_user_or_item_id_name(cells.column().name)) {
    return {Role::kIgnore, "almost no value repeats"};
  }
  return {Role::kCategory, ""};
}

std::string_view get_role_name(Role role) {
  constexpr std::array<std::string_view, 7> kNames{"category", "number",   "buckets",  "list",
                                                   "ignore",   "datetime", "log_count"};
  return kNames.at(static_cast<size_t>(role));
}

}  // namespace edgefm::features
