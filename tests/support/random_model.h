// Seeded models and rows of any shape, for tests and benchmarks. They are the same on every
// platform, because they do not use the standard library's distributions.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::testing {

class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  uint32_t below(uint32_t bound);
  float uniform(float low, float high);
  // Approximately normal, with mean 0.
  float normal(float deviation);
  std::vector<float> normals(size_t count, float deviation);
  model::Matrix matrix(uint32_t rows, uint32_t cols, float deviation);

 private:
  std::mt19937 engine_;
};

// The number of ids in each one-hot field.
using FieldSizes = std::vector<uint32_t>;

// The benchmarks' small workload: 10 fields and 5,382 features.
FieldSizes get_small_field_sizes();

// All have a logistic link, and raw scores of about unit size.
model::FloatModel make_random_fm(const FieldSizes& sizes, uint32_t k, format::IdSpace ids,
                                 Random& random);
model::FloatModel make_random_ffm(const FieldSizes& sizes, uint32_t k, format::IdSpace ids,
                                  Random& random);
model::FloatModel make_random_deepfm(const FieldSizes& sizes, uint32_t k,
                                     const std::vector<uint32_t>& hidden, Random& random);

// Multiplies the weights of `count` ids of a field, from `first_id`, by random factors between 0.05
// and 4. As in a trained catalogue, most are small.
void scale_by_long_tail(model::FloatModel& model, uint32_t field, uint32_t first_id, uint32_t count,
                        Random& random);

// Gives a model with per-field ids an MLP over `inputs`.
void add_random_mlp(model::FloatModel& model, std::vector<uint32_t> inputs,
                    const std::vector<uint32_t>& hidden, format::Activation activation,
                    Random& random);

// A DeepFM with every kind of field, pooling and sharing.
model::FloatModel make_random_mixed_model(uint32_t k, format::Activation activation,
                                          Random& random);

// One uniformly drawn entry of value 1 for each field.
model::RowBatch generate_one_hot_rows(const FieldSizes& sizes, format::IdSpace ids, size_t count,
                                      Random& random);

// Up to `max_entry_count` entries in any order, with real values, repeats, and unknown ids and
// fields.
model::RowBatch generate_edge_case_rows(const model::FloatModel& model, size_t count,
                                        uint32_t max_entry_count, Random& random);

}  // namespace edgefm::testing
