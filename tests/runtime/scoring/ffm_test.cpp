#include "kernel_tester.h"

namespace edgefm::testing {

TEST_CASE("a worked FFM example") {
  model::Matrix factors(2, 4);  // two fields, k = 2
  factors.values = {1, 2, 3, 4, 5, 6, 7, 8};
  const model::FloatModel model = model::make_global_model({}, factors, 2);
  const uint32_t ids[] = {0, 1, 1};
  const uint16_t fields[] = {0, 1, 0};
  // (3, 4) . (5, 6) + (1, 2) . (5, 6) + (5, 6) . (7, 8)
  CHECK(model::compute_reference_raw(model, {ids, nullptr, fields, 3}) == 139);
  for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
    CHECK(score_raw(isa_model, {ids, nullptr, fields, 3}) == 139);
  }
}

TEST_CASE("FFM kernels match the oracle for every k and number of fields") {
  Random random(7);
  const std::pair<uint32_t, uint32_t> shapes[] = {{1, 4},  {2, 1},  {3, 8}, {4, 4},  {5, 3},
                                                  {7, 6},  {8, 17}, {9, 4}, {10, 4}, {13, 5},
                                                  {16, 2}, {22, 4}, {39, 4}};
  for (const auto& shape : shapes) {
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      CAPTURE(shape.first);
      CAPTURE(shape.second);
      const FieldSizes sizes(shape.first, 3);
      make_tester_with_all_rows(make_random_ffm(sizes, shape.second, ids, random), sizes, random)
          .check_every_precision();
    }
  }
}

TEST_CASE("every number of fields that is unrolled, normalized or not") {
  Random random(11);
  for (uint32_t fields = 1; fields <= 17; ++fields) {
    for (const uint32_t k : {4, 8}) {
      CAPTURE(fields);
      const FieldSizes sizes(fields, 2);
      const format::IdSpace ids =
          (fields + k / 4) % 3 == 0 ? format::IdSpace::PerField : format::IdSpace::Global;
      model::FloatModel model = make_random_ffm(sizes, k, ids, random);
      if (ids == format::IdSpace::Global) {
        model.linear_norm_power = fields % 2;
        model.pair_norm_power = fields % 3;
      }
      KernelTester(model).add(generate_one_hot_rows(sizes, ids, 2, random)).check_every_precision();
    }
  }
}

TEST_CASE("FFM rows of known ids may lack, repeat and reorder fields") {
  Random random(13);
  // The last two lengths lie on both sides of the limit on entries without a slot.
  for (const auto& [field_count, k, length] : {std::tuple{3U, 4U, 7U},
                                               {10U, 4U, 13U},
                                               {13U, 7U, 9U},
                                               {64U, 2U, 70U},
                                               {1U, 4U, 65U},
                                               {2U, 4U, 80U}}) {
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      CAPTURE(field_count);
      const model::FloatModel model = make_random_ffm(FieldSizes(field_count, 3), k, ids, random);
      model::RowBatch rows;
      for (uint32_t row = 0; row < 6; ++row) {
        std::vector<uint32_t> fields(length);
        for (uint32_t& field : fields) field = random.below(field_count);
        if (row % 2 == 0) std::ranges::sort(fields);
        for (const uint32_t field : fields) {
          const uint32_t first_id = ids == format::IdSpace::Global ? 3 * field : 0;
          rows.add_entry(static_cast<uint16_t>(field), first_id + random.below(3),
                         row < 3 ? 1 : random.uniform(-1, 1));
        }
        rows.end_row();
      }
      KernelTester(model).add(rows).check({format::Precision::Int8});
    }
  }
}

TEST_CASE("a missing field contributes 0, regardless of the bytes before the table") {
  Random random(12);
  const FieldSizes sizes = {200, 3, 3};
  model::FloatModel model = make_random_ffm(sizes, 4, format::IdSpace::Global, random);
  // Ids with rows of their own make words of the id map that read as NaN.
  for (model::Matrix& table : model.tables) std::fill(table.row(128), table.row(200), 0.0F);
  model::RowBatch rows;
  rows.add_entry(0, 5, 1);
  rows.add_entry(2, 204, 1);
  rows.end_row();
  for (const format::Precision precision : kAllPrecisions)
    KernelTester(model).add(rows).check({precision, {}, {}, true});
}

TEST_CASE("an FFM of very many fields needs no scratch") {
  Random random(8);
  const model::FloatModel model =
      make_random_ffm(FieldSizes(130, 1), 2, format::IdSpace::Global, random);
  CHECK(edgefm_scratch_size(inference::LoadedModel(serialize::pack(model, {}), "model").get()) ==
        0);
  KernelTester(model).add(generate_edge_case_rows(model, 5, 40, random)).check_every_precision();
}

TEST_CASE("an FFM pools lists") {
  Random random(9);
  const FieldSizes sizes = {5, 9, 4, 6};
  model::FloatModel model = make_random_ffm(sizes, 5, format::IdSpace::PerField, random);
  model.fields[1].kind = model.fields[3].kind = format::FieldKind::List;
  model.fields[1].pooling = model.fields[3].linear_pooling = format::Pooling::Mean;
  model.fields[1].padding_id = 0;
  model.fields[1].uncounted_ids = {2};
  make_tester_with_all_rows(model, sizes, random)
      .add(generate_edge_case_rows(model, 20, 20, random))
      .check_every_precision();
}

TEST_CASE("FFM products at the ends of the integer range") {
  Random random(10);
  const FieldSizes sizes(6, 2);
  model::FloatModel model = make_random_ffm(sizes, 8, format::IdSpace::Global, random);
  for (float& factor : model.tables[*model.fields[0].factors].values)
    factor = factor < 0.1F ? -1 : 1;
  make_tester_with_all_rows(model, sizes, random).check_every_precision();
}

}  // namespace edgefm::testing
