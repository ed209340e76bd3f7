#include "convert/promotions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "format.h"
#include "model/rare_ids.h"

namespace edgefm::convert {
namespace {

// A trial scores whole rows, so one for each table would be quadratic in the number of fields.
constexpr size_t kMaxTrialCount = 64;
constexpr size_t kTypicalRowLength = 40;  // longer rows count as several against the budget
// The row count of all trials together, and the bounds for each trial.
constexpr size_t kTrialRowBudget = 100000;
constexpr size_t kMinTrialRowCount = 16;
constexpr size_t kMaxTrialRowCount = 4000;

// Rounds rows to int8, and restores them in its destructor. Only the ratios between the tables'
// errors matter here, and those are the same at every precision.
class ScopedRowRounding {
 public:
  ScopedRowRounding() = default;
  ScopedRowRounding(const ScopedRowRounding&) = delete;
  ScopedRowRounding& operator=(const ScopedRowRounding&) = delete;
  ~ScopedRowRounding() {
    for (const auto& [row, original] : saved_) std::copy(original.begin(), original.end(), row);
  }

  // Returns the squared norm of the row's rounding error.
  double add(model::Matrix& matrix, uint32_t index) {
    float* row = matrix.row(index);
    const auto [saved, is_new] = saved_.try_emplace(row, row, row + matrix.cols);
    float step = 0;
    for (uint32_t d = 0; d < matrix.cols && is_new; ++d)
      step = std::max(step, std::abs(row[d]) / 127);
    double squared_error = 0;
    for (uint32_t d = 0; d < matrix.cols; ++d) {
      if (step > 0) row[d] = std::round(row[d] / step) * step;
      squared_error += std::pow(row[d] - saved->second[d], 2);
    }
    return squared_error;
  }

 private:
  std::map<float*, std::vector<float>> saved_;
};

class RoundingTrial {
 public:
  RoundingTrial(model::FloatModel& model, const evaluate::DriftEvaluator& evaluator,
                size_t trial_count)
      : model_(&model), evaluator_(&evaluator) {
    const model::RowBatch& all = evaluator.get_rows();
    const size_t row_length = std::max(all.ids.size() / all.size(), kTypicalRowLength);
    const size_t row_budget =
        evaluate::limit_sample_count(model, kTrialRowBudget) * kTypicalRowLength / row_length;
    const size_t count = std::min(all.size(), std::clamp(row_budget / (trial_count + 1),
                                                         kMinTrialRowCount, kMaxTrialRowCount));
    for (size_t i = 0; i < count; ++i) rows_.add_row(all[i * all.size() / count]);
    before_ = evaluate::compute_reference_scores(model, rows_);
  }

  // Rounds the tables together, and divides the squared drift among them in proportion to the
  // rounding error of the entries that read each.
  std::map<uint32_t, double> measure_table_errors(std::span<const uint32_t> tables) {
    std::map<uint32_t, double> errors;
    for (const uint32_t table : tables) errors[table] = 0;
    ScopedRowRounding rounded;
    double total = 0;
    for (size_t i = 0; i < rows_.ids.size(); ++i) {
      if (rows_.fields[i] >= model_->fields.size()) continue;
      const model::Field& field = model_->fields[rows_.fields[i]];
      const auto found = field.factors ? errors.find(*field.factors) : errors.end();
      if (found == errors.end() || rows_.ids[i] >= field.size) continue;
      const double error = std::pow(rows_.values[i], 2) *
                           rounded.add(model_->tables[found->first], field.find_row(rows_.ids[i]));
      found->second += error;
      total += error;
    }
    const double scale = total > 0 ? compute_squared_drift() / total : 0;
    for (auto& [table, error] : errors) error *= scale;
    return errors;
  }

  double measure_hidden_layer_error() {
    ScopedRowRounding rounded;
    for (size_t layer = 0; layer + 1 < model_->mlp.layers.size(); ++layer) {
      model::Matrix& weights = model_->mlp.layers[layer].weights;
      for (uint32_t unit = 0; unit < weights.rows; ++unit) rounded.add(weights, unit);
    }
    // Int8 layers round their inputs too, which about doubles the error.
    return 2 * compute_squared_drift();
  }

