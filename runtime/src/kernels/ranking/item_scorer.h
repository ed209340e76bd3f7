// Scores catalogue items. Each lane is one item, so there is no horizontal sum, and an item's score
// is bit-identical in every kind of scan.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/common/drivers.h"
#include "kernels/common/math.h"
#include "kernels/common/stored_values.h"
#include "kernels/ranking/ranking_kernel_table.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Scores items without the MLP.
class ItemScorer {
 public:
  EDGEFM_INLINE ItemScorer(const RankJob& job, const CatalogueView& items)
      : model_(job.model),
        items_(items),
        query_(job.context.query),
        attributes_(job.context.attributes),
        width_(job.context.header->query_width),
        quads_end_(reinterpret_cast<const QueryQuad*>(query_) + count_query_quads(width_)),
        context_score_(job.context.header->partial_score),
        quantization_(job.context.header->quantization),
        is_normalized_(job.model.is_normalized()),
        terms_bytes_(format::count_item_terms_bytes(is_normalized_)),
        base_(is_normalized_ ? context_score_.pairs : context_score_.pairs + model_.bias),
        skips_finalization_(!is_normalized_ && items.attribute_columns == 0) {}

  EDGEFM_INLINE const CatalogueView& items() const { return items_; }

  // Scores kVectors * kLanes items from position `first`, which is a multiple of that count.
  template <Precision kPrecision, typename Dots = ItemDots, uint32_t kVectors>
  EDGEFM_INLINE void score(uint32_t first, Floats (&scores)[kVectors]) const {
    const uint8_t* const block =
        items_.blocks + size_t{first / format::kBlock} * items_.block_bytes;
    const uint32_t first_lane = kVectors * kLanes < format::kBlock ? first % format::kBlock : 0;
    const auto get_offset = [&](uint32_t v, size_t bytes) EDGEFM_INLINE_LAMBDA {
      return size_t{v * kLanes / format::kBlock} * items_.block_bytes +
             v * kLanes % format::kBlock * bytes;
    };
    const auto locate = [&](uint32_t v, size_t bytes) EDGEFM_INLINE_LAMBDA {
      return block + first_lane * bytes + get_offset(v, bytes);
    };
    constexpr size_t kBytes =
        format::count_factor_bytes(kPrecision, format::get_item_group_size(kPrecision));
    const auto numbers = [&](uint32_t v)
                             EDGEFM_INLINE_LAMBDA { return locate(v, kBytes) + terms_bytes_; };
    if constexpr (kPrecision == Precision::Int8) {
      // Unlike a difference of addresses, this is a constant within one block.
      const auto get_distance = [&](uint32_t v, uint32_t origin) EDGEFM_INLINE_LAMBDA {
        return get_offset(v, kBytes) - get_offset(origin, kBytes);
      };
      multiply_bytes<Dots>(numbers, get_distance, scores);
    } else {
      multiply_floats<kPrecision>(numbers, scores);
    }
    const Floats base = splat(base_);
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) {
      const uint8_t* terms = locate(v, sizeof(float));
      scores[v] = mul_add(scores[v], load_term(terms, format::kItemScale),
                          add(load_term(terms, format::kItemPairs), base));
    }
    if (!std::is_same_v<Dots, ItemDots> || __builtin_expect(skips_finalization_, 1)) return;
    EDGEFM_UNROLL
    for (uint32_t v = 0; v < kVectors; ++v) {
      const uint8_t* terms = locate(v, sizeof(float));
      if constexpr (kSpecialize) {
        scores[v] = finalize_scores(first + v * kLanes, terms, scores[v]);
      } else {
        float lanes[kLanes];
        store_floats(lanes, scores[v]);
        finalize_scores_in_place(first + v * kLanes, terms, lanes);
        scores[v] = load_floats(lanes);
      }
    }
  }

#ifdef EDGEFM_HAS_COARSE_DOTS
  // Returns a scorer whose scores with CoarseItemDots are at least this one's. Every step after the
  // dot product is monotonic, and so keeps the bound exact.
  EDGEFM_INLINE ItemScorer make_coarse_scorer() const {
    ItemScorer coarse = *this;
    coarse.quantization_.offset = compute_coarse_offset(reinterpret_cast<const QueryQuad*>(query_),
                                                        count_query_quads(width_));
    return coarse;
  }

  // The limit keeps the bound within 32 bits. Other terms would cost more than the digits save.
  EDGEFM_INLINE bool supports_coarse_scores() const {
    return skips_finalization_ && width_ <= 4096;
  }
