// The first stage of a pooled model. Computes a row's linear and FM terms, the MLP's input, and the
// sum of its first-layer table rows.
#pragma once

#include "kernels/common/elements.h"
#include "kernels/common/stored_values.h"
#include "kernels/mixed/mixed_row.h"
#include "model/entries.h"
#include "model/scratch_layout.h"

namespace edgefm::runtime::EDGEFM_ISA {

// One row's vectors in scratch.
struct RowVectors {
  float* sums;
  float* input;
  float* hidden;
  uint8_t* activations;

  EDGEFM_INLINE RowVectors(const PooledScratch& layout, void* scratch, uint32_t row) {
    // Only vectors of more than 16 bytes can straddle two cache lines.
    const bool realigns = kSpecialize && kLanes > 4 && layout.size != 0;
    const uintptr_t slack = -reinterpret_cast<uintptr_t>(scratch) % PooledScratch::kAlignment;
    uint8_t* base =
        static_cast<uint8_t*>(scratch) + (realigns ? slack : 0) + size_t{row} * layout.size;
    sums = reinterpret_cast<float*>(base + layout.sums);
    input = reinterpret_cast<float*>(base + layout.input);
    hidden = reinterpret_cast<float*>(base + layout.hidden);
    activations = base + layout.bytes;
  }

  EDGEFM_INLINE RowVectors offset_by(size_t bytes) const {
    RowVectors vectors = *this;
    vectors.sums += bytes / sizeof(float);
    vectors.input += bytes / sizeof(float);
    vectors.hidden += bytes / sizeof(float);
    vectors.activations += bytes;
    return vectors;
  }
};

// Floats per iteration over a padded vector: a whole block, unless code size has priority.
constexpr uint32_t kLoopStep = kSpecialize || kLanes >= 8 ? format::kBlock : kLanes;

// Calls `body` with the start of each kCount floats in `width`, a multiple of the block.
template <uint32_t kCount = kLanes, typename Body>
EDGEFM_INLINE void for_each_padded_vector(size_t width, const Body& body) {
  constexpr size_t kStep = kLoopStep / kLanes * kCount;
  for (size_t first = 0; first != width; first += kStep) {
    EDGEFM_UNROLL
    for (size_t d = 0; d < kStep; d += kCount) body(first + d);
  }
}

// Writes whole vectors, and so may write more than `width` floats.
template <uint32_t kStep = kLanes>
EDGEFM_INLINE void fill_zeros(float* vector, uint32_t width) {
  for (const float* const end = vector + width; vector < end; vector += kStep) {
    EDGEFM_UNROLL
    for (uint32_t d = 0; d < kStep; d += kLanes) store_floats(vector + d, splat(0));
    // Prevents the compiler from replacing this short loop with a call to memset.
    __asm__("" : "+r"(vector));
  }
}

// Zeroes the elements from `width` to the next multiple of kBlock.
EDGEFM_INLINE void clear_padding(float* vector, uint32_t width) {
  if constexpr (kElementCount == 1) {
    // Volatile, because a call to memset would link it.
    for (; width % format::kBlock != 0; ++width) static_cast<volatile float*>(vector)[width] = 0;
  }
  if (width % format::kBlock == 0) return;
  const uint32_t last = width / kLanes * kLanes;
  store_floats(vector + last, keep_first_lanes(load_floats(vector + last), width - last));
  fill_zeros(vector + last + kLanes, format::padded(width) - last - kLanes);
}

// Processes fields in order, because a field's last vector store may overlap the next field's part
// of the MLP input.
class EmbeddingLookup {
 public:
  EDGEFM_INLINE EmbeddingLookup(const ModelState& model, const edgefm_row& row,
                                const RowVectors& vectors)
      : model_(model), row_(row), vectors_(vectors) {}

