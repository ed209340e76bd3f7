// The stages of a conversion. Each takes the results of those that it depends on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "convert/conversion.h"
#include "convert/options.h"
#include "convert/precision_search.h"
#include "evaluate/drift.h"
#include "importers/import.h"
#include "model/rare_ids.h"

namespace edgefm::convert {

// A source whose ids are final, so that rows encoded for it stay valid.
struct RenumberedSource {
  importers::Source source;
};

// Applies `drop_users` and `keep_items_path`.
RenumberedSource renumber_ids(importers::Source source, const ConvertOptions& options);

// The user's rows and items, as ids.
struct EncodedInputs {
  evaluate::Sample sample;                    // may have no rows
  std::optional<model::IdCounts> id_counts;   // final counts of all rows, if `min_count` is set
  std::optional<model::Catalogue> catalogue;  // if `items` is set
  std::vector<std::string> notes;
  std::vector<std::string> private_notes;  // see Conversion
};

// Reads `items`, `rows_path` and `expect_path`. `sample` is used if there is no `rows_path`.
EncodedInputs encode_inputs(const RenumberedSource& renumbered, evaluate::Sample sample,
                            const ConvertOptions& options);

// A model with all trainer settings, which reproduces the expected predictions if there are any.
struct VerifiedModel {
  model::FloatModel model;
  std::optional<Parity> parity;
  std::vector<std::string> notes;
};

VerifiedModel verify_model(RenumberedSource renumbered, const EncodedInputs& inputs,
                           const ConvertOptions& options);

// A float model with exactly the sections that the output has, and the rows to measure it on.
struct DeployableModel {
  model::FloatModel model;
  evaluate::Sample sample;  // never empty
  bool has_synthetic_rows = false;
};

// Adds the catalogue, user version and self-test rows, and removes what the `drop_` options name.
DeployableModel assemble_sections(model::FloatModel verified_model,
                                  std::optional<model::Catalogue> catalogue,
                                  evaluate::Sample sample, const std::string& source_name,
                                  const ConvertOptions& options);

// A model whose float scores are recorded, so that any change to its weights counts as drift.
struct BaselinedModel {
  model::FloatModel model;
  evaluate::DriftEvaluator evaluator;
  model::RowBatch calibration_rows;  // for the quantizer; `evaluator` does not have them
};

BaselinedModel record_baseline(DeployableModel deployable,
                               const std::optional<model::IdCounts>& id_counts,
                               const ConvertOptions& options);

// Pools rare ids and drops the vocabularies' text, then searches for the quantization plan. Keeps
// the layout and rows of `deployed`, unless that is null.
SearchResult compress_model(model::FloatModel model, const evaluate::DriftEvaluator& baseline,
                            const model::RowBatch& calibration_rows,
                            const std::optional<model::IdCounts>& id_counts,
                            const std::string& source_name, const ConvertOptions& options,
                            const inference::LoadedModel* deployed);

}  // namespace edgefm::convert
