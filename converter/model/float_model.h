// The one description of a model, which importers and trainers produce and the packer consumes:
//
//   raw = bias + linear + pair_scale * (FM or FFM pairs) + MLP,  prediction = clamp(link(raw))
//
// reference_scorer.cpp is its executable definition.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format.h"
#include "model/catalogue.h"
#include "model/deployment.h"
#include "model/encoder.h"
#include "model/matrix.h"
#include "model/recommender.h"
#include "model/training_statistics.h"

namespace edgefm::model {

// An entry (id, value) stands for value times row `id` of each of the field's tables.
// A list pools its entries into one vector, and an empty list gives zero. Entries of other fields
// each interact on their own, as in libFM, and reach the MLP as their sum.
struct Field {
  std::string name;
  format::FieldKind kind = format::FieldKind::Category;
  uint32_t size = 0;  // ids run from 0 to size - 1; a dense field has one for each column

  // If not empty, ascending: `sparse_ids[i]` has table row i + 1, and every other id has row 0.
  // For a category of hashed ids, whose tables would otherwise need `size` rows. `size` is at most
  // 2^32 - 1, so the id 2^32 - 1 can only take the row of `unknown_id`.
  std::vector<uint32_t> sparse_ids;

  // Indices into FloatModel::tables, each table having get_row_count() rows. Fields may share them.
  std::optional<uint32_t> factors;      // k columns; in an FFM, [ffm_fields][k]
  std::optional<uint32_t> linear;       // one column
  std::optional<uint32_t> first_layer;  // added to the MLP's first layer; never in a list

  std::optional<uint32_t> fm_group;    // fields of one group interact; unused in an FFM
  std::optional<uint32_t> unknown_id;  // replaces ids >= `size`, which are otherwise skipped

  // Lists only.
  format::Pooling pooling = format::Pooling::Sum;
  format::Pooling linear_pooling = format::Pooling::Sum;
  std::optional<uint32_t> padding_id;   // ignored at any position
  std::vector<uint32_t> uncounted_ids;  // ascending; a mean adds them up but does not count them
  bool softmax_values = false;          // the values pass through a softmax before pooling

  Encoder encoder;

  uint32_t get_row_count() const;
  // The table row of an id that is less than `size`.
  uint32_t find_row(uint32_t id) const;
  // An id whose table row is `row`. With sparse ids, `row` is at least 1.
  uint32_t get_id(uint32_t row) const { return sparse_ids.empty() ? row : sparse_ids[row - 1]; }
};

struct Layer {
  Matrix weights;  // outputs x inputs, with batch norm folded in
  std::vector<float> bias;
  format::Activation activation = format::Activation::Identity;
  // One for each unit, where the activation takes them.
  std::vector<float> slope;
  std::vector<float> gate_scale;
  std::vector<float> gate_bias;
};

struct Mlp {
  // The fields whose vectors, end to end, are the input. A dense field without factors gives
  // its `size` values.
  std::vector<uint32_t> inputs;
  // Empty for no MLP. The last has one output and no activation.
  std::vector<Layer> layers;
};

struct Clamp {
  float low = 0;
  float high = 0;
};

struct FloatModel {
  // With global ids there is one category Field, which spans all features; a row's field numbers
  // then matter only to an FFM, where an entry past `ffm_fields` keeps just its linear term.
  format::IdSpace id_space = format::IdSpace::Global;
  std::vector<Field> fields;
  std::vector<Matrix> tables;

  // Not 0 in an FFM, where entries a and b add the dot product of part field(b) of a's row and
  // part field(a) of b's. With per-field ids it is the number of fields, and two entries of one
  // field do not interact.
  uint32_t ffm_fields = 0;
  Mlp mlp;

  float bias = 0;
  float pair_scale = 1;  // positive; 1 unless ids are global
  // The linear and pair terms are divided by these powers of the row's Euclidean length, in which
  // unknown entries count too. xLearn's FM has 1 and 4, its FFM 1 and 2. Global ids only.
  uint8_t linear_norm_power = 0;
  uint8_t pair_norm_power = 0;

  format::Task task = format::Task::Regression;
  format::Link link = format::Link::Identity;
  std::optional<Clamp> clamp;

  std::string source;      // the trainer's name, for display
  std::string label_name;  // the column that held the label in training, if known
  TrainingStatistics training_statistics;
  Deployment deployment;
  std::optional<Recommender> recommender;
  std::optional<Catalogue> catalogue;

  // Stores a table and returns its index.
  uint32_t add_table(Matrix table);
};

// A model with global ids. `linear` has one column; either matrix may be empty.
FloatModel make_global_model(Matrix linear, Matrix factors, uint32_t ffm_fields = 0);

// The number of floats in a field's vector, as the MLP sees it.
uint32_t get_vector_width(const FloatModel& model, const Field& field);

// k: the widest vector that takes part in pairs, or that the MLP reads.
uint32_t factor_count(const FloatModel& model);

// The number of weights, which take 4 bytes each before quantization.
uint64_t count_weights(const FloatModel& model);

// Throws an Error naming the first thing that is inconsistent, not finite or past a limit.
void check_model(const FloatModel& model);

}  // namespace edgefm::model
