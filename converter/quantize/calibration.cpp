#include "quantize/calibration.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "model/row_counts.h"
#include "quantize/quantize_row.h"
#include "quantize/score_gradients.h"

namespace edgefm::quantize {
namespace {

// Added to each row's count, so that a row which the sample missed still matters.
constexpr float kPriorCount = 1.5F;
// A row's mean gradient is shrunk toward its group's, which counts as this many occurrences.
constexpr double kGroupMeanWeight = 4;
// Whatever the link's slope at an input row, it has this fraction of the mean row's weight.
constexpr double kMinRowWeight = 0.4;
constexpr size_t kDrawnRowCount = 4096;
// The most products that the gradients may take, and the most that their second moments may.
constexpr uint64_t kCalibrationProductBudget = 1U << 28U;

// The second moment of what a vector is multiplied by, if each field's ids are equally likely.
Eigen::MatrixXd estimate_second_moment(const model::FloatModel& model, uint32_t k) {
  constexpr size_t kMaxSampleCount = 1U << 14U;
  const size_t max_field_sample_count = std::max<size_t>(kMaxSampleCount / model.fields.size(), 64);
  Eigen::MatrixXd moment = Eigen::MatrixXd::Zero(k, k);
  Eigen::VectorXd total_mean = Eigen::VectorXd::Zero(k);
  for (const model::Field& field : model.fields) {
    const std::vector<float>& values = model.tables[*field.factors].values;
    const size_t vector_count = values.size() / k;
    const size_t sample_count = std::min(vector_count, max_field_sample_count);
    Eigen::VectorXd mean = Eigen::VectorXd::Zero(k);
    for (size_t i = 0; i < sample_count; ++i) {
      const Eigen::VectorXd vector =
          Eigen::Map<const Eigen::VectorXf>(&values[i * vector_count / sample_count * k], k)
              .cast<double>();
      const Eigen::VectorXd weighted = vector / static_cast<double>(sample_count);
      for (uint32_t d = 0; d < k; ++d) moment.col(d) += weighted * vector[d];
      mean += weighted;
    }
    // An FM multiplies a vector by the sum of the others.
    for (uint32_t d = 0; model.ffm_fields == 0 && d < k; ++d)
      moment.col(d) += mean * total_mean[d] + total_mean * mean[d];
    total_mean += mean;
  }
  return moment;
}

// Up to a constant factor.
double compute_link_slope(format::Link link, double raw_score) {
  if (link == format::Link::Identity) return 1;
  if (link == format::Link::Probit) return std::exp(-raw_score * raw_score / 2);
  return 1 / (1 + std::cosh(raw_score));
}

double measure_mean_slope(const GradientEvaluator& evaluator, format::Link link,
                          const model::RowBatch& rows) {
  constexpr size_t kSampleCount = 512;
  double mean_slope = 0;
  for (size_t i = 0; i < kSampleCount; ++i) {
    const double slope = compute_link_slope(
        link, evaluator.compute_gradients(rows[i * rows.size() / kSampleCount]).raw_score);
    if (std::isfinite(slope)) mean_slope += slope / kSampleCount;
  }
  return std::max(mean_slope, 1e-6);
}

// The fields that share a model's only table, or 0 if there are none to distinguish. An FM's rows
// name no fields, but if all have the same length, an entry's position typically identifies one.
uint32_t count_field_groups(const model::FloatModel& model, const model::RowBatch& rows) {
  constexpr uint32_t kMaxPositionCount = 64;
  if (model.id_space != format::IdSpace::Global) return 0;
  if (model.ffm_fields != 0) return model.ffm_fields;
  const uint32_t entry_count = rows[0].count;
  for (size_t i = 1; i < rows.size(); ++i) {
    if (rows[i].count != entry_count) return 0;
  }
  return entry_count <= kMaxPositionCount ? entry_count : 0;
}

// Weighted sums of gradients, and of the outer products of a subset of them.
struct GradientSums {
  double weight = 0;
  Eigen::VectorXd sum;
  double subset_weight = 0;
  Eigen::VectorXd subset_sum;
  Eigen::MatrixXd products;  // a square block for each part

