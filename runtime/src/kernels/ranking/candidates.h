// Scores candidates that the caller passes as rows.
#pragma once

#include "kernels/common/link.h"
#include "kernels/ranking/fixed_point_context.h"
#include "kernels/ranking/mlp_tile.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Whether the build supports a model that is not KernelFamily::kPooled.
constexpr bool kHasSparseKernels = is_part_enabled(EDGEFM_PART_FM | EDGEFM_PART_FFM);

// Computes the terms of a partial row with the model's scoring kernel.
inline edgefm_status compute_partial_score(const ModelState& model, const edgefm_row& row,
                                           void* scratch, PartialScore& terms) {
  terms = {};
  if (row.count == 0) return EDGEFM_OK;
  if (!model.is_normalized()) {
    const edgefm_status status =
        model.kernels.score_row(model, row, scratch, Output::kRaw, &terms.pairs);
    terms.pairs -= model.bias;
    return status;
  }
  for (uint32_t i = 0; i < row.count; ++i)
    terms.squares += get_entry_value(row, i) * get_entry_value(row, i);
  float unnormalized[2];
  const edgefm_status status =
      model.kernels.score_row(model, row, scratch, Output::kTerms, unnormalized);
  if (status != EDGEFM_OK) return status;
  terms.linear = unnormalized[0];
  terms.pairs = unnormalized[1];
  return is_finite(terms.squares + terms.linear + terms.pairs) ? edgefm_status{EDGEFM_OK}
                                                               : diagnose_row(row);
}

// Calls body(position, factors) for each vector of a stored row. Lanes past its end are zero.
template <typename Body>
EDGEFM_INLINE void for_each_factor_vector(const ModelState& model, const format::Table& table,
                                          const uint8_t* stored, float weight, const Body& body) {
  const uint32_t width = table.width();
  with_factor_loader(model, table, stored, [&](const auto& load_factors) EDGEFM_INLINE_LAMBDA {
    for (uint32_t d = 0; d < width; d += kLanes) {
      const Floats factors = mul(load_factors(d), splat(weight));
      body(d, d + kLanes > width ? keep_first_lanes(factors, width - d) : factors);
    }
  });
}

// Accumulates the context vectors of an FM or FFM into `sums`, as ContextLayout describes.
inline void sum_context(const ModelState& model, const edgefm_row& row, float* sums) {
  using format::kFfmGroup;
  for_each_vector(
      model, row,
      [&](uint32_t field, const format::Table& table, const uint8_t* stored, float weight)
          EDGEFM_INLINE_LAMBDA {
            const uint32_t width = table.width();
            uint32_t other = 0;
            float* column = sums + size_t{kFfmGroup} * field;
            for_each_factor_vector(
                model, table, stored, weight,
                [&](uint32_t d, const Floats& factors) EDGEFM_INLINE_LAMBDA {
                  if (!is_part_enabled(EDGEFM_PART_FFM) || !model.is_ffm())
                    return store_floats(sums + d, add(load_floats(sums + d), factors));
                  float lanes[kLanes];
                  store_floats(lanes, factors);
                  for (uint32_t lane = 0; lane < kLanes && d + lane < width; lane += kFfmGroup) {
                    float* const to = column + size_t{other} * width;
                    float group[kFfmGroup];
                    EDGEFM_UNROLL
                    for (uint32_t i = 0; i < kFfmGroup; ++i) group[i] = to[i] + lanes[lane + i];
                    __builtin_memcpy(to, group, sizeof(group));
                    if (++other != model.ffm_fields) continue;
                    other = 0;
                    column += size_t{kFfmGroup} * model.ffm_fields;
                  }
                });
          });
}

