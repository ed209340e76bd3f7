// Sampled softmax over a batch of queries, which share their negative examples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "trainers/fm/query_batch.h"
#include "trainers/fm/towers.h"

namespace edgefm::fm {

// An item, and the number added to its score.
struct Candidate {
  uint32_t item;
  float offset;
};

// Draws items in proportion to the square root of their counts. Each offset corrects for that
// probability, so that the sum of exp(score + offset) estimates the sum of exp(score) over all
// items.
class NegativeSampler {
 public:
  // `counts` is by item. An item whose count is 0 is never drawn.
  NegativeSampler(std::span<const uint32_t> counts, size_t sample_size);

  // The result is distinct and ascending. It has all items, if there are few.
  void draw(std::mt19937_64& random, std::vector<Candidate>& negatives) const;

 private:
  size_t sample_size_;
  std::vector<uint32_t> items_;
  std::vector<double> cumulative_;  // of the probabilities times `sample_size_`, from 0
};

// Computes the scores of all of a batch's queries for one list of candidates.
class CandidateScorer {
 public:
  // `layout` and `set` must outlive it.
  CandidateScorer(const WeightLayout& layout, const InteractionSet& set)
      : set_(&set), towers_(layout, set) {}

  // From now on, a pseudo-random `rate` of the items has the unknown id, so that their features
  // learn to stand in for it.
  void set_id_dropout(float rate, uint64_t seed);
  // Valid until the next call.
  edgefm_row get_item_row(uint32_t item);

  void set_candidates(const float* weights, std::span<const Candidate> candidates);
  // Scores `queries`, which are consecutive ones of `batch`.
  void score(const float* weights, const QueryBatch& batch, std::span<const Query> queries);
  // By candidate, and padded to kWidthMultiple with very low scores.
  std::span<float> get_scores(size_t query) { return {&scores_[query * stride_], stride_}; }

  Towers& towers() { return towers_; }
  // A dense layer from the query vectors to the scores.
  LayerView get_layer();

 private:
  const InteractionSet* set_;
  Towers towers_;
  uint64_t dropout_threshold_ = 0;
  uint64_t dropout_seed_ = 0;
  std::vector<uint32_t> item_ids_;
  size_t query_count_ = 0;
  size_t stride_ = 0;
  AlignedFloats query_vectors_;
  AlignedFloats history_vector_;
  AlignedFloats candidate_layer_;  // [candidate][width], and then the biases
  AlignedFloats scores_;
};

// A target's loss is -log(p / (p + n)), where p is exp(score) of the target and n is the sum of
// that over the items that the user has not chosen. One for each thread.
class SoftmaxPass {
 public:
  SoftmaxPass(const WeightLayout& layout, const InteractionSet& set);

  // Draws the negatives, and scores them.
  void forward(const float* weights, const QueryBatch& batch, const NegativeSampler& sampler,
               std::mt19937_64& random);
  // Follows forward(). Adds to `gradient`, and returns the weighted sum of the losses.
  double backward(const float* weights, const QueryBatch& batch, SparseGradient& gradient);

  const std::vector<Candidate>& negatives() const { return negatives_; }
  // Between forward() and backward(): unnormalized probabilities, by index into negatives().
  std::span<const float> get_probabilities(size_t query) {
    return scorer_.get_scores(query).first(negatives_.size());
  }
  CandidateScorer& scorer() { return scorer_; }

 private:
  void find_negative_indices(std::span<const uint32_t> items, std::vector<uint32_t>& indices) const;
  double add_target_gradients(const float* weights, const QueryBatch& batch, size_t query,
                              SparseGradient& gradient);
  void add_query_gradients(const float* weights, const QueryBatch& batch, SparseGradient& gradient);

  const InteractionSet* set_;
  CandidateScorer scorer_;
  std::vector<Candidate> negatives_;
  std::vector<uint32_t> negative_indices_;  // by item; UINT32_MAX if it is not drawn
  std::vector<float> maxima_;               // by query: subtracted from its scores
  AlignedFloats query_gradients_;           // from the targets
  AlignedFloats layer_gradient_;
  AlignedFloats item_vector_;
};

}  // namespace edgefm::fm