 private:
  double compute_squared_drift() const {
    const std::vector<double> after = evaluate::compute_reference_scores(*model_, rows_);
    double sum = 0;
    for (size_t i = 0; i < after.size(); ++i)
      sum += std::pow(evaluator_->compute_drift(before_[i], after[i]), 2);
    return sum;
  }

  model::FloatModel* model_;
  const evaluate::DriftEvaluator* evaluator_;
  model::RowBatch rows_;
  std::vector<double> before_;
};

uint64_t compute_added_table_bytes(const model::FloatModel& model, const model::Matrix& table,
                                   const serialize::PackPlan& plan) {
  const uint32_t parts = model.ffm_fields;
  const uint32_t width =
      parts == 0 ? table.cols : format::round_up(table.cols / parts, format::kFfmGroup) * parts;
  const auto stride = [&](format::Precision precision) {
    return format::compute_row_stride(static_cast<format::Precision>(precision), width);
  };
  const uint64_t rows = plan.compact_ids ? model::count_compacted_rows(table) : table.rows;
  return rows * (stride(get_wider_precision(plan.precision)) - stride(plan.precision));
}

uint64_t compute_added_layer_bytes(const model::Mlp& mlp, format::Precision precision) {
  uint64_t weights = 0;
  for (size_t layer = 0; layer + 1 < mlp.layers.size(); ++layer) {
    const model::Matrix& matrix = mlp.layers[layer].weights;
    weights += uint64_t{format::padded(matrix.rows)} * format::padded(matrix.cols);
  }
  return weights * (precision == format::Precision::Int8 ? 1 : 2);
}

}  // namespace

std::vector<PrecisionPromotion> rank_promotions(model::FloatModel& model,
                                                const serialize::PackPlan& plan,
                                                const evaluate::DriftEvaluator& evaluator) {
  if (model.id_space == format::IdSpace::Global || plan.precision == format::Precision::F32)
    return {};
  // An FFM multiplies rows of different fields, so only its integer precisions mix.
  if (model.ffm_fields != 0 && plan.precision != format::Precision::Int4) return {};
  std::map<uint32_t, std::vector<uint32_t>> fields_by_table;
  for (uint32_t number = 0; number < model.fields.size(); ++number) {
    const model::Field& field = model.fields[number];
    if (field.factors && plan.field_precisions.count(number) == 0) {
      fields_by_table[*field.factors].push_back(number);
    }
  }

  const auto tables = std::ranges::to<std::vector>(std::views::keys(fields_by_table));
  const size_t trial_count = std::min(tables.size(), kMaxTrialCount);
  RoundingTrial trial(model, evaluator, trial_count);
  std::vector<PrecisionPromotion> promotions;
  promotions.reserve(fields_by_table.size() + 1);
  for (size_t index = 0; index < trial_count; ++index) {
    const size_t begin = index * tables.size() / trial_count;
    const size_t end = (index + 1) * tables.size() / trial_count;
    for (const auto& [table, error] :
         trial.measure_table_errors(std::span(tables).subspan(begin, end - begin))) {
      promotions.push_back({fields_by_table[table],
                            compute_added_table_bytes(model, model.tables[table], plan), error});
    }
  }
  if (model.mlp.layers.size() > 1 && !plan.mlp_precision &&
      plan.precision != format::Precision::Int4) {
    promotions.push_back({{},
                          compute_added_layer_bytes(model.mlp, plan.precision),
                          trial.measure_hidden_layer_error()});
  }
  const auto value = [](const PrecisionPromotion& u) {
    return u.error / static_cast<double>(u.bytes + 1);
  };
  std::stable_sort(promotions.begin(), promotions.end(),
                   [&](const PrecisionPromotion& a, const PrecisionPromotion& b) {
                     return value(a) > value(b);
                   });
  return promotions;
}

void apply_promotion(const PrecisionPromotion& promotion, serialize::PackPlan& plan) {
  const format::Precision wider = get_wider_precision(plan.precision);
  for (const uint32_t field : promotion.fields) plan.field_precisions[field] = wider;
  if (promotion.fields.empty()) plan.mlp_precision = wider;
}

}  // namespace edgefm::convert