  // Returns the sum of the linear and FM terms.
  EDGEFM_INLINE float run() {
    fill_zeros(vectors_.sums, model_.sums_width);
    if (is_part_enabled(EDGEFM_PART_MLP) && model_.has_mlp()) {
      fill_zeros<kLoopStep>(vectors_.hidden, format::padded(model_.layers->outputs()));
      if (const uint32_t inputs = model_.layers->inputs(); inputs % format::kBlock != 0) {
        fill_zeros(vectors_.input + format::padded(inputs) - format::kBlock, format::kBlock);
      }
    }
    bool sorted = true;
    for (uint32_t i = 0; row_.fields != nullptr && i < row_.count; ++i) {
      sorted &= i == 0 || row_.fields[i - 1] <= row_.fields[i];
      if (row_.fields[i] >= model_.field_count)
        linear_ += propagate_non_finite(get_entry_value(row_, i));
    }
    uint32_t next = 0;
    for (uint32_t index = 0; index < model_.field_count; ++index) {
      Span span{index, sorted ? next : 0, sorted ? next + 1 : row_.count};
      if (sorted && row_.fields != nullptr) {
        for (span.end = next; span.end < row_.count && row_.fields[span.end] == index;) ++span.end;
      }
      next = span.end;
      add_field(model_.fields[index], span);
    }
    return linear_ + sum(pairs_);
  }

 private:
  // A range of entries that includes all those of `field`, and possibly others.
  struct Span {
    uint32_t field;
    uint32_t begin;
    uint32_t end;
  };

  enum class Input { kSet, kAdd };

  template <typename Body>
  EDGEFM_INLINE void for_each_entry(const format::Field& field, const Span& span,
                                    const Body& body) {
    for (uint32_t i = span.begin; i < span.end; ++i) {
      if (get_entry_field(row_, i) != span.field) continue;
      if (const uint32_t id = resolve_non_padding_id(field, row_.ids[i]); id != format::kNone) {
        body(id, get_entry_value(row_, i));
      } else {
        linear_ += propagate_non_finite(get_entry_value(row_, i));
      }
    }
  }

  // Accumulates factors [d, d + kLanes) of an entry's vector or of a pooled list. Lanes past its
  // end are zero.
  EDGEFM_INLINE void add_vector(const format::Field& field, uint32_t d, const Floats& vector,
                                Input input) {
    if (field.fm_position() != format::kNone) {
      float* sums = vectors_.sums + field.fm_position() + d;
      const Floats earlier = load_floats(sums);
      pairs_ = mul_add(vector, earlier, pairs_);
      store_floats(sums, add(earlier, vector));
    }
    if (is_part_enabled(EDGEFM_PART_MLP) && field.mlp_position() != format::kNone) {
      float* to = vectors_.input + field.mlp_position() + d;
      store_floats(to, input == Input::kAdd ? add(load_floats(to), vector) : vector);
    }
  }

  EDGEFM_INLINE void add_entry(const format::Field& field, uint32_t id, float value, Input input) {
    const format::Table& table = field.rows();
    const uint8_t* row = get_table_row(model_, table, id);
    const format::RowHeader header = get_entry_header(model_, field, id, row);
    linear_ = mul_add(value, header.linear, linear_);
    const float scale = value * header.scale;
    with_factor_loader(model_, table, row, [&](const auto& load_factors) EDGEFM_INLINE_LAMBDA {
      for (uint32_t d = 0, width = table.width(); d < width; d += kLanes) {
        Floats stored = load_factors(d);
        if (d + kLanes > width) stored = keep_first_lanes(stored, width - d);
        const Floats vector = mul(stored, splat(scale));
        // The stored linear weight is `w - 0.5 * norm(v)^2`; adds that term back, scaled by
        // `value`.
        if (table.folded())
          pairs_ = mul_add(mul(vector, stored), splat(0.5F * header.scale), pairs_);
        add_vector(field, d, vector, input);
      }
    });
    const format::Table& first_layer = field.first_layer();
    if (!is_part_enabled(EDGEFM_PART_MLP) || first_layer.stride() == 0) return;
    row = get_table_row(model_, first_layer, id);
    with_precision(first_layer.precision(), [&](auto tag) EDGEFM_INLINE_LAMBDA {
      // Lanes past the row's width go to padding units, which the layer zeroes.
      const Floats weight = splat(value * get_row_header(model_, first_layer, row).scale);
      float* const hidden = vectors_.hidden;
      for (uint32_t d = 0, width = first_layer.width(); d < width; d += kLanes) {
        store_floats(hidden + d,
                     mul_add(load_stored<tag>(row, d), weight, load_floats(hidden + d)));
      }
    });
  }

