#include "convert/delta_conversion.h"

#include <algorithm>
#include <expected>
#include <numeric>
#include <utility>

#include "base/text_table.h"
#include "convert/compatibility.h"
#include "convert/deployed_layout.h"
#include "convert/row_selection.h"
#include "convert/width_planner.h"
#include "serialize/fingerprints.h"
#include "serialize/mlp_reuse.h"
#include "serialize/patch_writer.h"
#include "serialize/table_formats.h"

namespace edgefm::convert {
namespace {

constexpr const char* kOtherFormat = "the new weights need another row format";

// Without --max-drift, an ordinary conversion may exceed the default limits, as with a --precision
// of int4. Kept rows may then add a tenth to its drift.
DriftLimits select_drift_limits(const ConvertOptions& options, const evaluate::Drift& ordinary) {
  constexpr double kMargin = 1.1;
  const DriftLimits defaults;
  const DriftLimits bounds = add_sampling_errors(ordinary);
  return options.max_drift.value_or(
      DriftLimits{ordinary.mean > defaults.mean ? kMargin * bounds.mean : defaults.mean,
                  ordinary.tail > defaults.tail ? kMargin * bounds.tail : defaults.tail});
}

struct ReusedModel {
  serialize::Image image;
  serialize::RowWidths row_widths;
  evaluate::Accuracy accuracy;
  size_t kept_count = 0;
  size_t row_count = 0;
  size_t patch_size = 0;
  bool keeps_mlp = false;
};

class DeltaSearch {
 public:
  DeltaSearch(const inference::LoadedModel& deployed, const evaluate::DriftEvaluator& evaluator,
              const ConvertOptions& options, const SearchResult& ordinary)
      : deployed_(&deployed),
        evaluator_(&evaluator),
        options_(&options),
        chosen_(ordinary.candidates[ordinary.chosen_index]),
        limits_(select_drift_limits(options, chosen_.drift)),
        plan_(infer_pack_plan(deployed.image())) {
    const serialize::PackPlan chosen_plan = infer_pack_plan(ordinary.image);
    has_chosen_precisions_ = plan_.precision == chosen_plan.precision &&
                             plan_.field_precisions == chosen_plan.field_precisions &&
                             plan_.mlp_precision == chosen_plan.mlp_precision;
    plan_.compact_ids = options.compact_ids.value_or(plan_.compact_ids);
    plan_.calibration = chosen_.plan.calibration;
  }

  // The error is the reason why the deployed layout cannot be kept.
  std::expected<ReusedModel, std::string> run(model::FloatModel& model,
                                              const model::RowBatch& typical_rows) {
    plan_.row_widths = infer_row_widths(model, deployed_->image(), chosen_.plan.row_widths);
    const bool is_mixed = !plan_.row_widths.empty();
    const bool sets_table_precisions = options_->precision || !options_->field_precisions.empty();
    if ((!has_chosen_precisions_ && (sets_table_precisions || options_->mlp_precision)) ||
        (is_mixed && (sets_table_precisions || !options_->allows_mixed_widths))) {
      return std::unexpected("the options select other precisions");
    }
    if (is_mixed && !serialize::select_mixed_formats(model, plan_))
      return std::unexpected(kOtherFormat);
    adopt_item_order(model, *deployed_);
    std::expected<ReusedModel, std::string> best = reuse_rows(model, plan_, typical_rows);
    if (is_mixed) try_wider_rows(model, typical_rows, best);
    return best;
  }

  Candidate make_candidate(const ReusedModel& reused) const {
    serialize::PackPlan plan = plan_;
    plan.row_widths = reused.row_widths;
    const bool is_chosen_plan =
        has_chosen_precisions_ && plan.row_widths == chosen_.plan.row_widths;
    return {reused.accuracy, is_chosen_plan ? chosen_.name : "as deployed", std::move(plan),
            reused.image.size, ""};
  }

 private:
  // A search for mixed widths ends at the drift limits, which leaves nothing for kept rows. A few
  // wider rows restore a margin. They enlarge the file, so this stops once the patch is small.
  void try_wider_rows(const model::FloatModel& model, const model::RowBatch& typical_rows,
                      std::expected<ReusedModel, std::string>& best) const {
    const auto has_small_patch = [&] { return best && best->patch_size <= best->image.size / 10; };
    if (has_small_patch() || !plan_.calibration || !plan_.calibration->has_importances()) return;
    const WidthPlanner planner(model, plan_);
    serialize::PackPlan plan = plan_;
    for (const size_t divisor : {256, 64, 16}) {
      plan.row_widths = planner.widen_rows(plan_.row_widths, deployed_->image().size / divisor);
      std::expected<ReusedModel, std::string> widened = reuse_rows(model, plan, typical_rows);
      if (best && (!widened || widened->patch_size >= best->patch_size)) return;
      if (widened) best = std::move(widened);
      if (has_small_patch()) return;
    }
  }

