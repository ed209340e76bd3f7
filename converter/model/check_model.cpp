#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "base/error.h"
#include "format.h"
#include "model/float_model.h"

namespace edgefm::model {
namespace {

void check_finite(const std::vector<float>& values, std::string_view what) {
  // x - x is nonzero only for NaN and infinity. This branch-free reduction vectorizes.
  // NOLINTNEXTLINE(misc-redundant-expression)
  const auto is_non_finite = [](float value) { return static_cast<uint32_t>(value - value != 0); };
  uint32_t found = 0;
  for (const float value : values) found |= is_non_finite(value);
  if (found == 0) return;
  const auto non_finite = std::find_if(values.begin(), values.end(), is_non_finite);
  fail("weight {} of {} is {}: training may have diverged", non_finite - values.begin(), what,
       *non_finite);
}

void check_table(const FloatModel& model, const Field& field, std::optional<uint32_t> index,
                 std::optional<uint32_t> width, std::string_view role) {
  if (!index) return;
  if (*index >= model.tables.size()) fail("field '{}' has no {} table", field.name, role);
  const Matrix& table = model.tables[*index];
  if (table.rows != field.get_row_count() || table.cols == 0 ||
      table.cols != width.value_or(table.cols)) {
    fail("field '{}' has {} ids, which its {} table of {} x {} does not fit", field.name,
         field.get_row_count(), role, table.rows, table.cols);
  }
}

void check_field(const FloatModel& model, const Field& field) {
  if (field.size == 0) fail("field '{}' has no ids", field.name);
  if (const auto& ids = field.sparse_ids;
      !ids.empty() && (field.kind != format::FieldKind::Category || ids.back() >= field.size ||
                       std::ranges::adjacent_find(ids, std::greater_equal()) != ids.end())) {
    fail("field '{}': sparse ids require a category, and must ascend below its size of {}",
         field.name, field.size);
  }
  check_table(model, field, field.factors, std::nullopt, "factor");
  check_table(model, field, field.linear, 1, "linear");
  if (field.first_layer && (model.mlp.layers.empty() || field.kind == format::FieldKind::List)) {
    fail("field '{}' cannot have a first-layer table", field.name);
  }
  if (field.first_layer) {
    check_table(model, field, field.first_layer, model.mlp.layers[0].weights.rows, "first-layer");
  }
  if (field.unknown_id.value_or(0) >= field.size || field.padding_id.value_or(0) >= field.size) {
    fail("the unknown or padding id of field '{}' is past its {} ids", field.name, field.size);
  }
  if (!std::is_sorted(field.uncounted_ids.begin(), field.uncounted_ids.end())) {
    fail("the uncounted ids of field '{}' are not in order", field.name);
  }
  if (field.factors && model.tables[*field.factors].cols > format::kMaxRowWidth / 4) {
    fail("{} factors for each id is past the limit of {}", model.tables[*field.factors].cols,
         format::kMaxRowWidth / 4);
  }
}

void check_fm_groups(const FloatModel& model) {
  std::map<uint32_t, uint32_t> widths;
  for (const Field& field : model.fields) {
    if (!field.fm_group || !field.factors) continue;
    const uint32_t width = model.tables[*field.factors].cols;
    if (widths.try_emplace(*field.fm_group, width).first->second != width) {
      fail("field '{}' has {} factors, but others that it interacts with have {}", field.name,
           width, widths[*field.fm_group]);
    }
  }
}

void check_ffm(const FloatModel& model) {
  if (model.ffm_fields > format::kMaxFields) {
    fail("{} fields is past the limit of {}", model.ffm_fields, format::kMaxFields);
  }
  if (model.id_space == format::IdSpace::PerField && model.ffm_fields != model.fields.size()) {
    fail("the FFM has parts for {} fields, but {} fields", model.ffm_fields, model.fields.size());
  }
  if (!model.mlp.layers.empty()) fail("an FFM with an MLP is not supported");
  const uint32_t width = factor_count(model) * model.ffm_fields;
  for (const Field& field : model.fields) {
    if (!field.factors || model.tables[*field.factors].cols != width) {
      fail("field '{}' of the FFM does not have {} factors for each id", field.name, width);
    }
    if (field.kind == format::FieldKind::List &&
        (field.softmax_values || field.pooling == format::Pooling::Max ||
         field.linear_pooling == format::Pooling::Max)) {
      fail("field '{}': an FFM pools lists by sum or mean only", field.name);
    }
  }
}

void check_layer(const Layer& layer, size_t number, uint64_t inputs) {
  const uint32_t outputs = layer.weights.rows;
  if (std::max<uint64_t>(inputs, outputs) > format::kMaxLayerWidth) {
    fail("layer {} is {} x {}, past the limit of {}", number, outputs, inputs,
         format::kMaxLayerWidth);
  }
  const uint32_t arrays = format::count_unit_arrays(layer.activation);
  const bool has_valid_sizes =
      outputs != 0 && layer.weights.cols == inputs && layer.bias.size() == outputs &&
      (arrays <= format::kUnitA || layer.slope.size() == outputs) &&
      (arrays <= format::kUnitB ||
       (layer.gate_scale.size() == outputs && layer.gate_bias.size() == outputs));
  if (!has_valid_sizes)
    fail("the arrays of layer {} do not fit its {} inputs and {} units", number, inputs, outputs);
  for (const auto* values :
       {&layer.weights.values, &layer.bias, &layer.slope, &layer.gate_scale, &layer.gate_bias}) {
    check_finite(*values, std::format("layer {}", number));
  }
}

void check_mlp(const FloatModel& model) {
  const std::vector<Layer>& layers = model.mlp.layers;
  if (layers.size() > format::kMaxLayers) {
    fail("{} layers is past the limit of {}", layers.size(), format::kMaxLayers);
  }
  uint64_t inputs = 0;
  for (const uint32_t field : model.mlp.inputs) {
    if (field >= model.fields.size()) fail("the MLP reads field {}, which does not exist", field);
    inputs += get_vector_width(model, model.fields[field]);
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    check_layer(layers[i], i, inputs);
    inputs = layers[i].weights.rows;
  }
  if (inputs != 1 || layers.back().activation != format::Activation::Identity) {
    fail("the MLP's last layer must have one output and no activation");
  }
}

void check_id_space(const FloatModel& model) {
  if (model.fields.empty() || model.fields.size() > format::kMaxFields) {
    fail("a model has 1 to {} fields, not {}", format::kMaxFields, model.fields.size());
  }
  if (model.id_space == format::IdSpace::Global) {
    const Field& field = model.fields[0];
    if (model.fields.size() != 1 || field.kind != format::FieldKind::Category ||
        !model.mlp.layers.empty() || (field.factors && !field.fm_group && model.ffm_fields == 0)) {
      fail("global ids serve only a linear model, an FM or an FFM");
    }
    return;
  }
  if (model.pair_scale != 1 || model.linear_norm_power != 0 || model.pair_norm_power != 0) {
    fail("only a model with global ids can be normalised or have a pair scale");
  }
  std::set<std::string_view> names;
  for (const Field& field : model.fields) {
    if (!field.name.empty() && !names.insert(field.name).second) {
      fail("two fields are named '{}'", field.name);
    }
  }
}

}  // namespace

void check_model(const FloatModel& model) {
  check_id_space(model);
  for (const Field& field : model.fields) check_field(model, field);
  if (model.ffm_fields != 0) {
    check_ffm(model);
  } else {
    check_fm_groups(model);
  }
  if (!model.mlp.layers.empty()) check_mlp(model);
  for (size_t i = 0; i < model.tables.size(); ++i) {
    check_finite(model.tables[i].values, std::format("table {}", i));
  }
  if (model.recommender) check_recommender(model);
  if (!std::isfinite(model.bias)) fail("the bias is {}: training may have diverged", model.bias);
  if (!(model.pair_scale > 0 && std::isfinite(model.pair_scale)) ||
      std::max(model.linear_norm_power, model.pair_norm_power) > format::kMaxNormPower) {
    fail("the pair scale or the normalisation is out of range");
  }
  if (model.clamp && !(model.clamp->low <= model.clamp->high)) {
    fail("the clamp's low end, {}, is above its high end, {}", model.clamp->low, model.clamp->high);
  }
}

}  // namespace edgefm::model
