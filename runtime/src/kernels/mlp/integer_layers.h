// The layers of an MLP over fixed-point embeddings, in integers; format::IntegerLayer states the
// preconditions. A row's activations share one float scale, so floats cost a few operations for
// each layer and none for each unit, except in the last layer.
#pragma once

#include <algorithm>

#include "kernels/embedding/lookup_generic.h"
#include "kernels/fm/fm_sums.h"
#include "kernels/mlp/int8_products.h"

namespace edgefm::runtime::EDGEFM_ISA {

// A row of a first-layer table.
struct __attribute__((may_alias)) FirstLayerRow {
  uint32_t offset;
  int32_t multiplier;  // in [0, 65535]
};

EDGEFM_INLINE FirstLayerRow find_first_layer_row(const uint8_t* weights, const format::Table& table,
                                                 uint32_t id) {
  const uint32_t offset = format::compute_row_offset<false>(weights, table, id);
  return {offset, static_cast<uint16_t>(format::load_row_multiplier(weights + offset))};
}

EDGEFM_INLINE FirstLayerRow read_and_advance(const FirstLayerRow*& next) {
#if defined(EDGEFM_MICROCONTROLLER) && defined(__thumb2__)
  // GCC takes three instructions for this.
  FirstLayerRow row;
  __asm__("ldrd %0, %1, [%2], #8"
          : "=r"(row.offset), "=r"(row.multiplier), "+r"(next)
          : "m"(*next));
  return row;
#else
  return *next++;
#endif
}

// One row's progress through the layers.
struct IntegerRow {
  int32_t input_multiplier;         // of the first layer's dot products
  const FirstLayerRow* tables_end;  // of the list at the start of RowVectors::input
  int32_t max_activation;
  float inverse_scale;  // the integer that stands for an activation of 1
};

// On Cortex-M, a stage that is inlined shares too few registers with the others.
#ifdef EDGEFM_MICROCONTROLLER
#define EDGEFM_MLP_STAGE inline __attribute__((noinline))
#else
#define EDGEFM_MLP_STAGE EDGEFM_INLINE
#endif

EDGEFM_INLINE IntVector max_ints(IntVector a, IntVector b) { return a > b ? a : b; }

// `exponent` is in [0, 126].
EDGEFM_INLINE float compute_inverse_power_of_two(uint32_t exponent) {
  return bit_cast<float>((127 - exponent) << 23U);
}

// Adds the biases and the table rows to the first layer's dot products.
class FirstLayerTotals {
 public:
  EDGEFM_INLINE FirstLayerTotals(const ModelState& model, const format::IntegerLayer& constants,
                                 const RowVectors& vectors, const IntegerRow& row)
      : column_(model.weights),
        biases_(constants.get_biases()),
        // The sums of the weights are the array that precedes `constants`.
        weight_sums_(reinterpret_cast<const int32_t*>(&constants) -
                     format::padded(model.layers->outputs())),
        totals_(reinterpret_cast<int32_t*>(vectors.hidden)),
        totals_end_(totals_ + constants.live_unit_count),
        tables_(reinterpret_cast<const FirstLayerRow*>(vectors.input)),
        tables_end_(row.tables_end),
        multiplier_(row.input_multiplier) {}

  // Takes the units in steps of kUnits, and then the remainder with kUnits / 2. Returns the largest
  // total, or 0 if that is larger.
  template <uint32_t kUnits>
  EDGEFM_INLINE int32_t run() {
    while (kUnits <= format::kBlock ? totals_ != totals_end_
                                    : totals_end_ - totals_ >= ptrdiff_t{kUnits}) {
      add_units<kUnits / kIntLanes>();
      column_ += kUnits;
      biases_ += kUnits;
      weight_sums_ += kUnits;
      totals_ += kUnits;
    }
    if constexpr (kUnits > format::kBlock) return run<kUnits / 2>();
    return reduce_max_int(maxima_);
  }

