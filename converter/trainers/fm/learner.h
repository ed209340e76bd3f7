// The training loop: one model, epoch by epoch.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "trainers/fm/examples.h"
#include "trainers/fm/network.h"
#include "trainers/fm/optimizer.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

struct LearnerSettings {
  format::Task task;  // log loss on labels of 0 and 1, or squared error
  float learning_rate;
  float l2;
  float dropout;
  uint64_t seed;
  // For a warm start.
  const Prior* prior = nullptr;
  float init_weight = 1;
  bool freezes_mlp = false;
};

// By feature: its occurrences in the rows whose indices are `rows`.
std::vector<uint32_t> count_features(const Examples& examples, const std::vector<uint32_t>& rows);

// Log loss of a probability, or squared error.
double compute_loss(format::Task task, float prediction, float label);

class Learner {
 public:
  // Trains on the row indices in `rows`. `layout` and `examples` must outlive it.
  Learner(const WeightLayout& layout, const Examples& examples, std::vector<uint32_t> rows,
          const LearnerSettings& settings);

  // Returns the weighted mean loss, each row's being measured before its update.
  double run_epoch();
  // In weights(), until the next epoch: an unknown feature that no row trains takes the mean of
  // its field's other features, and so scores as a typical value.
  void fill_unknown_features();

  // A moving average, which smooths out the noise of the last steps. Before the first epoch of a
  // warm start, the prior's weights.
  const Weights& weights() const { return average_; }
  // Predicts with weights(): probabilities for classification, and otherwise values.
  std::vector<float> predict(const std::vector<uint32_t>& rows) const;

 private:
  void add_snapshot();

  const WeightLayout* layout_;
  const Examples* examples_;
  format::Task task_;
  double total_weight_ = 0;  // of the rows
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> counts_;  // of each feature in those rows
  std::mt19937_64 random_;
  Weights current_;
  Weights average_;
  Network network_;
  Optimizer optimizer_;
  size_t snapshots_per_epoch_ = 1;  // of the weights, for their average
  size_t snapshot_count_ = 0;
};

}  // namespace edgefm::fm