  std::expected<ReusedModel, std::string> reuse_rows(const model::FloatModel& model,
                                                     const serialize::PackPlan& plan,
                                                     const model::RowBatch& typical_rows) const {
    const serialize::Image& deployed = deployed_->image();
    const serialize::Image packed = serialize::pack(model, plan);
    if (!serialize::have_equal_row_formats(packed, deployed)) return std::unexpected(kOtherFormat);
    if (packed.size > options_->max_size.value_or(UINT64_MAX))
      return std::unexpected("its layout exceeds --max-size");

    const RowSelection selection(model, packed, deployed, typical_rows, *evaluator_, limits_.tail);
    if (plan.units) {
      serialize::PackPlan unclipped_plan = plan;
      unclipped_plan.units.reset();
      if (selection.has_clipped_row(serialize::pack(model, unclipped_plan)))
        return std::unexpected("the new weights exceed the range of its fixed-point units");
    }
    std::optional<ReusedModel> best = maximize_kept_rows(selection);
    if (const std::optional<serialize::Image> image =
            serialize::copy_deployed_mlp(packed, deployed)) {
      std::optional<ReusedModel> with_mlp =
          maximize_kept_rows({model, *image, deployed, typical_rows, *evaluator_, limits_.tail});
      if (with_mlp && (!best || with_mlp->patch_size < best->patch_size)) {
        with_mlp->keeps_mlp = true;
        best = std::move(with_mlp);
      }
    }
    if (!best)
      return std::unexpected("the drift limits allow keeping fewer than a tenth of its rows");
    best->row_widths = plan.row_widths;
    return *best;
  }

  bool is_within_limits(const evaluate::Accuracy& accuracy) const {
    const auto fits = [&](const DriftLimits& drift) {
      return drift.mean <= limits_.mean && drift.tail <= limits_.tail;
    };
    const evaluate::Drift held_out = accuracy.held_out_drift.value_or(evaluate::Drift{});
    return fits(add_sampling_errors(accuracy.drift)) &&
           (!options_->max_drift || fits({held_out.mean, held_out.tail})) &&
           (!options_->max_metric_loss ||
            evaluator_->compute_metric_loss(accuracy) <= *options_->max_metric_loss);
  }

  // A binary search.
  std::optional<ReusedModel> maximize_kept_rows(const RowSelection& selection) const {
    ReusedModel best;
    best.row_count = selection.get_row_count();
    const auto try_count = [&](size_t kept_count) {
      options_->check_interrupt();
      const inference::LoadedModel assembled = selection.assemble_model(kept_count);
      evaluate::Accuracy accuracy = evaluator_->measure_accuracy(assembled);
      if (!is_within_limits(accuracy)) return false;
      best.image = assembled.image();
      best.accuracy = std::move(accuracy);
      best.kept_count = kept_count;
      return true;
    };
    // Keeping fewer rows would spend the drift budget for little gain.
    const size_t min_count = best.row_count / 10 + 1;
    size_t rejected_count = selection.get_max_kept_count();
    if (rejected_count < min_count || (!try_count(rejected_count) && !try_count(min_count)))
      return std::nullopt;
    while (rejected_count - best.kept_count > 1 + best.row_count / 1024) {
      const size_t count = std::midpoint(best.kept_count, rejected_count);
      if (!try_count(count)) rejected_count = count;
    }
    best.patch_size = serialize::compute_patch(deployed_->image(), best.image).size();
    return best;
  }

  const inference::LoadedModel* deployed_;
  const evaluate::DriftEvaluator* evaluator_;
  const ConvertOptions* options_;
  Candidate chosen_;  // by the ordinary search
  DriftLimits limits_;
  serialize::PackPlan plan_;
  bool has_chosen_precisions_ = false;
};

}  // namespace

void reuse_deployed_rows(model::FloatModel model, const inference::LoadedModel& deployed,
                         const evaluate::DriftEvaluator& evaluator,
                         const model::RowBatch& calibration_rows, const ConvertOptions& options,
                         SearchResult& result) {
  // With other fields, the compatibility check fails afterward.
  if (serialize::compute_fields_fingerprint(model) !=
      get_deployment_info(deployed).fields_fingerprint) {
    return;
  }
  DeltaSearch search(deployed, evaluator, options, result);
  std::expected<ReusedModel, std::string> reused =
      search.run(model, calibration_rows.empty() ? evaluator.get_rows() : calibration_rows);
  if (!reused) {
    result.notes.push_back(std::format("No rows of {} are kept, so a patch will be large: {}.",
                                       options.deployed_path, reused.error()));
    return;
  }
  result.notes.push_back(std::format(
      "{}{} of {} table rows are kept from {}. A patch takes about {} of the file.",
      reused->keeps_mlp ? "The MLP and " : "", format_grouped_digits(reused->kept_count),
      format_grouped_digits(reused->row_count), options.deployed_path,
      format_percent(static_cast<double>(reused->patch_size),
                     static_cast<double>(reused->image.size))));
  Candidate candidate = search.make_candidate(*reused);
  result.image = std::move(reused->image);
  std::erase_if(result.candidates,
                [&](const Candidate& other) { return other.name == candidate.name; });
  const auto position =
      std::ranges::upper_bound(result.candidates, candidate.size, {}, &Candidate::size);
  result.chosen_index = static_cast<size_t>(position - result.candidates.begin());
  result.candidates.insert(position, std::move(candidate));
}

}  // namespace edgefm::convert