// Writes an FM's or FFM's context vectors to `sums`, which are zero, and its own terms to `terms`.
inline edgefm_status prepare_sparse_context(const ModelState& model, const edgefm_row& row,
                                            void* scratch, float* sums, PartialScore& terms) {
  if (has_fixed_point_context(model, row)) {
    terms = {sum_fixed_point_context(model, row, sums), 0, 0};
    return EDGEFM_OK;
  }
  sum_context(model, row, sums);
  return compute_partial_score(model, row, scratch, terms);
}

// Returns the sum of the pair terms between the context's sums and the candidate `row`.
inline float compute_cross_pairs(const ModelState& model, const float* context,
                                 const edgefm_row& row) {
  Floats total = splat(0);
  const auto add_entry = [&](uint32_t field, const format::Table& table, const uint8_t* stored,
                             float weight) EDGEFM_INLINE_LAMBDA {
    const float* sums = context + (model.is_ffm() ? field * table.width() : 0);
    for_each_factor_vector(model, table, stored, weight,
                           [&](uint32_t d, const Floats& factors) EDGEFM_INLINE_LAMBDA {
                             total = mul_add(factors, load_floats(sums + d), total);
                           });
  };
  for_each_vector(model, row, add_entry);
  return sum(total);
}

inline edgefm_status score_sparse_candidates(const RankJob& job, const edgefm_row* rows,
                                             size_t count, float* scores) {
  const PartialScore shared = job.context.header->partial_score;
  for (size_t i = 0; i < count; ++i) {
    PartialScore partial_score;
    if (const edgefm_status status =
            compute_partial_score(job.model, rows[i], job.scratch, partial_score)) {
      return status;
    }
    const float pairs = shared.pairs + partial_score.pairs +
                        compute_cross_pairs(job.model, job.context.sums, rows[i]);
    scores[i] = job.model.is_normalized()
                    ? normalize_terms(job.model, shared.linear + partial_score.linear, pairs,
                                      shared.squares + partial_score.squares)
                    : job.model.bias + pairs;
    if (!is_finite(scores[i])) return EDGEFM_ERROR_OVERFLOW;
  }
  return EDGEFM_OK;
}

inline edgefm_status score_pooled_candidates(const RankJob& job, const edgefm_row* rows,
                                             size_t count, float* scores) {
  const ModelState& model = job.model;
  const MlpTile tile(model, job.scratch);
  const uint32_t capacity = MlpTile::capacity(job);
  for (size_t done = 0; done < count; done += capacity) {
    const auto group = static_cast<uint32_t>(count - done < capacity ? count - done : capacity);
    for (uint32_t r = 0; r < group; ++r) {
      const RowVectors vectors = tile.row(r);
      const float partial_score =
          look_up_embeddings(model, ensure_fields_array(rows[done + r]), vectors);
      Floats cross = splat(0);
      for (uint32_t d = 0; d < model.sums_width; d += kLanes) {
        cross = mul_add(load_floats(vectors.sums + d), load_floats(job.context.sums + d), cross);
      }
      scores[done + r] =
          model.bias + job.context.header->partial_score.pairs + partial_score + sum(cross);
      if (!is_finite(scores[done + r])) return diagnose_row(rows[done + r]);
    }
    if (!has_mlp(model)) continue;
    tile.merge_computed_first_layer(job.context, group);
    tile.add_later_layers(group, scores + done);
    for (uint32_t r = 0; r < group; ++r) {
      if (!is_finite(scores[done + r])) return EDGEFM_ERROR_OVERFLOW;
    }
  }
  return EDGEFM_OK;
}

inline edgefm_status score_candidates(const RankJob& job, const edgefm_row* rows, size_t count,
                                      float* scores) {
  if constexpr (is_part_enabled(EDGEFM_PART_MLP | EDGEFM_PART_LISTS)) {
    if (!kHasSparseKernels || job.model.family == KernelFamily::kPooled)
      return score_pooled_candidates(job, rows, count, scores);
  }
  return score_sparse_candidates(job, rows, count, scores);
}

}  // namespace edgefm::runtime::EDGEFM_ISA
