#include "convert/precision_search.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/progress.h"
#include "convert/candidate_table.h"
#include "convert/promotions.h"
#include "convert/width_planner.h"
#include "evaluate/input_scale.h"
#include "io/line_reader.h"
#include "io/numbers.h"
#include "model/rare_ids.h"
#include "model/row_counts.h"
#include "model/shared_rows.h"
#include "quantize/score_gradients.h"
#include "serialize/pack_consuming.h"
#include "serialize/table_formats.h"

namespace edgefm::convert {
namespace {

constexpr std::array<format::Precision, 4> kNarrowestFirst = {
    format::Precision::Int4, format::Precision::Int8, format::Precision::F16,
    format::Precision::F32};

uint32_t find_field_index(const model::FloatModel& model, const std::string& name) {
  if (model.id_space == format::IdSpace::Global) {
    fail("--field-precision: this model has global ids, so all its fields share one table");
  }
  for (uint32_t number = 0; number < model.fields.size(); ++number) {
    if (model.fields[number].name == name) return number;
  }
  const int64_t number = io::parse_integer(name).value_or(-1);
  if (number < 0 || static_cast<size_t>(number) >= model.fields.size()) {
    fail("--field-precision: the model has no field {}", quote_excerpt(name));
  }
  return static_cast<uint32_t>(number);
}

bool does_compaction_halve_tables(const model::FloatModel& model) {
  uint64_t dense_count = 0;
  uint64_t compact_count = 0;
  for (const model::Matrix& table : model.tables) {
    dense_count += table.values.size();
    compact_count += uint64_t{model::count_compacted_rows(table)} * table.cols;
  }
  // A few kilobytes are not worth slower look-ups and another part of the runtime.
  return compact_count * 2 <= dense_count && dense_count - compact_count >= 1024;
}

bool has_real_values(const model::RowBatch& rows) {
  return std::ranges::any_of(rows.values, [](float value) { return value != 1; });
}

// Synthetic rows can show that a model takes real values, but not that it takes none.
quantize::InputProfile profile_inputs(const model::RowBatch& rows, bool is_estimate) {
  using enum quantize::InputProfile::Values;
  if (has_real_values(rows)) return {kReal, 0};
  if (is_estimate || rows.empty()) return {};
  std::vector<uint32_t> entry_counts(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) entry_counts[i] = rows[i].count;
  const auto long_row = entry_counts.begin() + static_cast<ptrdiff_t>(rows.size() * 9 / 10);
  std::ranges::nth_element(entry_counts, long_row);
  return {kOneHot, *long_row};
}

// Names the mean number of bits for a factor, over all tables.
std::string format_mixed_plan_name(const model::FloatModel& model,
                                   const serialize::RowWidths& widths) {
  double bit_count = 0;
  double row_count = 0;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    if (model::find_table_owner(model, index) != index) continue;
    const model::Field& field = model.fields[index];
    row_count += field.get_row_count();
    const auto codes = widths.find(field.factors.value_or(0));
    if (codes == widths.end()) {
      bit_count += 8.0 * field.get_row_count();
      continue;
    }
    for (const uint8_t code : codes->second) bit_count += 2 * format::count_slices(code);
  }
  return std::format("mixed, {:.2f} bits", bit_count / row_count);
}

std::string format_plan_name(const model::FloatModel& model, const serialize::PackPlan& plan) {
  if (!plan.row_widths.empty()) return format_mixed_plan_name(model, plan.row_widths);
  std::map<format::Precision, size_t> exceptions;
  for (const auto& [field, precision] : plan.field_precisions) ++exceptions[precision];
  exceptions.erase(plan.precision);
  std::string name(serialize::get_precision_name(plan.precision));
  for (const auto& [precision, count] : exceptions) {
    name += std::format(", {} of {} fields {}", count, model.fields.size(),
                        serialize::get_precision_name(precision));
  }
  if (plan.mlp_precision && plan.mlp_precision != plan.precision && !model.mlp.layers.empty()) {
    name += std::format(", MLP {}", serialize::get_precision_name(*plan.mlp_precision));
  }
  return name;
}

// Names the options that could remove `excess` bytes.
std::string suggest_size_options(const model::FloatModel& model, uint64_t excess) {
  const model::Catalogue* items = model.catalogue ? &*model.catalogue : nullptr;
  if (items != nullptr && !model.mlp.layers.empty() && items->first_layer &&
      items->shortlist_length == 0 &&
      items->rows.size() * uint64_t{format::padded(model.mlp.layers[0].weights.rows)} >= excess) {
    return "The catalogue's first layer does not fit: see --shortlist and --no-first-layer.";
  }
  if (items != nullptr && !items->shares_rows && model::find_shared_field(model) &&
      items->rows.size() * uint64_t{model::factor_count(model) + 10} >= excess) {
    return "The catalogue's copy of the items does not fit: see --share-item-rows.";
  }
  return "To reduce the size, see --min-count, --drop-encoders and, for RFGF, --drop-users.";
}

// Packs and measures candidates, and keeps the image of the best so far.
class PrecisionSearch {
 public:
  PrecisionSearch(model::FloatModel& model, const evaluate::DriftEvaluator& evaluator,
                  const model::RowBatch& calibration_rows, const ConvertOptions& options)
      : model_(&model),
        evaluator_(&evaluator),
        options_(&options),
        is_estimate_(evaluator.is_estimate()),
        has_limit_(options.has_limit()) {
    drift_limits_ = has_limit_ || options.precision ? options.max_drift : DriftLimits{};
    for (const auto& [name, precision] : options.field_precisions) {
      base_plan_.field_precisions[find_field_index(model, name)] = precision;
      if (model.ffm_fields != 0 &&
          std::min(precision, options.precision.value_or(precision)) < format::Precision::Int8) {
        fail("--field-precision: an FFM can mix only int8 and int4");
      }
    }
    base_plan_.mlp_precision = options.mlp_precision;
    base_plan_.inputs = profile_inputs(evaluator.get_rows(), is_estimate_);
    if (has_real_values(calibration_rows))
      base_plan_.inputs = profile_inputs(calibration_rows, false);
    if (format::get_traits(options.precision.value_or(format::Precision::Int8)).is_integer &&
        quantize::has_score_gradients(model)) {
      base_plan_.calibration = std::make_shared<quantize::Calibration>(model, calibration_rows);
    }
    if (is_estimate_ && drift_limits_ && !options.precision) adjust_for_unknown_inputs();
    const bool minimizes_size = options.min_count > 0 || (has_limit_ && !options.precision);
    base_plan_.compact_ids = options.compact_ids
                                 ? *options.compact_ids
                                 : minimizes_size || does_compaction_halve_tables(model);
  }

