#include "evaluate/synthetic_rows.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <queue>
#include <random>
#include <utility>

#include "evaluate/drift.h"
#include "evaluate/input_scale.h"
#include "model/history.h"
#include "model/row_counts.h"

namespace edgefm::evaluate {
namespace {

constexpr size_t kSyntheticRowCount = 4000;
// For an FM with global ids and no training statistics.
constexpr uint32_t kDefaultRowLength = 10;
constexpr uint32_t kMaxRowLength = 1000;
constexpr uint32_t kMaxDrawCount = 8;
constexpr uint32_t kMaxListLength = 8;
constexpr size_t kLargestIdCount = 32;
constexpr size_t kWeightedIdCount = 2048;

// The ids of a field that matter most to drift, since a row's rounding error grows with its norm.
struct HighNormIds {
  std::vector<uint32_t> largest;
  // Drawn in proportion to their norms. These find the trained ids of a mostly unused table.
  std::vector<uint32_t> weighted;
};

HighNormIds find_high_norm_ids(const model::FloatModel& model, const model::Field& field) {
  const std::optional<uint32_t> table = field.factors ? field.factors : field.linear;
  if (!table) return {{0}, {0}};
  const model::Matrix& rows = model.tables[*table];
  std::vector<float> norms(rows.rows);
  std::priority_queue<std::pair<float, uint32_t>, std::vector<std::pair<float, uint32_t>>,
                      std::greater<>>
      largest;
  double total = 0;
  for (uint32_t id = 0; id < rows.rows; ++id) {
    for (uint32_t d = 0; d < rows.cols; ++d)
      norms[id] = std::max(norms[id], std::abs(rows.row(id)[d]));
    total += norms[id];
    if (largest.size() == kLargestIdCount && norms[id] <= largest.top().first) continue;
    largest.emplace(norms[id], id);
    if (largest.size() > kLargestIdCount) largest.pop();
  }

  HighNormIds ids;
  for (; !largest.empty(); largest.pop()) ids.largest.push_back(largest.top().second);
  double cumulative_norm = 0;
  for (uint32_t id = 0; id < rows.rows; ++id) {
    cumulative_norm += norms[id];
    while (static_cast<double>(ids.weighted.size()) * total < cumulative_norm * kWeightedIdCount) {
      ids.weighted.push_back(id);
    }
  }
  if (ids.weighted.empty()) ids.weighted = ids.largest;
  return ids;
}

class SyntheticRowGenerator {
 public:
  explicit SyntheticRowGenerator(const model::FloatModel& model)
      : model_(&model), ranges_(model), slot_count_(static_cast<uint32_t>(model.fields.size())) {
    for (const model::Field& field : model.fields)
      high_norm_ids_.push_back(find_high_norm_ids(model, field));
    for (const model::FeatureStatistics& feature : model.training_statistics.features) {
      const size_t index = is_global() ? 0 : feature.field;
      if (index >= model.fields.size() || model.fields[index].kind == format::FieldKind::Dense)
        continue;
      numeric_entry_count_ += std::clamp(feature.frequency, 0.0F, 1.0F);
      numeric_features_.emplace(numeric_entry_count_, &feature);
    }
    if (!is_global()) return;
    const double recorded_length = model.training_statistics.mean_row_length;
    const double one_hot_count = recorded_length > 0
                                     ? std::round(recorded_length - numeric_entry_count_)
                                     : kDefaultRowLength;
    slot_count_ = model.ffm_fields != 0
                      ? model.ffm_fields
                      : static_cast<uint32_t>(std::clamp<double>(
                            one_hot_count, 0, std::min(model.fields[0].size, kMaxRowLength)));
  }

