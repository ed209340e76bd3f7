#include "convert/stages.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text_table.h"
#include "convert/delta_conversion.h"
#include "convert/deployed_layout.h"
#include "convert/encoder_model.h"
#include "convert/interaction_sample.h"
#include "convert/new_items.h"
#include "convert/sample_files.h"
#include "convert/trainer_settings.h"
#include "convert/trim.h"
#include "convert/vocabulary_text.h"
#include "evaluate/contexts.h"
#include "evaluate/synthetic_rows.h"
#include "features/items.h"
#include "model/history.h"
#include "quantize/score_gradients.h"
#include "serialize/fingerprints.h"

namespace edgefm::convert {
namespace {

constexpr size_t kMaxSampleRowCount = 250000;
constexpr size_t kSampleContextCount = 256;

model::RowBatch select_test_rows(const model::RowBatch& rows, size_t requested_count) {
  const size_t count = std::min(requested_count, rows.size());
  model::RowBatch selected;
  for (size_t i = 0; i < count; ++i) selected.add_row(rows[i * rows.size() / count]);
  return selected;
}

// Whether --items names the item field of a model with a history. Its catalogue has those items
// already, with their features.
bool selects_trained_catalogue(const model::FloatModel& model, const ConvertOptions& options) {
  std::error_code ignored;
  return model::has_history(model) && model.catalogue &&
         (options.items == "item" || options.items == model.fields[model::kItemField].name) &&
         !std::filesystem::is_regular_file(options.items, ignored);
}

void check_history_options(const ConvertOptions& options) {
  if (options.drop_encoders) {
    fail("--drop-encoders would remove the weights of this model's history field");
  }
  if (options.min_count > 0) fail("--min-count does not apply to a model with a history field");
}

// Whether the quantizer should take half of the rows, which then cannot measure its drift.
bool should_split_rows(const DeployableModel& deployable, const ConvertOptions& options) {
  // Mixed widths gain more from the rows than a uniform precision does.
  const size_t min_row_count = options.searches_mixed_widths() ? 2000 : 8000;
  const auto is_integer = [](format::Precision precision) {
    return format::get_traits(precision).is_integer;
  };
  return !deployable.has_synthetic_rows && !deployable.sample.queries &&
         deployable.sample.rows.size() >= min_row_count &&
         is_integer(options.precision.value_or(format::Precision::Int8)) &&
         quantize::has_score_gradients(deployable.model);
}

}  // namespace

RenumberedSource renumber_ids(importers::Source source, const ConvertOptions& options) {
  model::FloatModel& model = source.model;
  if (!options.items.empty() && !selects_trained_catalogue(model, options)) model.catalogue.reset();
  if (model.catalogue && !options.keep_items_path.empty()) {
    fail("--keep-items renumbers the items of this model's catalogue; give --items again");
  }
  if (model::has_history(model)) {
    check_history_options(options);
    if (options.drop_users) model::drop_history_users(model);
    if (const uint32_t count = model.fields[model::kUserField].size; count > 1) {
      source.notes.push_back(std::format(
          "The model holds the ids and pooled histories of {} training users. For devices, give "
          "--drop-users.",
          count));
    }
  } else if (options.drop_users) {
    drop_training_users(model);
  }
  if (const uint32_t count = append_new_items(model, options); count != 0) {
    source.notes.push_back(std::format("Added {} new items from their features.", count));
  }
  if (!options.keep_items_path.empty()) keep_items(model, read_item_list(options.keep_items_path));
  if (options.renumbers_ids()) model.deployment.test_rows = {};
  return {std::move(source)};
}

EncodedInputs encode_inputs(const RenumberedSource& renumbered, evaluate::Sample sample,
                            const ConvertOptions& options) {
  const model::FloatModel& model = renumbered.source.model;
  EncodedInputs inputs;
  inputs.sample = std::move(sample);
  if (options.min_count > 0) inputs.id_counts.emplace(model).add(inputs.sample.rows);
  if (options.items.empty() && !options.item_id_column.empty()) fail("--id needs --items");
  if (options.rows_path.empty() && options.items.empty()) return inputs;

  const inference::LoadedModel encoder_model = build_encoder_model(model);
  std::string unknown_value_notes;
  if (!options.items.empty() && !model.catalogue) {
    features::RowOptions item_options = options.row_options;
    item_options.label_column = options.item_id_column;
    inputs.catalogue =
        features::read_items(encoder_model, options.items, item_options, &unknown_value_notes);
  }
  if (!options.rows_path.empty()) {
    const size_t max_row_count = evaluate::limit_sample_count(model, kMaxSampleRowCount);
    const bool has_interactions = !options.excluded_pairs_path.empty() ||
                                  (model::has_history(model) && options.expect_path.empty());
    SampleFiles files =
        has_interactions ? read_interaction_sample(
                               encoder_model, inputs.catalogue ? inputs.catalogue : model.catalogue,
                               options, max_row_count)
                         : read_sample(encoder_model, options, max_row_count,
                                       inputs.id_counts ? &*inputs.id_counts : nullptr);
    inputs.sample = std::move(files.sample);
    inputs.notes = std::move(files.notes);
    unknown_value_notes += files.unknown_value_notes;
  }
  std::vector<std::string>& notes = options.report_values ? inputs.notes : inputs.private_notes;
  for (std::string_view rest = unknown_value_notes; !rest.empty();) {
    notes.emplace_back(pop_line(rest));
  }
  if (!inputs.private_notes.empty()) {
    inputs.notes.emplace_back("Some values in the input files are unknown or missing.");
  }
  return inputs;
}

VerifiedModel verify_model(RenumberedSource renumbered, const EncodedInputs& inputs,
                           const ConvertOptions& options) {
  importers::Source& source = renumbered.source;
  std::optional<Parity> parity =
      infer_trainer_settings(source, options.trainer_settings, inputs.sample);
  return {std::move(source.model), std::move(parity), std::move(source.notes)};
}

DeployableModel assemble_sections(model::FloatModel verified_model,
                                  std::optional<model::Catalogue> catalogue,
                                  evaluate::Sample sample, const std::string& source_name,
                                  const ConvertOptions& options) {
  model::FloatModel model = std::move(verified_model);
  if (catalogue) model.catalogue = std::move(catalogue);
  if (options.drop_explanations) drop_explanations(model);
  if (options.drop_extras) drop_recommender(model);
  if (model.catalogue && !options.items_first_layer) model.catalogue->first_layer = false;
  if (options.drop_encoders) serialize::drop_encoders(model);

  const bool has_synthetic_rows = sample.rows.empty();
  if (has_synthetic_rows) {
    sample.rows = evaluate::generate_synthetic_rows(model);
    sample.name = source_name + ", on synthetic rows";
  }
  if (!model.catalogue && options.shares_item_rows.value_or(false))
    fail("--share-item-rows needs --items");
  if (model.catalogue) {
    model.catalogue->shares_rows = options.shares_item_rows.value_or(model.catalogue->shares_rows);
    model.catalogue->sample_contexts =
        evaluate::extract_contexts(model, sample.rows, sample.rows, kSampleContextCount);
  }
  model::Deployment& deployment = model.deployment;
  deployment.user_version = options.user_version.value_or(deployment.user_version);
  if (options.self_test_rows) {
    deployment.test_rows = select_test_rows(sample.rows, *options.self_test_rows);
  }
  return {std::move(model), std::move(sample), has_synthetic_rows};
}

BaselinedModel record_baseline(DeployableModel deployable,
                               const std::optional<model::IdCounts>& id_counts,
                               const ConvertOptions& options) {
  model::RowBatch calibration_rows;
  if (should_split_rows(deployable, options)) calibration_rows = deployable.sample.split_off_rows();
  model::RowBatch held_out_rows;
  if (id_counts) {
    held_out_rows = model::hold_out_rows(deployable.model, *id_counts, options.min_count,
                                         deployable.sample.rows);
  }
  evaluate::DriftEvaluator evaluator(deployable.model, std::move(deployable.sample),
                                     deployable.has_synthetic_rows, std::move(held_out_rows));
  return {std::move(deployable.model), std::move(evaluator), std::move(calibration_rows)};
}

SearchResult compress_model(model::FloatModel model, const evaluate::DriftEvaluator& baseline,
                            const model::RowBatch& calibration_rows,
                            const std::optional<model::IdCounts>& id_counts,
                            const std::string& source_name, const ConvertOptions& options,
                            const inference::LoadedModel* deployed) {
  std::vector<std::string> notes;
  if (id_counts) {
    notes.push_back(model::pool_rare_ids(model, *id_counts, options.min_count, options.rare_ids));
  }
  if (deployed != nullptr) adopt_vocabulary_slots(model, *deployed);
  apply_vocabulary_text_option(model, options, source_name);
  if (!calibration_rows.empty()) {
    notes.push_back(std::format("Another {} rows calibrated the quantizer.",
                                format_grouped_digits(calibration_rows.size())));
  }
  model::FloatModel model_copy = deployed != nullptr ? model : model::FloatModel{};
  SearchResult result =
      search_precisions(std::move(model), baseline, calibration_rows, options, source_name);
  if (deployed != nullptr)
    reuse_deployed_rows(std::move(model_copy), *deployed, baseline, calibration_rows, options,
                        result);
  result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
  return result;
}

}  // namespace edgefm::convert