  void run() {
    if (options_->precision) {
      try_final_precision(*options_->precision);
    } else if (options_->max_size) {
      minimize_error_within_size();
      fit_mixed_widths_to_size();
    } else if (options_->max_drift || options_->max_metric_loss) {
      minimize_size_within_error();
      fit_mixed_widths_to_error();
    } else if (!try_int8() && !find_first_acceptable({format::Precision::F16})) {
      try_final_precision(format::Precision::F32);
    }
    if (best_) evaluate_uniform_precisions(true);
  }

  SearchResult take_result(const std::string& source_name) {
    std::stable_sort(candidates_.begin(), candidates_.end(),
                     [](const Candidate& a, const Candidate& b) { return a.size < b.size; });
    if (!best_) {
      fail(
          "{}: no quantization plan satisfies the limits, so nothing was written. "
          "Candidates{}:\n{}{}",
          source_name, is_estimate_ ? " (drift is an estimate without --rows)" : "",
          format_candidates(candidates_),
          options_->max_size && candidates_.front().size > *options_->max_size
              ? suggest_size_options(*model_, candidates_.front().size - *options_->max_size)
              : "Loosen a limit to accept one of them.");
    }
    const auto chosen = std::ranges::find_if(
        candidates_, [&](const Candidate& candidate) { return is_best(candidate); });
    SearchResult result;
    result.chosen_index = static_cast<size_t>(chosen - candidates_.begin());
    if (const std::optional<evaluate::Drift>& drift = best_->held_out_drift) {
      result.notes.push_back(std::format(
          "On new rows, expect a mean drift of {:.2g} and a 99.9th percentile of {:.2g}.",
          drift->mean, drift->tail));
    }
    if (unscaled_inputs_) {
      result.notes.push_back(std::format(
          "The inputs may be unscaled, as {}, so the {} f32. With --rows, int8 may pass.",
          unscaled_inputs_->evidence,
          unscaled_inputs_->affects_pairs ? "weights stay" : "MLP stays"));
    } else if (is_estimate_ && !has_limit_ && !options_->precision &&
               best_->plan.precision != format::Precision::Int8) {
      result.notes.emplace_back(
          "The estimate rules out int8, but it is cautious. With --rows, int8 may pass.");
    }
    result.candidates = std::move(candidates_);
    result.image = std::move(best_image_);
    return result;
  }