 private:
  template <uint32_t kVectors>
  EDGEFM_INLINE void add_units() {
    IntVector sums[kVectors];
    EDGEFM_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      IntVector dots = load_ints(totals_ + v * kIntLanes);
      if constexpr (kUnsignedInputs)
        dots = multiply_add_ints(load_ints(weight_sums_ + v * kIntLanes), -128, dots);
      sums[v] = multiply_add_ints(dots, multiplier_, load_ints(biases_ + v * kIntLanes));
    }
    for (const FirstLayerRow* next = tables_; next != tables_end_;) {
      const FirstLayerRow table = read_and_advance(next);
      add_scaled_bytes(sums, column_ + table.offset, table.multiplier);
    }
    EDGEFM_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      store_ints(totals_ + v * kIntLanes, sums[v]);
      maxima_ = max_ints(maxima_, sums[v]);
    }
  }

  const uint8_t* column_;
  const int32_t* biases_;
  const int32_t* weight_sums_;
  int32_t* totals_;
  const int32_t* totals_end_;
  const FirstLayerRow* tables_;
  const FirstLayerRow* tables_end_;
  int32_t multiplier_;
  IntVector maxima_{};
};

EDGEFM_MLP_STAGE void finish_first_layer(const ModelState& model,
                                         const format::IntegerLayer& constants,
                                         const RowVectors& vectors, IntegerRow& row) {
  row.max_activation = FirstLayerTotals(model, constants, vectors, row).run<kMaxTableUnits>();
  row.inverse_scale = constants.inverse_scale;
}

// Adds the biases to the dot products of a layer after the first. Where floats are in hardware,
// finish_last_layer is cheaper for the last one.
EDGEFM_INLINE void add_layer_biases(const format::IntegerLayer& constants, int32_t* totals,
                                    IntegerRow& row) {
  // A bias of 1 is worth `gain * 2^exponent` in the dot products, with a gain of 15 bits. If the
  // exponent is positive, the dot products are shifted instead, so that the sums fit 32 bits.
  row.inverse_scale *= constants.inverse_scale;
  const auto bits = bit_cast<uint32_t>(constants.bias_unit * row.inverse_scale);
  const auto gain = static_cast<int32_t>((bits >> 9U & 0x3FFFU) | 0x4000U);
  const int32_t exponent = static_cast<int32_t>(bits >> 23U & 0xFFU) - (127 + 14);
  const int32_t bias_shift = std::clamp<int32_t>(-exponent, 0, 31);
  const int32_t dot_shift = std::clamp<int32_t>(exponent, 0, 31);
  if (EDGEFM_UNLIKELY(exponent > 0))
    row.inverse_scale *= compute_inverse_power_of_two(static_cast<uint32_t>(exponent));
  IntVector maxima{};
  constexpr size_t kStep = kSpecialize ? format::kBlock : kIntLanes;
  const int32_t* biases = constants.get_biases();
  const int32_t* const end = totals + constants.live_unit_count;
  do {
    EDGEFM_UNROLL
    for (size_t i = 0; i < kStep; i += kIntLanes) {
      const IntVector bias =
          multiply_add_ints(load_ints(biases + i), gain, IntVector{}) >> bias_shift;
      const IntVector sum =
          bit_cast<IntVector>(bit_cast<UnsignedIntVector>(load_ints(totals + i) >> dot_shift) +
                              bit_cast<UnsignedIntVector>(bias));
      maxima = max_ints(maxima, sum);
      store_ints(totals + i, sum);
    }
    biases += kStep;
  } while ((totals += kStep) != end);
  row.max_activation = reduce_max_int(maxima);
}

// Applies ReLU to `count` totals, and rounds them to 7 bits over the row's own range.
EDGEFM_INLINE void quantize_activations(const int32_t* totals, uint32_t count, IntegerRow& row,
                                        uint8_t* codes) {
  // Leaves at most 15 bits of the maximum. The gain then has 7 to 14 bits.
  const int32_t shift = 17 - __builtin_clz(static_cast<uint32_t>(row.max_activation) | 0x4000U);
  const auto gain = static_cast<int32_t>(
      (127U << 15U) / ((static_cast<uint32_t>(row.max_activation >> shift) | 255U) + 1));
  row.inverse_scale *=
      static_cast<float>(gain) * compute_inverse_power_of_two(static_cast<uint32_t>(15 + shift));
  const uint8_t* const end = codes + count;
  do {
    IntVector rounded[kUnitStep / kIntLanes];
    EDGEFM_UNROLL
    for (size_t v = 0; v < kUnitStep / kIntLanes; ++v) {
      const IntVector activations = max_ints(load_ints(totals + v * kIntLanes), IntVector{});
      rounded[v] = multiply_fraction(activations >> shift, gain);
    }
    store_codes(codes, rounded);
    totals += kUnitStep;
  } while ((codes += kUnitStep) != end);
}

