#pragma once

#include <cstdint>
#include <functional>

#include "edgefm/edgefm.h"
#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::benchmarks {

constexpr uint32_t kTopCount = 10;

// Ranks the next context, cyclically. Returns kTopCount items, best first, which are valid until
// the next call.
using RankNextContext = std::function<const edgefm_ranked*()>;

// `model` has global ids, no normalization and a catalogue, and must outlive the result. It is an
// FM with k = 16 or 64, or an FFM with k = 4 and ten fields, of which items have one. All entries
// have the value 1.
RankNextContext make_eigen_block_scan(const model::FloatModel& model,
                                      const model::RowBatch& contexts);

}  // namespace edgefm::benchmarks
