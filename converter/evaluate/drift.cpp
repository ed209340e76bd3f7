#include "evaluate/drift.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "evaluate/metrics.h"
#include "evaluate/ranking_evaluation.h"
#include "inference/row_text.h"
#include "model/reference_scorer.h"
#include "serialize/pack.h"

namespace edgefm::evaluate {
namespace {

constexpr size_t kWorstRowCount = 10;

double get_max_slope(format::Link link) {
  if (link == format::Link::Logistic) return 0.25;
  return link == format::Link::Probit ? 0.3989422804 : 1;
}

model::FloatModel copy_output_stage(const model::FloatModel& model) {
  model::FloatModel output_stage;
  output_stage.task = model.task;
  output_stage.link = model.link;
  output_stage.clamp = model.clamp;
  return output_stage;
}

Drift summarize_drifts(std::vector<double> drifts) {
  const size_t count = drifts.size();
  Drift drift;
  drift.mean = std::accumulate(drifts.begin(), drifts.end(), 0.0) / static_cast<double>(count);
  double squares = 0;
  for (const double value : drifts) squares += (value - drift.mean) * (value - drift.mean);
  drift.mean_error = std::sqrt(squares) / static_cast<double>(count);
  // The nearest rank, which for under a thousand rows is the worst row.
  const size_t tail_count = count / 1000;
  const auto tail = drifts.end() - 1 - static_cast<ptrdiff_t>(tail_count);
  std::nth_element(drifts.begin(), tail, drifts.end());
  std::sort(tail, drifts.end());
  drift.tail = *tail;
  // The number of rows above a quantile has about the square root of its mean as its deviation.
  drift.tail_error = tail[static_cast<ptrdiff_t>(std::sqrt(tail_count))] - *tail;
  drift.worst = drifts.back();
  return drift;
}

// Kernel paths round differently. The portable one selects the same plan on every machine.
inference::LoadedModel select_portable_path(const inference::LoadedModel& packed) {
  inference::LoadedModel portable = packed;
  return edgefm_set_path(portable.get(), EDGEFM_PATH_PORTABLE) == EDGEFM_OK ? portable : packed;
}

std::vector<Metric> compute_ranking_metrics(const inference::LoadedModel& packed,
                                            const RankingQueries& queries) {
  const inference::LoadedModel portable = select_portable_path(packed);
  const RankingMetrics metrics =
      measure_ranking(inference::Ranker(portable), queries, kDefaultTop, 0);
  return {{"ndcg", metrics.ndcg()}, {"recall", metrics.recall()}};
}

}  // namespace

std::vector<double> compute_reference_scores(const model::FloatModel& model,
                                             const model::RowBatch& rows) {
  std::vector<double> raw(rows.size());
  parallel_for(0, raw.size(), 1024, [&](size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row)
      raw[row] = model::compute_reference_raw(model, rows[row]);
  });
  return raw;
}

size_t limit_sample_count(const model::FloatModel& model, size_t requested_count) {
  constexpr uint64_t kProductsPerRow = 10000;  // up to this cost, no row is dropped
  constexpr uint64_t kProductsPerPair = 16;    // the overhead of a pair, besides its k products
  uint64_t products =
      (model::factor_count(model) + kProductsPerPair) * model.ffm_fields * model.ffm_fields;
  for (const model::Layer& layer : model.mlp.layers) products += layer.weights.values.size();
  return std::max<size_t>(requested_count * kProductsPerRow / std::max(products, kProductsPerRow),
                          requested_count / 10);
}

DriftEvaluator::DriftEvaluator(const model::FloatModel& model, Sample sample, bool is_estimate,
                               model::RowBatch held_out_rows)
    : output_stage_(copy_output_stage(model)),
      sample_(std::move(sample)),
      is_estimate_(is_estimate),
      held_out_rows_(std::move(held_out_rows)),
      float_raw_(compute_reference_scores(model, sample_.rows)),
      float_metrics_(compute_metrics(float_raw_)),
      top_items_(model, sample_.rows, held_out_rows_.empty() ? sample_.rows : held_out_rows_) {
  if (sample_.queries) {
    float_metrics_ =
        compute_ranking_metrics({serialize::pack(model, {}), "the float model"}, *sample_.queries);
  }
  if (model.link != format::Link::Identity) return;
  const auto [minimum, maximum] = std::minmax_element(float_raw_.begin(), float_raw_.end());
  const double low = model::compute_reference_prediction(model, *minimum);
  const double high = model::compute_reference_prediction(model, *maximum);
  // If all predictions are equal, their magnitude is used as the range.
  range_ = high > low ? high - low : std::max(std::abs(high), 1.0);
}