 private:
  void adjust_for_unknown_inputs() {
    // Independent synthetic values spread a regression's predictions more than real ones do.
    if (drift_limits_ && model_->link == format::Link::Identity &&
        evaluate::has_numeric_inputs(*model_)) {
      drift_limits_ = DriftLimits{drift_limits_->mean / 2, drift_limits_->tail / 2};
    }
    unscaled_inputs_ = evaluate::detect_unscaled_inputs(*model_);
    if (!unscaled_inputs_ || unscaled_inputs_->affects_pairs) return;
    if (base_plan_.mlp_precision) unscaled_inputs_.reset();
    base_plan_.mlp_precision = base_plan_.mlp_precision.value_or(format::Precision::F32);
  }

  serialize::PackPlan make_uniform_plan(format::Precision precision) {
    evaluated_precisions_.insert(precision);
    serialize::PackPlan plan = base_plan_;
    plan.precision = precision;
    if (model_->ffm_fields != 0 && precision < format::Precision::Int8)
      plan.field_precisions.clear();
    return plan;
  }

  std::string find_violation(const Candidate& candidate) const {
    if (options_->max_size && candidate.size > *options_->max_size) {
      return std::format("{} bytes too large", candidate.size - *options_->max_size);
    }
    // Synthetic rows can exaggerate even float32's rounding, and nothing is wider.
    if (is_estimate_ && !has_limit_ && candidate.plan.precision == format::Precision::F32)
      return "";
    if (drift_limits_ && candidate.drift.mean > drift_limits_->mean) {
      return std::format("mean drift over {:.3g}", drift_limits_->mean);
    }
    if (drift_limits_ && candidate.drift.tail > drift_limits_->tail) {
      return std::format("99.9% drift over {:.3g}", drift_limits_->tail);
    }
    // A search over mixed widths ends at the limit, which other rows would then often exceed.
    if (const DriftLimits bounds = add_sampling_errors(candidate.drift);
        drift_limits_ && !options_->max_size && !candidate.plan.row_widths.empty() &&
        (bounds.mean > drift_limits_->mean || bounds.tail > drift_limits_->tail)) {
      return "drift within sampling error of the limit";
    }
    if (const std::optional<evaluate::Drift>& drift = candidate.held_out_drift;
        drift && options_->max_drift &&
        (drift->mean > options_->max_drift->mean || drift->tail > options_->max_drift->tail)) {
      return std::format("new rows drift {:.2g},{:.2g}", drift->mean, drift->tail);
    }
    if (unscaled_inputs_ && unscaled_inputs_->affects_pairs &&
        candidate.plan.precision != format::Precision::F32) {
      return "inputs may be unscaled";
    }
    if (options_->max_metric_loss &&
        !(evaluator_->compute_metric_loss(candidate) <= *options_->max_metric_loss)) {
      return std::format("loses {:.2g} of {}", evaluator_->compute_metric_loss(candidate),
                         candidate.metrics.front().name);
    }
    return "";
  }

  // If `is_last`, packing frees the model's tables, so no further plan can be measured.
  serialize::Image measure_plan(const serialize::PackPlan& plan, bool is_last) {
    options_->check_interrupt();
    progress_.advance();
    const inference::LoadedModel packed(
        is_last ? serialize::pack_consuming(*model_, plan) : serialize::pack(*model_, plan),
        "the packed model");
    Candidate& candidate = candidates_.emplace_back();
    candidate.name = format_plan_name(*model_, plan);
    candidate.plan = plan;
    candidate.size = packed.image().size;
    static_cast<evaluate::Accuracy&>(candidate) = evaluator_->measure_accuracy(packed);
    candidate.violation = find_violation(candidate);
    return packed.image();
  }

  // Appends the plan to `candidates_`, and returns whether it satisfies the limits.
  bool try_plan(const serialize::PackPlan& plan, bool is_last = false) {
    serialize::Image image = measure_plan(plan, is_last);
    const Candidate& candidate = candidates_.back();
    if (!candidate.violation.empty()) return false;
    if (!best_ || (options_->max_size ? candidate.drift.mean <= best_->drift.mean
                                      : candidate.size < best_->size)) {
      best_ = candidate;
      best_image_ = std::move(image);
    }
    return true;
  }

