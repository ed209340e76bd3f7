// Training options.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "features/initial_model.h"
#include "features/role.h"
#include "io/rating_columns.h"
#include "io/training_table.h"
#include "model/float_model.h"

namespace edgefm::fm {

enum class Architecture : uint8_t { kFm, kFfm, kDeepFm };

struct TrainOptions {
  Architecture architecture = Architecture::kFm;
  std::optional<format::Task> task;  // by default, from the labels

  // Unset values have defaults that depend on the architecture. An unset learning rate or L2 is
  // tuned on the held-out rows.
  std::optional<uint32_t> factors;  // k
  std::optional<float> learning_rate;
  std::optional<float> l2;
  std::vector<uint32_t> hidden;  // DeepFM's layer widths
  std::optional<float> dropout;  // in DeepFM's MLP

  uint32_t epochs = 100;    // at most; exactly, if no rows are held out
  double validation = 0.1;  // the fraction of rows held out for early stopping
  uint32_t patience = 3;    // epochs without progress before stopping
  bool refit = true;        // then train again on all rows, for the best number of epochs
  uint64_t seed = 1;
  // Replaces the `validation` fraction. These rows are never trained on, so there is no refit.
  std::optional<io::RowSource> validation_rows;

  // A warm start: the model to continue from, and the weight of one of the rows that it was trained
  // on, relative to a new row. An unset weight is tuned on the held-out rows.
  std::optional<features::ModelSource> init_model;
  std::optional<float> init_weight;
  std::shared_ptr<const model::FloatModel> initial_model;  // `init_model`, once it is loaded

  // Tables only.
  std::string label;           // the label's column; by default "label"
  std::string weight_column;   // of sample weights; by default "sample_weight", if present
  std::string separator;       // of a file's cells; detected if empty
  io::TextFormat text_format;  // of a file's numbers and dates; detected by default
  std::map<std::string, features::Role>
      roles;               // by column name; the others are chosen from their cells
  uint32_t min_count = 1;  // a value seen less often counts as unknown

  // Training on interactions: each row is a user and an item that they chose.
  bool implicit = false;
  io::RatingColumnNames columns;       // of the user and the item
  std::string time_column;             // orders each user's rows; if empty, they have no order
  std::optional<io::RowSource> items;  // item features, and items that have no interactions
  bool drop_users = false;
  uint32_t threads = 0;  // never changes the model

  // Receives each log line: column roles, settings and one for each epoch. It may throw to stop
  // training.
  std::function<void(std::string_view)> log = [](std::string_view) {};
};

// "FM", "FFM" or "DeepFM".
std::string_view get_architecture_name(Architecture architecture);

// As FloatModel::source: "edgefm FM" and so on.
std::string get_source_name(Architecture architecture);

// Throws an Error for a value out of range.
void check_options(const TrainOptions& options);

}  // namespace edgefm::fm
