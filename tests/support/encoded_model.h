// Small linear models whose fields take raw values.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "inference/loaded_model.h"
#include "serialize/pack.h"

namespace edgefm::testing {

inline model::Field make_encoded_field(std::string name, format::FieldKind kind, uint32_t size,
                                       format::EncoderKind encoder) {
  model::Field field;
  field.name = std::move(name);
  field.kind = kind;
  field.size = size;
  field.encoder.kind = encoder;
  return field;
}

// Id i of field f weighs (i + 1) * 10^f, so a score's digits show the entries.
inline model::FloatModel make_linear_model(std::vector<model::Field> fields) {
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  float digit_weight = 1;
  for (model::Field& field : fields) {
    model::Matrix weights(field.size, 1);
    for (uint32_t id = 0; id < field.size; ++id)
      weights.values[id] = static_cast<float>(id + 1) * digit_weight;
    field.linear = model.add_table(std::move(weights));
    digit_weight *= 10;
  }
  model.fields = std::move(fields);
  return model;
}

// user: 10, 20 or 25, else id 3. city: Paris, Zürich, "Rome, IT" or 25, else skipped.
// genres: a list of Comedy and Drama. age: scaled to (age - 20) / 10, and 30 if missing.
inline model::FloatModel make_viewer_model() {
  auto user =
      make_encoded_field("user", format::FieldKind::Category, 4, format::EncoderKind::Integers);
  user.encoder.integers = {{10, 0}, {20, 1}, {25, 2}};
  user.unknown_id = 3;
  user.encoder.on_unknown = format::Rule::Substitute;
  auto city =
      make_encoded_field("city", format::FieldKind::Category, 4, format::EncoderKind::Strings);
  city.encoder.strings = {{"Paris", 0}, {"Zürich", 1}, {"Rome, IT", 2}, {"25", 3}};
  city.encoder.on_missing = format::Rule::Skip;
  auto genres =
      make_encoded_field("genres", format::FieldKind::List, 2, format::EncoderKind::Strings);
  genres.encoder.strings = {{"Comedy", 0}, {"Drama", 1}};
  auto age = make_encoded_field("age", format::FieldKind::Dense, 1, format::EncoderKind::Scale);
  age.encoder.scales = {0.1};
  age.encoder.offsets = {-2};
  age.encoder.on_missing = format::Rule::Substitute;
  age.encoder.missing_values = {30};
  return make_linear_model({user, city, genres, age});
}

inline inference::LoadedModel load_as_f32(const model::FloatModel& model) {
  return {serialize::pack(model, {}), "model"};
}

}  // namespace edgefm::testing