// Returns kReluGain times max(x, 0). An FPU without vectors has no maximum, but an absolute value.
constexpr float kReluGain = kHasIntVectors ? 1 : 2;
EDGEFM_INLINE Floats apply_relu(const Floats& x) {
  if constexpr (kHasIntVectors) return max(x, splat(0));
  float lanes[kLanes];
  store_floats(lanes, x);
  EDGEFM_UNROLL
  for (float& lane : lanes) lane += __builtin_fabsf(lane);
  return load_floats(lanes);
}

// Returns the head's dot product with ReLU(`scale` * totals + `bias_gain` * the layer's biases).
// With software floats, the totals include the biases and `bias_gain` is 0.
EDGEFM_INLINE float finish_last_layer(const ModelState& model, const format::Layer& layer,
                                      const int32_t* totals, uint32_t count, float scale,
                                      float bias_gain) {
  const float* head = model.at<float>(model.head);
  if constexpr (kSoftFloats) {
    float positive_total = 0;
    for (const int32_t* const end = totals + count; totals != end; ++totals, ++head) {
      if (*totals > 0) positive_total += static_cast<float>(*totals) * *head;
    }
    return positive_total * scale;
  }
  const float* biases =
      model.at<float>(layer.units()) + size_t{format::kUnitBias} * format::padded(layer.outputs());
  const int32_t* const end = totals + count;
  constexpr size_t kStep = kSpecialize ? format::kBlock : kLanes;
  Floats total = splat(0);
  do {
    EDGEFM_UNROLL
    for (size_t d = 0; d < kStep; d += kLanes) {
      const Floats inputs = mul_add(widen_int32(totals + d), splat(scale),
                                    mul(load_floats(biases + d), splat(bias_gain)));
      total = mul_add(apply_relu(inputs), load_floats(head + d), total);
    }
    head += kStep;
    biases += kStep;
  } while ((totals += kStep) != end);
  return sum(total) * (1 / kReluGain);
}

// Runs the layers on `row_count` rows whose vectors lie `row_bytes` apart, and adds the MLP's term
// to `scores`. The first layer's inputs are in `first_row.activations`.
template <bool kBatch>
EDGEFM_INLINE void run_integer_layers(const ModelState& model, const RowVectors& first_row,
                                      size_t row_bytes, uint32_t row_count, IntegerRow* rows,
                                      float* scores) {
  auto* totals = reinterpret_cast<int32_t*>(first_row.hidden);
  auto* spare = reinterpret_cast<int32_t*>(first_row.input);
  const format::Layer* layer = model.layers;
  const format::IntegerLayer* constants = &format::get_integer_layer(model.weights, *layer);
  Int8Operands operands{first_row.activations, totals, nullptr, format::padded(layer->inputs()),
                        constants->live_unit_count};
  multiply_int8_rows<kBatch>(model, *layer, operands, row_count, row_bytes);
  for (uint32_t r = 0; r < row_count; ++r)
    finish_first_layer(model, *constants, first_row.offset_by(r * row_bytes), rows[r]);
  // The totals of a first layer that is also the last include its biases and its scale.
  float bias_gain = 0;
  float layer_inverse_scale = 1;
  for (uint32_t remaining = model.layer_count - 1; remaining != 0;) {
    for (uint32_t r = 0; r < row_count; ++r) {
      quantize_activations(offset_by_rows(totals, r, row_bytes), operands.unit_count, rows[r],
                           offset_by_rows(first_row.activations, r, row_bytes));
    }
    constants = &format::get_integer_layer(model.weights, *++layer);
    std::swap(totals, spare);
    operands.dots = totals;
    operands.list = reinterpret_cast<uint32_t*>(spare);
    operands.input_count = operands.unit_count;
    operands.unit_count = constants->live_unit_count;
    multiply_int8_rows<kBatch>(model, *layer, operands, row_count, row_bytes);
    if (--remaining == 0 && !kSoftFloats) {
      bias_gain = 1;
      layer_inverse_scale = constants->inverse_scale;
      break;
    }
    for (uint32_t r = 0; r < row_count; ++r)
      add_layer_biases(*constants, offset_by_rows(totals, r, row_bytes), rows[r]);
  }
  for (uint32_t r = 0; r < row_count; ++r) {
    scores[r] +=
        finish_last_layer(model, *layer, offset_by_rows(totals, r, row_bytes), operands.unit_count,
                          1 / (rows[r].inverse_scale * layer_inverse_scale), bias_gain);
  }
}

}  // namespace edgefm::runtime::EDGEFM_ISA
