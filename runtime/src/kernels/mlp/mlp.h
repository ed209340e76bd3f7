// The MLP, for one row or for tiles of rows that share each weight load. Both forms apply the same
// operations in the same order, so a row's score does not depend on its batch.
//
// A back end that defines EDGEFM_SPECIALIZE also provides
// get_nonzero_mask, which returns one bit for each of kLanes floats, set unless all bits of that
// float are zero.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/embedding/lookup_generic.h"
#include "kernels/fm/fm.h"
#include "kernels/mlp/activations.h"
#include "kernels/mlp/int8_products.h"

namespace edgefm::runtime::EDGEFM_ISA {

// An input is approximately offset + scale * its quantized byte.
struct QuantizationParams {
  float offset;
  float scale;
};

// Dynamic quantization over each row's own range, so nothing saturates and no calibration is
// needed. The rows are interleaved at each step to overlap their latencies. Inputs that follow a
// ReLU get 7 bits and no offset, so that zero stays zero and any two products fit 16 bits.
template <uint32_t kRows>
__attribute__((noinline)) std::array<QuantizationParams, kRows> quantize(
    const float* x, size_t width, size_t row_bytes, bool follows_relu, uint8_t* bytes) {
  const auto compute_bounds = [&](Elements(&bounds)[kRows],
                                  const auto& select_bound) EDGEFM_INLINE_LAMBDA {
    EDGEFM_UNROLL
    for (Elements& start : bounds) start = constant<Elements>(0);
    for_each_padded_vector<kElementCount>(width, [&](size_t d) EDGEFM_INLINE_LAMBDA {
      EDGEFM_UNROLL
      for (uint32_t r = 0; r < kRows; ++r)
        bounds[r] = select_bound(load_elements(offset_by_rows(x, r, row_bytes) + d), bounds[r]);
    });
  };
  std::array<QuantizationParams, kRows> params{};
  Elements bounds[kRows];
  if (!follows_relu) {
    compute_bounds(bounds, [](const Elements& a, const Elements& b)
                               EDGEFM_INLINE_LAMBDA { return min(b, a); });
    EDGEFM_UNROLL
    for (uint32_t r = 0; r < kRows; ++r) params[r].offset = reduce_min(bounds[r]);
  }
  compute_bounds(
      bounds, [](const Elements& a, const Elements& b) EDGEFM_INLINE_LAMBDA { return max(a, b); });
  const float max_code = follows_relu ? 127 : 255;
  const float inverse_max_code = follows_relu ? 1.0F / 127 : 1.0F / 255;
  float gains[kRows];
  float offsets[kRows];
  EDGEFM_UNROLL
  for (uint32_t r = 0; r < kRows; ++r) {
    const float range = max(reduce_max(bounds[r]) - params[r].offset, 0x1p-60F);
    gains[r] = max_code / range;
    offsets[r] = mul_add(-params[r].offset, gains[r], 0.5F);
    // After an overflow every output is NaN, which activations and later layers propagate.
    params[r].scale = mul_add(range, inverse_max_code, propagate_non_finite(range));
  }
  for_each_padded_vector(width, [&](size_t d) EDGEFM_INLINE_LAMBDA {
    EDGEFM_UNROLL
    for (uint32_t r = 0; r < kRows; ++r) {
      store_quantized(offset_by_rows(bytes, r, row_bytes) + d,
                      mul_add(load_floats(offset_by_rows(x, r, row_bytes) + d), splat(gains[r]),
                              splat(offsets[r])));
    }
  });
  for (uint32_t r = 0; !kUnsignedInputs && !follows_relu && r < kRows; ++r) {
    params[r].offset = mul_add(128.0F, params[r].scale, params[r].offset);
    auto* const words = reinterpret_cast<int32_t*>(offset_by_rows(bytes, r, row_bytes));
    for (size_t i = 0; i != width / sizeof(int32_t); i += kIntLanes)
      store_ints(words + i, load_ints(words + i) ^ static_cast<int32_t>(0x80808080U));
  }
  return params;
}

// Ranking sums the first layers of a context and an item before it applies the activation.
enum class LayerOutput : uint8_t { kActivated, kPreActivation };

// Fits one register, so that no argument of run_layer goes on a small core's stack.
struct LayerStep {
  uint16_t index;
  LayerOutput output = LayerOutput::kActivated;
  uint8_t tile_count = 1;
};

// The rows that a batch or a ranking takes through each layer together.
constexpr uint32_t kMaxLayerRows = kTileRows == 1 ? 1 : PooledScratch::kBatchRows;

// One layer over one row, or over tiles of kRows rows whose vectors lie `row_bytes` apart.
template <uint32_t kRows>
class LayerPass {
 public:
  EDGEFM_INLINE LayerPass(const ModelState& model, LayerStep step, const RowVectors& first_row,
                          size_t row_bytes)
      : model_(model),
        layer_(model.layers[step.index]),
        weights_(model.at<uint8_t>(layer_.weights())),
        units_(model.at<float>(layer_.units())),
        in_(step.index % 2 == 0 ? first_row.input : first_row.hidden),
        out_(step.index % 2 == 0 ? first_row.hidden : first_row.input),
        activations_(first_row.activations),
        row_bytes_(kRows == 1 ? 0 : row_bytes),
        row_count_(kRows == 1 ? 1 : kRows * step.tile_count),
        inputs_(format::padded(layer_.inputs())),
        outputs_(format::padded(layer_.outputs())),
        is_first_(step.index == 0),
        follows_relu_(step.index != 0 &&
                      model.layers[step.index - 1].activation() == format::Activation::Relu),
        is_activated_(step.output == LayerOutput::kActivated),
        is_relu_(is_activated_ && layer_.activation() == format::Activation::Relu) {}

