#include "serialize/mlp_reuse.h"

#include <cstring>
#include <memory>
#include <tuple>

#include "base/aligned_bytes.h"
#include "row_extent.h"
#include "serialize/pack.h"

namespace edgefm::serialize {
namespace {

bool have_equal_mlp_shapes(const format::Model& a, const format::Model& b) {
  if (a.layers() == nullptr || b.layers() == nullptr || a.layers()->size() == 0 ||
      a.layers()->size() != b.layers()->size()) {
    return false;
  }
  const auto get_layer_shape = [](const format::Layer* layer) {
    return std::tuple(layer->inputs(), layer->outputs(), layer->precision(), layer->activation());
  };
  const auto get_input_shape = [](const format::Field* field) {
    const format::Table& table = field->first_layer();
    return std::tuple(field->mlp_position(), table.stride(), table.precision(), table.fixed_point(),
                      table.stride() != 0 ? field->size() : 0);
  };
  for (uint32_t i = 0; i < a.layers()->size(); ++i) {
    if (get_layer_shape(a.layers()->Get(i)) != get_layer_shape(b.layers()->Get(i))) return false;
  }
  for (uint32_t i = 0; i < a.fields()->size(); ++i) {
    const format::Field* const field = a.fields()->Get(i);
    const format::Field* const other = b.fields()->Get(i);
    if (get_input_shape(field) != get_input_shape(other) ||
        (field->first_layer().id_map() | other->first_layer().id_map()) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Image> copy_deployed_mlp(const Image& packed, const Image& deployed) {
  const format::Model& root = *format::GetModel(packed.data());
  const format::Model& deployed_root = *format::GetModel(deployed.data());
  if (!have_equal_mlp_shapes(root, deployed_root) ||
      (root.catalogue() != nullptr && root.catalogue()->first_layer() != nullptr)) {
    return std::nullopt;
  }
  const auto bytes = std::make_shared<AlignedBytes>(packed.size);
  std::memcpy(bytes->data(), packed.data(), packed.size);
  uint8_t* const weights = bytes->data() + (root.weights()->data() - packed.data());
  const auto copy_bytes = [&](uint32_t offset, uint32_t deployed_offset, uint64_t size) {
    std::memcpy(weights + offset, deployed_root.weights()->data() + deployed_offset,
                static_cast<size_t>(size));
  };
  uint32_t head_width = 0;
  for (uint32_t i = 0; i < root.layers()->size(); ++i) {
    const format::Layer& layer = *root.layers()->Get(i);
    const format::Layer& deployed_layer = *deployed_root.layers()->Get(i);
    copy_bytes(layer.weights(), deployed_layer.weights(), format::count_layer_weight_bytes(layer));
    copy_bytes(layer.units(), deployed_layer.units(),
               format::count_layer_unit_bytes(layer, root.fields()->Get(0)->rows().fixed_point()));
    head_width = format::padded(layer.outputs());
  }
  copy_bytes(root.head(), deployed_root.head(), head_width * sizeof(float));
  for (uint32_t i = 0; i < root.fields()->size(); ++i) {
    const format::Field& field = *root.fields()->Get(i);
    const format::Table& table = field.first_layer();
    if (table.stride() == 0) continue;
    const uint32_t header_size = format::count_header_bytes(table);
    copy_bytes(table.offset() - header_size,
               deployed_root.fields()->Get(i)->first_layer().offset() - header_size,
               uint64_t{field.size()} * table.stride());
  }
  reseal_file(bytes->data(), packed.size);
  return Image{{bytes, bytes->data()}, packed.size};
}

}  // namespace edgefm::serialize
