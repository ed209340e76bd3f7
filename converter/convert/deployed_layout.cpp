#include "convert/deployed_layout.h"

#include <algorithm>
#include <vector>

#include "catalogue_layout.h"
#include "convert/compatibility.h"
#include "encoder_data.h"
#include "serialize/fingerprints.h"
#include "serialize/row_reuse.h"

namespace edgefm::convert {

void record_appended_ids(model::FloatModel& model, const inference::LoadedModel& deployed) {
  // Without encoders, the sizes say nothing of what an id means.
  if (std::ranges::all_of(model.fields, [](const model::Field& field) {
        return field.encoder.kind == format::EncoderKind::None;
      })) {
    return;
  }
  std::vector<uint32_t> sizes;
  for (const format::Field* field : *format::GetModel(deployed.image().data())->fields())
    sizes.push_back(field->size());
  const uint32_t fingerprint = get_deployment_info(deployed).numbering_fingerprint;
  if (!std::ranges::equal(sizes, model.fields, {}, {}, &model::Field::size) &&
      serialize::appends_ids(model, sizes, fingerprint)) {
    model.deployment.base_numbering_fingerprint = fingerprint;
  }
}

void adopt_vocabulary_slots(model::FloatModel& model, const inference::LoadedModel& deployed) {
  const format::Encoders* const section = format::GetModel(deployed.image().data())->encoders();
  if (section == nullptr || section->fields()->size() != model.fields.size()) return;
  for (uint32_t field = 0; field < model.fields.size(); ++field) {
    const format::Encoder& encoder = *section->fields()->Get(field);
    if (!format::has_vocabulary(encoder)) continue;
    const format::VocabularyHeader* const header =
        format::make_vocabulary_view(section->data()->data(), encoder).header;
    model.fields[field].encoder.deployed_vocabulary.assign(reinterpret_cast<const char*>(header),
                                                           header->size());
  }
}

void adopt_item_order(model::FloatModel& model, const inference::LoadedModel& deployed) {
  const format::Catalogue* const stored = format::GetModel(deployed.image().data())->catalogue();
  if (!model.catalogue || stored == nullptr) return;
  model::Catalogue& items = *model.catalogue;
  items.forces_bounds = stored->bounds() != nullptr;
  if (!items.forces_bounds) {
    items.sample_contexts.clear();
    return;
  }
  const std::vector<uint32_t> deployed_indices = serialize::match_items(items, *stored);
  std::vector<uint32_t> deployed_positions(stored->count(), format::kNone);
  const format::Permutation stored_indices(stored->indices(), stored->count());
  for (uint32_t position = 0; position < stored->count(); ++position)
    deployed_positions[stored_indices[position]] = position;

  std::vector<uint32_t>& order = items.fixed_order;
  order.assign(deployed_indices.size(), format::kNone);
  std::vector<uint32_t> unplaced_indices;
  for (uint32_t index = 0; index < order.size(); ++index) {
    const uint32_t position = deployed_indices[index] != format::kNone
                                  ? deployed_positions[deployed_indices[index]]
                                  : format::kNone;
    if (position < order.size() && order[position] == format::kNone) {
      order[position] = index;
    } else {
      unplaced_indices.push_back(index);
    }
  }
  auto next_index = unplaced_indices.begin();
  for (uint32_t& index : order) {
    if (index == format::kNone) index = *next_index++;
  }
}

serialize::PackPlan infer_pack_plan(const serialize::Image& image) {
  using enum quantize::InputProfile::Values;
  const format::Model& root = *format::GetModel(image.data());
  const format::Table& first = root.fields()->Get(0)->rows();
  serialize::PackPlan plan;
  plan.precision = first.precision();
  for (uint32_t field = 0; field < root.fields()->size(); ++field) {
    const format::Table& table = root.fields()->Get(field)->rows();
    if (table.precision() != plan.precision) plan.field_precisions[field] = table.precision();
    plan.compact_ids |= table.id_map() != 0 && !table.sparse();
  }
  if (root.layers() != nullptr && root.layers()->size() != 0)
    plan.mlp_precision = root.layers()->Get(0)->precision();
  plan.inputs = {first.fixed_point() ? kOneHot : kReal, 1};
  if (first.fixed_point())
    plan.units = format::get_fixed_point_units(root.weights()->data(), first);
  return plan;
}

serialize::RowWidths infer_row_widths(const model::FloatModel& model,
                                      const serialize::Image& deployed,
                                      const serialize::RowWidths& fallback) {
  const format::Model& root = *format::GetModel(deployed.data());
  const uint8_t* const weights = root.weights()->data();
  serialize::RowWidths widths;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const model::Field& field = model.fields[index];
    const format::Field& stored = *root.fields()->Get(index);
    const format::Table& table = stored.rows();
    if (!format::is_mixed(table) || !field.factors || widths.contains(*field.factors)) continue;
    const auto found = fallback.find(*field.factors);
    std::vector<uint8_t>& codes = widths[*field.factors] =
        found != fallback.end() ? found->second
                                : std::vector<uint8_t>(field.get_row_count(), format::kEightBits);
    for (uint32_t row = field.sparse_ids.empty() ? 0 : 1; row < codes.size(); ++row) {
      if (field.get_id(row) >= stored.size()) continue;
      const uint32_t offset = format::compute_row_offset(weights, table, field.get_id(row));
      if (table.id_map() == 0 || offset != table.offset())
        codes[row] = weights[offset] >> format::kWidthCodeShift;
    }
  }
  return widths;
}

}  // namespace edgefm::convert
