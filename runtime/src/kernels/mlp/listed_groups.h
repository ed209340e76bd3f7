// Multiplies only the groups of an int8 layer's inputs that ReLU did not zero.
#pragma once

#include "kernels/mlp/panels.h"

namespace edgefm::runtime::EDGEFM_ISA {

// The groups of a row's inputs that are not zero.
class GroupList {
 public:
  // With fewer inputs, the list would not fit.
  static constexpr uint32_t kMinInputs = 32;

  EDGEFM_INLINE GroupList(uint32_t* memory, uint32_t input_count)
      : count_(memory),
        inputs_(memory + 4),
        indices_(inputs_ + input_count / format::kGroupInputs + 4) {}

  // Returns the number of groups, padded with zeros to a multiple of kGroupStep.
  EDGEFM_INLINE uint32_t fill(const uint8_t* inputs, uint32_t input_count) const {
    size_t count = 0;
    uint32_t first = 0;
#ifdef EDGEFM_HAS_COMPACTION
    for (; first + kCompactedWords <= input_count / format::kGroupInputs;
         first += kCompactedWords) {
      count += compact_words(inputs + size_t{format::kGroupInputs} * first, first, inputs_ + count,
                             indices_ + count);
    }
#endif
    for (; first != input_count / format::kGroupInputs; first += 4) {
      EDGEFM_UNROLL
      for (uint32_t i = 0; i < 4; ++i) {
        const auto word = load<uint32_t, 4>(inputs + size_t{format::kGroupInputs} * (first + i));
        format::store<4>(inputs_ + count, word);
        format::store<4>(indices_ + count, first + i);
        count += word != 0 ? 1 : 0;
      }
    }
    EDGEFM_UNROLL
    for (size_t i = 0; i + 1 < kGroupStep; ++i) {
      format::store<4>(inputs_ + count + i, uint32_t{0});
      format::store<4>(indices_ + count + i, uint32_t{0});
    }
    const uint32_t padded_count = format::round_up(static_cast<uint32_t>(count), kGroupStep);
    format::store<4>(count_, padded_count);
    return padded_count;
  }

  EDGEFM_INLINE uint32_t get_count() const { return *count_; }
  EDGEFM_INLINE const uint8_t* get_inputs() const {
    return reinterpret_cast<const uint8_t*>(inputs_);
  }
  EDGEFM_INLINE const uint32_t* get_indices() const { return indices_; }

 private:
  uint32_t* count_;
  uint32_t* inputs_;
  uint32_t* indices_;
};

EDGEFM_INLINE void multiply_listed_groups(const GroupList& list, const Panel& panel) {
  const uint32_t* const end = list.get_indices() + list.get_count();
  for_each_pass<kMaxPassUnits>(
      panel, [&](auto units, const uint8_t* weights, int32_t* dots) EDGEFM_INLINE_LAMBDA {
        LayerDots<decltype(units)::value> sums;
        const uint8_t* inputs = list.get_inputs();
        for (const uint32_t* groups = list.get_indices(); groups != end; groups += kGroupStep) {
          sums.add(inputs, weights, panel.stride, groups);
          inputs += size_t{kGroupStep} * format::kGroupInputs;
        }
        sums.store(dots);
      });
}

EDGEFM_INLINE bool can_list_groups(const Int8Operands& operands) {
  return operands.list != nullptr && operands.unit_count > kMaxNarrowUnits &&
         operands.input_count >= GroupList::kMinInputs;
}

// Returns the number of groups that it lists.
EDGEFM_INLINE uint32_t list_groups(const Int8Operands& operands, uint32_t row, size_t row_bytes) {
  return GroupList(offset_by_rows(operands.list, row, row_bytes), operands.input_count)
      .fill(offset_by_rows(operands.inputs, row, row_bytes), operands.input_count);
}

// Each row has been passed to list_groups. All rows take their turn while a panel is in cache.
EDGEFM_SHARED void multiply_listed_rows(const ModelState& model, const format::Layer& layer,
                                        const Int8Operands& operands, uint32_t row_count,
                                        size_t row_bytes) {
  for_each_panel(model, layer, operands, [&](const Panel& panel) EDGEFM_INLINE_LAMBDA {
    for (uint32_t row = 0; row != (kSpecialize ? row_count : 1); ++row) {
      multiply_listed_groups({offset_by_rows(operands.list, row, row_bytes), operands.input_count},
                             offset_panel(panel, row, row_bytes));
    }
  });
}

}  // namespace edgefm::runtime::EDGEFM_ISA
