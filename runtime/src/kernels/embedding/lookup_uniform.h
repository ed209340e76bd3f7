// The fast path of lookup_generic.h for a uniform DeepFM and one known id per field. It keeps the
// FM sums in registers: for a small MLP, accumulating them in scratch costs more than the layers.
// Only back ends that specialize use it.
#pragma once

#include "kernels/embedding/lookup_generic.h"
#include "kernels/fm/fm.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Requires one FM group, no lists, and tables of equal width and precision. All must be fixed-point
// if `fixed_point`, and otherwise none. With `fixed_point`, no field is both an input of the first
// layer and tabulated.
inline bool is_uniform_deepfm(const ModelState& model, bool fixed_point) {
  const auto is_supported = [&](const format::Table& table) {
    return table.fixed_point() == fixed_point && table.id_map() == 0;
  };
  const format::Table& first = model.fields->rows();
  bool is_uniform = model.has_mlp() && model.uniform && (model.parts & EDGEFM_PART_LISTS) == 0 &&
                    is_supported(first) && first.folded() == fixed_point && first.width() != 0;
  for (uint32_t i = 0; is_uniform && i < model.field_count; ++i) {
    const format::Field& field = model.fields[i];
    const format::Table& first_layer = field.first_layer();
    is_uniform = field.fm_position() == 0 && field.rows().width() == first.width() &&
                 (first_layer.stride() == 0 ||
                  (is_supported(first_layer) && first_layer.precision() != Precision::Int4 &&
                   (!fixed_point || field.mlp_position() == format::kNone)));
  }
  return is_uniform;
}

// Writes the MLP's input, and sets `terms` to the linear plus FM terms. Returns false if an id is
// unknown.
template <Precision kPrecision, bool kOneHot>
__attribute__((noinline)) bool gather_input(const ModelState& model, const edgefm_row& row,
                                            float* input, float& terms) {
  constexpr uint32_t kVectors = kLanes < 8 ? 8 / kLanes : 1;
  constexpr uint32_t kStep = kVectors * kLanes;
  const uint32_t width = model.fields->rows().width();
  const size_t stride = format::compute_row_stride(kPrecision, width);
  const uint8_t* const weights = model.weights;
  const uint32_t* const end = row.ids + model.field_count;
  float pairs = 0;
  float linear = 0;
  // Iterates backward, so that lanes stored past the end of one field are overwritten by the start
  // of the next.
  uint32_t first = format::round_up(width, kStep);
  do {
    first -= kStep;
    Floats sums[kVectors];
    Floats products[kVectors];
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) sums[v] = products[v] = splat(0);
    linear = 0;
    const format::Field* field = model.fields;
    const uint32_t* id = row.ids;
    const float* values = row.values;
    do {
      if (EDGEFM_UNLIKELY(*id >= field->size())) return false;
      const uint8_t* stored = weights + field->rows().offset() + *id * stride;
      const float value = kOneHot ? 1 : *values++;
      const float weight = format::load_row_linear(stored);
      linear = kOneHot ? linear + weight : mul_add(value, weight, linear);
      const Floats scale = splat(value * format::load_row_scale(kPrecision, stored));
      const uint8_t* factors = offset_factors<kPrecision>(stored, first);
      Floats scaled_factors[kVectors];
      EDGEFM_UNROLL
      for (uint32_t v = 0; v < kVectors; ++v) {
        scaled_factors[v] = mul(load_stored<kPrecision>(factors, v * kLanes), scale);
        products[v] = mul_add(scaled_factors[v], sums[v], products[v]);
        sums[v] = add(sums[v], scaled_factors[v]);
      }
      if (const uint32_t position = field->mlp_position(); position != format::kNone) {
        EDGEFM_UNROLL
        for (uint32_t v = 0; v < kVectors; ++v)
          store_floats(input + first + position + v * kLanes, scaled_factors[v]);
      }
      ++field;
    } while (++id != end);
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v)
      pairs += sum(keep_first_lanes(products[v], count_valid_lanes(width - first, v * kLanes)));
  } while (first != 0);
  clear_padding(input, model.layers->inputs());
  terms = linear + pairs;
  return true;
}

// Sums the first-layer rows of a row whose ids are all known.
class FirstLayerSum {
 public:
  EDGEFM_INLINE FirstLayerSum(const ModelState& model, const edgefm_row& row, float* hidden)
      : weights_(model.weights),
        fields_(model.fields),
        ids_(row.ids),
        values_(row.values),
        hidden_(hidden),
        count_(model.field_count),
        width_(format::padded(model.layers->outputs())) {
    while (count_ > 1 && fields_[count_ - 1].first_layer().stride() == 0) --count_;
  }

  // Processes the units from `first` in groups of kVectors vectors, then the remainder with
  // kVectors / 2.
  template <uint32_t kVectors>
  EDGEFM_INLINE void run(uint32_t first) const {
    for (; first + kVectors * kLanes <= width_; first += kVectors * kLanes) {
      FmSums<kVectors> sums;
      const format::Field* field = fields_;
      const uint32_t* id = ids_;
      do {
        if (const format::Table& table = field->first_layer(); table.stride() != 0)
          add_row(sums, table, id, first);
        ++field;
      } while (++id != ids_ + count_);
      EDGEFM_UNROLL
      for (uint32_t v = 0; v < kVectors; ++v) sums.store(v, hidden_ + first + v * kLanes);
    }
    if constexpr (kVectors * kLanes > format::kBlock) run<kVectors / 2>(first);
  }

 private:
  template <typename Sums>
  EDGEFM_INLINE void add_row(Sums& sums, const format::Table& table, const uint32_t* id,
                             uint32_t first) const {
    const uint8_t* row = weights_ + table.offset() + size_t{*id} * table.stride();
    with_precision(table.precision(), [&](auto tag) EDGEFM_INLINE_LAMBDA {
      if constexpr (tag != Precision::Int4) {
        float scale = format::load_row_scale(tag, row);
        if (values_ != nullptr) scale *= values_[id - ids_];
        sums.template add_scaled<tag>(row, first, scale);
      }
    });
  }

  const uint8_t* weights_;
  const format::Field* fields_;
  const uint32_t* ids_;
  const float* values_;
  float* hidden_;
  uint32_t count_;
  uint32_t width_;
};

inline __attribute__((noinline)) void gather_first_layer(const ModelState& model,
                                                         const edgefm_row& row, float* hidden) {
  FirstLayerSum(model, row, hidden).run<8>(0);
}

EDGEFM_INLINE float look_up_embeddings_uniform(const ModelState& model, const edgefm_row& row,
                                               const RowVectors& vectors) {
  float terms = 0;
  bool gathered = false;
  if (is_in_order(row, model.field_count)) {
    with_precision(model.fields->rows().precision(), [&](auto tag) EDGEFM_INLINE_LAMBDA {
      gathered = row.values == nullptr ? gather_input<tag, true>(model, row, vectors.input, terms)
                                       : gather_input<tag, false>(model, row, vectors.input, terms);
    });
  }
  if (!gathered) return look_up_embeddings(model, row, vectors);
  gather_first_layer(model, row, vectors.hidden);
  return terms;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