  EDGEFM_INLINE void run() const {
    for (uint32_t r = 0; is_first_ && r < row_count_; ++r)
      clear_padding(get_row_pointer(out_, r), layer_.outputs());
    with_precision(layer_.precision(), [&](auto tag) EDGEFM_INLINE_LAMBDA {
      if constexpr (tag == Precision::Int8) multiply_quantized();
      if constexpr (tag == Precision::F32 || tag == Precision::F16) multiply_floats<tag>();
    });
    for (uint32_t r = 0; is_activated_ && !is_relu_ && r < row_count_; ++r)
      activate(layer_, units_, get_row_pointer(out_, r));
  }

 private:
  template <typename T>
  EDGEFM_INLINE T* get_row_pointer(T* first, uint32_t row) const {
    return offset_by_rows(first, row, row_bytes_);
  }

  // `scales` points into the first of the layer's unit arrays.
  EDGEFM_INLINE void store_units(float* to, const float* scales, const Floats& dots) const {
    const Floats x = mul_add(dots, load_floats(scales), load_floats(scales + outputs_));
    store_floats(to, is_relu_ ? max(x, splat(0)) : x);
  }

  // Once it is quantized, the input holds the list of groups, or the first layer's dot products.
  EDGEFM_INLINE void multiply_quantized() const {
    std::array<QuantizationParams, kRows> params[kRows == 1 ? 1 : kMaxLayerRows / kRows];
    for (uint32_t row = 0; row != row_count_; row += kRows) {
      params[row / kRows] = quantize<kRows>(get_row_pointer(in_, row), inputs_, row_bytes_,
                                            follows_relu_, get_row_pointer(activations_, row));
    }
    auto* const dots = reinterpret_cast<int32_t*>(is_first_ ? in_ : out_);
    multiply_int8_rows<(kRows > 1)>(
        model_, layer_,
        {activations_, dots, follows_relu_ ? reinterpret_cast<uint32_t*>(in_) : nullptr, inputs_,
         outputs_},
        row_count_, row_bytes_);
    for (uint32_t row = 0; row != row_count_; row += kRows)
      dequantize_tile(get_row_pointer(dots, row), params[row / kRows], get_row_pointer(out_, row));
  }

  EDGEFM_INLINE void dequantize_tile(const int32_t* dots,
                                     std::array<QuantizationParams, kRows> params,
                                     float* outputs) const {
    const auto* const weight_sums =
        reinterpret_cast<const int32_t*>(units_ + size_t{format::kUnitWeightSum} * outputs_);
    for (size_t unit = 0; unit != outputs_; unit += kLanes) {
      EDGEFM_UNROLL
      for (uint32_t r = 0; r < kRows; ++r) {
        float* const out = get_row_pointer(outputs, r) + unit;
        Floats total = mul(widen_int32(get_row_pointer(dots, r) + unit), splat(params[r].scale));
        if (is_first_) total = add(total, load_floats(out));
        if (!follows_relu_)
          total = mul_add(widen_int32(weight_sums + unit), splat(params[r].offset), total);
        store_units(out, units_ + unit, total);
      }
    }
  }

  // Calls body(input index, accumulator index). With one accumulator, skips the inputs that ReLU
  // zeroed in every row of the tile at `inputs`.
  template <uint32_t kChains, typename Body>
  EDGEFM_INLINE void for_each_input([[maybe_unused]] const float* inputs, const Body& body) const {
#ifdef EDGEFM_SPECIALIZE
    if (kChains == 1 && (kRows == 1 || follows_relu_)) {
      for (size_t first = 0; first < inputs_; first += 64) {
        const size_t count = std::min<size_t>(inputs_ - first, 64);
        uint64_t remaining = follows_relu_ ? 0 : ~uint64_t{0} >> (64 - count);
        for (size_t d = 0; follows_relu_ && d < count; d += kLanes) {
          uint32_t mask = 0;
          EDGEFM_UNROLL
          for (uint32_t r = 0; r < kRows; ++r)
            mask |= get_nonzero_mask(get_row_pointer(inputs, r) + first + d);
          remaining |= uint64_t{mask} << d;
        }
        for (; remaining != 0; remaining &= remaining - 1)
          body(first + static_cast<size_t>(__builtin_ctzll(remaining)), 0);
      }
      return;
    }
#endif
    for (size_t first = 0; first < layer_.inputs(); first += kChains) {
      EDGEFM_UNROLL
      for (uint32_t chain = 0; chain < kChains; ++chain) body(first + chain, chain);
    }
  }