  // If a report is requested, measures the uniform precisions that the search skipped.
  void evaluate_uniform_precisions(bool is_last) {
    for (const format::Precision precision : kNarrowestFirst) {
      if (options_->report_path.empty() || evaluated_precisions_.count(precision) != 0) continue;
      measure_plan(make_uniform_plan(precision), is_last && precision == kNarrowestFirst.back());
    }
  }

  void try_final_precision(format::Precision precision) {
    const serialize::PackPlan plan = make_uniform_plan(precision);
    // The widest goes last, as only the last is packed without a second copy of the weights.
    const bool is_widest = precision == kNarrowestFirst.back();
    if (is_widest) evaluate_uniform_precisions(false);
    try_plan(plan, is_widest || options_->report_path.empty());
  }

  // Float scales are slower than fixed-point rows, but may still be accurate enough where those are
  // not.
  bool try_int8() {
    serialize::PackPlan plan = make_uniform_plan(format::Precision::Int8);
    if (try_plan(plan)) return true;
    if (!serialize::select_table_formats(*model_, plan).fixed_point) return false;
    candidates_.pop_back();
    plan.inputs.values = quantize::InputProfile::Values::kReal;
    return try_plan(plan);
  }

  std::optional<format::Precision> find_first_acceptable(
      const std::vector<format::Precision>& precisions) {
    for (const format::Precision precision : precisions) {
      if (try_plan(make_uniform_plan(precision))) return precision;
    }
    return std::nullopt;
  }

  // Finds the narrowest uniform precision that satisfies the limits, then binary-searches for the
  // fewest promotions from the next narrower one that also do.
  void minimize_size_within_error() {
    const auto sufficient_precision =
        find_first_acceptable({kNarrowestFirst.begin(), kNarrowestFirst.end()});
    if (!sufficient_precision || sufficient_precision == format::Precision::Int4) return;
    const serialize::PackPlan base = make_uniform_plan(
        static_cast<format::Precision>(static_cast<int>(*sufficient_precision) + 1));
    const std::vector<PrecisionPromotion> promotions = rank_promotions(*model_, base, *evaluator_);
    size_t insufficient_count = 0;
    size_t sufficient_count = promotions.size();
    while (insufficient_count + 1 < sufficient_count) {
      const size_t count = (insufficient_count + sufficient_count) / 2;
      serialize::PackPlan plan = base;
      for (size_t i = 0; i < count; ++i) apply_promotion(promotions[i], plan);
      (try_plan(plan) ? sufficient_count : insufficient_count) = count;
    }
  }

  // Finds the widest uniform precision within `max_size`, then greedily applies promotions.
  void minimize_error_within_size() {
    const uint64_t limit = options_->max_size.value_or(0);
    std::optional<Candidate> base;
    for (const format::Precision precision : kNarrowestFirst) {
      try_plan(make_uniform_plan(precision));
      if (candidates_.back().size > limit) break;
      base = candidates_.back();
    }
    if (!base) return;
    const std::vector<PrecisionPromotion> promotions =
        rank_promotions(*model_, base->plan, *evaluator_);
    // Promotion sizes exclude padding, so a plan over the limit is retried with a smaller budget.
    for (uint64_t byte_budget = limit - base->size;;) {
      serialize::PackPlan plan = base->plan;
      uint64_t added_bytes = 0;
      for (const PrecisionPromotion& promotion : promotions) {
        if (added_bytes + promotion.bytes > byte_budget) continue;
        apply_promotion(promotion, plan);
        added_bytes += promotion.bytes;
      }
      if (added_bytes == 0) return;
      try_plan(plan);
      if (candidates_.back().size <= limit) return;
      byte_budget = added_bytes - std::min(added_bytes, candidates_.back().size - limit);
    }
  }

  // Returns nothing where mixed widths do not apply.
  std::optional<WidthPlanner> make_width_planner() const {
    if (!options_->searches_mixed_widths() || !base_plan_.calibration ||
        !base_plan_.calibration->has_importances()) {
      return std::nullopt;
    }
    WidthPlanner planner(*model_, make_mixed_plan({}));
    return planner.is_applicable() ? std::optional(std::move(planner)) : std::nullopt;
  }

