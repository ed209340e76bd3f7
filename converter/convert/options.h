#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "edgefm/deployment.h"
#include "features/row_reader.h"
#include "importers/trainer_settings.h"
#include "model/rare_ids.h"

#include "serialize/pack.h"

namespace edgefm::convert {

// Limits on the change in predictions, as fractions of the output range.
struct DriftLimits {
  double mean = 0.003;
  double tail = 0.05;  // at the 99.9th percentile
};

struct ConvertOptions {
  importers::TrainerSettings trainer_settings;

  // Files to read the evaluate::Sample from.
  std::string rows_path;
  std::string expect_path;
  // Set for any model, it makes the rows interactions, as they always are for one with a history.
  std::string excluded_pairs_path;
  features::RowOptions row_options{features::Labels::kOptional};

  std::optional<format::Precision> precision;                 // none: auto
  std::map<std::string, format::Precision> field_precisions;  // by a field's name or number
  std::optional<format::Precision> mlp_precision;

  std::optional<uint64_t> max_size;  // bytes
  std::optional<DriftLimits> max_drift;
  std::optional<double> max_metric_loss;  // in NDCG or AUC, or for regression in RMSE

  // Whether a search within limits may give each table row its own bit width.
  bool allows_mixed_widths = true;

  // By default where that halves the tables, or a limit is set.
  std::optional<bool> compact_ids;
  // Ids that occur fewer times than this in the rows lose their own weights.
  uint32_t min_count = 0;
  model::RareIds rare_ids = model::RareIds::kMerge;

  // A catalogue to rank: a file of items, or a field. An .efm source keeps its own by default.
  std::string items;
  std::string item_id_column;
  bool items_first_layer = true;
  std::optional<bool> shares_item_rows;  // an .efm source keeps its own setting by default
  // Two-stage DeepFM ranking. An .efm source keeps its own length by default; 0 ranks exactly.
  std::optional<uint32_t> shortlist_length;
  bool selects_shortlist_length = false;

  // Sections to remove. All but the first two are only for RFGF.
  bool drop_encoders = false;
  bool drop_users = false;
  std::string keep_items_path;
  bool drop_explanations = false;
  bool drop_extras = false;

  // By default only with a `precision` of f32, and for items. See vocabulary_text.h.
  bool keep_vocabulary_text = false;

  // For replacing a deployed model. An .efm source keeps its own version and test rows by default.
  std::optional<uint32_t> user_version;
  std::optional<uint32_t> self_test_rows;
  std::string deployed_path;
  edgefm_compatibility_options compatibility{};
  bool requantizes = false;  // reuses nothing of the deployed model

  // Written together, after the conversion succeeds. Either may be empty.
  std::string output_path;
  std::string report_path;
  // The report and the JSON quote the values of the rows that drift most.
  bool report_values = false;

  // Called between steps, and last before any file is written. It throws to cancel the conversion.
  std::function<void()> check_interrupt = [] {};

  // The names that options::set_convert_option has received, except flags that were set to false.
  std::set<std::string> specified_names;

  bool has_limit() const { return max_size || max_drift || max_metric_loss; }
  bool searches_mixed_widths() const {
    return allows_mixed_widths && has_limit() && !precision && field_precisions.empty();
  }
  bool renumbers_ids() const { return drop_users || !keep_items_path.empty(); }

  // The files that a conversion of `source_path` reads. An option that is not given has an empty
  // path.
  std::vector<std::string> list_input_paths(const std::string& source_path) const {
    return {source_path, rows_path,     expect_path,        keep_items_path,
            items,       deployed_path, excluded_pairs_path};
  }
};

}  // namespace edgefm::convert
