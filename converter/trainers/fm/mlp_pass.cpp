#include "trainers/fm/mlp_pass.h"

#include <Eigen/Core>
#include <algorithm>

namespace edgefm::fm {
namespace {

constexpr size_t kMaskOffsetCount = 4096;

Eigen::Map<Eigen::ArrayXf> map_floats(float* values, size_t size) {
  return {values, static_cast<Eigen::Index>(size)};
}

using FactorBlock = Eigen::Array<float, kWidthMultiple, 1>;

}  // namespace

MlpPass::MlpPass(const TrainingKernels& kernels, const WeightLayout& layout, size_t max_rows,
                 float dropout, uint64_t seed)
    : kernels_(&kernels),
      layout_(&layout),
      gradient_(layout.size - layout.mlp()),
      kept_scale_(1 / (1 - dropout)),
      random_(seed) {
  size_t widest = 0;
  for (const WeightLayout::Dense& layer : layout.layers) {
    activations_.emplace_back(max_rows * layer.inputs);
    widest = std::max<size_t>(widest, layer.outputs);
  }
  activations_.emplace_back(max_rows);
  scratch_.resize(max_rows * widest);
  if (dropout == 0) return;
  masks_.resize(kMaskOffsetCount + widest, kept_scale_);
  std::fill_n(masks_.begin(), static_cast<size_t>(dropout * static_cast<float>(masks_.size())), 0);
  std::shuffle(masks_.begin(), masks_.end(), random_);
}

void MlpPass::set_input(size_t row, const RowPass& pass) {
  const size_t width = layout_->width;
  std::fill_n(input(row), layout_->fields * width, 0.0F);
  for (size_t term = 0; term < pass.term_count; ++term) {
    const TermView view = pass.terms[term];
    float* sum = input(row) + view.field * width;
    for (size_t d = 0; d < width; d += kWidthMultiple) {
      FactorBlock::Map(sum + d) += FactorBlock::Map(view.factors + d);
    }
  }
}

void MlpPass::add_input_gradient(size_t row, RowPass& pass) {
  const size_t width = layout_->width;
  const float scale = pass.scale;
  for (size_t term = 0; term < pass.term_count; ++term) {
    const float* own = input(row) + pass.terms[term].field * width;
    float* total = pass.gradients + term * width;
    for (size_t d = 0; d < width; d += kWidthMultiple) {
      FactorBlock::Map(total + d) = scale * FactorBlock::Map(total + d) + FactorBlock::Map(own + d);
    }
  }
  pass.scale = 1;
}

LayerView MlpPass::view(size_t index, const float* weights, size_t rows) {
  const WeightLayout::Dense& layer = layout_->layers[index];
  return {static_cast<ptrdiff_t>(rows),
          layer.inputs,
          layer.outputs,
          weights + layer.start,
          activations_[index].data(),
          activations_[index + 1].data()};
}

void MlpPass::forward(const float* weights, size_t rows, float* scores) {
  for (size_t index = 0; index < layout_->layers.size(); ++index) {
    const LayerView layer = view(index, weights, rows);
    kernels_->forward_layer(layer);
    if (index + 1 == layout_->layers.size()) break;
    auto output = map_floats(layer.output, rows * layer.outputs);
    output = output.max(0.0F);
    for (size_t row = 0; !masks_.empty() && row < rows; ++row) {
      map_floats(layer.output + row * layer.outputs, layer.outputs) *=
          map_floats(&masks_[random_() % kMaskOffsetCount], layer.outputs);
    }
  }
  map_floats(scores, rows) += map_floats(activations_.back().data(), rows);
}

// Each layer's input is overwritten with its gradient, after the weight gradient has been computed.
void MlpPass::backward(const float* weights, size_t rows, const float* slopes) {
  std::copy_n(slopes, rows, activations_.back().begin());
  for (size_t index = layout_->layers.size(); index-- > 0;) {
    const LayerView layer = view(index, weights, rows);
    kernels_->backward_layer(layer, &gradient_[layout_->layers[index].start - layout_->mlp()],
                             index == 0 ? layer.input : scratch_.data());
    if (index == 0) break;
    // A unit that is off or dropped is exactly 0. Eigen's select() would branch on each; this
    // makes a factor of 0 or kept_scale_ in vector arithmetic.
    auto units = map_floats(layer.input, rows * layer.inputs);
    units = map_floats(scratch_.data(), units.size()) * (units * 1e30F).min(kept_scale_);
  }
}

}  // namespace edgefm::fm
