#include "model/shared_rows.h"

#include <algorithm>

namespace edgefm::model {

std::optional<uint32_t> find_shared_field(const FloatModel& model) {
  if (!model.catalogue || model.catalogue->rows.ids.empty() || model.ffm_fields != 0 ||
      !model.mlp.layers.empty() || (model.linear_norm_power | model.pair_norm_power) != 0) {
    return std::nullopt;
  }
  const RowBatch& items = model.catalogue->rows;
  const bool has_fields = model.id_space == format::IdSpace::PerField;
  const uint32_t index = has_fields ? items.fields[0] : 0;
  if (index >= model.fields.size()) return std::nullopt;
  const Field& field = model.fields[index];
  if (field.kind != format::FieldKind::Category || !field.factors || !field.fm_group)
    return std::nullopt;
  // With one FM group and a table of its own, the field's row is the item's whole vector and terms.
  const bool has_conflict = std::ranges::any_of(model.fields, [&](const Field& other) {
    return (other.fm_group && other.fm_group != field.fm_group) ||
           (other.factors == field.factors && other.linear != field.linear);
  });
  if (has_conflict) return std::nullopt;
  for (size_t item = 0; item < items.size(); ++item) {
    const edgefm_row row = items[item];
    if (row.count != 1 || row.values[0] != 1 || row.ids[0] >= field.size ||
        (has_fields && row.fields[0] != index)) {
      return std::nullopt;
    }
  }
  return index;
}

}  // namespace edgefm::model
