#include "evaluate/contexts.h"

#include <algorithm>
#include <unordered_set>

namespace edgefm::evaluate {

model::RowBatch extract_contexts(const model::FloatModel& model, const model::RowBatch& rows,
                                 const model::RowBatch& id_source, size_t max_count) {
  const model::RowBatch& items = model.catalogue->rows;
  // Where a model has no fields, only its id shows that an entry is an item's.
  const bool has_fields = model.id_space == format::IdSpace::PerField || model.ffm_fields != 0;
  std::unordered_set<uint32_t> item_keys;
  for (size_t i = 0; i < items.ids.size(); ++i) {
    item_keys.insert(has_fields ? items.fields[i] : items.ids[i]);
  }
  const size_t count = std::min(rows.size(), max_count);
  model::RowBatch contexts;
  for (size_t context = 0; context < count; ++context) {
    const size_t index = context * rows.size() / count;
    const edgefm_row row = rows[index];
    for (uint32_t i = 0; i < row.count; ++i) {
      if (item_keys.contains(has_fields ? row.fields[i] : row.ids[i])) continue;
      contexts.add_entry(row.fields[i], id_source[index].ids[i], row.values[i]);
    }
    contexts.end_row();
  }
  return contexts;
}

}  // namespace edgefm::evaluate
