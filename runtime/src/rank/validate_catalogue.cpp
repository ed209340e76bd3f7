#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "base/build_config.h"
#include "catalogue_layout.h"
#include "edgefm/rank.h"
#include "model/model_state.h"
#include "model/sections.h"

namespace edgefm::runtime {
namespace {

template <typename T>
bool has_size(const flatbuffers::Vector<T>* array, uint64_t size) {
  return array != nullptr && array->size() == size;
}

template <typename T>
bool is_absent_or_has_size(const flatbuffers::Vector<T>* array, uint64_t size) {
  return array == nullptr || array->size() == size;
}

template <typename T>
bool are_all_below(const flatbuffers::Vector<T>* array, uint32_t bound) {
  return array == nullptr ||
         std::all_of(array->begin(), array->end(), [bound](uint32_t x) { return x < bound; });
}

bool validate_shared_rows(const format::Model& model, const format::Catalogue& catalogue) {
  const format::SharedRows& rows = *catalogue.shared_rows();
  if (model.ffm_fields() != 0 || (model.layers() != nullptr && model.layers()->size() != 0) ||
      rows.field() >= model.fields()->size()) {
    return false;
  }
  const format::Field& field = *model.fields()->Get(rows.field());
  if (field.rows().width() != catalogue.width() || catalogue.width() == 0) return false;
  if (rows.ids() == nullptr) return uint64_t{rows.first_id()} + catalogue.count() <= field.size();
  return has_size(rows.ids(), catalogue.count()) && are_all_below(rows.ids(), field.size());
}

bool validate_vectors(const format::Model& model, const format::Catalogue& catalogue) {
  const bool global_ids = model.id_space() == format::IdSpace::Global;
  const uint32_t field_count = global_ids ? model.ffm_fields() : model.fields()->size();
  uint32_t lowest = 0;
  for (const uint32_t field : *catalogue.fields()) {
    if (field < lowest || field >= field_count) return false;
    lowest = field + 1;
  }
  const uint32_t item_fields = catalogue.fields()->size();
  const uint32_t vector_fields = catalogue.vector_fields()->size();
  if (vector_fields > item_fields || !are_all_below(catalogue.vector_fields(), field_count))
    return false;
  const uint64_t width =
      model.ffm_fields() == 0
          ? format::compute_fm_item_width(model.fields()->Get(0), model.fields()->size())
          : uint64_t{format::count_ffm_context_fields(field_count, item_fields, global_ids) *
                     vector_fields} *
                format::round_up(model.factor_count(), format::kFfmGroup);
  if (catalogue.width() != width || width > format::kMaxContextFloats) return false;
  const bool is_normalized = (model.linear_norm_power() | model.pair_norm_power()) != 0;
  if (catalogue.shared_rows() != nullptr)
    return !is_part_enabled(EDGEFM_PART_FM) ||
           (!is_normalized && validate_shared_rows(model, catalogue));
  return has_size(catalogue.blocks(),
                  uint64_t{format::padded(catalogue.count()) / format::kBlock} *
                      format::count_item_block_bytes(format::Precision{catalogue.precision()},
                                                     catalogue.width(), is_normalized));
}

// `count` is not 0.
bool validate_entries(const format::Entries& rows, uint32_t count) {
  const auto* ends = rows.ends();
  if (!has_size(ends, count) || !std::is_sorted(ends->begin(), ends->end())) return false;
  const uint32_t entries = ends->Get(count - 1);
  return has_size(rows.ids(), entries) && has_size(rows.fields(), entries) &&
         is_absent_or_has_size(rows.values(), entries);
}

bool validate_attributes(const format::Model& model, const format::Catalogue& catalogue) {
  const format::Entries* attributes = catalogue.attributes();
  if (attributes == nullptr) return true;
  const uint32_t count = attributes->ends()->size();
  return model.ffm_fields() != 0 && count != 0 && count <= format::kMaxAttributes &&
         validate_entries(*attributes, count) &&
         has_size(catalogue.item_attributes(), uint64_t{format::padded(catalogue.count())} *
                                                   format::attribute_columns(catalogue)) &&
         are_all_below(catalogue.item_attributes(), count);
}

bool validate_first_layer(const format::Model& model, const format::Catalogue& catalogue) {
  if (model.layers() == nullptr || model.layers()->size() == 0) {
    return catalogue.first_layer() == nullptr && catalogue.shortlist_length() == 0;
  }
  if (catalogue.shortlist_length() > format::kMaxShortlistLength) return false;
  if (catalogue.first_layer() == nullptr) return catalogue.entries() != nullptr;
  if (catalogue.shortlist_length() != 0) return false;
  const uint32_t units = format::padded(model.layers()->Get(0)->outputs());
  const uint32_t stride =
      format::count_factor_bytes(format::Precision{catalogue.precision()}, units);
  return has_size(catalogue.first_layer(), uint64_t{catalogue.count()} * stride) &&
         has_size(catalogue.item_scales(), catalogue.count()) &&
         has_size(catalogue.unit_scales(), units);
}

bool validate_permutation(const flatbuffers::Vector<uint16_t>* array, uint32_t count) {
  if (array == nullptr) return true;
  if (array->size() != count * format::count_order_elements(count)) return false;
  const format::Permutation permutation(array, count);
  for (uint32_t i = 0; i < count; ++i) {
    if (permutation[i] >= count) return false;
  }
  return true;
}

bool validate_bounds(const format::Catalogue& catalogue) {
  const format::ScoreBounds* bounds = catalogue.bounds();
  if (bounds == nullptr) return true;
  const format::Entries* attributes = catalogue.attributes();
  return has_size(bounds->direction(), catalogue.width()) &&
         has_size(bounds->groups(), format::count_group_maxima(catalogue.count())) &&
         are_all_below(bounds->attribute_ends(),
                       attributes != nullptr ? attributes->ends()->size() + 1 : 0);
}

bool validate_ids(const format::Catalogue& catalogue) {
  const uint32_t count = catalogue.count();
  const uint32_t text_size = catalogue.names() != nullptr ? catalogue.names()->size() : 0;
  return is_absent_or_has_size(catalogue.ids(), count) &&
         is_absent_or_has_size(catalogue.ids_high(), count) &&
         is_absent_or_has_size(catalogue.name_starts(), count) &&
         is_absent_or_has_size(catalogue.by_id(), count) &&
         are_all_below(catalogue.by_id(), count) &&
         are_all_below(catalogue.name_starts(), text_size);
}

}  // namespace

bool validate_catalogue(const format::Model& model, uint32_t& parts) {
  const format::Catalogue& catalogue = *model.catalogue();
  if (catalogue.count() == 0 || catalogue.count() > format::kMaxItems ||
      !is_byte_precision(format::Precision{catalogue.precision()})) {
    return false;
  }
  parts |= catalogue.shared_rows() != nullptr ? uint32_t{EDGEFM_PART_FM}
                                              : get_part(format::Precision{catalogue.precision()});
  return validate_vectors(model, catalogue) && validate_attributes(model, catalogue) &&
         validate_first_layer(model, catalogue) &&
         (catalogue.entries() == nullptr ||
          validate_entries(*catalogue.entries(), catalogue.count())) &&
         validate_permutation(catalogue.indices(), catalogue.count()) &&
         validate_permutation(catalogue.positions(), catalogue.count()) &&
         validate_bounds(catalogue) && validate_ids(catalogue);
}

void reserve_shortlist_scratch(ModelState& state) {
  static_assert(sizeof(edgefm_ranked) % EDGEFM_ALIGNMENT == 0);
  const uint32_t size =
      state.root->catalogue()->shortlist_length() * uint32_t{sizeof(edgefm_ranked)};
  state.scratch_size += size;
  state.batch_scratch_size += size;
}

}  // namespace edgefm::runtime
