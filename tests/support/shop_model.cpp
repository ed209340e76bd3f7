#include "support/shop_model.h"

#include <cmath>

namespace edgefm::testing {

model::FloatModel make_shop_model(uint32_t k) {
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  const auto add_field = [&](const char* name, uint32_t size,
                             format::EncoderKind encoder) -> model::Field& {
    model::Matrix factors(size, k);
    for (uint32_t i = 0; i < size * k; ++i)
      factors.row(0)[i] = std::sin(static_cast<float>(i + size));
    model::Field& field = model.fields.emplace_back();
    field.name = name;
    field.size = size;
    field.factors = model.add_table(std::move(factors));
    field.fm_group = 0;
    field.encoder.kind = encoder;
    return field;
  };
  add_field("user", 3, format::EncoderKind::Strings).encoder.strings = {
      {"ann", 0}, {"bo", 1}, {"cy", 2}};
  add_field("item", 2, format::EncoderKind::Integers).encoder.integers = {{10, 0}, {20, 1}};
  model::Field& price = add_field("price", 1, format::EncoderKind::Scale);
  price.kind = format::FieldKind::Dense;
  price.encoder.scales = {0.1};
  price.encoder.offsets = {-1};
  return model;
}

model::FloatModel make_self_tested_shop_model() {
  model::FloatModel model = make_shop_model();
  model.task = format::Task::Classification;
  model.link = format::Link::Logistic;
  model.fields[2].encoder.on_missing = format::Rule::Substitute;
  model.fields[2].encoder.missing_values = {15};
  model::Catalogue& catalogue = model.catalogue.emplace();
  catalogue.ids = {"10", "20"};
  for (const uint32_t id : {0, 1}) {
    catalogue.rows.add_entry(1, id, 1);
    catalogue.rows.end_row();
  }
  model::RowBatch& rows = model.deployment.test_rows;
  rows.add_entry(0, 1, 1);
  rows.add_entry(1, 1, 1);
  rows.add_entry(2, 0, 0.5F);
  rows.end_row();
  return model;
}

}  // namespace edgefm::testing
