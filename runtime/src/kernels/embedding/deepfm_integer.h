// The kernels of a uniform DeepFM with fixed-point int8 tables. A row of one known id in each field
// is scored in integers, and any other row by the generic kernel.
#pragma once

#include "kernels/embedding/pooled.h"
#include "kernels/mlp/integer_layers.h"

namespace edgefm::runtime::EDGEFM_ISA {

// An embedding that the first layer multiplies.
struct __attribute__((may_alias)) InputRow {
  uint32_t offset;
  uint32_t position;
};

EDGEFM_INLINE uint32_t compute_inverse_multiplier(int32_t max_multiplier) {
  return (0x7FFFU << 16U) / static_cast<uint32_t>(max_multiplier);
}

// The gain for rescale_bytes: `multiplier` over the largest multiplier, whose inverse is given.
EDGEFM_INLINE int16_t compute_input_gain(int32_t multiplier, uint32_t inverse) {
  return static_cast<int16_t>(static_cast<uint32_t>(multiplier) * inverse >> 16U);
}

template <typename Element>
EDGEFM_INLINE void append(Element*& end, const Element& element) {
  ++end;
  // GCC would otherwise increment a copy of `end` in the first store, and copy it back.
  __asm__("" : "+r"(end));
  end[-1] = element;
}

// Writes the listed embeddings to `activations`, as multiples of the largest of their multipliers.
EDGEFM_MLP_STAGE void rescale_inputs(const ModelState& model, const InputRow* input,
                                     const InputRow* end, int32_t max_multiplier,
                                     uint8_t* activations) {
  const uint8_t* const weights = model.weights;
  const uint32_t inverse = compute_inverse_multiplier(max_multiplier);
  const uint32_t width = model.fields->rows().width();
  for (; input != end; ++input) {
    const uint8_t* stored = weights + input->offset;
    uint8_t* codes = activations + input->position;
    const int16_t gain = compute_input_gain(format::load_row_multiplier(stored), inverse);
    // Bytes past the row's width are overwritten by the next field, or have zero weights.
    const uint8_t* const codes_end = codes + width;
    do {
      rescale_bytes(codes, stored, gain);
      stored += 8;
    } while ((codes += 8) < codes_end);
  }
}

// Sets `score` to the bias, linear and FM terms, lists the first-layer table rows, and writes the
// other fields' embeddings to the first layer's input. `row` has one entry of value 1 in each
// field, in order. Returns false if an id is unknown.
EDGEFM_INLINE bool begin_integer_row(const ModelState& model, const edgefm_row& row,
                                     const RowVectors& vectors, IntegerRow& state, float& score) {
  const uint8_t* const weights = model.weights;
  const format::Field* field = model.fields;
  const uint32_t stride = field->rows().stride();
  auto* tables_end = reinterpret_cast<FirstLayerRow*>(vectors.input);
  auto* const inputs = reinterpret_cast<InputRow*>(tables_end + row.count);
  InputRow* inputs_end = inputs;
  int32_t max_multiplier = 1;
  RowSums<Precision::Int8, 1> sums;
  int32_t linear = 0;
  const uint32_t* next = row.ids;
  const uint32_t* const end = next + row.count;
  do {
    const uint32_t id = *next++;
    if (EDGEFM_UNLIKELY(id >= field->size())) return false;
    const uint32_t offset = field->rows().offset() + id * stride;
    const uint8_t* const stored = weights + offset;
    if (field->first_layer().stride() != 0) {
      append(tables_end, find_first_layer_row(weights, field->first_layer(), id));
    } else if (field->mlp_position() != format::kNone) {
      max_multiplier = std::max<int32_t>(max_multiplier, format::load_row_multiplier(stored));
      append(inputs_end, {offset, field->mlp_position()});
    }
    linear += format::load_fixed_point_linear(stored);
    sums.add(stored, stored);
    ++field;
  } while (next != end);
  const uint32_t width = model.fields->rows().width();
  if (row.count <= model.kernels.max_entry_count && width <= kSumLanes) {
    score = sum_score_lanes(combine_fixed_point_sums(model, linear, sums.sum_squares(width)));
  } else {
    float long_score = 0;
    sum_long_row<Precision::Int8, 1>(model, row, long_score);
    score = long_score;
  }
  state.input_multiplier = max_multiplier;
  state.tables_end = tables_end;
  rescale_inputs(model, inputs, inputs_end, max_multiplier, vectors.activations);
  return true;
}

// `row` need not have passed check_row.
EDGEFM_INLINE bool has_one_id_per_field(const ModelState& model, const edgefm_row& row) {
  return !EDGEFM_UNLIKELY(row.ids == nullptr) && is_in_order(row, model.field_count) &&
         (__builtin_expect(row.values == nullptr, 1) ||
          (get_tag(row) == RowTag::kNone && has_unit_values(row)));
}

// The fast row kernel. kBeginRow is begin_integer_row, or its equivalent for other tables.
template <auto kBeginRow>
edgefm_status score_deepfm_row_integer(const ModelState& model, const edgefm_row& row,
                                       void* scratch, Output output, float* score) {
  const RowVectors vectors(PooledScratch(model), scratch, 0);
  IntegerRow state;
  float raw = 0;
  if (EDGEFM_UNLIKELY(!has_one_id_per_field(model, row) ||
                      !kBeginRow(model, row, vectors, state, raw))) {
    return score_row_fallback(model, row, scratch, output, score);
  }
  run_integer_layers<false>(model, vectors, 0, 1, &state, &raw);
  return finalize_score(model, row, raw, output, score);
}

#ifdef EDGEFM_SPECIALIZE
template <auto kBeginRow>
edgefm_status score_deepfm_batch_integer(const ModelState& model, const edgefm_row* rows,
                                         size_t count, void* scratch, Output output,
                                         float* scores) {
  constexpr uint32_t kRows = PooledScratch::kBatchRows;
  const PooledScratch layout(model);
  const RowVectors first_row(layout, scratch, 0);
  const size_t prefetch_end = should_prefetch(model) ? count : 0;
  for (size_t next = 0; next < count;) {
    size_t indices[kRows];
    IntegerRow states[kRows];
    float raw[kRows];
    uint32_t size = 0;
    for (; size < kRows && next < count; ++next) {
      if (next + kRows < prefetch_end) prefetch_rows(model, rows[next + kRows]);
      const RowVectors vectors = first_row.offset_by(size_t{size} * layout.size);
      if (has_one_id_per_field(model, rows[next]) &&
          kBeginRow(model, rows[next], vectors, states[size], raw[size])) {
        indices[size++] = next;
      } else if (const edgefm_status status =
                     score_row_fallback(model, rows[next], vectors.sums, output, &scores[next])) {
        return status;
      }
    }
    run_integer_layers<true>(model, first_row, layout.size, size, states, raw);
    for (uint32_t r = 0; r < size; ++r) {
      if (const edgefm_status status =
              finalize_score(model, rows[indices[r]], raw[r], output, &scores[indices[r]]))
        return status;
    }
  }
  return EDGEFM_OK;
}
#endif

}  // namespace edgefm::runtime::EDGEFM_ISA
