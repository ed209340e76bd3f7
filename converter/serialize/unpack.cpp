#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "layer_layout.h"
#include "quantize/quantize_row.h"
#include "serialize/id_maps.h"
#include "serialize/pack.h"
#include "serialize/pack_table.h"
#include "serialize/sections.h"
#include "table_rows.h"

namespace edgefm::serialize {
namespace {

std::optional<uint32_t> to_optional_index(uint32_t value) {
  return value == format::kNone ? std::nullopt : std::optional(value);
}

class Unpacker {
 public:
  explicit Unpacker(const format::Model& root) : root_(root), weights_(root.weights()->data()) {}

  model::FloatModel run() {
    model_.id_space = root_.id_space();
    model_.task = root_.task();
    model_.link = root_.link();
    model_.bias = root_.bias();
    model_.linear_norm_power = root_.linear_norm_power();
    model_.pair_norm_power = root_.pair_norm_power();
    model_.ffm_fields = root_.ffm_fields();
    if (std::isfinite(root_.clamp_low()) || std::isfinite(root_.clamp_high())) {
      model_.clamp = model::Clamp{root_.clamp_low(), root_.clamp_high()};
    }
    model_.label_name = flatbuffers::GetString(root_.label_name());
    model_.source = flatbuffers::GetString(root_.source());
    for (const format::Field* field : *root_.fields()) add_field(*field);
    if (root_.layers() != nullptr && root_.layers()->size() != 0) add_mlp();
    if (root_.encoders() != nullptr) unpack_encoders(*root_.encoders(), model_);
    if (root_.deployment() != nullptr) unpack_deployment(*root_.deployment(), model_);
    if (root_.recommender() != nullptr) unpack_recommender(*root_.recommender(), model_);
    if (root_.catalogue() != nullptr) unpack_catalogue(*root_.catalogue(), model_);
    unpack_training_statistics(root_, model_);
    return std::move(model_);
  }

 private:
  struct Tables {
    std::optional<uint32_t> factors;
    std::optional<uint32_t> linear;
  };

