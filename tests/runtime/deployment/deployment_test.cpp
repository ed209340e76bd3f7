#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "checksum.h"
#include "inference/loaded_model.h"
#include "serialize/pack.h"
#include "support/shop_model.h"

namespace edgefm::testing {
namespace {

inference::LoadedModel load(const model::FloatModel& model,
                            format::Precision precision = format::Precision::F32) {
  return {serialize::pack(model, {precision}), "model"};
}

edgefm_deployment_info get_deployment_info(const model::FloatModel& model,
                                           format::Precision precision = format::Precision::F32) {
  edgefm_deployment_info info{};
  REQUIRE(edgefm_get_deployment_info(load(model, precision).get(), &info) == EDGEFM_OK);
  return info;
}

model::FloatModel make_self_tested_model() {
  model::FloatModel model = make_shop_model();
  model.deployment.user_version = 7;
  for (const uint32_t user : {0, 2, 99}) {
    model.deployment.test_rows.add_entry(0, user, 1);
    model.deployment.test_rows.add_entry(1, 1, 1);
    model.deployment.test_rows.add_entry(2, 0, 0.5F);
    model.deployment.test_rows.end_row();
  }
  return model;
}

// Opens a copy of the tested model in which `change` has rewritten the second self-test row.
edgefm_status open_modified_model(AlignedBytes& bytes, edgefm_model& model,
                                  const std::function<void(format::TestRow&)>& change) {
  const serialize::Image image = serialize::pack(make_self_tested_model(), {});
  bytes = AlignedBytes(image.size);
  std::memcpy(bytes.data(), image.data(), image.size);
  const format::TestRow* row = format::GetModel(bytes.data())->deployment()->test_rows()->Get(1);
  change(const_cast<format::TestRow&>(*row));
  return edgefm_open_verified(&model, bytes.data(), bytes.size());
}

TEST_CASE("fingerprints ignore the weights, the precision and a vocabulary's order") {
  model::FloatModel other = make_shop_model(16);
  other.bias = 3;
  auto& users = other.fields[0].encoder.strings;
  std::reverse(users.begin(), users.end());
  const edgefm_deployment_info before = get_deployment_info(make_shop_model());
  for (const edgefm_deployment_info& after :
       {get_deployment_info(other, format::Precision::Int8),
        get_deployment_info(serialize::unpack(load(other).image()))}) {
    CHECK(after.fields_fingerprint == before.fields_fingerprint);
    CHECK(after.numbering_fingerprint == before.numbering_fingerprint);
  }
}

TEST_CASE("renumbering changes only the numbering's fingerprint") {
  model::FloatModel model = make_shop_model();
  SUBCASE("text") {
    auto& users = model.fields[0].encoder.strings;
    std::swap(users[0].second, users[1].second);
  }
  SUBCASE("integers") { model.fields[1].encoder.integers[0].first = 5; }
  SUBCASE("scaling") { model.fields[2].encoder.scales[0] = 2; }
  CHECK(get_deployment_info(model).fields_fingerprint ==
        get_deployment_info(make_shop_model()).fields_fingerprint);
  CHECK(get_deployment_info(model).numbering_fingerprint !=
        get_deployment_info(make_shop_model()).numbering_fingerprint);
}

TEST_CASE("a replacement with other fields is rejected") {
  model::FloatModel model = make_shop_model();
  SUBCASE("renamed") { model.fields[0].name = "customer"; }
  SUBCASE("reordered") { std::swap(model.fields[0], model.fields[1]); }
  SUBCASE("fewer") { model.fields.pop_back(); }
  SUBCASE("a list") { model.fields[1].kind = format::FieldKind::List; }
  SUBCASE("ids for text") { model.fields[0].encoder = {}; }
  AlignedBytes scratch(4096);
  const auto check = [&](const model::FloatModel& next) {
    return edgefm_check_replacement(load(next).get(),
                                    get_deployment_info(make_shop_model()).fields_fingerprint,
                                    scratch.data(), scratch.size());
  };
  CHECK(check(make_shop_model()) == EDGEFM_OK);
  CHECK(check(model) == EDGEFM_ERROR_FIELDS_DIFFER);
}

TEST_CASE("a replacement that needs more scratch is rejected") {
  model::FloatModel model = make_shop_model();
  model.fields[1].kind = format::FieldKind::List;
  const inference::LoadedModel next = load(model);
  const uint32_t fields = get_deployment_info(model).fields_fingerprint;
  AlignedBytes scratch(edgefm_scratch_size(next.get()));
  REQUIRE(scratch.size() > 0);
  CHECK(edgefm_check_replacement(next.get(), fields, scratch.data(), scratch.size()) == EDGEFM_OK);
  CHECK(edgefm_check_replacement(next.get(), fields, scratch.data(), scratch.size() - 1) ==
        EDGEFM_ERROR_SCRATCH_TOO_SMALL);
}

TEST_CASE(
    "the user version and self-test survive requantization, and pass on every instruction set") {
  inference::LoadedModel model =
      load(serialize::unpack(load(make_self_tested_model()).image()), format::Precision::Int8);
  edgefm_deployment_info info{};
  REQUIRE(edgefm_get_deployment_info(model.get(), &info) == EDGEFM_OK);
  CHECK(info.user_version == 7);
  CHECK(info.test_row_count == 3);
  REQUIRE(edgefm_refuse_unknown(model.get(), 1) == EDGEFM_OK);
  AlignedBytes scratch(edgefm_scratch_size(model.get()));
  for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
    if (edgefm_set_path(model.get(), path) != EDGEFM_OK) continue;
    CHECK(edgefm_self_test(model.get(), scratch.data(), scratch.size()) == EDGEFM_OK);
  }
  CHECK(edgefm_self_test(load(make_shop_model()).get(), nullptr, 0) == EDGEFM_ERROR_NOT_IN_MODEL);
}

TEST_CASE("a wrong score fails the self-test and the replacement check") {
  AlignedBytes bytes;
  AlignedBytes scratch(4096);
  edgefm_model model{};
  REQUIRE(open_modified_model(bytes, model, [](format::TestRow& row) {
            row = {row.end(), row.score() + 0.1F};
          }) == EDGEFM_OK);
  CHECK(edgefm_self_test(&model, scratch.data(), scratch.size()) == EDGEFM_ERROR_SELF_TEST);
  CHECK(edgefm_check_replacement(&model, get_deployment_info(make_shop_model()).fields_fingerprint,
                                 scratch.data(), scratch.size()) == EDGEFM_ERROR_SELF_TEST);
}

TEST_CASE("open rejects self-test rows with out-of-bounds ranges") {
  AlignedBytes bytes;
  edgefm_model model{};
  for (const uint32_t end : {0U, 10U, 0xFFFFFFFFU}) {
    CHECK(open_modified_model(bytes, model, [&](format::TestRow& row) { row = {end, 0}; }) ==
          EDGEFM_ERROR_MALFORMED);
  }
  CHECK(edgefm_self_test(&model, nullptr, 0) == EDGEFM_ERROR_NOT_OPEN);
}

}  // namespace
}  // namespace edgefm::testing
