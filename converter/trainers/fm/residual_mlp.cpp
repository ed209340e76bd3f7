#include "trainers/fm/residual_mlp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace edgefm::fm {
namespace {

// An example is a target, and then its negatives.
constexpr size_t kExampleRowCount = kWidthMultiple;
constexpr size_t kMaxEpochExampleCount = 20000;
constexpr float kResidualLearningRate = 0.5F;

}  // namespace

PairMlp::PairMlp(const WeightLayout& layout, const InteractionSet& set, float dropout,
                 uint64_t seed)
    : set_(&set),
      shape_(make_kernel_shape(layout, true)),
      pass_(select_training_kernels(), layout, kMaxRowCount, dropout, seed),
      query_vectors_(size_t{layout.fields} * layout.width),
      row_vectors_(query_vectors_.size()) {
  for (size_t field = 0; field < layout.fields; ++field) {
    terms_.push_back({&row_vectors_[field * layout.width], field});
  }
}

void PairMlp::set_inputs(const float* weights, const QueryBatch& batch, const Query& query,
                         std::span<const uint32_t> items, size_t first_row) {
  const auto gather_fields = select_training_kernels().gather_fields;
  std::ranges::fill(query_vectors_, 0.0F);
  for (const edgefm_row& row : {batch.histories[query.history], query.context}) {
    gather_fields(shape_, weights, row, shape_.width, query_vectors_.data());
  }
  RowPass terms{};
  terms.term_count = terms_.size();
  terms.terms = terms_.data();
  for (size_t index = 0; index < items.size(); ++index) {
    std::ranges::copy(query_vectors_, row_vectors_.begin());
    gather_fields(shape_, weights, set_->item_rows[items[index]], shape_.width,
                  row_vectors_.data());
    pass_.set_input(first_row + index, terms);
  }
}

ResidualLearner::ResidualLearner(const WeightLayout& layout, const InteractionSet& set,
                                 const QuerySource& source, Weights weights, float dropout,
                                 uint64_t seed)
    : source_(&source),
      weights_(std::move(weights)),
      random_(seed),
      examples_(source.list_examples()),
      batch_(set, source.log()),
      softmax_(layout, set),
      mlp_(layout, set, dropout, random_()),
      optimizer_(layout, kResidualLearningRate) {
  // The model starts as the FM.
  const WeightLayout::Dense& head = layout.layers.back();
  std::fill_n(&weights_[head.start], head.inputs, 0.0F);
}

void ResidualLearner::add_example(size_t query, uint32_t target, float weight) {
  const std::span<const float> probabilities = softmax_.get_probabilities(query);
  std::vector<float> cumulative(probabilities.size());
  std::partial_sum(probabilities.begin(), probabilities.end(), cumulative.begin());
  std::array<uint32_t, kExampleRowCount> items{target};
  for (uint32_t& item : std::span(items).subspan(1)) {
    const float point = cumulative.back() * static_cast<float>(random_() >> 40U) * 0x1p-24F;
    const auto found = std::upper_bound(cumulative.begin(), cumulative.end() - 1, point);
    item = softmax_.negatives()[found - cumulative.begin()].item;
  }
  mlp_.set_inputs(weights_.data(), batch_, batch_.queries[query], items,
                  pending_weights_.size() * kExampleRowCount);
  pending_weights_.push_back(weight);
  if (pending_weights_.size() * kExampleRowCount == PairMlp::kMaxRowCount) update_mlp();
}

void ResidualLearner::update_mlp() {
  const TrainingKernels& kernels = select_training_kernels();
  std::vector<float> slopes(pending_weights_.size() * kExampleRowCount);
  mlp_.pass().forward(weights_.data(), slopes.size(), slopes.data());
  for (size_t example = 0; example < pending_weights_.size(); ++example) {
    const std::span<float> scores(&slopes[example * kExampleRowCount], kExampleRowCount);
    const float weight = pending_weights_[example];
    kernels.exponentiate(kExampleRowCount, scores.data());
    const float sum = std::accumulate(scores.begin(), scores.end(), 0.0F);
    loss_ += weight * std::log(sum / scores[0]);
    for (float& score : scores) score *= weight / sum;
    scores[0] -= weight;
  }
  mlp_.pass().backward(weights_.data(), slopes.size(), slopes.data());
  optimizer_.step(kernels, mlp_.pass(), weights_.data());
  pending_weights_.clear();
}

double ResidualLearner::run_epoch() {
  std::ranges::shuffle(examples_, random_);
  std::span<const uint32_t> remaining = examples_;
  size_t count = 0;
  while (!remaining.empty() && count < kMaxEpochExampleCount) {
    const size_t batch_size = std::min(source_->get_batch_size(), remaining.size());
    source_->fill_batch(remaining.first(batch_size), random_, batch_);
    remaining = remaining.subspan(batch_size);
    if (batch_.queries.empty()) continue;
    softmax_.forward(weights_.data(), batch_, source_->sampler(), random_);
    for (size_t query = 0; query < batch_.queries.size(); ++query, ++count) {
      const size_t target =
          batch_.queries[query].first_target + random_() % batch_.queries[query].target_count;
      add_example(query, batch_.targets[target], batch_.target_weights[target]);
    }
  }
  if (!pending_weights_.empty()) update_mlp();
  return std::exchange(loss_, 0) / static_cast<double>(std::max<size_t>(count, 1));
}

}  // namespace edgefm::fm
