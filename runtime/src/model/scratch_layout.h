// The layout of the kernels' scratch memory. All sizes are the same on every target.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/model_state.h"
#include "table_rows.h"

namespace edgefm::runtime {

// Byte offsets of one row's vectors in a KernelFamily::kPooled model.
struct PooledScratch {
  // Scratch is realigned to a cache line, so that the widest vectors never straddle two.
  static constexpr uint32_t kAlignment = 64;
  // A batch takes this many rows through the MLP together.
  static constexpr uint32_t kBatchRows = 8;

  uint32_t sums = 0;  // floats: each FM group's sum of vectors
  uint32_t input;     // floats: the MLP's input, and later the output of its odd layers
  uint32_t hidden;    // floats: first-layer rows, then the output of the even layers
  uint32_t bytes;     // a layer's quantized input
  uint32_t size;

  EDGEFM_INLINE explicit PooledScratch(const ModelState& model)
      : input(4 * model.sums_width),
        hidden(input + 4 * model.input_width),
        bytes(hidden + 4 * model.hidden_width),
        size(format::round_up(bytes + model.input_width, kAlignment)) {}

  EDGEFM_INLINE uint32_t compute_size(uint32_t rows) const {
    return size == 0 ? 0 : rows * size + kAlignment - EDGEFM_ALIGNMENT;
  }
};

// Byte offsets of an FFM's arrays, each with an element for every field.
struct FfmScratch {
  // With more fields than this, rows are sparse in practice, and pairs are computed individually.
  static constexpr uint32_t kMaxSlots = 128;

  uint32_t slots;       // the number of fields, padded to a whole tile; 0 past kMaxSlots
  uint32_t rows = 0;    // pointers
  uint32_t scales;      // floats
  uint32_t entries;     // uints
  uint32_t list_sizes;  // floats, if the model has lists
  uint32_t widened;     // int4 rows widened to int8, if it has those
  uint32_t widened_stride;
  uint32_t size;

  EDGEFM_INLINE explicit FfmScratch(const ModelState& model)
      : slots(model.ffm_fields > kMaxSlots ? 0 : format::round_up(model.ffm_fields, 4)),
        scales(8 * slots),
        entries(scales + 4 * slots),
        list_sizes(entries + 4 * slots),
        widened(list_sizes + ((model.parts & EDGEFM_PART_LISTS) != 0
                                  ? 4 * format::padded(model.ffm_fields)
                                  : 0)),
        widened_stride((model.parts & EDGEFM_PART_INT4) != 0
                           ? format::round_up(model.fields[0].rows().width(), 64)
                           : 0),
        size(widened + slots * widened_stride) {}
};

}  // namespace edgefm::runtime
