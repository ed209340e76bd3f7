// Trains RFGF. The same data, options and seed give the same model, with any number of threads.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "features/initial_model.h"
#include "features/role.h"
#include "io/rating_columns.h"
#include "io/training_table.h"
#include "model/float_model.h"

namespace edgefm::rfgf {

struct RfgfOptions {
  uint32_t factors = 32;  // k, which is also the number of neighbors
  uint32_t epochs = 20;
  bool rated_set = false;  // also learn from the set of items that a user rated, and vice versa
  uint64_t seed = 1;
  uint32_t threads = 0;  // for the neighbor search; 0 for the default
  // By name, for columns of side features. Making "user" or "item" a category lets a few of those
  // ids be words among whole numbers.
  std::map<std::string, features::Role> roles;

  // Receives each log line: a summary of the input, and one for each epoch. It may throw to stop
  // training.
  std::function<void(std::string_view)> log{};

  // A field takes the name of a column that is given here, so that scoring finds that column.
  io::RatingColumnNames columns{};
  io::TextFormat text_format{};  // of files

  // A warm start: the model to continue from, and the weight of one of the ratings that it was
  // trained on, relative to a new rating.
  std::optional<features::ModelSource> init_model{};
  std::optional<float> init_weight{};
};

// All but `ratings` are optional. The test ratings only add an RMSE to each epoch's line.
template <typename Source>
struct RfgfData {
  Source ratings;
  std::optional<Source> users;
  std::optional<Source> items;
  std::optional<Source> test_ratings;
};

// The model is an FM with the fields "user" and "item", and has a Recommender.
model::FloatModel train_rfgf_on_sources(const RfgfData<io::RowSource>& sources,
                                        const RfgfOptions& options);
model::FloatModel train_rfgf_on_files(const RfgfData<std::string>& paths,
                                      const RfgfOptions& options);
model::FloatModel train_rfgf_on_tables(const RfgfData<io::Table>& tables,
                                       const RfgfOptions& options);

}  // namespace edgefm::rfgf