  // For kVectors vectors of units from `unit`, in the tile that starts at row `row`.
  template <Precision kPrecision, uint32_t kVectors>
  EDGEFM_INLINE void sum_tile(size_t unit, uint32_t row) const {
    // With few vectors, extra accumulators hide the multiply-add latency.
    constexpr uint32_t kChains = kSpecialize && kVectors < 4 ? 4 / kVectors : 1;
    constexpr uint32_t kSums = kRows * kVectors;
    constexpr size_t kBytes = format::count_factor_bytes(kPrecision, 1);
    const float* const inputs = get_row_pointer(in_, row);
    const auto get_output_address = [&](uint32_t i) EDGEFM_INLINE_LAMBDA {
      return get_row_pointer(out_, row + i / kVectors) + unit + size_t{i % kVectors} * kLanes;
    };
    Floats dots[kChains * kSums];
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kChains * kSums; ++i)
      dots[i] = i < kSums && is_first_ ? load_floats(get_output_address(i)) : splat(0);
    for_each_input<kChains>(inputs, [&](size_t input, uint32_t chain) EDGEFM_INLINE_LAMBDA {
      const uint8_t* weights = weights_ + kBytes * (input * outputs_ + unit);
      EDGEFM_UNROLL
      for (uint32_t v = 0; v < kVectors; ++v) {
        const Floats column = load_stored<kPrecision>(weights, size_t{v} * kLanes);
        EDGEFM_UNROLL
        for (uint32_t r = 0; r < kRows; ++r) {
          Floats& dot = dots[chain * kSums + r * kVectors + v];
          dot = mul_add(column, splat(get_row_pointer(inputs, r)[input]), dot);
        }
      }
    });
    EDGEFM_UNROLL
    for (uint32_t i = kChains * kSums - 1; i >= kSums; --i)
      dots[i - kSums] = add(dots[i - kSums], dots[i]);
    EDGEFM_UNROLL
    for (uint32_t i = 0; i < kSums; ++i) store_floats(get_output_address(i), dots[i]);
  }

  // Processes the units from `unit` in groups of kVectors vectors, then the remainder with kVectors
  // / 2. All tiles take their turn while a group's weights are in cache.
  template <Precision kPrecision, uint32_t kVectors>
  EDGEFM_INLINE void sum_floats(size_t unit) const {
    for (; unit + size_t{kVectors} * kLanes <= outputs_; unit += size_t{kVectors} * kLanes) {
      for (uint32_t row = 0; row != row_count_; row += kRows)
        sum_tile<kPrecision, kVectors>(unit, row);
    }
    if constexpr (kVectors * kLanes > format::kBlock) sum_floats<kPrecision, kVectors / 2>(unit);
  }

  template <Precision kPrecision>
  EDGEFM_INLINE void multiply_floats() const {
    sum_floats<kPrecision, !kSpecialize ? kBlockVectors : kRows == 1 ? 8 : 4>(0);
    for (uint32_t r = 0; r < row_count_; ++r) {
      float* const out = get_row_pointer(out_, r);
      for (size_t unit = 0; unit < outputs_; unit += kLanes)
        store_units(out + unit, units_ + unit, load_floats(out + unit));
    }
  }

  const ModelState& model_;
  const format::Layer& layer_;
  const uint8_t* weights_;
  const float* units_;
  float* in_;
  float* out_;
  uint8_t* activations_;
  size_t row_bytes_;
  uint32_t row_count_;
  uint32_t inputs_;
  uint32_t outputs_;
  bool is_first_;
  bool follows_relu_;
  bool is_activated_;
  bool is_relu_;
};

template <uint32_t kRows>
EDGEFM_SHARED void run_layer(const ModelState& model, LayerStep step, const RowVectors& first_row,
                             size_t row_bytes) {
  LayerPass<kRows>(model, step, first_row, row_bytes).run();
}

// For up to kMaxLayerRows rows.
EDGEFM_INLINE void run_layer_on_rows(const ModelState& model, LayerStep step,
                                     const RowVectors& first_row, size_t row_bytes,
                                     uint32_t row_count) {
  if constexpr (kTileRows == 1) {
    run_layer<1>(model, step, first_row, 0);
  } else {
    step.tile_count = static_cast<uint8_t>(row_count / kTileRows);
    if (step.tile_count != 0) run_layer<kTileRows>(model, step, first_row, row_bytes);
    for (uint32_t r = step.tile_count * kTileRows; r < row_count; ++r)
      run_layer<1>(model, step, first_row.offset_by(r * row_bytes), 0);
  }
}

// The MLP's term, once all layers have run.
EDGEFM_INLINE float run_head(const ModelState& model, const RowVectors& vectors) {
  const float* x = model.layer_count % 2 == 1 ? vectors.hidden : vectors.input;
  const uint32_t width = model.layers[model.layer_count - 1].outputs();
  Floats total = splat(0);
  for (size_t d = 0; d < width; d += kLanes)
    total = mul_add(load_floats(x + d), load_floats(model.at<float>(model.head) + d), total);
  return sum(total);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
