#include "convert/row_probes.h"

#include <algorithm>
#include <utility>

#include "format.h"

namespace edgefm::convert {

RowProbes::RowProbes(const serialize::Image& packed, const model::RowBatch& sample)
    : sample_(&sample) {
  const format::Model& root = *format::GetModel(packed.data());
  for (const format::Field* field : *root.fields())
    table_offsets_.push_back(field->rows().offset());
  for (uint32_t row_index = 0; row_index < sample.size(); ++row_index) {
    const edgefm_row row = sample[row_index];
    for (uint32_t i = 0; i < row.count; ++i) {
      const uint32_t field = root.id_space() == format::IdSpace::Global ? 0 : row.fields[i];
      if (field >= table_offsets_.size() || row.values[i] == 0) continue;
      const format::Field& descriptor = *root.fields()->Get(field);
      const uint32_t id = row.ids[i] < descriptor.size() ? row.ids[i] : descriptor.unknown_id();
      if (id != format::kNone) entries_.push_back({table_offsets_[field], id, row_index, i});
    }
  }
  std::ranges::sort(entries_);
}

size_t RowProbes::find_entry(uint64_t table_offset, uint64_t id) const {
  const auto get_key = [](const Entry& entry) {
    return std::pair<uint64_t, uint64_t>(entry.table_offset, entry.id);
  };
  return static_cast<size_t>(
      std::ranges::lower_bound(entries_, std::pair(table_offset, id), {}, get_key) -
      entries_.begin());
}

size_t RowProbes::count_entries(uint32_t field, uint32_t id) const {
  return find_entry(table_offsets_[field], uint64_t{id} + 1) -
         find_entry(table_offsets_[field], id);
}

model::RowBatch RowProbes::select_rows(uint32_t field, uint32_t id, size_t max_count) const {
  const size_t table_begin = find_entry(table_offsets_[field], 0);
  const size_t table_end = find_entry(uint64_t{table_offsets_[field]} + 1, 0);
  const size_t count = std::min(max_count, table_end - table_begin);
  const size_t span = std::max(count_entries(field, id), count);
  const size_t first = std::min(find_entry(table_offsets_[field], id), table_end - span);
  model::RowBatch rows;
  for (size_t i = 0; i < count; ++i) {
    const Entry& entry = entries_[first + i * span / count];
    const size_t start = rows.ids.size();
    rows.add_row((*sample_)[entry.row_index]);
    rows.ids[start + entry.index] = id;
  }
  return rows;
}

}  // namespace edgefm::convert
