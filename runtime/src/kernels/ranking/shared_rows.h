// Scans a catalogue whose items are rows of an embedding table, one item at a time.
#pragma once

#include <algorithm>

#include "kernels/ranking/candidates.h"
#include "kernels/ranking/group_filter.h"

namespace edgefm::runtime::EDGEFM_ISA {

// Returns false if a score is not finite.
inline bool scan_shared_rows(const RankJob& job, const CatalogueView& items, ItemRange range,
                             TopKHeap& heap) {
  const ModelState& model = job.model;
  const format::Table& table = model.fields[items.shared_rows->field()].rows();
  const format::SharedRowIds ids(*items.shared_rows);
  const float base = model.bias + job.context.header->partial_score.pairs;
  // A folded row's linear weight lacks half of its squared length.
  const float square_weight = table.folded() ? 0.5F : 0;
  GroupFilter filter(job, items);
  for (uint32_t next = range.begin; next < range.end;) {
    if (range.candidates == nullptr)
      next = filter.find_candidate(next, range.end, heap.threshold());
    const uint32_t end = std::min(format::round_up(next + 1, format::kGroupItems), range.end);
    for (; next < end; ++next) {
      const uint32_t index =
          range.candidates != nullptr ? range.candidates[next] : items.indices[next];
      const uint8_t* const row = get_table_row(model, table, ids[index]);
      const format::RowHeader header = get_row_header(model, table, row);
      Floats total = splat(0);
      for_each_factor_vector(model, table, row, header.scale,
                             [&](uint32_t d, const Floats& factors) EDGEFM_INLINE_LAMBDA {
                               const Floats query = load_floats(job.context.sums + d);
                               total = mul_add(
                                   factors, mul_add(factors, splat(square_weight), query), total);
                             });
      const float score = base + (header.linear + sum(total));
      if (!is_finite(score)) return false;
      if (score >= heap.threshold()) heap.push(index, score);
    }
  }
  return true;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
