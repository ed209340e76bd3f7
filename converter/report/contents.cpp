#include "report/contents.h"

#include <algorithm>
#include <map>

#include "base/text_table.h"
#include "serialize/id_maps.h"
#include "serialize/mixed_table.h"
#include "serialize/pack.h"
#include "table_rows.h"

namespace edgefm::report {
namespace {

std::string format_precision(format::Precision precision) {
  return std::string(serialize::get_precision_name(static_cast<format::Precision>(precision)));
}

StoredPart describe_table(std::string name, const uint8_t* weights, const format::Table& table,
                          uint32_t ids) {
  const auto [rows, map_bytes] = serialize::measure_id_map(weights, table, ids);
  if (format::is_mixed(table)) {
    const auto row_count = static_cast<uint32_t>(rows);
    return {std::move(name), "mixed", rows,
            serialize::count_mixed_leading_bytes(row_count) - format::kTableLeadingPadding +
                serialize::count_directory_bytes(row_count) + map_bytes +
                serialize::count_mixed_rows_bytes(
                    table.width(), serialize::read_row_codes(weights, table, row_count))};
  }
  return {std::move(name), format_precision(table.precision()), rows,
          rows * table.stride() + map_bytes};
}

}  // namespace

std::vector<StoredPart> list_stored_parts(const inference::LoadedModel& model) {
  const format::Model& root = *format::GetModel(model.image().data());
  std::vector<StoredPart> parts;
  std::map<uint32_t, size_t> part_at_offset;
  for (uint32_t number = 0; number < root.fields()->size(); ++number) {
    const format::Field& field = *root.fields()->Get(number);
    edgefm_field_info info;
    const bool is_named = edgefm_get_field(model.get(), number, &info) == EDGEFM_OK;
    const std::string name = is_named ? escape_name(info.name) : "features";
    for (const auto& [table, role] : {std::pair{&field.rows(), ""},
                                      {&field.linear(), " (linear)"},
                                      {&field.first_layer(), " (first layer)"}}) {
      if (table->stride() == 0) continue;
      const auto [entry, is_new] = part_at_offset.try_emplace(table->offset(), parts.size());
      if (is_new) {
        parts.push_back(describe_table(name + role, root.weights()->data(), *table, field.size()));
      } else {
        parts[entry->second].name += ", " + name + role;
      }
    }
  }
  for (uint32_t i = 0; root.layers() != nullptr && i < root.layers()->size(); ++i) {
    const format::Layer& layer = *root.layers()->Get(i);
    const uint64_t unit_bytes =
        format::count_factor_bytes(layer.precision(), format::padded(layer.inputs())) +
        format::count_unit_arrays(layer.activation()) * sizeof(float);
    parts.push_back({std::format("hidden layer {}", i + 1), format_precision(layer.precision()),
                     layer.outputs(), format::padded(layer.outputs()) * unit_bytes});
  }

  if (edgefm_catalogue_info catalogue;
      edgefm_get_catalogue_info(model.get(), &catalogue) == EDGEFM_OK) {
    parts.push_back({"catalogue", "", catalogue.item_count, catalogue.size});
  }

  uint64_t remaining_bytes = model.info().file_size;
  for (const StoredPart& part : parts) remaining_bytes -= std::min(remaining_bytes, part.bytes);
  std::string contents = "structure";
  if (root.encoders() != nullptr) contents += ", encoders";
  if (root.recommender() != nullptr) contents += ", RFGF extras";
  parts.push_back({contents, "", 0, remaining_bytes});
  return parts;
}

}  // namespace edgefm::report
