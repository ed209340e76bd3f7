// Maps a model to its scoring kernels on the instruction set EDGEFM_ISA. Every precondition of a
// specialized kernel is tested here, and nothing here modifies the model.
#pragma once

#include "dispatch/dispatch.h"
#include "kernels/embedding/deepfm_integer.h"
#include "kernels/ffm/ffm.h"
#include "kernels/fm/fm.h"
#include "kernels/mixed/deepfm_mixed.h"
#include "kernels/mixed/ffm_mixed.h"
#include "kernels/mixed/fm_mixed.h"

#ifdef EDGEFM_SPECIALIZE
#include "kernels/common/fast_batch.h"
#endif

namespace edgefm::runtime::EDGEFM_ISA {

// Returns a table for `kernel`, a row kernel that accepts any row.
inline __attribute__((noinline)) KernelTable make_table(const ModelState& model, RowKernel kernel,
                                                        KernelId id) {
  KernelTable table{};
  table.score_row = kernel;
  table.row_id = id;
  table.predict = predict;
  table.path = EDGEFM_ISA_PATH;
  table.linear_gain = table.pair_gain = 1;
  if (const format::Table& rows = model.fields->rows(); rows.fixed_point()) {
    const format::FixedPointUnits& units = format::get_fixed_point_units(model.weights, rows);
    table.linear_gain = units.linear;
    table.pair_gain = units.factor * units.factor * (model.is_ffm() ? 1 : 0.5F);
    table.max_entry_count = std::min(units.max_entry_count, kMaxFixedPointEntries);
  }
  if constexpr (kSpecialize) {
    table.score_batch = score_batch;
    table.batch_id = KernelId::kRowLoop;
    if (should_prefetch(model)) {
      table.score_row_fast = prefetch_and_score<check_and_score>;
      table.fast_row_id = KernelId::kPrefetch;
    }
  }
  return table;
}

template <RowKernel kKernel>
EDGEFM_INLINE void set_fast_row_kernel(KernelTable& table, KernelId id) {
  const bool prefetches = kSpecialize && table.fast_row_id == KernelId::kPrefetch;
  table.score_row_fast = prefetches ? prefetch_and_score<kKernel> : kKernel;
  table.fast_row_id = id;
}

// A short kernel is inlined a second time, in the batch's loop. Its model must need no scratch,
// which frees a register.
template <FastKernel kKernel, bool kShort>
EDGEFM_INLINE void add_fast_path(KernelTable& table, KernelId id) {
  set_fast_row_kernel<score_row_fast<kKernel, (kShort || !kSpecialize)>>(table, id);
#ifdef EDGEFM_SPECIALIZE
  table.score_batch = score_batch_fast<(kShort ? kKernel : call_fast_row_kernel)>;
  table.batch_id = id;
#endif
}

// Calls `body` with the smallest count in [kCount, kMaxCount] of kStep factors that covers `width`,
// or else with kMaxCount.
template <uint32_t kCount, uint32_t kMaxCount, uint32_t kStep, typename Body>
EDGEFM_INLINE auto with_vector_count(uint32_t width, const Body& body) {
  if constexpr (kCount < kMaxCount) {
    if (width > kCount * kStep) return with_vector_count<kCount + 1, kMaxCount, kStep>(width, body);
  }
  return body(std::integral_constant<uint32_t, kCount>());
}

// The float kernel for any row of a uniform FM. kVectors is not 0 if kFixedPoint.
template <Precision kPrecision, uint32_t kVectors, bool kFixedPoint>
constexpr TermsKernel get_float_fm_kernel() {
  if constexpr (kSpecialize) {
    return compute_fm_terms_uniform<kPrecision, kVectors, kFixedPoint>;
  } else {
    return compute_fm_terms_generic<get_generic_vector_count(kVectors)>;
  }
}

template <Precision kPrecision, uint32_t kVectors, IdLoop kLoop>
EDGEFM_INLINE void add_short_row_path(KernelTable& table) {
  add_fast_path<compute_fm_fixed_point<kPrecision, kVectors, kLoop>, kVectors == 1>(
      table, KernelId::kFmShortRow);
}

template <Precision kPrecision>
EDGEFM_INLINE KernelTable select_fixed_point_fm_kernels(const ModelState& model) {
  const uint32_t width = model.fields->rows().width();
  constexpr uint32_t kMinVectors = kSpecialize ? 1 : kMaxSumVectors;
  return with_vector_count<kMinVectors, kMaxSumVectors, kSumLanes>(
      width, [&](auto count) EDGEFM_INLINE_LAMBDA {
        constexpr uint32_t kVectors = decltype(count)::value;
        constexpr TermsKernel kFloatKernel =
            get_float_fm_kernel<kPrecision, std::min(kVectors * kSumLanes / kLanes, kMaxVectors),
                                true>();
        KernelTable table = make_table(
            model,
            score_row<
                compute_fm_score_fixed_point<kPrecision, kSpecialize ? kVectors : 1, kFloatKernel>>,
            KernelId::kFmFixedPoint);
        if (width > kVectors * kSumLanes) return table;
        // With the loop of only one id space, the shortest kernel saves no registers on the stack.
        if constexpr (!kSpecialize || kVectors != 1) {
          add_short_row_path<kPrecision, kVectors, IdLoop::kBoth>(table);
        } else if (model.global_ids) {
          add_short_row_path<kPrecision, kVectors, IdLoop::kGlobal>(table);
        } else {
          add_short_row_path<kPrecision, kVectors, IdLoop::kPerField>(table);
        }
        return table;
      });
}

template <Precision kPrecision, uint32_t kVectors>
EDGEFM_INLINE KernelTable select_float_fm_kernels(const ModelState& model) {
  const format::Table& rows = model.fields->rows();
  KernelTable table =
      make_table(model, score_row_from_terms<get_float_fm_kernel<kPrecision, kVectors, false>()>,
                 kSpecialize ? KernelId::kFmUniform : KernelId::kFmGeneric);
  // Integer rows have float scales mostly where inputs have real values, so only int8 on a back end
  // that specializes has a one-hot kernel for them. It sums scaled rows without their squares,
  // which requires folded rows.
  constexpr bool kHasOneHot =
      !format::get_traits(kPrecision).is_integer || (kSpecialize && kPrecision == Precision::Int8);
  if constexpr (kHasOneHot) {
    if (model.is_normalized() ||
        (kVectors != 0 && rows.folded() != (kPrecision != Precision::F32)) ||
        (kVectors != 0 && kPrecision == Precision::F16 && rows.width() == 0)) {
      return table;
    }
    if (kVectors == kMaxVectors && (!kSpecialize || rows.width() > kVectors * kLanes)) {
      // A folded row needs one register for each vector, and an f32 row needs two.
      constexpr uint32_t kGain = kSpecialize && kPrecision != Precision::F32 && kLanes <= 8 ? 2 : 1;
      add_fast_path<compute_fm_one_hot<kPrecision, kGain * kMaxVectors, true>, false>(
          table, KernelId::kFmOneHot);
    } else if constexpr (kSpecialize || kVectors < kMaxVectors) {
      add_fast_path<compute_fm_one_hot<kPrecision, kVectors, false>, kVectors * kLanes <= 16>(
          table, KernelId::kFmOneHot);
    }
  }
  return table;
}

EDGEFM_INLINE bool has_mixed_tables(const ModelState& model) {
  return (model.parts & EDGEFM_PART_MIXED) != 0;
}

EDGEFM_INLINE KernelTable select_mixed_fm_kernels(const ModelState& model) {
  const uint32_t width = model.fields->rows().width();
  constexpr uint32_t kMinVectors = kSpecialize ? 1 : kMaxSumVectors;
  return with_vector_count<kMinVectors, kMaxSumVectors, kSumLanes>(
      width, [&](auto count) EDGEFM_INLINE_LAMBDA {
        constexpr uint32_t kVectors = decltype(count)::value;
        constexpr uint32_t kLongRowVectors = kSpecialize ? kVectors : 1;
        KernelTable table = make_table(model, score_row<compute_fm_score_mixed<kLongRowVectors>>,
                                       KernelId::kFmMixed);
        if (!model.uniform || width > kVectors * kSumLanes) return table;
        if (model.global_ids) {
          add_fast_path<compute_fm_mixed<true, kVectors>, kVectors == 1>(table, KernelId::kFmMixed);
        } else {
          add_fast_path<compute_fm_mixed<false, kVectors>, kVectors == 1>(table,
                                                                          KernelId::kFmMixed);
        }
        return table;
      });
}

EDGEFM_INLINE KernelTable select_fm_kernels(const ModelState& model) {
  if constexpr (is_part_enabled(EDGEFM_PART_MIXED)) {
    if (has_mixed_tables(model)) return select_mixed_fm_kernels(model);
  }
  const format::Table& rows = model.fields->rows();
  const auto with_float_vectors = [&](const auto& body) EDGEFM_INLINE_LAMBDA {
    return with_vector_count<kSpecialize ? 0 : kBlockVectors, kMaxVectors, kLanes>(rows.width(),
                                                                                   body);
  };
  if (!model.uniform || (rows.fixed_point() && (!rows.folded() || model.is_normalized()))) {
    return with_float_vectors([&](auto count) EDGEFM_INLINE_LAMBDA {
      constexpr uint32_t kVectors = get_generic_vector_count(decltype(count)::value);
      return make_table(model, score_row_from_terms<compute_fm_terms_generic<kVectors>>,
                        KernelId::kFmGeneric);
    });
  }
  return with_precision(rows.precision(), [&](auto precision) EDGEFM_INLINE_LAMBDA {
    constexpr Precision kPrecision = decltype(precision)::value;
    if constexpr (format::get_traits(kPrecision).is_integer) {
      if (rows.fixed_point()) return select_fixed_point_fm_kernels<kPrecision>(model);
    }
    return with_float_vectors([&](auto count) EDGEFM_INLINE_LAMBDA {
      return select_float_fm_kernels<kPrecision, decltype(count)::value>(model);
    });
  });
}

#ifdef EDGEFM_HAS_UNROLLED_FFM
template <Precision kPrecision, uint32_t kPlanes>
KernelTable add_ffm_fast_path(const ModelState& model, KernelTable table) {
  constexpr KernelId kId = KernelId::kFfmUnrolled;
  const float inverse_length = inverse_sqrt(static_cast<float>(model.ffm_fields));
  table.linear_gain = multiply_by_power(table.linear_gain, inverse_length, model.linear_norm_power);
  table.pair_gain = multiply_by_power(table.pair_gain, inverse_length, model.pair_norm_power);
  if constexpr (kPrecision == Precision::Int8 && is_part_enabled(EDGEFM_PART_MIXED)) {
    if (has_mixed_tables(model)) {
      add_fast_path<compute_ffm_mixed_unrolled<kPlanes>, false>(table, KernelId::kFfmMixed);
      return table;
    }
  }
  // A copy for global ids is 10% faster but takes many kilobytes, so only int8 has one.
  if constexpr (kPrecision == Precision::Int8) {
    if (model.global_ids) {
      add_fast_path<compute_ffm_unrolled<kPrecision, kPlanes, true>, false>(table, kId);
      return table;
    }
  }
  add_fast_path<compute_ffm_unrolled<kPrecision, kPlanes, false>, false>(table, kId);
  return table;
}
#endif

#ifdef EDGEFM_SPECIALIZE
template <Precision kPrecision, bool kFixedPoint>
EDGEFM_INLINE KernelTable select_uniform_ffm_kernels(const ModelState& model) {
  const KernelTable table = make_table(
      model,
      model.global_ids
          ? score_row_from_terms<compute_ffm_terms_uniform<kPrecision, true, kFixedPoint>>
          : score_row_from_terms<compute_ffm_terms_uniform<kPrecision, false, kFixedPoint>>,
      KernelId::kFfmUniform);
#ifdef EDGEFM_HAS_UNROLLED_FFM
#ifdef EDGEFM_UNROLLS_EVERY_PRECISION
  constexpr bool kUnrolls = kFixedPoint == format::get_traits(kPrecision).is_integer;
#else
  constexpr bool kUnrolls = kFixedPoint && kPrecision == Precision::Int8;
#endif
  if constexpr (kUnrolls) {
    const uint32_t plane_count =
        model.fields->rows().width() / (format::kFfmGroup * model.ffm_fields);
    if (model.ffm_fields <= kMaxUnrolledFields && plane_count <= 2) {
      return plane_count == 1 ? add_ffm_fast_path<kPrecision, 1>(model, table)
                              : add_ffm_fast_path<kPrecision, 2>(model, table);
    }
  }
#endif
  return table;
}
#endif

EDGEFM_INLINE KernelTable select_mixed_ffm_kernels(const ModelState& model) {
#ifdef EDGEFM_SPECIALIZE
  constexpr TermsKernel kKernel =
      compute_ffm_terms_mixed<compute_ffm_terms_uniform<Precision::Int8, true, true>>;
#else
  constexpr TermsKernel kKernel = compute_ffm_terms_mixed_fixed_point;
#endif
  const KernelTable table = make_table(model, score_row_from_terms<kKernel>, KernelId::kFfmMixed);
#ifdef EDGEFM_HAS_UNROLLED_FFM
  const uint32_t plane_count =
      model.fields->rows().width() / (format::kFfmGroup * model.ffm_fields);
  if (model.uniform && model.ffm_fields <= kMaxUnrolledFields && plane_count <= 2) {
    return plane_count == 1 ? add_ffm_fast_path<Precision::Int8, 1>(model, table)
                            : add_ffm_fast_path<Precision::Int8, 2>(model, table);
  }
#endif
  return table;
}

template <Precision kPrecision>
EDGEFM_INLINE KernelTable select_ffm_kernels(const ModelState& model) {
  if constexpr (kPrecision == Precision::Int8 && is_part_enabled(EDGEFM_PART_MIXED)) {
    if (has_mixed_tables(model)) return select_mixed_ffm_kernels(model);
  }
  if (model.uniform && (model.parts & EDGEFM_PART_LISTS) == 0 && FfmScratch(model).slots != 0) {
    const bool is_fixed_point = model.fields->rows().fixed_point();
#ifdef EDGEFM_SPECIALIZE
    return is_fixed_point
               ? select_uniform_ffm_kernels<kPrecision, format::get_traits(kPrecision).is_integer>(
                     model)
               : select_uniform_ffm_kernels<kPrecision, false>(model);
#else
    if constexpr (kPrecision == Precision::Int8) {
      if (is_fixed_point)
        return make_table(model, score_row_from_terms<compute_ffm_terms_fixed_point>,
                          KernelId::kFfmFixedPoint);
    }
#endif
  }
  return make_table(model, score_row_from_terms<compute_ffm_terms_generic<kPrecision>>,
                    KernelId::kFfmGeneric);
}

template <bool kUniform>
EDGEFM_INLINE KernelTable make_pooled_table(const ModelState& model) {
  KernelTable table = make_table(model, score_row<compute_pooled_score<kUniform>>,
                                 kUniform ? KernelId::kDeepFmUniform : KernelId::kPooledGeneric);
  if constexpr (kSpecialize && is_part_enabled(EDGEFM_PART_MLP)) {
    if (model.has_mlp()) {
      table.score_batch = score_deepfm_batch<kUniform>;
      table.batch_id = KernelId::kMlpTiles;
    }
  }
  return table;
}

template <auto kBeginRow>
EDGEFM_INLINE KernelTable make_integer_deepfm_table(const ModelState& model, KernelId id) {
  KernelTable table =
      make_table(model, score_row<compute_pooled_score<false>>, KernelId::kPooledGeneric);
  set_fast_row_kernel<score_deepfm_row_integer<kBeginRow>>(table, id);
#ifdef EDGEFM_SPECIALIZE
  table.score_batch = score_deepfm_batch_integer<kBeginRow>;
  table.batch_id = id;
#endif
  return table;
}

EDGEFM_INLINE KernelTable select_pooled_kernels(const ModelState& model) {
  if constexpr (is_part_enabled(EDGEFM_PART_MLP) && is_part_enabled(EDGEFM_PART_INT8)) {
    if (model.fields->rows().precision() == Precision::Int8 && is_uniform_deepfm(model, true)) {
      if constexpr (is_part_enabled(EDGEFM_PART_MIXED)) {
        if (has_mixed_tables(model))
          return make_integer_deepfm_table<begin_mixed_row>(model, KernelId::kDeepFmMixed);
      }
      return make_integer_deepfm_table<begin_integer_row>(model, KernelId::kDeepFmInteger);
    }
  }
  if constexpr (is_part_enabled(EDGEFM_PART_MLP) && kSpecialize) {
    if (is_uniform_deepfm(model, false)) return make_pooled_table<true>(model);
  }
  return make_pooled_table<false>(model);
}

// Up to 16 fields, AVX2 has the unrolled kernel. On Skylake, which has no VNNI, any 512-bit
// instruction also lowers the clock frequency by a quarter.
#ifdef __AVX512VNNI__
constexpr uint32_t kMaxFfmFieldsFor256Bits = 16;
#else
constexpr uint32_t kMaxFfmFieldsFor256Bits = 32;
#endif

// NOLINTNEXTLINE(misc-definitions-in-headers): this is compiled once for each instruction set.
KernelTable select_kernels(const ModelState& model) {
  [[maybe_unused]] constexpr bool kHas512BitVectors = kLanes == 16;
  // NOLINTBEGIN(bugprone-branch-clone): a set that inherits kernels has empty cases.
  switch (model.family) {
    case KernelFamily::kFm:
#ifndef EDGEFM_INHERITS_FM_KERNELS
      // Such rows fit 256 bits.
      if (kHas512BitVectors &&
          model.fields->rows().width() <= (model.fields->rows().fixed_point() ? 16U : 8U))
        break;
      if constexpr (is_part_enabled(EDGEFM_PART_FM)) return select_fm_kernels(model);
#endif
      break;
    case KernelFamily::kFfm:
#ifndef EDGEFM_INHERITS_FFM_KERNELS
      if (kHas512BitVectors && model.ffm_fields <= kMaxFfmFieldsFor256Bits) break;
      if constexpr (is_part_enabled(EDGEFM_PART_FFM)) {
        // The int4 kernels also serve a mix of int4 and int8 tables.
        const bool has_int4 = (model.parts & EDGEFM_PART_INT4) != 0;
        return with_precision(has_int4 ? Precision::Int4 : model.fields->rows().precision(),
                              [&](auto precision) EDGEFM_INLINE_LAMBDA {
                                return select_ffm_kernels<precision>(model);
                              });
      }
#endif
      break;
    case KernelFamily::kPooled:
      if constexpr (is_part_enabled(EDGEFM_PART_MLP | EDGEFM_PART_LISTS))
        return select_pooled_kernels(model);
      break;
  }
    // NOLINTEND(bugprone-branch-clone)
#ifdef EDGEFM_ISA_PARENT
  return EDGEFM_ISA_PARENT::select_kernels(model);
#else
  __builtin_unreachable();  // edgefm_open rejects a model that needs a disabled part
#endif
}

}  // namespace edgefm::runtime::EDGEFM_ISA
