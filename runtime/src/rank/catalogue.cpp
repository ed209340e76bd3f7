// Catalogue properties, and item lookup by id or name.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "rank/catalogue_view.h"

namespace edgefm::runtime {
namespace {

template <typename T>
const T* get_data_or_null(const flatbuffers::Vector<T>* array) {
  return array != nullptr ? array->data() : nullptr;
}

template <typename... Arrays>
uint32_t count_bytes(const Arrays*... arrays) {
  return ((arrays != nullptr ? arrays->size() * uint32_t{sizeof(*arrays->data())} : 0) + ...);
}

uint32_t count_entries_bytes(const format::Entries* rows) {
  return rows != nullptr ? count_bytes(rows->ends(), rows->ids(), rows->fields(), rows->values())
                         : 0;
}

// Returns a negative, zero or positive value if item `index` is less than, equal to or greater than
// the key.
int compare_item(const format::Catalogue& catalogue, uint32_t index, int64_t id) {
  const int64_t stored = item_id(catalogue, index);
  return stored < id ? -1 : static_cast<int>(stored > id);
}

int compare_item(const format::Catalogue& catalogue, uint32_t index, const char* name) {
  const char* stored = item_name(catalogue, index);
  for (; *stored != '\0' && *stored == *name; ++stored) ++name;
  return static_cast<uint8_t>(*stored) - static_cast<uint8_t>(*name);
}

edgefm_status check_key(const format::Catalogue& catalogue, int64_t /*id*/) {
  return catalogue.name_starts() == nullptr ? EDGEFM_OK : EDGEFM_ERROR_WRONG_TYPE;
}

edgefm_status check_key(const format::Catalogue& catalogue, const char* name) {
  if (name == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  return catalogue.name_starts() != nullptr ? EDGEFM_OK : EDGEFM_ERROR_WRONG_TYPE;
}

template <typename Key>
edgefm_status find_item(const edgefm_model* model, Key key, uint32_t* index) {
  const format::Catalogue* catalogue = nullptr;
  if (const edgefm_status status = open_catalogue(model, catalogue)) return status;
  if (const edgefm_status status = check_key(*catalogue, key)) return status;
  if (index == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const uint32_t* by_id = get_data_or_null(catalogue->by_id());
  for (uint32_t low = 0, high = catalogue->count(); low < high;) {
    const uint32_t middle = (low + high) / 2;
    const uint32_t item = by_id != nullptr ? by_id[middle] : middle;
    const int order = compare_item(*catalogue, item, key);
    if (order == 0) {
      *index = item;
      return EDGEFM_OK;
    }
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return EDGEFM_ERROR_UNKNOWN_ID;
}

template <typename Key>
edgefm_status exclude_items(const edgefm_model* model, const Key* keys, size_t count,
                            uint32_t* mask, size_t mask_words) {
  const format::Catalogue* catalogue = nullptr;
  if (const edgefm_status status = open_catalogue(model, catalogue)) return status;
  if (mask == nullptr || (keys == nullptr && count != 0)) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (mask_words < EDGEFM_MASK_WORDS(catalogue->count())) return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  for (size_t i = 0; i < count; ++i) {
    uint32_t index = 0;
    const edgefm_status status = find_item(model, keys[i], &index);
    if (status == EDGEFM_ERROR_UNKNOWN_ID) continue;
    if (status != EDGEFM_OK) return status;
    mask[index / 32] |= 1U << (index % 32);
  }
  return EDGEFM_OK;
}

}  // namespace

edgefm_status open_catalogue(const edgefm_model* model, const format::Catalogue*& catalogue) {
  if (const edgefm_status status = check_open(model)) return status;
  catalogue = find_catalogue(get_state(model));
  return catalogue != nullptr ? EDGEFM_OK : EDGEFM_ERROR_NOT_IN_MODEL;
}

CatalogueView::CatalogueView(const ModelState& model, const format::Catalogue& catalogue)
    : blocks(catalogue.blocks()->data()),
      block_bytes(format::count_item_block_bytes(format::Precision{catalogue.precision()},
                                                 catalogue.width(), model.is_normalized())),
      precision(format::Precision{catalogue.precision()}),
      first_layer(get_data_or_null(catalogue.first_layer())),
      item_scales(get_data_or_null(catalogue.item_scales())),
      unit_scales(get_data_or_null(catalogue.unit_scales())),
      entries(catalogue.entries()),
      item_attributes(get_data_or_null(catalogue.item_attributes())),
      attribute_columns(format::attribute_columns(catalogue)),
      indices(catalogue.indices(), catalogue.count()),
      positions(catalogue.positions(), catalogue.count()),
      group_maxima(catalogue.bounds() != nullptr ? catalogue.bounds()->groups()->data() : nullptr),
      shared_rows(catalogue.shared_rows()),
      includes_mlp(model.has_mlp() && catalogue.shortlist_length() == 0) {}

edgefm_row get_stored_row(const format::Entries& rows, uint32_t index) {
  const uint32_t begin = index == 0 ? 0 : rows.ends()->Get(index - 1);
  const float* values = get_data_or_null(rows.values());
  return {rows.ids()->data() + begin, values != nullptr ? values + begin : nullptr,
          rows.fields()->data() + begin, rows.ends()->Get(index) - begin};
}

}  // namespace edgefm::runtime

using namespace edgefm::runtime;

edgefm_status edgefm_get_catalogue_info(const edgefm_model* model, edgefm_catalogue_info* info) {
  const edgefm::format::Catalogue* items = nullptr;
  if (const edgefm_status status = open_catalogue(model, items)) return status;
  if (info == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  info->item_count = items->count();
  info->has_names = items->name_starts() != nullptr ? 1 : 0;
  info->has_first_layer = items->first_layer() != nullptr ? 1 : 0;
  info->size =
      count_bytes(items->fields(), items->blocks(), items->vector_fields(),
                  items->item_attributes(), items->first_layer(), items->item_scales(),
                  items->unit_scales(), items->ids(), items->ids_high(), items->name_starts(),
                  items->names(), items->by_id(), items->indices(), items->positions()) +
      count_entries_bytes(items->attributes()) + count_entries_bytes(items->entries());
  if (const edgefm::format::ScoreBounds* bounds = items->bounds())
    info->size += count_bytes(bounds->direction(), bounds->groups(), bounds->attribute_ends());
  if (items->shared_rows() != nullptr) info->size += count_bytes(items->shared_rows()->ids());
  info->shortlist_length = items->shortlist_length();
  info->field_count = items->fields()->size();
  info->fields = items->fields()->data();
  return EDGEFM_OK;
}

edgefm_status edgefm_get_item(const edgefm_model* model, uint32_t index, edgefm_item* item) {
  const edgefm::format::Catalogue* catalogue = nullptr;
  if (const edgefm_status status = open_catalogue(model, catalogue)) return status;
  if (item == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (index >= catalogue->count()) return EDGEFM_ERROR_INVALID_ARGUMENT;
  *item = {item_id(*catalogue, index), item_name(*catalogue, index)};
  return EDGEFM_OK;
}

edgefm_status edgefm_find_item(const edgefm_model* model, int64_t id, uint32_t* index) {
  return find_item(model, id, index);
}

edgefm_status edgefm_find_item_by_name(const edgefm_model* model, const char* name,
                                       uint32_t* index) {
  return find_item(model, name, index);
}

edgefm_status edgefm_exclude(const edgefm_model* model, const int64_t* ids, size_t count,
                             uint32_t* mask, size_t mask_words) {
  return exclude_items(model, ids, count, mask, mask_words);
}

edgefm_status edgefm_exclude_by_name(const edgefm_model* model, const char* const* names,
                                     size_t count, uint32_t* mask, size_t mask_words) {
  return exclude_items(model, names, count, mask, mask_words);
}