#endif

  EDGEFM_INLINE bool is_prefetch_enabled() const { return kSpecialize && should_prefetch(model_); }

  // Prefetches the data of `count` items from `first`. A prefetch past the catalogue is harmless.
  template <Precision kPrecision>
  EDGEFM_INLINE void prefetch(uint32_t first, uint32_t count) const {
    const uint32_t bytes = format::count_item_block_bytes(kPrecision, width_, is_normalized_);
    for (uint32_t block = first / format::kBlock; block < (first + count) / format::kBlock;
         ++block) {
      const uintptr_t start =
          reinterpret_cast<uintptr_t>(items_.blocks) + uintptr_t{block} * items_.block_bytes;
      for (uint32_t byte = 0; byte < bytes; byte += 64)
        __builtin_prefetch(reinterpret_cast<const void*>(start + byte));
    }
  }

  // Scores the aligned vector of kLanes items that contains `position`.
  __attribute__((noinline)) void score_vector(uint32_t position, float* scores) const {
    with_precision(items_.precision, [&](auto tag) EDGEFM_INLINE_LAMBDA {
      if constexpr (tag != Precision::Int4) {
        Floats vector[1];
        score<tag>(position - position % kLanes, vector);
        store_floats(scores, vector[0]);
      }
    });
  }

 private:
  // Adds the attribute terms, and normalizes.
  EDGEFM_INLINE Floats finalize_scores(uint32_t first, const uint8_t* terms, Floats scores) const {
    const uint32_t columns = is_part_enabled(EDGEFM_PART_FFM) ? items_.attribute_columns : 0;
    for (uint32_t column = 0; column < columns; ++column) {
      const uint16_t* numbers =
          items_.item_attributes + format::compute_attribute_index(first, column, columns);
      scores = add(scores, gather_from_table(attributes_, numbers));
    }
    return is_normalized_ ? normalize_scores(terms, scores) : scores;
  }

  // Out of line, to reduce code size on Cortex-M.
  __attribute__((noinline)) void finalize_scores_in_place(uint32_t first, const uint8_t* terms,
                                                          float* scores) const {
    store_floats(scores, finalize_scores(first, terms, load_floats(scores)));
  }

  static EDGEFM_INLINE Floats gather_from_table(const float* table, const uint16_t* numbers) {
    alignas(sizeof(Floats)) float lanes[kLanes];
    EDGEFM_UNROLL
    for (uint32_t lane = 0; lane < kLanes; ++lane) lanes[lane] = table[numbers[lane]];
    return load_floats(lanes);
  }

  // `numbers(v)` returns the address of the first stored value of vector v's first item.
  template <Precision kPrecision, typename Numbers, uint32_t kVectors>
  EDGEFM_INLINE void multiply_floats(const Numbers& numbers, Floats (&products)[kVectors]) const {
    EDGEFM_UNROLL
    for (Floats& product : products) product = splat(0);
    size_t row = 0;
    for (const float* x = query_; x != query_ + width_; ++x) {
      const Floats factor = splat(*x);
      EDGEFM_UNROLL
      for (uint32_t v = 0; v < kVectors; ++v)
        products[v] = mul_add(load_stored<kPrecision>(numbers(v) + row, 0), factor, products[v]);
      row += format::count_factor_bytes(kPrecision, format::kBlock);
    }
  }

  template <typename Dots, typename Numbers, typename Distance, uint32_t kVectors>
  EDGEFM_INLINE void multiply_bytes(const Numbers& numbers, const Distance& get_distance,
                                    Floats (&products)[kVectors]) const {
    constexpr uint32_t kVectorsPerPass = std::min(kVectors, ItemDots::kVectorsPerPass);
    const auto* const begin = reinterpret_cast<const QueryQuad*>(query_);
    EDGEFM_UNROLL
    for (uint32_t first = 0; first < kVectors; first += kVectorsPerPass) {
      Dots dots[kVectorsPerPass];
      EDGEFM_UNROLL
      for (Dots& accumulator : dots) accumulator.initialize(quantization_.offset);
      const QueryQuad* quad = begin;
      const uint8_t* items = numbers(first);
      const auto add_quads = [&](auto count) EDGEFM_INLINE_LAMBDA {
        for (; count == 1 ? quad != quads_end_ : quads_end_ - quad >= ptrdiff_t{count};
             quad += count, items += count * kItemQuadBytes) {
          EDGEFM_UNROLL
          for (uint32_t v = 0; v < kVectorsPerPass; ++v)
            dots[v].template add<count>(items + get_distance(first + v, first), quad);
        }
      };
      if constexpr (kSpecialize) add_quads(std::integral_constant<uint32_t, kQueryRun>());
      add_quads(std::integral_constant<uint32_t, 1>());
      EDGEFM_UNROLL
      for (uint32_t v = 0; v < kVectorsPerPass; ++v)
        products[first + v] = mul(dots[v].reduce(quantization_.offset), splat(quantization_.scale));
    }
  }

  static EDGEFM_INLINE Floats load_term(const uint8_t* terms, format::ItemTerm which) {
    return load_floats(terms + sizeof(float) * format::kBlock * which);
  }

  // The vector form of normalize_terms. If the sum of squares is zero, both terms are zero.
  EDGEFM_INLINE Floats normalize_scores(const uint8_t* terms, Floats pairs) const {
    alignas(sizeof(Floats)) float lanes[kLanes];
    store_floats(lanes,
                 max(add(load_term(terms, format::kItemSquares), splat(context_score_.squares)),
                     splat(0x1p-126F)));
    for (float& lane : lanes) lane = inverse_sqrt(lane);
    const Floats inverse_length = load_floats(lanes);
    const Floats linear = add(load_term(terms, format::kItemLinear), splat(context_score_.linear));
    return add(add(splat(model_.bias),
                   multiply_by_power(linear, inverse_length, model_.linear_norm_power)),
               multiply_by_power(pairs, inverse_length, model_.pair_norm_power));
  }

  const ModelState& model_;
  const CatalogueView& items_;
  const float* query_;
  const float* attributes_;
  uint32_t width_;
  const QueryQuad* quads_end_;
  PartialScore context_score_;
  QueryQuantization quantization_;
  bool is_normalized_;
  size_t terms_bytes_;
  float base_;  // what the context adds to each item's own pairs
  bool skips_finalization_;
};

}  // namespace edgefm::runtime::EDGEFM_ISA
