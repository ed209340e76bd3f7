// edgefm_check_compatibility, dropped encoders, and the self-test's coverage.
#include <doctest/doctest.h>

#include <cstring>
#include <string>

#include "encoder_data.h"
#include "model/model_state.h"
#include "serialize/fingerprints.h"
#include "support/encoded_model.h"
#include "support/path_tester.h"
#include "support/sample_models.h"
#include "support/shop_model.h"

namespace edgefm::testing {
namespace {

uint32_t find_differences(const model::FloatModel& next, const model::FloatModel& serving,
                          const edgefm_compatibility_options& options = {}) {
  uint32_t differences = 0;
  const edgefm_status status = edgefm_check_compatibility(
      load_as_f32(next).get(), load_as_f32(serving).get(), &options, &differences);
  const edgefm_status failure = (differences & EDGEFM_DIFFERENCE_FIELDS) != 0
                                    ? EDGEFM_ERROR_FIELDS_DIFFER
                                    : EDGEFM_ERROR_INCOMPATIBLE;
  CHECK(status == (differences != 0 ? failure : EDGEFM_OK));
  return differences;
}

model::FloatModel make_shop_with_items(uint32_t item_count) {
  model::FloatModel model = make_shop_model();
  model::Catalogue& catalogue = model.catalogue.emplace();
  for (uint32_t item = 0; item < item_count; ++item) {
    catalogue.ids.push_back(std::to_string(item));
    catalogue.rows.add_entry(1, item % 2, 1);
    catalogue.rows.end_row();
  }
  return model;
}

model::FloatModel copy_without_encoders(model::FloatModel model) {
  serialize::drop_encoders(model);
  return model;
}

TEST_CASE("each incompatible change sets its own difference bit") {
  const model::FloatModel serving = make_shop_with_items(2);
  model::FloatModel next = serving;
  uint32_t expected = 0;
  SUBCASE("retrained, with encoders") { next.fields[0].encoder.strings[0].first = "abe"; }
  SUBCASE("fields") {
    next.fields[0].name = "customer";
    expected = EDGEFM_DIFFERENCE_FIELDS;
  }
  SUBCASE("task") {
    next.task = format::Task::Classification;
    expected = EDGEFM_DIFFERENCE_TASK;
  }
  SUBCASE("link") {
    next.link = format::Link::Probit;
    expected = EDGEFM_DIFFERENCE_LINK;
  }
  SUBCASE("no catalogue") {
    next.catalogue.reset();
    expected = EDGEFM_DIFFERENCE_LOST_CATALOGUE;
  }
  SUBCASE("catalogue field") {
    next.catalogue->rows.fields = {0, 0};
    expected = EDGEFM_DIFFERENCE_CATALOGUE_FIELDS;
  }
  SUBCASE("id type") {
    next.catalogue->ids = {"tea", "jam"};
    expected = EDGEFM_DIFFERENCE_ITEM_ID_TYPE;
  }
  CHECK(find_differences(next, serving) == expected);
}

TEST_CASE("more items fail only past the capacity") {
  const model::FloatModel serving = make_shop_with_items(33);
  CHECK(find_differences(make_shop_with_items(1), serving) == 0);
  CHECK(find_differences(make_shop_with_items(64), serving) == 0);
  CHECK(find_differences(make_shop_with_items(65), serving) == EDGEFM_DIFFERENCE_ITEM_COUNT);
  CHECK(find_differences(make_shop_with_items(65), serving, {65, 0}) == 0);
  CHECK(find_differences(make_shop_with_items(41), serving, {40, 0}) ==
        EDGEFM_DIFFERENCE_ITEM_COUNT);
}

TEST_CASE("dropped encoders stay in the numbering fingerprint, through another conversion") {
  const model::FloatModel serving = copy_without_encoders(make_shop_model());
  const model::FloatModel converted_again =
      copy_without_encoders(serialize::unpack(serialize::pack(serving, {})));
  CHECK(serialize::compute_numbering_fingerprint(converted_again) ==
        serialize::compute_numbering_fingerprint(make_shop_model()));
  CHECK(find_differences(converted_again, serving) == 0);

  model::FloatModel next = make_shop_model();
  SUBCASE("vocabulary") {
    std::swap(next.fields[0].encoder.strings[0].second, next.fields[0].encoder.strings[1].second);
  }
  SUBCASE("scaling") { next.fields[2].encoder.offsets = {0}; }
  next = serialize::unpack(serialize::pack(copy_without_encoders(next), {}));
  CHECK(find_differences(next, serving) == EDGEFM_DIFFERENCE_NUMBERING);
  CHECK(find_differences(next, serving, {0, 1}) == 0);
}

TEST_CASE("encoders dropped by format version 1 are compared by the fields' sizes") {
  model::FloatModel serving = make_shop_model();
  model::strip_encoders(serving);
  model::FloatModel next = make_shop_model();
  CHECK(find_differences(copy_without_encoders(next), serving) == 0);
  next.fields[0].size = 4;
  next.fields[0].factors = next.add_table(model::Matrix(4, model::factor_count(next)));
  CHECK(find_differences(copy_without_encoders(next), serving) == EDGEFM_DIFFERENCE_NUMBERING);
}

TEST_CASE("the self-test of every sample model passes on every instruction set") {
  uint32_t ranking_count = 0;
  for (const SampleModel& sample : get_sample_models()) {
    if (sample.model.deployment.test_rows.empty()) continue;
    for (const format::Precision precision : kAllPrecisions) {
      for (const inference::LoadedModel& model : load_on_every_path(sample.packed(precision))) {
        INFO(sample.name);
        AlignedBytes scratch(edgefm_scratch_size(model.get()));
        AlignedBytes context(edgefm_context_size(model.get()));
        CHECK(edgefm_self_test(model.get(), scratch.data(), scratch.size()) == EDGEFM_OK);
        CHECK(edgefm_self_test_ranking(model.get(), scratch.data(), scratch.size(), context.data(),
                                       context.size()) ==
              (sample.model.catalogue ? EDGEFM_OK : EDGEFM_ERROR_NOT_IN_MODEL));
        ranking_count += sample.model.catalogue ? 1 : 0;
      }
    }
  }
  CHECK(ranking_count != 0);
}

TEST_CASE("the self-test fails for a fault that leaves the rows' raw scores correct") {
  const serialize::Image image = serialize::pack(make_self_tested_shop_model(), {});
  AlignedBytes bytes(image.size);
  std::memcpy(bytes.data(), image.data(), image.size);
  edgefm_model model{};
  REQUIRE(edgefm_open(&model, bytes.data(), bytes.size()) == EDGEFM_OK);
  REQUIRE(edgefm_self_test(&model, nullptr, 0) == EDGEFM_OK);
  const format::Model& root = *format::GetModel(bytes.data());
  const auto overwrite = [](const void* address, auto value) {
    std::memcpy(const_cast<void*>(address), &value, sizeof(value));
  };
  const uint8_t* const price_numbers =
      root.encoders()->data()->data() + root.encoders()->fields()->Get(2)->data();

  SUBCASE("a step function as the link") {
    runtime::get_state(&model).is_unclamped_logistic = false;
    runtime::get_state(&model).kernels.predict = [](const runtime::ModelState&, float raw) {
      return raw > 0 ? 1.0F : 0.0F;
    };
  }
  SUBCASE("the scale of a dense field") {
    overwrite(price_numbers + sizeof(double) * format::compute_dense_index(0, format::kDenseScale),
              0.11);
  }
  SUBCASE("the default of a dense field") {
    overwrite(
        price_numbers + sizeof(double) * format::compute_dense_index(0, format::kDenseDefault),
        16.0);
  }
  SUBCASE("an item's own term in the catalogue") {
    overwrite(root.catalogue()->blocks()->data() + sizeof(float) * format::kBlock, 9.0F);
  }
  CHECK(edgefm_self_test(&model, nullptr, 0) == EDGEFM_ERROR_SELF_TEST);
  AlignedBytes scratch(4096);
  CHECK(edgefm_self_test(&model, scratch.data(), scratch.size()) == EDGEFM_ERROR_SELF_TEST);
}

}  // namespace
}  // namespace edgefm::testing
