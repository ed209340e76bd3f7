// The first stage of deepfm_integer.h, for a uniform model with mixed-width tables.
#pragma once

#include "kernels/embedding/deepfm_integer.h"
#include "kernels/mixed/fm_mixed.h"

namespace edgefm::runtime::EDGEFM_ISA {

// An embedding that the first layer multiplies. A plain row's factors are those of an 8-bit row.
struct __attribute__((may_alias)) MixedInputRow {
  uint32_t offset;  // of the factors
  uint16_t position;
  uint8_t code;
  int8_t multiplier;
};
static_assert(sizeof(MixedInputRow) == sizeof(InputRow));

EDGEFM_INLINE MixedInputRow find_input_row(const uint8_t* weights, const format::Field& field,
                                           uint32_t id) {
  const format::Table& table = field.rows();
  const auto position = static_cast<uint16_t>(field.mlp_position());
  if (!format::is_mixed(table)) {
    const uint32_t offset = format::compute_row_offset<false>(weights, table, id);
    return {offset, position, format::kEightBits,
            static_cast<int8_t>(format::load_row_multiplier(weights + offset))};
  }
  const MixedRow mixed(weights + table.offset(), table.width(), id);
  return {static_cast<uint32_t>(mixed.get_factors() - weights), position,
          static_cast<uint8_t>(mixed.get_code()), static_cast<int8_t>(mixed.get_multiplier())};
}

// Prepares the MLP's input, as begin_integer_row does.
EDGEFM_MLP_STAGE void gather_mixed_input(const ModelState& model, const uint32_t* ids,
                                         const RowVectors& vectors, IntegerRow& row) {
  auto* const tables = reinterpret_cast<FirstLayerRow*>(vectors.input);
  auto* const inputs = reinterpret_cast<MixedInputRow*>(tables + model.field_count);
  uint32_t table_count = 0;
  uint32_t input_count = 0;
  int32_t max_multiplier = 1;
  for (uint32_t i = 0; i < model.field_count; ++i) {
    const format::Field& field = model.fields[i];
    if (field.first_layer().stride() != 0)
      tables[table_count++] = find_first_layer_row(model.weights, field.first_layer(), ids[i]);
    if (field.mlp_position() == format::kNone) continue;
    const MixedInputRow input = inputs[input_count++] =
        find_input_row(model.weights, field, ids[i]);
    max_multiplier = std::max<int32_t>(max_multiplier, input.multiplier);
  }
  row.input_multiplier = max_multiplier;
  row.tables_end = tables + table_count;

  const uint32_t inverse = compute_inverse_multiplier(max_multiplier);
  const uint32_t width = model.fields->rows().width();
  for (const MixedInputRow* input = inputs; input != inputs + input_count; ++input) {
    const uint8_t* const stored = model.weights + input->offset;
    uint8_t* const codes = vectors.activations + input->position;
    const int16_t gain = compute_input_gain(input->multiplier, inverse);
    const uint32_t code = input->code;
    for (uint32_t d = 0; d < width; d += kMinExpansionCount) {
      ExpandedFactors<kMinExpansionCount> expanded;
      expand_factors(stored + compute_factor_offset(d, code), code, kMinExpansionCount,
                     expanded.factors);
      rescale_bytes(codes + d, expanded.factors, gain);
      if (kMinExpansionCount > 8 && d + 8 < width)
        rescale_bytes(codes + d + 8, expanded.factors + 8, gain);
    }
  }
}

// As begin_integer_row.
EDGEFM_INLINE bool begin_mixed_row(const ModelState& model, const edgefm_row& row,
                                   const RowVectors& vectors, IntegerRow& state, float& score) {
  ScoreLanes lanes;
  if (kSpecialize && model.fields->rows().width() <= kSumLanes &&
      compute_fm_mixed<false, 1>(model, {row.ids, nullptr, nullptr, row.count}, lanes)) {
    score = sum_score_lanes(lanes);
  } else if (!sum_long_row<Precision::Int8, 1, MixedEntries>(model, row, score)) {
    return false;
  }
  gather_mixed_input(model, row.ids, vectors, state);
  return true;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
