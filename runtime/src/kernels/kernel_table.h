// The scoring kernels of one model on one instruction set, as select_kernels.h chooses them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "edgefm/score.h"

namespace edgefm::runtime {

struct ModelState;

// What a kernel writes to `score`.
enum class Output : uint32_t {
  kPrediction,
  kRaw,
  kLanes,  // a vector whose lanes sum to the raw score; see common/fast_path.h
  kTerms,  // two floats, the linear and pair terms before normalization; normalized models only
};

// Kernels trust the model and the scratch. `score_row` also trusts that check_row has passed.
using RowKernel = edgefm_status (*)(const ModelState& model, const edgefm_row& row, void* scratch,
                                    Output output, float* score);
using BatchKernel = edgefm_status (*)(const ModelState& model, const edgefm_row* rows, size_t count,
                                      void* scratch, Output output, float* scores);

// Calls X(enumerator, name) for each kernel. docs/contributing/kernels.md describes them.
// clang-format off
#define EDGEFM_FOR_EACH_KERNEL(X)       \
  X(kNone, "")                          \
  X(kFmGeneric, "fm_generic")           \
  X(kFmUniform, "fm_uniform")           \
  X(kFmOneHot, "fm_one_hot")            \
  X(kFmFixedPoint, "fm_fixed_point")    \
  X(kFmShortRow, "fm_short_row")        \
  X(kFfmGeneric, "ffm_generic")         \
  X(kFfmUniform, "ffm_uniform")         \
  X(kFfmFixedPoint, "ffm_fixed_point")  \
  X(kFfmUnrolled, "ffm_unrolled")       \
  X(kPooledGeneric, "pooled_generic")   \
  X(kDeepFmUniform, "deepfm_uniform")   \
  X(kDeepFmInteger, "deepfm_integer")   \
  X(kFmMixed, "fm_mixed")               \
  X(kFfmMixed, "ffm_mixed")             \
  X(kDeepFmMixed, "deepfm_mixed")       \
  X(kPrefetch, "prefetch")              \
  X(kRowLoop, "row_loop")               \
  X(kMlpTiles, "mlp_tiles")
// clang-format on

#define EDGEFM_DECLARE_KERNEL_ID(enumerator, name) enumerator,
enum class KernelId : uint8_t { EDGEFM_FOR_EACH_KERNEL(EDGEFM_DECLARE_KERNEL_ID) };
#undef EDGEFM_DECLARE_KERNEL_ID

struct KernelTable {
  RowKernel score_row;       // null unless the model is open
  RowKernel score_row_fast;  // if not null, is called instead of check_and_score
  BatchKernel score_batch;   // null where a batch is no faster than its rows
  float (*predict)(const ModelState& model, float raw);  // link and clamp

  // For one-hot kernels: the factors that convert their sums to the linear and pair terms.
  float linear_gain;
  float pair_gain;
  uint32_t max_entry_count;  // that of the model's FixedPointUnits

  KernelId row_id;
  KernelId fast_row_id;
  KernelId batch_id;
  uint8_t path;  // the edgefm_path of these kernels, which may be an ancestor of the model's
};

}  // namespace edgefm::runtime
