// The MLP for ranking. The first layer is linear before its activation, so the contributions of the
// context and of each candidate are computed separately.
#pragma once

#include "kernels/mlp/mlp.h"
#include "kernels/ranking/ranking_kernel_table.h"

namespace edgefm::runtime::EDGEFM_ISA {

EDGEFM_INLINE bool has_mlp(const ModelState& model) {
  return is_part_enabled(EDGEFM_PART_MLP) && model.has_mlp();
}

// The scratch vectors of up to kMaxLayerRows candidates.
class MlpTile {
 public:
  EDGEFM_INLINE MlpTile(const ModelState& model, void* scratch)
      : model_(model), layout_(model), scratch_(scratch) {}

  static EDGEFM_INLINE uint32_t capacity(const RankJob& job) {
    return job.has_batch_scratch && has_mlp(job.model) ? kMaxLayerRows : 1;
  }

  EDGEFM_INLINE RowVectors row(uint32_t r) const { return {layout_, scratch_, r}; }
  EDGEFM_INLINE uint32_t get_padded_unit_count() const {
    return format::padded(model_.layers->outputs());
  }

  // Computes the first layer's pre-activation, including the bias.
  __attribute__((noinline)) void run_first_layer(uint32_t rows) const {
    run_rows({0, LayerOutput::kPreActivation}, rows);
  }

  // Computes the first layer from looked-up embeddings, adds the context's contribution, and
  // applies the activation.
  void merge_computed_first_layer(const Context& context, uint32_t rows) const {
    run_first_layer(rows);
    const float* bias =
        get_first_layer_units() + size_t{format::kUnitBias} * get_padded_unit_count();
    for (uint32_t r = 0; r < rows; ++r) {
      const float* partial_score = row(r).hidden;
      merge_first_layer(context, r, [&](size_t d, const Floats& shared) EDGEFM_INLINE_LAMBDA {
        return add(shared, sub(load_floats(partial_score + d), load_floats(bias + d)));
      });
    }
  }

  // Adds the context's contribution to that of item `index`, which the catalogue stores, and
  // applies the activation.
  EDGEFM_INLINE void merge_stored_first_layer(const Context& context, const CatalogueView& items,
                                              uint32_t index, uint32_t r) const {
    const Floats scale = splat(items.item_scales[index]);
    const float* const unit_scales = items.unit_scales;
    with_precision(items.precision, [&](auto tag) EDGEFM_INLINE_LAMBDA {
      const uint8_t* stored = items.first_layer + size_t{index} * format::count_factor_bytes(
                                                                      tag, get_padded_unit_count());
      merge_first_layer(context, r, [&](size_t d, const Floats& shared) EDGEFM_INLINE_LAMBDA {
        return mul_add(load_stored<tag>(stored, d), mul(scale, load_floats(unit_scales + d)),
                       shared);
      });
    });
  }

  // Adds the MLP's term to each score.
  EDGEFM_INLINE void add_later_layers(uint32_t rows, float* scores) const {
    for (uint32_t layer = 1; layer < model_.layer_count; ++layer)
      run_rows({static_cast<uint16_t>(layer)}, rows);
    for (uint32_t r = 0; r < rows; ++r) scores[r] += run_head(model_, row(r));
  }

 private:
  EDGEFM_INLINE const float* get_first_layer_units() const {
    return model_.at<float>(model_.layers->units());
  }

  EDGEFM_INLINE void run_rows(LayerStep step, uint32_t rows) const {
    run_layer_on_rows(model_, step, row(0), layout_.size, rows);
  }

  // `total(d, context_contribution)` returns the pre-activations of units [d, d + kLanes).
  template <typename Total>
  EDGEFM_INLINE void merge_first_layer(const Context& context, uint32_t r,
                                       const Total& total) const {
    float* const hidden = row(r).hidden;
    const float* const shared = context.hidden;
    const bool is_relu = model_.layers->activation() == format::Activation::Relu;
    const Floats floor = splat(is_relu ? 0 : -__builtin_huge_valf());
    for_each_padded_vector(get_padded_unit_count(), [&](size_t d) EDGEFM_INLINE_LAMBDA {
      store_floats(hidden + d, max(total(d, load_floats(shared + d)), floor));
    });
    if (!is_relu) activate(*model_.layers, get_first_layer_units(), hidden);
  }

  const ModelState& model_;
  PooledScratch layout_;
  void* scratch_;
};

inline float look_up_context_embeddings(const ModelState& model, const edgefm_row& row,
                                        void* scratch, float* sums, float* hidden) {
  const MlpTile tile(model, scratch);
  const RowVectors vectors = tile.row(0);
  const float partial_score = look_up_embeddings(model, row, vectors);
  const auto copy_vector = [](const float* from, uint32_t width, float* to) EDGEFM_INLINE_LAMBDA {
    for (uint32_t d = 0; d < width; d += kLanes) store_floats(to + d, load_floats(from + d));
  };
  copy_vector(vectors.sums, model.sums_width, sums);
  if (has_mlp(model) && is_finite(partial_score)) {
    tile.run_first_layer(1);
    copy_vector(vectors.hidden, tile.get_padded_unit_count(), hidden);
  }
  return partial_score;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
