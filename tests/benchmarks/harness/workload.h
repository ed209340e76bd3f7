#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/float_model.h"
#include "support/random_model.h"

namespace edgefm::benchmarks {

enum class Kind { kFm, kFfm, kDeepFm };

// Only edgefm is timed on the last two.
enum class Entries { kOneHot, kRealValues, kSeveralInAField };

struct Shape {
  std::string name;
  Kind kind;
  testing::FieldSizes sizes;
  uint32_t k;
  std::vector<uint32_t> hidden{};
  bool zipf = false;  // ids are uniform otherwise
  Entries entries = Entries::kOneHot;
};

// The workloads of the performance page.
std::vector<Shape> get_standard_shapes();
// Variants of the small shapes with other k, field counts and entry kinds.
std::vector<Shape> make_intermediate_shapes();
std::vector<Shape> generate_random_shapes(uint32_t count, uint32_t seed);

// `count` rows of ids, concatenated; fewer rows are a prefix of more.
std::vector<uint32_t> generate_ids(const Shape& shape, size_t count);

// A seeded model and its rows. FM and FFM have global ids, and DeepFM per-field ids.
struct Workload {
  explicit Workload(const Shape& from);

  edgefm_row row(size_t index) const {
    return {&ids[index * entries], values.empty() ? nullptr : &values[index * entries],
            entry_fields.empty() ? nullptr : entry_fields.data(), entries};
  }

  // In one row, by the textbook algorithm, with every layer dense.
  double count_multiply_adds() const;

  Shape shape;
  model::FloatModel model;
  size_t rows;
  std::vector<uint32_t> ids;           // rows x entries
  uint32_t entries;                    // in each row
  std::vector<float> values;           // like `ids`, or empty
  std::vector<uint16_t> entry_fields;  // the same for every row, or empty
};

// A one-hot workload's ids, in one numbering of all its features.
std::vector<uint32_t> get_global_ids(const Workload& workload);

// Gives a one-hot DeepFM weights from `edgefm train`, since a trained MLP has a characteristic
// fraction of inactive units. They are kept in `directory`, and trained if they are not there.
// Without a directory, or for another kind of model, this does nothing.
void use_trained_weights(Workload& workload, const std::string& directory);

}  // namespace edgefm::benchmarks