  // Rows draw their ids uniformly, but one in 4 by norm, and one in 16 has an id of largest norm.
  void add_row(model::RowBatch& rows) {
    const std::vector<bool> is_filled = add_numeric_features(rows);
    const bool by_norm = rows.size() % 4 == 3;
    const uint32_t extreme_slot =
        rows.size() % 16 == 15 && slot_count_ != 0 ? draw_index(slot_count_) : slot_count_;
    for (uint32_t slot = 0; slot < slot_count_; ++slot) {
      const model::Field& field = model_->fields[is_global() ? 0 : slot];
      const HighNormIds& high_norm_ids = high_norm_ids_[is_global() ? 0 : slot];
      if (field.kind == format::FieldKind::Dense) {
        for (uint32_t column = 0; column < field.size; ++column) {
          add_numeric_entry(rows, slot, column);
        }
        continue;
      }
      if (is_filled[slot]) continue;
      const uint32_t items =
          field.kind == format::FieldKind::List ? 1 + draw_index(kMaxListLength) : 1;
      for (uint32_t item = 0; item < items; ++item) {
        const auto& pool =
            slot == extreme_slot && item == 0 ? high_norm_ids.largest : high_norm_ids.weighted;
        // A numeric feature is in the row at its own frequency already; a second copy would put the
        // score far outside its real range.
        for (uint32_t attempt = 0; attempt < kMaxDrawCount; ++attempt) {
          const uint32_t row =
              by_norm ? pool[draw_index(pool.size())] : draw_index(field.get_row_count());
          if (ranges_.find_range(slot, get_representative_id(field, row))) continue;
          rows.add_entry(static_cast<uint16_t>(slot), get_representative_id(field, row), 1);
          break;
        }
      }
    }
    rows.end_row();
    if (model::has_history(*model_))
      model::weight_last_history(model_->fields[model::kHistoryField].encoder, rows);
  }

 private:
  bool is_global() const { return model_->id_space == format::IdSpace::Global; }

  // The standard fixes the engine's numbers, but not those of its distributions.
  uint32_t draw_index(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

  void add_numeric_entry(model::RowBatch& rows, uint32_t field, uint32_t id) {
    const ValueRange range = ranges_.find_range(field, id).value_or(ValueRange{});
    const float value =
        std::lerp(range.low, range.high, static_cast<float>(draw_index(1025)) / 1024);
    rows.add_entry(static_cast<uint16_t>(field), id, value);
  }

  // Systematic sampling gives each feature its training frequency. Returns the fields it filled.
  std::vector<bool> add_numeric_features(model::RowBatch& rows) {
    constexpr uint32_t kResolution = 1U << 24U;
    std::vector<bool> is_filled(slot_count_);
    if (numeric_features_.empty()) return is_filled;
    const double start = static_cast<double>(draw_index(kResolution)) / kResolution;
    for (uint32_t step = 0; start + step < numeric_entry_count_; ++step) {
      const model::FeatureStatistics& feature =
          *numeric_features_.upper_bound(start + step)->second;
      add_numeric_entry(rows, feature.field, feature.id);
      const bool has_fields = !is_global() || model_->ffm_fields != 0;
      if (has_fields && feature.field < slot_count_) is_filled[feature.field] = true;
    }
    return is_filled;
  }

  const model::FloatModel* model_;
  InputRanges ranges_;
  uint32_t slot_count_;  // the fields; for an FM with global ids, a row's one-hot entries
  std::vector<HighNormIds> high_norm_ids_;
  // The sparse features whose values are not all 1, by cumulative frequency.
  std::map<double, const model::FeatureStatistics*> numeric_features_;
  double numeric_entry_count_ = 0;  // their mean count in a row
  std::mt19937_64 random_;
};

}  // namespace

uint32_t get_representative_id(const model::Field& field, uint32_t row) {
  return field.get_id(field.sparse_ids.empty() ? row : std::max(row, 1U));
}

model::RowBatch generate_synthetic_rows(const model::FloatModel& model) {
  const size_t row_count = limit_sample_count(model, kSyntheticRowCount);
  // Calibration draws its rows with another seed.
  model::RowBatch rows = model::draw_rows_by_counts(model, row_count, 2);
  if (!rows.empty()) return rows;
  SyntheticRowGenerator generator(model);
  while (rows.size() < row_count) generator.add_row(rows);
  return rows;
}

}  // namespace edgefm::evaluate
