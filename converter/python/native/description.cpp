#include "native/description.h"

#include <algorithm>
#include <map>
#include <optional>

namespace edgefm::python {
namespace {

template <typename T>
void copy_member(nb::handle source, const char* name, T& target) {
  if (!nb::try_cast(source.attr(name), target)) {
    fail("{} has the wrong type, or holds a number that is out of range", name);
  }
}

template <typename Enum>
void copy_member(nb::handle source, const char* name, Enum& target,
                 std::initializer_list<std::string_view> names) {
  target = parse_enum<Enum>(source.attr(name), name, names);
}

model::Matrix read_matrix(nb::handle source) {
  const auto array = nb::cast<nb::ndarray<const float, nb::ndim<2>, nb::c_contig>>(source);
  model::Matrix matrix;
  matrix.rows = static_cast<uint32_t>(array.shape(0));
  matrix.cols = static_cast<uint32_t>(array.shape(1));
  matrix.values.assign(array.data(), array.data() + array.size());
  return matrix;
}

model::Encoder read_encoder(nb::handle source) {
  model::Encoder target;
  copy_member(source, "kind", target.kind,
              {"none", "strings", "integers", "buckets", "hash", "scale", "numbers"});
  copy_member(source, "strings", target.strings);
  copy_member(source, "integers", target.integers);
  copy_member(source, "numbers", target.numbers);
  copy_member(source, "rounds_to_float32", target.rounds_to_float32);
  copy_member(source, "wraps_to_int32", target.wraps_to_int32);
  copy_member(source, "edges", target.edges);
  copy_member(source, "first_id", target.first_id);
  copy_member(source, "hash_masks_zero", target.hash_masks_zero);
  copy_member(source, "hash_takes_integers", target.hash_takes_integers);
  copy_member(source, "scales", target.scales);
  copy_member(source, "offsets", target.offsets);
  copy_member(source, "clip", target.clip);
  copy_member(source, "on_unknown", target.on_unknown, {"skip", "default", "error"});
  copy_member(source, "on_missing", target.on_missing, {"skip", "default", "error"});
  copy_member(source, "missing_id", target.missing_id);
  copy_member(source, "missing_values", target.missing_values);
  copy_member(source, "nan_id", target.nan_id);
  copy_member(source, "nan_is_unknown", target.nan_is_unknown);
  copy_member(source, "empty_text_is_unknown", target.empty_text_is_unknown);
  copy_member(source, "none_is_unknown", target.none_is_unknown);
  copy_member(source, "max_length", target.max_length);
  if (target.max_length != 0) copy_member(source, "keep_last", target.keep_last);
  copy_member(source, "fill_id", target.fill_id);
  copy_member(source, "weight_column", target.weight_column);
  copy_member(source, "length_column", target.length_column);
  copy_member(source, "list_separator", target.list_separator);
  return target;
}

// Copies all members except the weight tables.
model::Field read_field(nb::handle source) {
  model::Field target;
  copy_member(source, "name", target.name);
  copy_member(source, "kind", target.kind, {"category", "list", "dense"});
  copy_member(source, "size", target.size);
  copy_member(source, "fm_group", target.fm_group);
  copy_member(source, "unknown_id", target.unknown_id);
  copy_member(source, "pooling", target.pooling, {"sum", "mean", "max"});
  copy_member(source, "linear_pooling", target.linear_pooling, {"sum", "mean", "max"});
  copy_member(source, "padding_id", target.padding_id);
  copy_member(source, "uncounted_ids", target.uncounted_ids);
  copy_member(source, "softmax_values", target.softmax_values);
  target.encoder = read_encoder(source.attr("encoder"));
  return target;
}

model::Layer read_layer(nb::handle source) {
  model::Layer target;
  target.weights = read_matrix(source.attr("weights"));
  target.bias = copy_to_vector(nb::cast<Vector<float>>(source.attr("bias")));
  copy_member(source, "activation", target.activation,
              {"identity", "relu", "leaky", "sigmoid", "tanh", "softmax", "dice", "layer_dice"});
  copy_member(source, "slope", target.slope);
  copy_member(source, "gate_scale", target.gate_scale);
  copy_member(source, "gate_bias", target.gate_bias);
  return target;
}

// With no traits and no explanations.
model::Recommender read_recommender(nb::handle source) {
  model::Recommender target;
  copy_member(source, "prior", target.prior);
  copy_member(source, "prior_precision", target.prior_precision);
  return target;
}

}  // namespace

model::FloatModel read_description(nb::handle description) {
  model::FloatModel model;
  copy_member(description, "source", model.source);
  copy_member(description, "bias", model.bias);
  copy_member(description, "task", model.task, {"regression", "classification"});
  copy_member(description, "link", model.link, {"identity", "logistic", "probit"});
  copy_member(description, "ffm_fields", model.ffm_fields);
  std::optional<std::pair<float, float>> clamp;
  copy_member(description, "clamp", clamp);
  if (clamp) model.clamp = {clamp->first, clamp->second};
  const bool has_global_ids = nb::cast<bool>(description.attr("global_ids"));
  model.id_space = has_global_ids ? format::IdSpace::Global : format::IdSpace::PerField;

  std::map<PyObject*, uint32_t> tables;
  const auto table = [&](const nb::object& array) -> std::optional<uint32_t> {
    if (array.is_none()) return std::nullopt;
    const auto [entry, is_new] = tables.try_emplace(array.ptr());
    if (is_new) entry->second = model.add_table(read_matrix(array));
    return entry->second;
  };
  std::map<std::string, uint32_t> field_indices;
  for (const nb::handle source : description.attr("fields")) {
    model::Field field = read_field(source);
    field.factors = table(source.attr("factors"));
    field.linear = table(source.attr("linear"));
    const auto index = static_cast<uint32_t>(model.fields.size());
    field_indices[field.name] = index;
    std::vector<std::pair<float, float>> value_ranges;
    copy_member(source, "value_ranges", value_ranges);
    for (uint32_t column = 0; const auto& [low, high] : value_ranges) {
      model.training_statistics.features.push_back({index, column++, low, high, 1});
    }
    model.fields.push_back(std::move(field));
  }
  for (const nb::handle name : description.attr("mlp_inputs")) {
    model.mlp.inputs.push_back(field_indices.at(nb::cast<std::string>(name)));
  }
  for (const nb::handle layer : description.attr("layers")) {
    model.mlp.layers.push_back(read_layer(layer));
  }
  if (const nb::object recommender = description.attr("recommender"); !recommender.is_none()) {
    model.recommender = read_recommender(recommender);
  }
  return model;
}

}  // namespace edgefm::python