double DriftEvaluator::compute_drift(double before, double after) const {
  const double change = is_estimate_
                            ? (after - before) * get_max_slope(output_stage_.link)
                            : model::compute_reference_prediction(output_stage_, after) -
                                  model::compute_reference_prediction(output_stage_, before);
  return std::isnan(change) ? INFINITY : std::abs(change) / range_;
}

std::vector<double> DriftEvaluator::compute_packed_scores(const inference::LoadedModel& packed,
                                                          const model::RowBatch& rows) const {
  const inference::LoadedModel portable = select_portable_path(packed);
  try {
    const std::vector<float> raw =
        inference::BatchScorer(portable).score(rows, inference::Output::kRaw);
    return {raw.begin(), raw.end()};
  } catch (const inference::RowError& error) {
    fail("{}: {}", sample_.format_location(error.row()), error.what());
  }
}

std::vector<double> DriftEvaluator::compute_drifts(const std::vector<double>& raw) const {
  std::vector<double> result(raw.size());
  for (size_t row = 0; row < raw.size(); ++row)
    result[row] = compute_drift(float_raw_[row], raw[row]);
  return result;
}

std::vector<Metric> DriftEvaluator::compute_metrics(const std::vector<double>& raw) const {
  const std::vector<float>& labels = sample_.rows.labels;
  if (labels.empty()) return {};
  std::vector<float> predictions(raw.size());
  for (size_t row = 0; row < raw.size(); ++row) {
    predictions[row] =
        static_cast<float>(model::compute_reference_prediction(output_stage_, raw[row]));
  }
  if (output_stage_.task == format::Task::Regression) {
    RegressionMetrics errors;
    errors.add(predictions.data(), labels.data(), labels.size());
    return {{"rmse", errors.rmse()}, {"mae", errors.mae()}};
  }
  ClassificationMetrics ranks;
  ranks.add(predictions.data(), labels.data(), labels.size());
  const std::optional<double> auc = ranks.auc();
  if (!auc) return {};  // labels of one class are placeholders
  return {{"auc", *auc}, {"logloss", ranks.log_loss()}};
}

double DriftEvaluator::compute_metric_loss(const Accuracy& accuracy) const {
  const double rise = accuracy.metrics.front().value - float_metrics_.front().value;
  return output_stage_.task == format::Task::Regression && !sample_.queries ? rise : -rise;
}

Accuracy DriftEvaluator::measure_accuracy(const inference::LoadedModel& packed) const {
  Accuracy accuracy;
  const std::vector<double> raw = compute_packed_scores(packed, sample_.rows);
  accuracy.drift = summarize_drifts(compute_drifts(raw));
  if (!held_out_rows_.empty()) {
    accuracy.held_out_drift =
        summarize_drifts(compute_drifts(compute_packed_scores(packed, held_out_rows_)));
  }
  accuracy.metrics =
      sample_.queries ? compute_ranking_metrics(packed, *sample_.queries) : compute_metrics(raw);
  accuracy.top_overlap = top_items_.measure_overlap(packed);
  return accuracy;
}

DriftDistribution DriftEvaluator::measure_distribution(
    const inference::LoadedModel& packed, const inference::LoadedModel& encoder_model) const {
  const std::vector<double> raw = compute_packed_scores(packed, sample_.rows);
  const std::vector<double> changes = compute_drifts(raw);

  DriftDistribution distribution;
  std::vector<DriftBin>& bins = distribution.histogram;
  for (const double limit :
       {1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3}) {
    bins.push_back({limit, 0});
  }
  bins.push_back({std::max(std::ranges::max(changes), 1.0), 0});
  for (const double change : changes) {
    ++std::find_if(bins.begin(), bins.end() - 1, [&](const DriftBin& bin) {
        return change <= bin.limit;
      })->row_count;
  }

  std::vector<size_t> order(changes.size());
  std::iota(order.begin(), order.end(), 0);
  const size_t worst_count = std::min(order.size(), kWorstRowCount);
  std::partial_sort(order.begin(), order.begin() + static_cast<ptrdiff_t>(worst_count), order.end(),
                    [&](size_t a, size_t b) {
                      return changes[a] != changes[b] ? changes[a] > changes[b] : a < b;
                    });
  order.resize(worst_count);
  const auto output = [&](double s) {
    return is_estimate_ ? s : model::compute_reference_prediction(output_stage_, s);
  };
  for (const size_t row : order) {
    distribution.worst_rows.push_back({sample_.get_row_number(row), output(float_raw_[row]),
                                       output(raw[row]), changes[row],
                                       inference::format_row(encoder_model, sample_.rows[row])});
  }
  return distribution;
}

}  // namespace edgefm::evaluate
