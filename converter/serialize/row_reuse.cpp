#include "serialize/row_reuse.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "catalogue_layout.h"
#include "quantize/quantize_row.h"
#include "row_extent.h"
#include "serialize/id_maps.h"
#include "serialize/pack.h"
#include "table_rows.h"

namespace edgefm::serialize {
namespace {

const format::Model& get_model_root(const Image& image) { return *format::GetModel(image.data()); }

const uint8_t* get_weights(const Image& image) { return get_model_root(image).weights()->data(); }

bool has_float_scales(const format::Table& table) {
  return !table.fixed_point() && format::scale_bytes(table.precision(), table.width()) != 0;
}

// The bytes of a row, header included. `offset` is from compute_row_offset.
std::span<const uint8_t> get_row_bytes(const Image& image, uint32_t field, uint32_t offset) {
  const format::Table& table = get_model_root(image).fields()->Get(field)->rows();
  if (!format::is_mixed(table))
    return {get_weights(image) + offset - format::count_header_bytes(table), table.stride()};
  const uint8_t* const directory = get_weights(image) + table.offset();
  const auto [distance, code] =
      format::locate_mixed_row(directory, table.width(), offset - table.offset());
  return {directory + distance, format::count_mixed_row_bytes(table.width(), code)};
}

// Returns false if the bytes before `destination` change the row's scale by more than a small
// fraction of the quantization error.
bool copy_stored_row(const format::Table& table, std::span<const uint8_t> source,
                     uint8_t* destination) {
  std::ranges::copy(source, destination);
  if (!has_float_scales(table)) return true;
  const auto load_scale = [&](const uint8_t* row) {
    return format::load_row_scale(table.precision(), row + format::count_header_bytes(table));
  };
  const float scale = load_scale(source.data());
  return std::abs(load_scale(destination) - scale) <= 0x1p-12F * std::abs(scale);
}

// A normalized model's score bounds and an MLP's terms hold only for the items as they were packed.
bool can_keep_items(const format::Model& root, const format::Model& deployed) {
  const format::Catalogue* const items = root.catalogue();
  const format::Catalogue* const deployed_items = deployed.catalogue();
  const auto has_plain_blocks = [](const format::Model& model) {
    return model.catalogue()->shared_rows() == nullptr && model.layers() == nullptr &&
           (model.linear_norm_power() | model.pair_norm_power()) == 0;
  };
  return items != nullptr && deployed_items != nullptr && has_plain_blocks(root) &&
         has_plain_blocks(deployed) && items->precision() == deployed_items->precision() &&
         items->width() == deployed_items->width();
}

}  // namespace

int32_t compute_multiplier_limit(format::Precision precision, const format::FixedPointUnits& units,
                                 bool has_mixed_tables) {
  const uint32_t max_level = precision == format::Precision::Int8 ? 127 : 8;
  return std::clamp(static_cast<int32_t>(INT16_MAX / max_level / units.max_entry_count), 1,
                    has_mixed_tables ? format::kMaxMixedMultiplier : format::kMaxMultiplier);
}

bool has_mixed_tables(const Image& image) {
  const auto& fields = *get_model_root(image).fields();
  return std::any_of(fields.begin(), fields.end(),
                     [](const format::Field* field) { return format::is_mixed(field->rows()); });
}

bool have_equal_row_formats(const Image& a, const Image& b) {
  const auto get_format = [](const format::Field* field) {
    const format::Table& table = field->rows();
    return std::tuple(table.precision(), table.width(), table.stride(), table.folded(),
                      table.fixed_point());
  };
  const auto& fields = *get_model_root(a).fields();
  const auto& other_fields = *get_model_root(b).fields();
  bool are_equal = fields.size() == other_fields.size();
  for (uint32_t i = 0; are_equal && i < fields.size(); ++i)
    are_equal = get_format(fields.Get(i)) == get_format(other_fields.Get(i));
  return are_equal;
}

std::vector<uint32_t> match_items(const model::Catalogue& items,
                                  const format::Catalogue& deployed) {
  std::unordered_map<std::string, uint32_t> indices_by_id;
  for (uint32_t index = 0; index < deployed.count(); ++index) {
    const char* const name = format::item_name(deployed, index);
    indices_by_id[name != nullptr ? name : std::to_string(format::item_id(deployed, index))] =
        index;
  }
  std::vector<uint32_t> indices;
  indices.reserve(items.ids.size());
  for (const std::string& id : items.ids) {
    const auto found = indices_by_id.find(id);
    indices.push_back(found != indices_by_id.end() ? found->second : format::kNone);
  }
  return indices;
}

RowReuse::RowReuse(const model::FloatModel& model, Image packed, Image deployed)
    : packed_(std::move(packed)),
      deployed_(std::move(deployed)),
      has_mixed_tables_(has_mixed_tables(packed_)) {
  const format::Model& root = get_model_root(packed_);
  std::set<uint32_t> table_offsets;
  for (uint32_t field = 0; field < root.fields()->size(); ++field) {
    const format::Table& table = root.fields()->Get(field)->rows();
    if (table_offsets.insert(table.offset()).second) add_rows(field);
    if (has_float_scales(table) && unquantized_.size == 0) unquantized_ = pack(model, {});
  }
  if (model.catalogue && can_keep_items(root, get_model_root(deployed_)))
    deployed_indices_ = match_items(*model.catalogue, *get_model_root(deployed_).catalogue());
}

void RowReuse::add_rows(uint32_t field) {
  const format::Field& descriptor = *get_model_root(packed_).fields()->Get(field);
  const format::Field& deployed = *get_model_root(deployed_).fields()->Get(field);
  const format::Table& table = descriptor.rows();
  const auto add_row = [&](uint32_t id) {
    const uint32_t offset = format::compute_row_offset(get_weights(packed_), table, id);
    if (table.id_map() != 0 && offset == table.offset()) return;
    Row& row = rows_.emplace_back(Row{field, id, offset, format::kNone});
    if (id >= deployed.size()) return;
    const uint32_t deployed_offset =
        format::compute_row_offset(get_weights(deployed_), deployed.rows(), id);
    if (get_row_bytes(packed_, field, offset).size() ==
        get_row_bytes(deployed_, field, deployed_offset).size())
      row.deployed_offset = deployed_offset;
  };
  if (table.sparse()) {
    std::ranges::for_each(get_sparse_ids(get_weights(packed_), table), add_row);
  } else {
    for (uint32_t id = 0; id < descriptor.size(); ++id) add_row(id);
  }
}

const format::Table& RowReuse::get_table(const Row& row) const {
  return get_model_root(packed_).fields()->Get(row.field)->rows();
}

uint8_t* RowReuse::locate_row(const Row& row, uint8_t* file) const {
  return file + (get_row_bytes(packed_, row.field, row.offset).data() - packed_.data());
}

bool RowReuse::is_saturated(const Row& row) const {
  const format::Table& table = get_table(row);
  if (!table.fixed_point()) return false;
  const uint8_t* const bytes = get_row_bytes(packed_, row.field, row.offset).data();
  const int32_t header =
      format::is_mixed(table) ? format::expand_mixed_header(bytes) : format::load<int32_t>(bytes);
  const format::FixedPointUnits& units = format::get_fixed_point_units(get_weights(packed_), table);
  // The low bits of a mixed-width row's linear weight are its multiplier.
  return std::abs(header >> 16) >= INT16_MAX - 2 * format::kMaxMixedMultiplier ||
         std::abs(static_cast<int16_t>(header)) >=
             compute_multiplier_limit(table.precision(), units, has_mixed_tables_);
}

bool RowReuse::has_deployed_item(uint32_t index) const {
  return index < deployed_indices_.size() && deployed_indices_[index] != format::kNone;
}

void RowReuse::requantize_row(const Row& row, const Image& source, uint8_t* file) const {
  const format::Table& table = get_table(row);
  std::vector<float> factors(table.width());
  const float linear = format::decode_row(get_weights(source),
                                          get_model_root(source).fields()->Get(row.field)->rows(),
                                          row.id, factors.data());
  uint8_t* const destination = locate_row(row, file);
  std::memset(destination, 0, table.stride());
  quantize::quantize_row(table, factors.data(), linear,
                         destination + format::count_header_bytes(table));
}

// Quantizing the deployed values again changes the row's last bytes less than its predecessor's
// changed, so the following rows soon keep their bytes again.
void RowReuse::keep_row(const Row& row, uint8_t* file) const {
  if (!copy_stored_row(get_table(row), get_row_bytes(deployed_, row.field, row.deployed_offset),
                       locate_row(row, file))) {
    requantize_row(row, deployed_, file);
  }
}

void RowReuse::renew_row(const Row& row, uint8_t* file) const {
  if (!copy_stored_row(get_table(row), get_row_bytes(packed_, row.field, row.offset),
                       locate_row(row, file)))
    requantize_row(row, unquantized_, file);
}

void RowReuse::keep_item(uint32_t index, uint8_t* file) const {
  const format::Catalogue& items = *get_model_root(packed_).catalogue();
  const format::Catalogue& deployed = *get_model_root(deployed_).catalogue();
  const format::Precision precision{items.precision()};
  const size_t block_size = format::count_item_block_bytes(precision, items.width(), false);
  const uint32_t position = format::Permutation(items.positions(), items.count())[index];
  const uint32_t deployed_position =
      format::Permutation(deployed.positions(), deployed.count())[deployed_indices_[index]];
  const uint8_t* const source =
      deployed.blocks()->data() + deployed_position / format::kBlock * block_size;
  uint8_t* const destination =
      file + (items.blocks()->data() - packed_.data()) + position / format::kBlock * block_size;
  // A block is a sequence of rows, in which each lane has `size` bytes.
  for (size_t offset = 0; offset < block_size;) {
    const size_t size =
        offset < format::count_item_terms_bytes(false)
            ? sizeof(float)
            : format::count_factor_bytes(precision, format::get_item_group_size(precision));
    std::memcpy(destination + offset + position % format::kBlock * size,
                source + offset + deployed_position % format::kBlock * size, size);
    offset += format::kBlock * size;
  }
}

}  // namespace edgefm::serialize
