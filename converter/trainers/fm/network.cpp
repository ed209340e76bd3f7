#include "trainers/fm/network.h"

#include <algorithm>

namespace edgefm::fm {
namespace {

// An MLP needs large batches for speed. Otherwise, a few rows let the processor overlap their
// dependency chains. Small data sets use smaller batches, so that an epoch has enough updates.
size_t choose_batch_size(const WeightLayout& layout, size_t row_count) {
  if (layout.layers.empty()) return std::clamp<size_t>(row_count / 4096, 1, 4);
  return std::clamp<size_t>(row_count / 256 * 8, 8, 64);
}

}  // namespace

const TrainingKernels& select_training_kernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return kAvx2TrainingKernels;
#endif
  return kBaselineTrainingKernels;
}

KernelShape make_kernel_shape(const WeightLayout& layout, bool pooled) {
  return {layout.width, layout.architecture == Architecture::kFfm ? layout.stride : 0,
          layout.fields, layout.linear(0), pooled};
}

Network::Network(const TrainingKernels& kernels, const WeightLayout& layout,
                 const Examples& examples, float dropout, uint64_t seed)
    : kernels_(&kernels),
      examples_(&examples),
      shape_(make_kernel_shape(layout, examples.pooled)),
      bias_(layout.bias()),
      batch_size_(choose_batch_size(layout, examples.rows.size())),
      passes_(batch_size_) {
  if (!layout.layers.empty()) mlp_.emplace(kernels, layout, batch_size_, dropout, seed);
}

void Network::PassStorage::reserve_entries(size_t entries, size_t width) {
  terms.resize(entries);
  steps.resize(entries);
  floats.assign(2 * entries * width, 0);
  view.terms = terms.data();
  view.steps = steps.data();
  view.gradients = floats.data();
  view.term_storage = floats.data() + entries * width;
}

void Network::forward(const float* weights, const uint32_t* rows, size_t count, float* scores) {
  row_count_ = count;
  for (size_t index = 0; index < count; ++index) {
    PassStorage& storage = passes_[index];
    RowPass& pass = storage.view;
    pass.row = examples_->rows[rows[index]];
    if (pass.row.count > storage.terms.size())
      storage.reserve_entries(pass.row.count, shape_.width);
    scores[index] = weights[bias_] + kernels_->score_row(shape_, weights, pass);
    if (mlp_) mlp_->set_input(index, pass);
  }
  if (mlp_) mlp_->forward(weights, count, scores);
}

void Network::backward(const float* weights, const float* slopes) {
  if (mlp_) mlp_->backward(weights, row_count_, slopes);
  for (size_t index = 0; index < row_count_; ++index) {
    RowPass& pass = passes_[index].view;
    pass.slope = pass.scale = slopes[index];
    if (mlp_) mlp_->add_input_gradient(index, pass);
  }
}

}  // namespace edgefm::fm
