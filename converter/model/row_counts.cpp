#include "model/row_counts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

namespace edgefm::model {

uint32_t find_table_owner(const FloatModel& model, uint32_t index) {
  const Field& field = model.fields[index];
  if (!field.factors) return index;
  return static_cast<uint32_t>(std::ranges::find(model.fields, field.factors, &Field::factors) -
                               model.fields.begin());
}

std::vector<std::vector<float>> merge_row_counts(const FloatModel& model) {
  std::vector<std::vector<float>> counts = model.training_statistics.row_counts;
  if (counts.size() != model.fields.size()) return {};
  for (uint32_t index = 0; index < counts.size(); ++index) {
    const uint32_t owner = find_table_owner(model, index);
    if (owner != index && counts[index].empty()) continue;
    if (counts[index].size() != model.fields[index].get_row_count()) return {};
    if (owner == index) continue;
    std::ranges::transform(counts[owner], counts[index], counts[owner].begin(), std::plus());
    counts[index].clear();
  }
  return counts;
}

RowBatch draw_rows_by_counts(const FloatModel& model, size_t row_count, uint32_t seed) {
  constexpr uint32_t kMaxRowLength = 1000;
  const bool has_global_ids = model.id_space == format::IdSpace::Global;
  const std::vector<std::vector<float>> counts = merge_row_counts(model);
  // The counts of global ids do not say which field of an FFM an id belongs to.
  if (counts.empty() || !model.training_statistics.features.empty() ||
      (has_global_ids && model.ffm_fields != 0)) {
    return {};
  }
  std::vector<std::vector<double>> cumulative_counts;
  for (size_t index = 0; index < counts.size(); ++index) {
    std::vector<double>& sums =
        cumulative_counts.emplace_back(counts[index].begin(), counts[index].end());
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    if (model.fields[index].kind != format::FieldKind::Category || sums.empty() ||
        !(sums.back() > 0)) {
      return {};
    }
  }
  // With global ids, entry i is drawn from the i-th quantile range. Where the ids are numbered
  // field by field, that gives one id of each field.
  const float mean_length = model.training_statistics.mean_row_length;
  if (has_global_ids && !(mean_length >= 1 && mean_length <= kMaxRowLength)) return {};
  const size_t range_count = has_global_ids ? static_cast<size_t>(std::lround(mean_length)) : 1;
  std::mt19937 random(seed);
  RowBatch rows;
  while (rows.size() < row_count) {
    for (size_t index = 0; index < counts.size(); ++index) {
      const Field& field = model.fields[index];
      const std::vector<double>& sums = cumulative_counts[index];
      for (size_t range = 0; range < range_count; ++range) {
        const double quantile =
            (static_cast<double>(range) + static_cast<double>(random()) * 0x1p-32) /
            static_cast<double>(range_count);
        const auto row = static_cast<uint32_t>(
            std::upper_bound(sums.begin(), sums.end() - 1, quantile * sums.back()) - sums.begin());
        rows.add_entry(static_cast<uint16_t>(index + range),
                       field.get_id(field.sparse_ids.empty() ? row : std::max(row, 1U)), 1);
      }
    }
    rows.end_row();
  }
  return rows;
}

}  // namespace edgefm::model