  GradientSums(Eigen::Index k, Eigen::Index width, bool has_products)
      : sum(Eigen::VectorXd::Zero(width)),
        subset_sum(sum),
        products(Eigen::MatrixXd::Zero(k, has_products ? width : 0)) {}

  void add(const std::vector<double>& gradient, double row_weight, bool is_in_subset) {
    const auto vector = Eigen::VectorXd::Map(gradient.data(), sum.size());
    weight += row_weight;
    sum += row_weight * vector;
    if (!is_in_subset) return;
    subset_weight += row_weight;
    subset_sum += row_weight * vector;
    add_products(vector, row_weight, products);
  }

  // The subset's second moments about the mean of all.
  Eigen::MatrixXd compute_covariances() const {
    Eigen::MatrixXd covariances = products / subset_weight;
    const Eigen::VectorXd subset_mean = subset_sum / subset_weight;
    add_products(subset_mean, -1, covariances);
    add_products(subset_mean - sum / weight, 1, covariances);
    return covariances;
  }

  static void add_products(const Eigen::Ref<const Eigen::VectorXd>& vector, double gain,
                           Eigen::MatrixXd& blocks) {
    const Eigen::Index k = blocks.rows();
    for (Eigen::Index i = 0; i < blocks.cols(); ++i)
      blocks.col(i) += gain * vector[i] * vector.segment(i / k * k, k);
  }
};

}  // namespace

Calibration::Calibration(const model::FloatModel& model) : groups_(1) {
  const uint32_t k = model::factor_count(model);
  if (k > ErrorFeedback::kMaxFactorCount) return;
  const Eigen::MatrixXd moment = estimate_second_moment(model, k);
  groups_[0].feedback = {k, std::max(model.ffm_fields, 1U), {moment.data(), size_t{k} * k}};
}

Calibration::Calibration(const model::FloatModel& model, const model::RowBatch& rows)
    : Calibration(model) {
  const std::vector<std::vector<float>> counts = model::merge_row_counts(model);
  if (rows.empty() && counts.empty()) return;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const model::Field& field = model.fields[index];
    std::vector<float>& importances = tables_[*field.factors].importances;
    importances.resize(field.get_row_count(), kPriorCount);
    for (size_t row = 0; !counts.empty() && row < counts[index].size(); ++row)
      importances[row] += counts[index][row];
  }
  if (!rows.empty()) {
    add_rows(model, rows, true);
  } else if (const model::RowBatch drawn = model::draw_rows_by_counts(model, kDrawnRowCount, 1);
             !drawn.empty()) {
    add_rows(model, drawn, false);
  }
}

