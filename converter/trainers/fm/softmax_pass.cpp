#include "trainers/fm/softmax_pass.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "format.h"

namespace edgefm::fm {
namespace {

constexpr float kMaskedScore = -1e30F;
constexpr uint32_t kNotDrawn = UINT32_MAX;
constexpr float kIdDropoutRate = 0.25F;
// With times, only this many of the latest seen items are masked, which bounds a query's cost.
constexpr size_t kMaxTimedSeenCount = 256;

auto map_vector(float* values, size_t size) {
  return Eigen::VectorXf::Map(values, static_cast<Eigen::Index>(size));
}

}  // namespace

NegativeSampler::NegativeSampler(std::span<const uint32_t> counts, size_t sample_size)
    : sample_size_(sample_size), cumulative_{0} {
  for (uint32_t item = 0; item < counts.size(); ++item) {
    if (counts[item] == 0) continue;
    items_.push_back(item);
    cumulative_.push_back(cumulative_.back() + std::sqrt(counts[item]));
  }
  const double scale = static_cast<double>(sample_size) / cumulative_.back();
  for (double& sum : cumulative_) sum *= scale;
}

// Stratified sampling: draw i falls in [i, i + 1) of the cumulative sum, so repeats are adjacent.
void NegativeSampler::draw(std::mt19937_64& random, std::vector<Candidate>& negatives) const {
  negatives.clear();
  if (items_.size() <= sample_size_) {
    for (const uint32_t item : items_) negatives.push_back({item, 0});
    return;
  }
  auto end = cumulative_.begin() + 1;
  for (size_t draw_index = 0; draw_index < sample_size_; ++draw_index) {
    const double point =
        static_cast<double>(draw_index) + static_cast<double>(random() >> 11U) * 0x1p-53;
    end = std::upper_bound(end, cumulative_.end() - 1, point);
    const uint32_t item = items_[end - cumulative_.begin() - 1];
    if (negatives.empty() || negatives.back().item != item) negatives.push_back({item, 0});
    negatives.back().offset += static_cast<float>(1 / (end[0] - end[-1]));
  }
  for (Candidate& negative : negatives) negative.offset = std::log(negative.offset);
}

void CandidateScorer::set_id_dropout(float rate, uint64_t seed) {
  dropout_threshold_ = static_cast<uint64_t>(rate * 0x1p63) * 2;
  dropout_seed_ = seed | 1U;
}

edgefm_row CandidateScorer::get_item_row(uint32_t item) {
  edgefm_row row = set_->item_rows[item];
  // Multiply-shift hashing, so that an item is the same as a target and as a negative.
  if (row.count == 1 || (item + uint64_t{1}) * dropout_seed_ >= dropout_threshold_) return row;
  item_ids_.assign(row.ids, row.ids + row.count);
  item_ids_[0] = set_->get_unknown_item();
  row.ids = item_ids_.data();
  return row;
}

void CandidateScorer::set_candidates(const float* weights, std::span<const Candidate> candidates) {
  const size_t width = towers_.width();
  stride_ = format::round_up(static_cast<uint32_t>(candidates.size()), kWidthMultiple);
  candidate_layer_.assign(stride_ * width, 0);
  candidate_layer_.resize(stride_ * (width + 1), kMaskedScore);
  for (size_t index = 0; index < candidates.size(); ++index) {
    candidate_layer_[stride_ * width + index] =
        candidates[index].offset + towers_.add_vector(Side::kItem, weights,
                                                      get_item_row(candidates[index].item),
                                                      &candidate_layer_[index * width]);
  }
}

void CandidateScorer::score(const float* weights, const QueryBatch& batch,
                            std::span<const Query> queries) {
  const size_t width = towers_.width();
  query_count_ = queries.size();
  query_vectors_.resize(query_count_ * width);
  scores_.resize(query_count_ * stride_);
  for (size_t index = 0; index < queries.size(); ++index) {
    const Query& query = queries[index];
    if (index == 0 || query.history != queries[index - 1].history) {
      history_vector_.assign(width, 0);
      towers_.add_vector(Side::kQuery, weights, batch.histories[query.history],
                         history_vector_.data());
    }
    float* const vector = &query_vectors_[index * width];
    std::ranges::copy(history_vector_, vector);
    if (query.context.count != 0) towers_.add_vector(Side::kQuery, weights, query.context, vector);
  }
  towers_.kernels().forward_layer(get_layer());
}

LayerView CandidateScorer::get_layer() {
  return {static_cast<ptrdiff_t>(query_count_),
          static_cast<ptrdiff_t>(towers_.width()),
          static_cast<ptrdiff_t>(stride_),
          candidate_layer_.data(),
          query_vectors_.data(),
          scores_.data()};
}

SoftmaxPass::SoftmaxPass(const WeightLayout& layout, const InteractionSet& set)
    : set_(&set), scorer_(layout, set), negative_indices_(set.get_item_count(), kNotDrawn) {}

void SoftmaxPass::find_negative_indices(std::span<const uint32_t> items,
                                        std::vector<uint32_t>& indices) const {
  // Branch-free, as about every fourth item is drawn in a small catalogue.
  size_t count = indices.size();
  indices.resize(count + items.size());
  for (const uint32_t item : items) {
    indices[count] = negative_indices_[item];
    count += negative_indices_[item] != kNotDrawn ? 1 : 0;
  }
  indices.resize(count);
}

void SoftmaxPass::forward(const float* weights, const QueryBatch& batch,
                          const NegativeSampler& sampler, std::mt19937_64& random) {
  for (const Candidate& negative : negatives_) negative_indices_[negative.item] = kNotDrawn;
  sampler.draw(random, negatives_);
  for (uint32_t index = 0; index < negatives_.size(); ++index) {
    negative_indices_[negatives_[index].item] = index;
  }
  if (set_->has_item_features()) scorer_.set_id_dropout(kIdDropoutRate, random());
  scorer_.set_candidates(weights, negatives_);
  scorer_.score(weights, batch, batch.queries);

  maxima_.clear();
  std::vector<uint32_t> masked;
  size_t seen_count = 0;  // the part of `masked` that the queries of one history share
  for (size_t index = 0; index < batch.queries.size(); ++index) {
    const Query& query = batch.queries[index];
    if (index == 0 || query.history != batch.queries[index - 1].history) {
      std::span<const uint32_t> seen = batch.seen_items[query.history];
      if (set_->is_timed) seen = seen.last(std::min(seen.size(), kMaxTimedSeenCount));
      masked.clear();
      find_negative_indices(seen, masked);
      seen_count = masked.size();
    }
    masked.resize(seen_count);
    find_negative_indices(batch.get_targets(query), masked);
    const std::span<float> scores = scorer_.get_scores(index);
    for (const uint32_t negative : masked) scores[negative] = kMaskedScore;
    maxima_.push_back(scorer_.towers().kernels().exponentiate(std::ssize(scores), scores.data()));
  }
}

// Also turns the query's probabilities into the gradients of its negatives' scores.
double SoftmaxPass::add_target_gradients(const float* weights, const QueryBatch& batch,
                                         size_t query, SparseGradient& gradient) {
  Towers& towers = scorer_.towers();
  const size_t width = towers.width();
  const auto query_vector = map_vector(scorer_.get_layer().input + query * width, width);
  auto item_vector = map_vector(item_vector_.data(), width);
  auto probabilities =
      map_vector(scorer_.get_scores(query).data(), scorer_.get_scores(query).size());
  const float negative_sum = probabilities.sum();
  double loss = 0;
  float negative_scale = 0;
  const size_t first = batch.queries[query].first_target;
  for (size_t target = first; target < first + batch.queries[query].target_count; ++target) {
    const edgefm_row row = scorer_.get_item_row(batch.targets[target]);
    item_vector.setZero();
    const float bias = towers.add_vector(Side::kItem, weights, row, item_vector.data());
    const float score = bias + query_vector.dot(item_vector) - maxima_[query];
    const float positive = std::exp(std::clamp(score, -30.0F, 30.0F));
    const float scale = batch.target_weights[target] / (positive + negative_sum);
    const float slope = -scale * negative_sum;
    loss += batch.target_weights[target] * std::log(1 + negative_sum / positive);
    negative_scale += scale;
    map_vector(&query_gradients_[query * width], width) += slope * item_vector;
    item_vector = slope * query_vector;
    towers.add_gradient(Side::kItem, weights, row, item_vector.data(), slope, gradient);
  }
  // If every negative is masked, the scores are all equal and mean nothing.
  probabilities *= maxima_[query] == kMaskedScore ? 0 : negative_scale;
  return loss;
}

void SoftmaxPass::add_query_gradients(const float* weights, const QueryBatch& batch,
                                      SparseGradient& gradient) {
  Towers& towers = scorer_.towers();
  const size_t width = towers.width();
  auto history_gradient = map_vector(item_vector_.data(), width);
  history_gradient.setZero();
  for (size_t index = 0; index < batch.queries.size(); ++index) {
    const Query& query = batch.queries[index];
    float* const query_gradient = &query_gradients_[index * width];
    if (query.context.count != 0) {
      towers.add_gradient(Side::kQuery, weights, query.context, query_gradient, 0, gradient);
    }
    history_gradient += map_vector(query_gradient, width);
    if (index + 1 < batch.queries.size() && batch.queries[index + 1].history == query.history) {
      continue;
    }
    towers.add_gradient(Side::kQuery, weights, batch.histories[query.history],
                        history_gradient.data(), 0, gradient);
    history_gradient.setZero();
  }
}

double SoftmaxPass::backward(const float* weights, const QueryBatch& batch,
                             SparseGradient& gradient) {
  Towers& towers = scorer_.towers();
  const size_t width = towers.width();
  query_gradients_.assign(batch.queries.size() * width, 0);
  item_vector_.resize(width);
  double loss = 0;
  for (size_t query = 0; query < batch.queries.size(); ++query) {
    loss += add_target_gradients(weights, batch, query, gradient);
  }
  const LayerView layer = scorer_.get_layer();
  const size_t bias_start = layer.outputs * width;
  layer_gradient_.resize(bias_start + layer.outputs);
  towers.kernels().backward_layer(layer, layer_gradient_.data(), layer.input);
  for (size_t index = 0; index < negatives_.size(); ++index) {
    towers.add_gradient(Side::kItem, weights, scorer_.get_item_row(negatives_[index].item),
                        &layer_gradient_[index * width], layer_gradient_[bias_start + index],
                        gradient);
  }
  map_vector(query_gradients_.data(), query_gradients_.size()) +=
      map_vector(layer.input, query_gradients_.size());
  add_query_gradients(weights, batch, gradient);
  return loss;
}

}  // namespace edgefm::fm
