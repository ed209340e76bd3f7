#include "support/random_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

namespace edgefm::testing {

namespace {

model::FloatModel make_random_factor_model(const FieldSizes& sizes, uint32_t k, uint32_t ffm_fields,
                                           format::IdSpace ids, Random& random) {
  const auto fields = static_cast<float>(sizes.size());
  const float linear_deviation = 1 / std::sqrt(fields);
  const float deviation =
      linear_deviation / std::sqrt(std::sqrt(static_cast<float>(std::max(k, 1U))));
  const uint32_t width = k * std::max(ffm_fields, 1U);
  model::FloatModel model;
  if (ids == format::IdSpace::Global) {
    const uint32_t features = std::accumulate(sizes.begin(), sizes.end(), 0U);
    model::Matrix linear = random.matrix(features, 1, linear_deviation);
    model = model::make_global_model(std::move(linear), random.matrix(features, width, deviation),
                                     ffm_fields);
  } else {
    model.id_space = ids;
    model.ffm_fields = ffm_fields;
    for (const uint32_t size : sizes) {
      model::Field field;
      field.name = "f" + std::to_string(model.fields.size());
      field.size = size;
      field.linear = model.add_table(random.matrix(size, 1, linear_deviation));
      if (k != 0) field.factors = model.add_table(random.matrix(size, width, deviation));
      if (k != 0 && ffm_fields == 0) field.fm_group = 0;
      model.fields.push_back(std::move(field));
    }
  }
  model.bias = random.normal(0.5F);
  model.task = format::Task::Classification;
  model.link = format::Link::Logistic;
  return model;
}

}  // namespace

uint32_t Random::below(uint32_t bound) {
  return static_cast<uint32_t>(uint64_t{engine_()} * bound >> 32U);
}

float Random::uniform(float low, float high) {
  return static_cast<float>(low + double{high - low} * below(1U << 24U) * 0x1p-24);
}

float Random::normal(float deviation) {
  const auto bits = static_cast<uint32_t>(engine_());
  const uint32_t sum = (bits & 0x3FFU) + (bits >> 10U & 0x3FFU) + (bits >> 20U & 0x3FFU);
  return (static_cast<float>(sum) - 1534.5F) / 512 * deviation;
}

std::vector<float> Random::normals(size_t count, float deviation) {
  std::vector<float> values(count);
  for (float& value : values) value = normal(deviation);
  return values;
}

model::Matrix Random::matrix(uint32_t rows, uint32_t cols, float deviation) {
  model::Matrix result;
  result.rows = rows;
  result.cols = cols;
  result.values = normals(size_t{rows} * cols, deviation);
  return result;
}

FieldSizes get_small_field_sizes() { return {957, 4082, 7, 7, 2, 3, 2, 9, 80, 233}; }

model::FloatModel make_random_fm(const FieldSizes& sizes, uint32_t k, format::IdSpace ids,
                                 Random& random) {
  return make_random_factor_model(sizes, k, 0, ids, random);
}

model::FloatModel make_random_ffm(const FieldSizes& sizes, uint32_t k, format::IdSpace ids,
                                  Random& random) {
  return make_random_factor_model(sizes, k, static_cast<uint32_t>(sizes.size()), ids, random);
}

model::FloatModel make_random_deepfm(const FieldSizes& sizes, uint32_t k,
                                     const std::vector<uint32_t>& hidden, Random& random) {
  model::FloatModel model = make_random_fm(sizes, k, format::IdSpace::PerField, random);
  std::vector<uint32_t> inputs(sizes.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  add_random_mlp(model, std::move(inputs), hidden, format::Activation::Relu, random);
  return model;
}

void scale_by_long_tail(model::FloatModel& model, uint32_t field, uint32_t first_id, uint32_t count,
                        Random& random) {
  for (uint32_t id = first_id; id < first_id + count; ++id) {
    const float scale = 0.05F / random.uniform(0.0125F, 1);
    for (const auto table : {&model::Field::factors, &model::Field::linear}) {
      model::Matrix& weights = model.tables[*(model.fields[field].*table)];
      for (uint32_t d = 0; d < weights.cols; ++d) weights.row(id)[d] *= scale;
    }
  }
}

void add_random_mlp(model::FloatModel& model, std::vector<uint32_t> inputs,
                    const std::vector<uint32_t>& hidden, format::Activation activation,
                    Random& random) {
  uint32_t width = 0;
  for (const uint32_t field : inputs) width += model::get_vector_width(model, model.fields[field]);
  model.mlp.inputs = std::move(inputs);
  for (size_t i = 0; i <= hidden.size(); ++i) {
    const bool is_head = i == hidden.size();
    const uint32_t units = is_head ? 1 : hidden[i];
    model::Layer layer;
    layer.weights =
        random.matrix(units, width, 2 / std::sqrt(static_cast<float>(std::max(width, 1U))));
    layer.bias = random.normals(units, 0.1F);
    layer.activation = is_head ? format::Activation::Identity : activation;
    if (layer.activation == format::Activation::Leaky ||
        layer.activation >= format::Activation::Dice) {
      layer.slope = random.normals(units, 0.3F);
    }
    if (layer.activation == format::Activation::Dice) {
      layer.gate_scale = random.normals(units, 1);
      layer.gate_bias = random.normals(units, 0.5F);
    }
    model.mlp.layers.push_back(std::move(layer));
    width = units;
  }
}

model::FloatModel make_random_mixed_model(uint32_t k, format::Activation activation,
                                          Random& random) {
  enum : uint32_t {
    kUser,
    kItem,
    kHistory,
    kTags,
    kBadges,
    kPrice,
    kVector,
    kFlag,
    kPlain,
    kOther
  };
  model::FloatModel model =
      make_random_fm({20, 30, 30, 12, 9, 1, 3, 2, 5, 6}, k, format::IdSpace::PerField, random);
  std::vector<model::Field>& fields = model.fields;
  fields[kUser].unknown_id = 19;
  for (const uint32_t list : {kHistory, kTags, kBadges})
    fields[list].kind = format::FieldKind::List;
  fields[kHistory].factors = fields[kItem].factors;
  fields[kHistory].pooling = format::Pooling::Mean;
  fields[kHistory].padding_id = 0;
  fields[kHistory].uncounted_ids = {3, 7};
  fields[kTags].softmax_values = true;
  fields[kTags].linear_pooling = format::Pooling::Mean;
  fields[kTags].unknown_id = 11;
  fields[kBadges].pooling = fields[kBadges].linear_pooling = format::Pooling::Max;
  fields[kPrice].kind = fields[kVector].kind = format::FieldKind::Dense;
  for (const uint32_t bare : {kVector, kPlain}) fields[bare].factors = fields[bare].fm_group = {};
  fields[kFlag].linear = {};
  for (const uint32_t second_group : {kBadges, kOther}) {
    fields[second_group].factors =
        model.add_table(random.matrix(fields[second_group].size, k + 3, 0.3F));
    fields[second_group].fm_group = 1;
  }
  add_random_mlp(model, {kTags, kVector, kFlag, kUser, kPrice, kHistory, kBadges}, {19, 7},
                 activation, random);
  return model;
}

model::RowBatch generate_one_hot_rows(const FieldSizes& sizes, format::IdSpace ids, size_t count,
                                      Random& random) {
  model::RowBatch rows;
  while (rows.size() < count) {
    uint32_t first_id = 0;
    for (size_t field = 0; field < sizes.size(); ++field) {
      rows.add_entry(static_cast<uint16_t>(field), first_id + random.below(sizes[field]), 1);
      if (ids == format::IdSpace::Global) first_id += sizes[field];
    }
    rows.end_row();
  }
  return rows;
}

model::RowBatch generate_edge_case_rows(const model::FloatModel& model, size_t count,
                                        uint32_t max_entry_count, Random& random) {
  const auto declared_field_count = static_cast<uint32_t>(model.fields.size());
  const uint32_t field_count = std::max(declared_field_count, model.ffm_fields);
  model::RowBatch rows;
  while (rows.size() < count) {
    std::vector<uint32_t> fields(random.below(max_entry_count + 1));
    for (uint32_t& field : fields)
      field = random.below(20) == 0 ? field_count : random.below(field_count);
    if (random.below(2) == 0) std::sort(fields.begin(), fields.end());
    for (const uint32_t field : fields) {
      const uint32_t size = model.fields[std::min(field, declared_field_count - 1)].size;
      const uint32_t edge_case = random.below(20);
      const uint32_t id = edge_case == 0 ? size : edge_case == 1 ? 0xFFFFFFFF : random.below(size);
      const float value = edge_case == 2 ? 0 : edge_case < 8 ? 1 : random.uniform(-1.5F, 1.5F);
      rows.add_entry(static_cast<uint16_t>(field), id, value);
    }
    rows.end_row();
  }
  return rows;
}

}  // namespace edgefm::testing