// If `counts_rows` is false, the importances already have the rows' frequencies.
void Calibration::add_rows(const model::FloatModel& model, const model::RowBatch& rows,
                           bool counts_rows) {
  const uint32_t k = model::factor_count(model);
  const uint32_t part_count = std::max(model.ffm_fields, 1U);
  const uint32_t width = part_count * k;
  const bool has_feedback = k <= ErrorFeedback::kMaxFactorCount;
  const uint32_t field_group_count = count_field_groups(model, rows);

  uint64_t product_count = rows.ids.size() * uint64_t{width};
  const uint64_t subset_step = product_count * k / kCalibrationProductBudget + 1;
  for (const model::Layer& layer : model.mlp.layers)
    product_count += rows.size() * uint64_t{layer.weights.values.size()} / 8;
  const auto row_step = static_cast<size_t>(product_count / kCalibrationProductBudget + 1);

  // The rows' weights need the mean slope, and so a first pass.
  const GradientEvaluator evaluator(model);
  const double mean_slope = measure_mean_slope(evaluator, model.link, rows);

  // Group 0 stays as it is. Each table has one group, and then each field that shares a table.
  const size_t first_field_group = tables_.size() + 1;
  std::vector<GradientSums> sums(first_field_group + field_group_count,
                                 GradientSums(k, width, has_feedback));
  uint32_t next_group = 1;
  for (auto& [index, table] : tables_) table.group = next_group++;
  const uint32_t stored_width = part_count * format::round_up(k, format::kFfmGroup);
  const auto add_in_stored_order = [&](const double* gradient, double gain,
                                       std::vector<float>& to) {
    to.resize(stored_width);
    for (uint32_t part = 0; part < part_count; ++part) {
      for (uint32_t d = 0; d < k; ++d)
        to[compute_ffm_position(part_count, part, d)] += static_cast<float>(gain * *gradient++);
    }
  };
  for (size_t i = 0; i < rows.size(); i += row_step) {
    const ScoreGradients gradients = evaluator.compute_gradients(rows[i]);
    if (!std::isfinite(gradients.raw_score)) continue;
    const double weight = std::lerp(
        compute_link_slope(model.link, gradients.raw_score) / mean_slope, 1.0, kMinRowWeight);
    uint32_t position = 0;
    for (const EntryGradient& entry : gradients.entries) {
      const uint32_t field = model.ffm_fields != 0 ? entry.field : position++;
      const bool has_field_group = field < field_group_count;
      Table& table = tables_.at(entry.table);
      if (counts_rows) table.importances[entry.table_row] += static_cast<float>(weight);
      if (model.ffm_fields != 0 && field_group_count != 0 && !has_field_group) continue;
      ObservedRow& observed = table.observed_rows[entry.table_row];
      observed.group =
          has_field_group ? static_cast<uint32_t>(first_field_group) + field : table.group;
      observed.weight += weight;
      add_in_stored_order(entry.factors.data(), weight, observed.mean_gradient);
      for (const uint32_t group : {table.group, observed.group}) {
        sums[group].add(entry.factors, weight,
                        i / row_step % subset_step == 0 || sums[group].subset_weight < width);
        if (!has_field_group) break;
      }
    }
  }

  groups_.resize(sums.size(), groups_[0]);
  for (size_t index = 1; index < sums.size(); ++index) {
    if (sums[index].weight == 0) continue;
    add_in_stored_order(sums[index].sum.data(), 1 / sums[index].weight,
                        groups_[index].mean_gradient);
    if (!has_feedback) continue;
    const Eigen::MatrixXd covariances = sums[index].compute_covariances();
    groups_[index].feedback = {k, part_count, {covariances.data(), size_t{k} * width}};
  }
  for (auto& [index, table] : tables_) {
    for (auto& [row, observed] : table.observed_rows) {
      const std::vector<float>& group_mean = groups_[observed.group].mean_gradient;
      for (size_t d = 0; d < group_mean.size(); ++d) {
        observed.mean_gradient[d] =
            static_cast<float>((observed.mean_gradient[d] + kGroupMeanWeight * group_mean[d]) /
                               (observed.weight + kGroupMeanWeight));
      }
    }
  }
  has_mean_gradients_ = true;
}

RowStatistics Calibration::get_statistics(uint32_t table, uint32_t row) const {
  if (!has_mean_gradients_) return {&groups_[0].feedback};
  const Table& statistics = tables_.at(table);
  if (const auto found = statistics.observed_rows.find(row);
      found != statistics.observed_rows.end()) {
    return {&groups_[found->second.group].feedback, found->second.mean_gradient.data()};
  }
  const Group& group = groups_[statistics.group];
  return {&group.feedback, group.mean_gradient.empty() ? nullptr : group.mean_gradient.data()};
}

float Calibration::get_importance(uint32_t table, uint32_t row) const {
  return tables_.at(table).importances[row];
}

}  // namespace edgefm::quantize
