#include "model/float_model.h"

#include <algorithm>
#include <utility>

namespace edgefm::model {

uint32_t Field::get_row_count() const {
  return sparse_ids.empty() ? size : static_cast<uint32_t>(sparse_ids.size() + 1);
}

uint32_t Field::find_row(uint32_t id) const {
  if (sparse_ids.empty()) return id;
  const auto found = std::ranges::lower_bound(sparse_ids, id);
  if (found == sparse_ids.end() || *found != id) return 0;
  return static_cast<uint32_t>(found - sparse_ids.begin() + 1);
}

uint32_t FloatModel::add_table(Matrix table) {
  tables.push_back(std::move(table));
  return static_cast<uint32_t>(tables.size() - 1);
}

FloatModel make_global_model(Matrix linear, Matrix factors, uint32_t ffm_fields) {
  FloatModel model;
  Field features;
  features.size = std::max(linear.rows, factors.rows);
  if (!linear.values.empty()) features.linear = model.add_table(std::move(linear));
  if (!factors.values.empty()) {
    features.factors = model.add_table(std::move(factors));
    model.ffm_fields = ffm_fields;
    if (ffm_fields == 0) features.fm_group = 0;
  }
  model.fields.push_back(std::move(features));
  return model;
}

uint32_t get_vector_width(const FloatModel& model, const Field& field) {
  if (field.factors) return model.tables[*field.factors].cols;
  return field.kind == format::FieldKind::Dense ? field.size : 0;
}

uint32_t factor_count(const FloatModel& model) {
  uint32_t widest = 0;
  for (const Field& field : model.fields) {
    if (field.factors) widest = std::max(widest, model.tables[*field.factors].cols);
  }
  return widest / std::max(model.ffm_fields, 1U);
}

uint64_t count_weights(const FloatModel& model) {
  uint64_t count = 1;
  for (const Matrix& table : model.tables) count += table.values.size();
  for (const Layer& layer : model.mlp.layers) {
    count += layer.weights.values.size() + layer.bias.size() + layer.slope.size() +
             layer.gate_scale.size() + layer.gate_bias.size();
  }
  return count;
}

}  // namespace edgefm::model