  EDGEFM_INLINE void add_field(const format::Field& field, const Span& span) {
    Input input = Input::kSet;
    if (is_list(field)) {
      if (add_list(field, span)) return;
    } else {
      for_each_entry(field, span, [&](uint32_t id, float value) EDGEFM_INLINE_LAMBDA {
        add_entry(field, id, value, input);
        input = Input::kAdd;
      });
    }
    if (is_part_enabled(EDGEFM_PART_MLP) && input == Input::kSet &&
        field.mlp_position() != format::kNone) {
      fill_zeros(vectors_.input + field.mlp_position(), field.rows().width());
    }
  }

  // Returns false if the list is empty.
  EDGEFM_INLINE bool add_list(const format::Field& field, const Span& span) {
    uint32_t item_count = 0;
    uint32_t counted_item_count = 0;
    float max_value = 0;
    for_each_entry(field, span, [&](uint32_t id, float value) EDGEFM_INLINE_LAMBDA {
      max_value = item_count++ == 0 ? value : max(max_value, value);
      counted_item_count += is_counted(model_, field, id) ? 1 : 0;
      linear_ += propagate_non_finite(value);
    });
    if (item_count == 0) return false;

    // The divisions of softmax and of the mean are applied after pooling.
    const auto compute_weight = [&](float value) EDGEFM_INLINE_LAMBDA {
      return field.softmax_values() ? compute_negative_exp(max_value - value) : value;
    };
    constexpr float kLowest = -__builtin_huge_valf();
    float total_weight = 0;
    float linear = field.linear_pooling() == format::Pooling::Max ? kLowest : 0;
    const format::Table& table = field.rows();
    for_each_entry(field, span, [&](uint32_t id, float value) EDGEFM_INLINE_LAMBDA {
      const float weight = compute_weight(value);
      const float term =
          weight * get_entry_header(model_, field, id, get_table_row(model_, table, id)).linear;
      linear = field.linear_pooling() == format::Pooling::Max ? max(linear, term) : linear + term;
      total_weight += weight;
    });
    const auto compute_pooling_scale = [&](format::Pooling pooling) EDGEFM_INLINE_LAMBDA {
      const float size = pooling == format::Pooling::Mean && counted_item_count > 1
                             ? static_cast<float>(counted_item_count)
                             : 1;
      return 1 / (field.softmax_values() ? size * total_weight : size);
    };
    linear_ = mul_add(linear, compute_pooling_scale(field.linear_pooling()), linear_);

    const bool takes_max = field.pooling() == format::Pooling::Max;
    for (uint32_t d = 0; d < table.width(); d += kLanes) {
      Floats pooled = splat(takes_max ? kLowest : 0);
      for_each_entry(field, span, [&](uint32_t id, float value) EDGEFM_INLINE_LAMBDA {
        const uint8_t* row = get_table_row(model_, table, id);
        const Floats term =
            mul(load_stored(table.precision(), row, d),
                splat(compute_weight(value) * get_row_header(model_, table, row).scale));
        pooled = takes_max ? max(pooled, term) : add(pooled, term);
      });
      pooled = keep_first_lanes(pooled, count_valid_lanes(table.width(), d));
      add_vector(field, d, mul(pooled, splat(compute_pooling_scale(field.pooling()))), Input::kSet);
    }
    return true;
  }

  const ModelState& model_;
  const edgefm_row row_;
  const RowVectors vectors_;
  Floats pairs_ = splat(0);
  float linear_ = 0;
};

inline __attribute__((noinline)) float look_up_embeddings(const ModelState& model,
                                                          const edgefm_row& row,
                                                          const RowVectors& vectors) {
  return EmbeddingLookup(model, row, vectors).run();
}

}  // namespace edgefm::runtime::EDGEFM_ISA
