// The contents of an edgefm_model: the properties that scoring needs, computed once by edgefm_open.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/strict_float.h"
#include "bits.h"
#include "edgefm/score.h"
#include "format.h"
#include "kernels/kernel_table.h"

#define EDGEFM_UNLIKELY(condition) __builtin_expect(static_cast<long>(condition), 0)

namespace edgefm::runtime {

enum class ModelKind : uint8_t {
  kLinear = EDGEFM_KIND_LINEAR,
  kFm = EDGEFM_KIND_FM,
  kFfm = EDGEFM_KIND_FFM,
  kDeepFm = EDGEFM_KIND_DEEPFM,
};

// Which algorithm scores the model.
enum class KernelFamily : uint8_t {
  kFm,  // a linear model or one FM group, without pooling
  kFfm,
  kPooled,  // anything else: lists, several groups, an MLP
};

struct __attribute__((may_alias)) ModelState {
  KernelTable kernels;
  const uint8_t* bytes;
  const format::Model* root;
  const uint8_t* weights;
  const format::Field* fields;
  const format::Layer* layers;

  uint32_t field_count;  // entries of `fields`: 1 with global ids
  uint32_t ffm_fields;
  uint32_t positional_field_count;  // entries in a row without `fields`; 0 for any count
  uint32_t layer_count;
  uint32_t head;
  // Floats in each scratch vector, padded.
  uint32_t sums_width;
  uint32_t input_width;
  uint32_t hidden_width;
  uint32_t scratch_size;
  uint32_t batch_scratch_size;
  uint32_t parts;
  // Offsets from `bytes` of the Encoders section's `fields` and `data`; 0 without that section.
  uint32_t encoders;
  uint32_t encoder_data;
  float bias;
  float clamp_low;
  float clamp_high;
  ModelKind kind;
  KernelFamily family;
  uint8_t linear_norm_power;
  uint8_t pair_norm_power;
  format::Link link;
  uint8_t path;
  bool global_ids;
  bool uniform;  // all fields' rows are stored alike, with no id map
  bool refuse_unknown;
  bool is_unclamped_logistic;  // logistic link, with a clamp that includes [0, 1]

  template <typename T>
  const T* at(uint32_t offset) const {
    return reinterpret_cast<const T*>(weights + offset);
  }

  const format::Header& header() const {
    return *reinterpret_cast<const format::Header*>(bytes + format::kHeaderOffset);
  }

  bool is_ffm() const { return kind == ModelKind::kFfm; }
  bool has_mlp() const { return kind == ModelKind::kDeepFm; }
  // One load reads both powers.
  bool is_normalized() const { return format::load<uint16_t, 2>(&linear_norm_power) != 0; }
};

static_assert(offsetof(ModelState, linear_norm_power) % 2 == 0 &&
              offsetof(ModelState, pair_norm_power) == offsetof(ModelState, linear_norm_power) + 1);
static_assert(sizeof(ModelState) <= sizeof(edgefm_model));
static_assert(alignof(ModelState) <= alignof(edgefm_model));

inline ModelState& get_state(edgefm_model* model) { return *reinterpret_cast<ModelState*>(model); }
inline const ModelState& get_state(const edgefm_model* model) {
  return *reinterpret_cast<const ModelState*>(model);
}

// The first check of every call that takes a model.
inline edgefm_status check_open(const edgefm_model* model) {
  if (EDGEFM_UNLIKELY(model == nullptr)) return EDGEFM_ERROR_NULL_ARGUMENT;
  return EDGEFM_UNLIKELY(get_state(model).kernels.score_row == nullptr) ? EDGEFM_ERROR_NOT_OPEN
                                                                        : EDGEFM_OK;
}

inline bool is_aligned(const void* address) {
  return reinterpret_cast<uintptr_t>(address) % EDGEFM_ALIGNMENT == 0;
}

inline edgefm_status check_scratch(const void* scratch, size_t size, size_t required_size) {
  if (__builtin_expect(required_size == 0, 1)) return EDGEFM_OK;
  if (EDGEFM_UNLIKELY(size < required_size)) return EDGEFM_ERROR_SCRATCH_TOO_SMALL;
  if (EDGEFM_UNLIKELY(!is_aligned(scratch))) return EDGEFM_ERROR_MISALIGNED;
  return EDGEFM_UNLIKELY(scratch == nullptr) ? EDGEFM_ERROR_NULL_ARGUMENT : EDGEFM_OK;
}

}  // namespace edgefm::runtime
