#include "quantize/item_attributes.h"

#include <map>
#include <optional>
#include <utility>

#include "catalogue_layout.h"
#include "quantize/item_summary.h"
#include "table_rows.h"

namespace edgefm::quantize {
namespace {

// Preparing a context scores each attribute as a row, which costs as much as scanning several
// items.
constexpr size_t kMinItemsPerAttribute = 8;

struct FieldAttributes {
  model::RowBatch rows;
  std::vector<uint16_t> of_items;  // from 0
};

// Returns nullopt if the field has more than `max_count` distinct attributes.
std::optional<FieldAttributes> find_field_attributes(const model::RowBatch& items, uint16_t field,
                                                     size_t max_count) {
  FieldAttributes found;
  std::vector<std::pair<uint32_t, uint32_t>> entries;  // ids, and the bits of values
  std::map<decltype(entries), uint16_t> attribute_indices;
  for (size_t item = 0; item < items.size(); ++item) {
    const edgefm_row row = items[item];
    entries.clear();
    for (uint32_t i = 0; i < row.count; ++i) {
      if (row.fields[i] != field) continue;
      entries.emplace_back(row.ids[i], format::bit_cast<uint32_t>(row.values[i]));
    }
    const auto [position, is_new] =
        attribute_indices.try_emplace(entries, attribute_indices.size());
    if (attribute_indices.size() > max_count) return std::nullopt;
    found.of_items.push_back(position->second);
    if (!is_new) continue;
    for (const auto& [id, bits] : entries)
      found.rows.add_entry(field, id, format::bit_cast<float>(bits));
    found.rows.end_row();
  }
  return found;
}

}  // namespace

ItemAttributes find_attributes(const model::FloatModel& model) {
  ItemAttributes all;
  if (model.ffm_fields == 0) return all;
  const model::RowBatch& items = model.catalogue->rows;
  for (const uint16_t field : collect_item_fields(*model.catalogue, model.ffm_fields)) {
    const size_t first = all.rows.size();
    std::optional<FieldAttributes> found = find_field_attributes(
        items, field,
        std::min(items.size() / kMinItemsPerAttribute, format::kMaxAttributes - first));
    if (!found) {
      all.vector_fields.push_back(field);
      continue;
    }
    for (size_t row = 0; row < found->rows.size(); ++row) all.rows.add_row(found->rows[row]);
    for (uint16_t& number : found->of_items) number = static_cast<uint16_t>(number + first);
    all.ends.push_back(static_cast<uint16_t>(all.rows.size()));
    all.columns.push_back(std::move(found->of_items));
  }
  return all;
}

}  // namespace edgefm::quantize
