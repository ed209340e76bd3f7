// Statistics of how the rounding error of each table row changes a model's predictions.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "model/float_model.h"
#include "model/row_batch.h"
#include "quantize/error_feedback.h"

namespace edgefm::quantize {

struct RowStatistics {
  const ErrorFeedback* feedback = nullptr;  // null rounds to nearest
  // The mean of what the row's stored factors are multiplied by, in their order; null if unknown.
  // The linear weight absorbs the rounding error times this vector.
  const float* mean_gradient = nullptr;
};

// It keeps no reference to the model, which must satisfy has_score_gradients.
class Calibration {
 public:
  // From the weights alone. It has no mean gradients and no importances.
  explicit Calibration(const model::FloatModel& model);
  // From typical `rows`, and any counts that training recorded. If `rows` is empty, rows are drawn
  // by those counts where they allow it.
  Calibration(const model::FloatModel& model, const model::RowBatch& rows);

  bool has_mean_gradients() const { return has_mean_gradients_; }
  bool has_importances() const { return !tables_.empty(); }

  // `table` is an index into FloatModel::tables, of factors.
  RowStatistics get_statistics(uint32_t table, uint32_t row) const;
  // Proportional to how often the row is read, and to how much its error then matters.
  float get_importance(uint32_t table, uint32_t row) const;

 private:
  // The rows of one table or, in an FFM with global ids, of one field.
  struct Group {
    ErrorFeedback feedback;
    std::vector<float> mean_gradient;
  };

  struct ObservedRow {
    uint32_t group = 0;
    double weight = 0;
    std::vector<float> mean_gradient;
  };

  struct Table {
    uint32_t group = 0;  // of the rows that were not observed
    std::vector<float> importances;
    std::unordered_map<uint32_t, ObservedRow> observed_rows;
  };

  void add_rows(const model::FloatModel& model, const model::RowBatch& rows, bool counts_rows);

  std::vector<Group> groups_;  // the first is from the weights alone
  std::map<uint32_t, Table> tables_;
  bool has_mean_gradients_ = false;
};

}  // namespace edgefm::quantize
