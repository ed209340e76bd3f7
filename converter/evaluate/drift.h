// Quantization error (drift): a packed model's predictions on the runtime, against the float
// model's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evaluate/sample.h"
#include "evaluate/top_overlap.h"
#include "inference/loaded_model.h"
#include "model/float_model.h"

namespace edgefm::evaluate {

// The absolute change in predictions, as a fraction of the output range.
struct Drift {
  double mean = 0;
  double tail = 0;  // the 99.9th percentile
  double worst = 0;
  // Estimates of the standard errors that sampling the rows causes.
  double mean_error = 0;
  double tail_error = 0;
};

// "auc", "logloss", "rmse" or "mae", on rows with labels; or "ndcg" or "recall", of the top 10.
struct Metric {
  std::string name;
  double value = 0;
};

// The measurements of one packed model.
struct Accuracy {
  Drift drift;
  std::optional<Drift> held_out_drift;  // if rare ids are pooled: the estimate for new rows
  std::vector<Metric> metrics;
  std::optional<double> top_overlap;  // the fraction of the float model's top items that it keeps
};

// Counts the rows whose drift is above the previous bin's limit, and at most `limit`.
struct DriftBin {
  double limit = 0;
  uint64_t row_count = 0;
};

struct DriftedRow {
  uint64_t row_number = 0;  // see Sample::get_row_number
  double before = 0;        // predictions; raw scores if the rows are synthetic
  double after = 0;
  double drift = 0;
  std::string entries;
};

struct DriftDistribution {
  std::vector<DriftBin> histogram;
  std::vector<DriftedRow> worst_rows;
};

// Raw scores from the double-precision reference scorer.
std::vector<double> compute_reference_scores(const model::FloatModel& model,
                                             const model::RowBatch& rows);

// Reduces `requested_count` to the row count that the reference scorer handles in a few seconds,
// but to no less than a tenth.
size_t limit_sample_count(const model::FloatModel& model, size_t requested_count);

// Records the float model's scores and rankings as a baseline. It keeps no reference to the model,
// so later changes to the weights count as drift.
class DriftEvaluator {
 public:
  // Synthetic rows saturate the link function, which hides errors. If `is_estimate`, the change in
  // a raw score is therefore multiplied by the link's maximum slope.
  // `held_out_rows` are from hold_out_rows, or empty if the weights do not depend on the sample.
  DriftEvaluator(const model::FloatModel& model, Sample sample, bool is_estimate,
                 model::RowBatch held_out_rows = {});

  bool is_estimate() const { return is_estimate_; }
  const std::string& get_sample_name() const { return sample_.name; }
  const model::RowBatch& get_rows() const { return sample_.rows; }
  double get_output_range() const { return range_; }
  const std::vector<Metric>& get_float_metrics() const { return float_metrics_; }

  Accuracy measure_accuracy(const inference::LoadedModel& packed) const;
  // The worst rows quote their values from the vocabularies of `encoder_model`.
  DriftDistribution measure_distribution(const inference::LoadedModel& packed,
                                         const inference::LoadedModel& encoder_model) const;

  // The decrease in NDCG or AUC from the float model's, or for regression the increase in RMSE.
  double compute_metric_loss(const Accuracy& accuracy) const;
  // The drift of a row whose raw score changed from `before` to `after`.
  double compute_drift(double before, double after) const;

 private:
  std::vector<double> compute_packed_scores(const inference::LoadedModel& packed,
                                            const model::RowBatch& rows) const;
  std::vector<double> compute_drifts(const std::vector<double>& raw) const;
  std::vector<Metric> compute_metrics(const std::vector<double>& raw) const;

  model::FloatModel output_stage_;  // only the task, link and clamp
  Sample sample_;
  bool is_estimate_;
  model::RowBatch held_out_rows_;
  std::vector<double> float_raw_;
  double range_ = 1;
  std::vector<Metric> float_metrics_;
  TopItems top_items_;
};

}  // namespace edgefm::evaluate
