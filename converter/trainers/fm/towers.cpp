#include "trainers/fm/towers.h"

#include <Eigen/Core>
#include <algorithm>

#include "trainers/fm/network.h"

namespace edgefm::fm {

Towers::Towers(const WeightLayout& layout, const InteractionSet& set)
    : kernels_(&select_training_kernels()),
      layout_(&layout),
      shape_(make_kernel_shape(layout, true)),
      has_item_features_(set.has_item_features()),
      width_(layout.width),
      field_vectors_(size_t{layout.fields} * layout.width),
      field_sum_(layout.width) {
  if (layout.architecture != Architecture::kFfm) return;
  for (size_t query = model::kHistoryField; query < set.first_item_feature_field; ++query) {
    for (size_t item = 0; item < layout.fields; ++item) {
      if (!set.is_item_field(static_cast<uint32_t>(item))) continue;
      blocks_.push_back({query * layout.width + item * layout.stride,
                         item * layout.width + query * layout.stride});
    }
  }
  width_ = blocks_.size() * layout.stride;
}

float Towers::gather_field_vectors(const float* weights, const edgefm_row& row) {
  std::ranges::fill(field_vectors_, 0.0F);
  return kernels_->gather_fields(shape_, weights, row, layout_->width, field_vectors_.data());
}

float Towers::add_vector(Side side, const float* weights, const edgefm_row& row, float* vector) {
  if (is_plain_sum(side)) return kernels_->gather_fields(shape_, weights, row, 0, vector);
  const float linear = gather_field_vectors(weights, row);
  if (blocks_.empty()) {
    const auto fields =
        Eigen::MatrixXf::Map(field_vectors_.data(), layout_->width, layout_->fields);
    auto sum = Eigen::VectorXf::Map(field_sum_.data(), layout_->width);
    sum = fields.rowwise().sum();
    Eigen::VectorXf::Map(vector, layout_->width) += sum;
    return linear + (sum.squaredNorm() - fields.squaredNorm()) / 2;
  }
  for (const Block& block : blocks_) {
    const size_t offset = side == Side::kQuery ? block.query_offset : block.item_offset;
    Eigen::VectorXf::Map(vector, layout_->stride) +=
        Eigen::VectorXf::Map(&field_vectors_[offset], layout_->stride);
    vector += layout_->stride;
  }
  return linear;
}

void Towers::add_gradient(Side side, const float* weights, const edgefm_row& row,
                          const float* vector_gradient, float bias_gradient,
                          SparseGradient& gradient) {
  const edgefm_row slots = gradient.assign_slots(row);
  float* const target = gradient.get_all_values();
  if (is_plain_sum(side)) {
    return kernels_->scatter_fields(shape_, vector_gradient, bias_gradient, slots, 0, target);
  }
  if (blocks_.empty()) {
    gather_field_vectors(weights, row);
    auto fields = Eigen::MatrixXf::Map(field_vectors_.data(), layout_->width, layout_->fields);
    auto shared = Eigen::VectorXf::Map(field_sum_.data(), layout_->width);
    shared = Eigen::VectorXf::Map(vector_gradient, layout_->width) +
             bias_gradient * fields.rowwise().sum();
    fields = (-bias_gradient * fields).colwise() + shared;
  } else {
    std::ranges::fill(field_vectors_, 0.0F);
    for (const Block& block : blocks_) {
      const size_t offset = side == Side::kQuery ? block.query_offset : block.item_offset;
      std::copy_n(vector_gradient, layout_->stride, &field_vectors_[offset]);
      vector_gradient += layout_->stride;
    }
  }
  kernels_->scatter_fields(shape_, field_vectors_.data(), bias_gradient, slots, layout_->width,
                           target);
}

void Towers::zero_unused_factors(const InteractionSet& set, Weights& weights) const {
  for (uint32_t feature = 0; !blocks_.empty() && feature < layout_->features; ++feature) {
    const bool is_item = set.is_item_field(set.features.origins[feature].field);
    for (uint32_t part = 0; part < layout_->fields; ++part) {
      if (part != model::kUserField && set.is_item_field(part) != is_item) continue;
      std::fill_n(&weights[layout_->factors(feature) + size_t{part} * layout_->stride],
                  layout_->stride, 0.0F);
    }
  }
}

}  // namespace edgefm::fm
