#include "trainers/fm/options.h"

#include <algorithm>

#include "base/error.h"

namespace edgefm::fm {

std::string_view get_architecture_name(Architecture architecture) {
  if (architecture == Architecture::kFm) return "FM";
  return architecture == Architecture::kFfm ? "FFM" : "DeepFM";
}

std::string get_source_name(Architecture architecture) {
  return "edgefm " + std::string(get_architecture_name(architecture));
}

void check_options(const TrainOptions& options) {
  const auto require = [](bool condition, std::string_view rule) {
    if (!condition) fail("{}", rule);
  };
  const auto is_in_range = [](double value, double low, double high) {
    return value >= low && value <= high;
  };
  require(is_in_range(options.factors.value_or(1), 1, 1024),
          "the number of factors must be from 1 to 1024");
  require(is_in_range(options.learning_rate.value_or(1), 1e-9, 1e9),
          "the learning rate must be from 1e-9 to 1e9");
  require(is_in_range(options.l2.value_or(0), 0, 1e9), "L2 must be from 0 to 1e9");
  require(is_in_range(options.dropout.value_or(0), 0, 0.9), "dropout must be from 0 to 0.9");
  require(is_in_range(options.validation, 0, 0.5), "the validation fraction must be from 0 to 0.5");
  features::check_warm_start_options(options.init_model, options.init_weight);
  require(options.epochs >= 1, "there must be at least one epoch");
  require(options.patience >= 1, "patience must be at least one epoch");
  require(options.hidden.size() <= 16 &&
              std::all_of(options.hidden.begin(), options.hidden.end(),
                          [&](uint32_t units) { return is_in_range(units, 1, 4096); }),
          "there may be up to 16 hidden layers, of 1 to 4096 units each");
  require(
      options.architecture == Architecture::kDeepFm || (options.hidden.empty() && !options.dropout),
      "only DeepFM has hidden layers and dropout");
  require(
      options.implicit || (options.columns.user.empty() && options.columns.item.empty() &&
                           options.time_column.empty() && !options.items && !options.drop_users),
      "--user-column, --item-column, --time-column, --items and --drop-users need --implicit");
  require(
      !options.implicit || (options.label.empty() && !options.task && !options.validation_rows),
      "--implicit takes no --label, --task or --validation-rows: it has no labels, and validates "
      "on held-out interactions");
}

}  // namespace edgefm::fm
