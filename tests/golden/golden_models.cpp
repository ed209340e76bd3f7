#include "golden/golden_models.h"

#include <cmath>
#include <format>

#include "serialize/fingerprints.h"
#include "support/encoded_model.h"
#include "support/mixed_plan.h"
#include "support/sample_models.h"

namespace edgefm::testing {
namespace {

using format::EncoderKind;
using format::FieldKind;

// Each id of field 1 is an item.
model::Catalogue& add_field_catalogue(model::FloatModel& model) {
  model::Catalogue& items = model.catalogue.emplace();
  for (uint32_t id = 0; id < model.fields[1].size; ++id) {
    items.ids.push_back(std::to_string(id));
    items.rows.add_entry(1, id, 1);
    items.rows.end_row();
  }
  return items;
}

GoldenModel make_ordered_fm(Random& random) {
  constexpr uint32_t kItemCount = 130;  // five groups
  model::FloatModel model = make_random_fm({4, kItemCount}, 4, format::IdSpace::PerField, random);
  scale_by_long_tail(model, 1, 0, kItemCount, random);
  model::Catalogue& items = add_field_catalogue(model);
  items.sample_contexts = generate_one_hot_rows({4}, format::IdSpace::PerField, 8, random);
  items.forces_bounds = true;
  return {"ordered_fm", model};
}

GoldenModel make_shared_rows_fm(Random& random) {
  model::FloatModel model = make_random_fm({4, 17}, 8, format::IdSpace::PerField, random);
  add_field_catalogue(model).shares_rows = true;
  return {"shared_rows_fm", model};
}

GoldenModel make_integer_ffm(Random& random) {
  model::FloatModel model = make_random_ffm({3, 17, 2}, 8, format::IdSpace::PerField, random);
  add_field_catalogue(model);
  return {"integer_ffm", model};
}

// Its first layer has two panels. The shortlist holds every item, so ranking is exact.
GoldenModel make_integer_deepfm(Random& random) {
  model::FloatModel model = make_random_deepfm({20, 17, 2}, 4, {66, 6, 5}, random);
  model::Catalogue& items = add_field_catalogue(model);
  items.shortlist_length = 17;
  items.mlp_intercepts = random.normals(17, 0.5F);
  return {"integer_deepfm", model};
}

// A linear model with a field for each layout of a vocabulary, and for each later encoder option.
GoldenModel make_vocabulary_model() {
  constexpr uint32_t kSize = 70;
  std::vector<model::Field> fields;
  std::vector<GoldenModel::Encoding> encodings;
  const auto add_field = [&](const char* name, EncoderKind kind,
                             FieldKind field_kind = FieldKind::Category) -> model::Encoder& {
    const uint32_t size = field_kind == FieldKind::Dense ? 1 : kSize + 1;
    return fields.emplace_back(make_encoded_field(name, field_kind, size, kind)).encoder;
  };
  const auto expect = [&](const char* result_kind, double expected, const std::string& values) {
    encodings.push_back({result_kind, expected, std::format(" {} {}", fields.size() - 1, values)});
  };
  // Gives id i the key make_key(i), and expects a sample of the ids.
  const auto fill = [&](auto& pairs, const char* type, const auto& make_key) {
    for (uint32_t id = 0; id < kSize; ++id) {
      pairs.emplace_back(make_key(id), id);
      if (id % 8 == 1) expect("id", id, std::format("{} {}", type, make_key(id)));
    }
  };
  const auto make_text = [](uint32_t id) {
    return std::string(id - id % 2, 'x') + std::to_string(id);
  };

  fill(add_field("fingerprints", EncoderKind::Strings).strings, "text", make_text);
  fields.back().unknown_id = kSize;
  fields.back().encoder.on_unknown = format::Rule::Substitute;
  expect("id", kSize, "text unknown");

  model::Encoder& texts = add_field("texts", EncoderKind::Strings);
  fill(texts.strings, "text", [](uint32_t id) { return std::to_string(id); });
  texts.wraps_to_int32 = true;
  expect("id", 5, "integer 4294967301");
  texts.nan_id = kSize;
  expect("id", kSize, "number nan");

  fill(add_field("sparse", EncoderKind::Integers).integers, "integer",
       [](int64_t id) { return (id - 9) * (id + 100) * 1000000007; });
  fill(add_field("dense", EncoderKind::Integers).integers, "integer",
       [](int64_t id) { return 2 * id - 7; });
  fill(add_field("numbers", EncoderKind::Numbers).numbers, "number",
       [](double id) { return id / 4 - 3; });

  model::Encoder& hours = add_field("hours", EncoderKind::Buckets);
  hours.edges = {6, 12, 18};
  hours.period = 24;
  expect("id", 2, "number -35");

  model::Encoder& count = add_field("count", EncoderKind::Scale, FieldKind::Dense);
  count.scales = {2};
  count.offsets = {1};
  count.log_transform = true;
  expect("value", 2 * std::log1p(9) + 1, "number 9");

  model::Encoder& history = add_field("history", EncoderKind::Integers, FieldKind::List);
  history.integers = {{10, 0}, {20, 1}};
  history.max_length = 4;
  history.history = {0.5F, 0.25F};
  expect("value", 0.625 / std::hypot(0.625, 1), "integer 10 integer 20");

  model::FloatModel model = make_linear_model(fields);
  Random random(4);
  for (model::Matrix& table : model.tables) table = random.matrix(table.rows, 1, 1);
  serialize::drop_vocabulary_text(model, {0});
  return {"vocabularies", model, {}, encodings};
}

}  // namespace

std::vector<GoldenModel> make_golden_models() {
  std::vector<GoldenModel> models;
  for (const SampleModel& sample : get_sample_models())
    models.push_back({sample.name, sample.model, {.compact_ids = true}});
  for (const SampleModel& sample : make_mixed_sample_models())
    models.push_back({sample.name, sample.model, make_mixed_plan(sample.model)});
  Random random(3);
  for (const auto make :
       {make_ordered_fm, make_shared_rows_fm, make_integer_ffm, make_integer_deepfm}) {
    models.push_back(make(random));
  }
  models.push_back(make_vocabulary_model());
  return models;
}

}  // namespace edgefm::testing
