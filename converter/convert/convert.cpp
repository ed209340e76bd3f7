#include "convert/convert.h"

#include <utility>

#include "base/output_file.h"
#include "convert/compatibility.h"
#include "convert/deployed_layout.h"
#include "convert/encoder_model.h"
#include "convert/migration.h"
#include "convert/shortlist.h"
#include "convert/stages.h"
#include "importers/import.h"

namespace edgefm::convert {
namespace {

// Rejects inconsistent options before any file is read.
void check_request(const ConvertOptions& options, const evaluate::Sample& sample,
                   const std::string& source) {
  const bool has_rows = !options.rows_path.empty() || !sample.rows.empty();
  if (!options.expect_path.empty() && options.rows_path.empty()) {
    fail("--expect needs --rows: the rows that the trainer made those predictions for");
  }
  if (!options.excluded_pairs_path.empty() && options.rows_path.empty()) {
    fail("--exclude-pairs needs --rows: a file of held-out interactions");
  }
  if (!options.rows_path.empty() && !sample.rows.empty()) fail("rows were given twice");
  if (options.min_count > 0 && !has_rows) fail("--min-count needs --rows to count ids in");
  if (options.max_metric_loss && !has_rows) fail("--max-metric-loss needs --rows with labels");
  if (options.selects_shortlist_length && !has_rows)
    fail("--shortlist auto needs --rows to take contexts from");
  for (const size_t count : {sample.expected.size(), sample.rows.labels.size()}) {
    if (count != 0 && count != sample.rows.size()) {
      fail("{}: {} rows, but {} labels or predictions", sample.name, sample.rows.size(), count);
    }
  }
  if (!sample.rows.empty() && options.renumbers_ids()) {
    fail("--drop-users and --keep-items renumber ids, so give the rows as a file");
  }
  check_outputs({options.output_path, options.report_path}, options.list_input_paths(source));
}

std::optional<inference::LoadedModel> load_deployed_model(const ConvertOptions& options) {
  if (options.deployed_path.empty()) return std::nullopt;
  return inference::LoadedModel::from_file(options.deployed_path);
}

// No patch applies to a file of an earlier format version. An f32 file is exact, unless the user
// sets a drift limit.
bool reuses_deployed_model(const inference::LoadedModel& deployed, const ConvertOptions& options) {
  return !options.requantizes && deployed.get_source_format_version() == format::kVersion &&
         (options.max_drift || options.precision != format::Precision::F32);
}

// Returns notes, or throws an Error if `packed` cannot replace the deployed model.
std::vector<std::string> check_compatibility(const inference::LoadedModel& packed,
                                             const std::optional<inference::LoadedModel>& deployed,
                                             const ConvertOptions& options) {
  if (!deployed) return {};
  return require_compatible(packed, *deployed, options.deployed_path, options.compatibility);
}

void check_source(const importers::Source& source) {
  try {
    model::check_model(source.model);
  } catch (const Error& error) {
    fail("{}: {}", source.name, error.what());
  }
}

Conversion run_pipeline(importers::Source source, const ConvertOptions& options,
                        evaluate::Sample sample) {
  check_source(source);
  Conversion conversion;
  conversion.output_name = options.output_path;
  conversion.source_name = source.name;
  conversion.source_size = source.size;
  conversion.float_size = model::count_weights(source.model) * sizeof(float);
  const std::string& name = conversion.source_name;

  const std::optional<inference::LoadedModel> deployed = load_deployed_model(options);
  RenumberedSource renumbered = renumber_ids(std::move(source), options);
  EncodedInputs inputs = encode_inputs(renumbered, std::move(sample), options);
  VerifiedModel verified = verify_model(std::move(renumbered), inputs, options);
  if (deployed) record_appended_ids(verified.model, *deployed);
  DeployableModel deployable =
      assemble_sections(std::move(verified.model), std::move(inputs.catalogue),
                        std::move(inputs.sample), name, options);
  const std::optional<ShortlistTest> shortlist_test =
      fit_first_stage(deployable.model, deployable.sample.rows, options);
  auto [model, baseline, calibration_rows] =
      record_baseline(std::move(deployable), inputs.id_counts, options);
  // The packed model may lack the text of the values that a report quotes.
  const std::optional<inference::LoadedModel> encoder_model =
      options.report_values ? std::optional(build_encoder_model(model)) : std::nullopt;
  SearchResult search =
      compress_model(std::move(model), baseline, calibration_rows, inputs.id_counts, name, options,
                     deployed && reuses_deployed_model(*deployed, options) ? &*deployed : nullptr);
  if (shortlist_test)
    conversion.shortlist = finalize_shortlist(search.image, *shortlist_test, options);
  const inference::LoadedModel packed(search.image, "the packed model");

  conversion.image = std::move(search.image);
  conversion.candidates = std::move(search.candidates);
  conversion.chosen_index = search.chosen_index;
  conversion.parity = std::move(verified.parity);
  if (!baseline.is_estimate()) conversion.rows_name = baseline.get_sample_name();
  conversion.row_count = baseline.get_rows().size();
  conversion.output_range = baseline.get_output_range();
  conversion.float_metrics = baseline.get_float_metrics();
  conversion.distribution = baseline.measure_distribution(packed, encoder_model.value_or(packed));
  if (!options.report_values) {
    for (evaluate::DriftedRow& row : conversion.distribution.worst_rows) row.entries.clear();
  }
  conversion.notes = std::move(inputs.notes);
  conversion.notes.append_range(verified.notes);
  conversion.notes.append_range(search.notes);
  conversion.notes.append_range(check_compatibility(packed, deployed, options));
  conversion.private_notes = std::move(inputs.private_notes);
  return conversion;
}

Conversion convert_efm(inference::LoadedModel loaded, const std::string& name,
                       const ConvertOptions& options, evaluate::Sample sample,
                       std::optional<model::Catalogue> items) {
  importers::Source source;
  source.name = name;
  source.size = loaded.image().size;
  {
    // Takes the image, so that it is freed before the conversion starts.
    const inference::LoadedModel efm = std::move(loaded);
    ConvertOptions requested = options;
    if (items) requested.specified_names.emplace("items");
    if (std::optional<Conversion> migration = try_migration(efm, name, requested, sample)) {
      migration->notes = check_compatibility(efm, load_deployed_model(options), options);
      return std::move(*migration);
    }
    source.model = serialize::unpack(efm.image());
  }
  if (items) source.model.catalogue = std::move(items);
  return run_pipeline(std::move(source), options, std::move(sample));
}

}  // namespace

Conversion convert(model::FloatModel model, const ConvertOptions& options,
                   evaluate::Sample sample) {
  check_request(options, sample, "");
  importers::Source source;
  source.name = model.source.empty() ? "the model" : model.source;
  source.model = std::move(model);
  return run_pipeline(std::move(source), options, std::move(sample));
}

Conversion convert_loaded(const inference::LoadedModel& model, const std::string& source_path,
                          const ConvertOptions& options, evaluate::Sample sample,
                          std::optional<model::Catalogue> items) {
  check_request(options, sample, source_path);
  return convert_efm(model, source_path.empty() ? "the model" : source_path, options,
                     std::move(sample), std::move(items));
}

Conversion convert_file(const std::string& source_path, const ConvertOptions& options,
                        evaluate::Sample sample) {
  check_request(options, sample, source_path);
  return importers::is_efm_file(source_path)
             ? convert_efm(inference::LoadedModel::from_file(source_path), source_path, options,
                           std::move(sample), {})
             : run_pipeline(importers::import_model(source_path), options, std::move(sample));
}

}  // namespace edgefm::convert