  // The union over the field's tables, each of which may omit the ids whose rows equal its row 0.
  std::vector<uint32_t> collect_sparse_ids(const format::Field& stored) const {
    std::vector<uint32_t> ids;
    for (const format::Table* table : {&stored.rows(), &stored.linear(), &stored.first_layer()}) {
      if (table->stride() == 0 || table->id_map() == 0 || !table->sparse()) continue;
      std::ranges::copy(get_sparse_ids(weights_, *table), std::back_inserter(ids));
      ids.push_back(stored.size() - 1);  // keeps the field sparse if its tables list no id
    }
    std::erase_if(ids, [&](uint32_t id) { return id >= stored.size(); });
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  // The id that stands for table row 0 of a field with sparse ids: the lowest that is not listed.
  static uint32_t find_unlisted_id(const model::Field& field) {
    uint32_t id = 0;
    while (id + 1 < field.size && field.find_row(id) != 0) ++id;
    return id;
  }

  Tables read_table(const format::Table& table, const model::Field& field) {
    const uint32_t size = field.get_row_count();
    const uint32_t parts = table.width() != 0 ? root_.ffm_fields() : 0;
    const uint32_t k = root_.factor_count();
    model::Matrix factors(size, parts != 0 ? parts * k : table.width());
    model::Matrix linear(size, 1);
    std::vector<float> stored(table.width());
    for (uint32_t index = 0; index < size; ++index) {
      const bool is_shared_row = index == 0 && !field.sparse_ids.empty();
      const uint32_t id = is_shared_row ? find_unlisted_id(field) : field.get_id(index);
      float* row = factors.row(index);
      linear.values[index] =
          format::decode_row(weights_, table, id, parts != 0 ? stored.data() : row);
      for (uint32_t part = 0; part < parts; ++part) {
        for (uint32_t d = 0; d < k; ++d)
          *row++ = stored[quantize::compute_ffm_position(parts, part, d)];
      }
    }
    Tables tables;
    if (table.width() != 0) tables.factors = model_.add_table(std::move(factors));
    // Every row stores a linear weight. The table is omitted if all of them are negligible.
    const auto is_significant = [](float weight) { return std::abs(weight) > 0x1p-80F; };
    if (std::any_of(linear.values.begin(), linear.values.end(), is_significant)) {
      tables.linear = model_.add_table(std::move(linear));
    }
    return tables;
  }

  Tables get_shared_table(const format::Table& table, const model::Field& field) {
    const auto [tables, is_new] = tables_.try_emplace({table.offset(), field.get_row_count()});
    if (is_new) tables->second = read_table(table, field);
    return tables->second;
  }

  void add_field(const format::Field& stored) {
    const auto index = static_cast<uint32_t>(model_.fields.size());
    model::Field field;
    if (model_.id_space == format::IdSpace::PerField)
      field.name = root_.field_names()->Get(index)->str();
    field.kind = stored.kind();
    field.size = stored.size();
    field.sparse_ids = collect_sparse_ids(stored);
    const Tables rows = get_shared_table(stored.rows(), field);
    field.factors = rows.factors;
    field.linear = stored.linear().stride() != 0 ? get_shared_table(stored.linear(), field).linear
                                                 : rows.linear;
    if (stored.first_layer().stride() != 0) {
      field.first_layer = read_table(stored.first_layer(), field).factors;
      const float* scales = unit_array(*root_.layers()->Get(0), format::kUnitScale);
      model::Matrix& table = model_.tables[*field.first_layer];
      for (size_t i = 0; i < table.values.size(); ++i) table.values[i] *= scales[i % table.cols];
    }
    field.fm_group = to_optional_index(stored.fm_position());
    field.unknown_id = to_optional_index(stored.unknown_id());
    field.padding_id = to_optional_index(stored.padding_id());
    field.pooling = stored.pooling();
    field.linear_pooling = stored.linear_pooling();
    field.softmax_values = stored.softmax_values();
    const auto* uncounted = reinterpret_cast<const uint32_t*>(weights_ + stored.uncounted_ids());
    field.uncounted_ids.assign(uncounted, uncounted + stored.uncounted_count());
    if (stored.mlp_position() != format::kNone) model_.mlp.inputs.push_back(index);
    model_.fields.push_back(std::move(field));
  }

  const float* unit_array(const format::Layer& layer, uint32_t array) const {
    return reinterpret_cast<const float*>(weights_ + layer.units()) +
           size_t{array} * format::padded(layer.outputs());
  }

  model::Layer read_layer(const format::Layer& stored) const {
    const auto array = [&](uint32_t index) {
      if (index >= format::count_unit_arrays(stored.activation())) return std::vector<float>();
      const float* first = unit_array(stored, index);
      return std::vector<float>(first, first + stored.outputs());
    };
    model::Layer layer{model::Matrix(stored.outputs(), stored.inputs()),
                       array(format::kUnitBias),
                       stored.activation(),
                       array(format::kUnitA),
                       array(format::kUnitB),
                       array(format::kUnitC)};
    for (uint32_t unit = 0; unit < stored.outputs(); ++unit) {
      for (uint32_t input = 0; input < stored.inputs(); ++input) {
        const uint32_t position = format::compute_weight_index(stored, unit, input);
        layer.weights.row(unit)[input] =
            unit_array(stored, format::kUnitScale)[unit] *
            format::load_stored_factor(stored.precision(), weights_ + stored.weights(), position);
      }
    }
    return layer;
  }

  void add_mlp() {
    std::vector<model::Layer>& layers = model_.mlp.layers;
    for (const format::Layer* layer : *root_.layers()) layers.push_back(read_layer(*layer));
    model::Layer head;
    head.weights = model::Matrix(1, layers.back().weights.rows);
    std::copy_n(reinterpret_cast<const float*>(weights_ + root_.head()), head.weights.cols,
                head.weights.row(0));
    head.bias = {0};
    layers.push_back(std::move(head));
  }

  const format::Model& root_;
  const uint8_t* weights_;
  model::FloatModel model_;
  std::map<std::pair<uint32_t, uint32_t>, Tables> tables_;  // by offset and size
};

}  // namespace

model::FloatModel unpack(const Image& image) {
  return Unpacker(*format::GetModel(image.data())).run();
}

}  // namespace edgefm::serialize