  serialize::PackPlan make_mixed_plan(serialize::RowWidths widths) const {
    serialize::PackPlan plan = base_plan_;
    plan.precision = format::Precision::Int8;
    plan.row_widths = std::move(widths);
    return plan;
  }

  // The size of the file with the narrowest widths.
  uint64_t measure_min_mixed_size(const WidthPlanner& planner) const {
    return serialize::pack(*model_, make_mixed_plan(planner.select_widths(0))).size;
  }

  // Tries the widths that fill `max_size`, unless int8 fits.
  void fit_mixed_widths_to_size() {
    const uint64_t limit = options_->max_size.value_or(0);
    const auto is_int8_within_limit = [&](const Candidate& candidate) {
      return candidate.plan.precision == format::Precision::Int8 && candidate.size <= limit;
    };
    if (std::ranges::any_of(candidates_, is_int8_within_limit)) return;
    const std::optional<WidthPlanner> planner = make_width_planner();
    if (!planner) return;
    // The planner's sizes exclude padding, so a plan over the limit is retried with fewer bytes.
    for (uint64_t extra_bytes = limit - std::min(limit, measure_min_mixed_size(*planner));;) {
      serialize::RowWidths widths = planner->select_widths(extra_bytes);
      if (widths.empty()) return;
      try_plan(make_mixed_plan(std::move(widths)));
      const uint64_t size = candidates_.back().size;
      if (size <= limit || extra_bytes == 0) return;
      candidates_.pop_back();
      extra_bytes -= std::min(extra_bytes, std::max<uint64_t>(size - limit, 32));
    }
  }

  // Binary-searches for the smallest mixed widths that satisfy the limits, below the best so far.
  void fit_mixed_widths_to_error() {
    constexpr uint64_t kSizeResolution = 256;  // the search ends within this fraction of the size
    if (!best_ || !format::get_traits(best_->plan.precision).is_integer) return;
    const std::optional<WidthPlanner> planner = make_width_planner();
    if (!planner) return;
    const size_t first_candidate = candidates_.size();
    const uint64_t min_size = measure_min_mixed_size(*planner);
    uint64_t insufficient_size = min_size;
    // Slower scoring and another part of the runtime should save more than a few percent.
    uint64_t sufficient_size = best_->size - best_->size / 32;
    while (insufficient_size + sufficient_size / kSizeResolution + 1 < sufficient_size) {
      const uint64_t size = (insufficient_size + sufficient_size) / 2;
      serialize::RowWidths widths = planner->select_widths(size - min_size);
      (widths.empty() || try_plan(make_mixed_plan(std::move(widths))) ? sufficient_size
                                                                      : insufficient_size) = size;
    }
    // Reports only the result and the first step.
    if (candidates_.size() <= first_candidate + 1) return;
    const auto removed = std::ranges::remove_if(
        candidates_.begin() + static_cast<ptrdiff_t>(first_candidate) + 1, candidates_.end(),
        [&](const Candidate& candidate) { return !is_best(candidate); });
    candidates_.erase(removed.begin(), removed.end());
  }

  bool is_best(const Candidate& candidate) const {
    return best_ && candidate.name == best_->name && candidate.size == best_->size &&
           candidate.drift.mean == best_->drift.mean;
  }

  model::FloatModel* model_;
  const evaluate::DriftEvaluator* evaluator_;
  const ConvertOptions* options_;
  bool is_estimate_;
  bool has_limit_;
  std::optional<DriftLimits> drift_limits_;
  std::optional<evaluate::UnscaledInputs> unscaled_inputs_;
  serialize::PackPlan base_plan_;
  Progress progress_{"measuring", 0, "candidates"};
  std::set<format::Precision> evaluated_precisions_;
  std::vector<Candidate> candidates_;
  std::optional<Candidate> best_;
  serialize::Image best_image_;
};

}  // namespace

SearchResult search_precisions(model::FloatModel model, const evaluate::DriftEvaluator& evaluator,
                               const model::RowBatch& calibration_rows,
                               const ConvertOptions& options, const std::string& source_name) {
  if (options.max_metric_loss && evaluator.get_float_metrics().empty()) {
    fail("--max-metric-loss needs --rows with labels, of both classes if the model classifies");
  }
  PrecisionSearch search(model, evaluator, calibration_rows, options);
  search.run();
  return search.take_result(source_name);
}

}  // namespace edgefm::convert
