// Encoding and ranking through edgefm.hpp, on a model whose scores are known.
#include "edgefm/edgefm.hpp"
#include "rank_tester.h"

namespace edgefm::testing {
namespace {

// Users "ann" and "bo" have the vectors (1, 0) and (0, 1). Items 10, 20 and 30 have (1, 4), (3, 2)
// and (2, 3).
struct WrapperFixture {
  WrapperFixture() { REQUIRE(model.open(image.data(), image.size).ok()); }

  static serialize::Image pack_model() {
    Random random(1);
    model::FloatModel source = make_random_fm({2, 3}, 2, format::IdSpace::PerField, random);
    source.bias = 0;
    source.task = format::Task::Regression;
    source.link = format::Link::Identity;
    for (model::Field& field : source.fields) field.linear.reset();
    source.tables[*source.fields[0].factors].values = {1, 0, 0, 1};
    source.tables[*source.fields[1].factors].values = {1, 4, 3, 2, 2, 3};
    source.fields[0].encoder.kind = format::EncoderKind::Strings;
    source.fields[0].encoder.strings = {{"ann", 0}, {"bo", 1}};
    set_field_items(source, 1);
    source.catalogue->ids = {"10", "20", "30"};
    return serialize::pack(source, {});
  }

  std::vector<int64_t> list_ids() const {
    std::vector<int64_t> ids;
    for (const edgefm_ranked& item : ranking) ids.push_back(item.id);
    return ids;
  }

  serialize::Image image = pack_model();
  Model model;
  FixedEntries<2> entries;
  FixedContext<256> context;
  FixedRanking<2> ranking;
};

}  // namespace

TEST_CASE_FIXTURE(WrapperFixture, "the C++ wrapper encodes each type of raw value") {
  SUBCASE("C string and integer") {
    model.encode(0, "bo", entries);
    model.encode(1, 2, entries);
  }
  SUBCASE("unterminated view and floating-point number") {
    model.encode(0, std::string_view("bob", 2), entries);
    model.encode(1, 2.0F, entries);
  }
  SUBCASE("std::string and edgefm_value") {
    model.encode(0, std::string("bo"), entries);
    model.encode(1, edgefm_integer(2), entries);
  }
  CHECK(model.score(entries).value == 3);
  CHECK(model.complete(entries).ok());
  CHECK(model.score(entries.row()).value == 3);
  CHECK(model.find_id(0, "bo").value == 1);
  CHECK(model.find_value(0, 0).value.length == 3);

  entries.clear();
  model.encode(2, 0, entries);
  CHECK_FALSE(entries.status().ok());
  CHECK(model.score(entries).status.code() == entries.status().code());
}

TEST_CASE_FIXTURE(WrapperFixture, "the C++ wrapper ranks with masks, slices and shortlists") {
  model.encode(0, "ann", entries);
  REQUIRE(model.prepare(entries.row(), context).ok());
  REQUIRE(model.rank(context, ranking).ok());
  CHECK(list_ids() == std::vector<int64_t>{20, 30});
  CHECK(ranking[0].score == 3);

  FixedMask<3> mask;
  const int64_t excluded_id = 20;
  REQUIRE(model.exclude(&excluded_id, 1, mask).ok());
  ranking.set_mask(mask);
  REQUIRE(model.rank_slice(context, 2, ranking).ok());
  CHECK((!ranking.is_done() && list_ids().empty()));
  REQUIRE(model.rank_slice(context, 2, ranking).ok());
  CHECK(list_ids() == std::vector<int64_t>{30, 10});

  mask.clear();
  const uint32_t index = model.find_item(10).value;
  CHECK(model.get_item(index).value.id == 10);
  REQUIRE(model.rank_similar(index, ranking).ok());
  CHECK(list_ids() == std::vector<int64_t>{30, 20});
  ranking.set_shortlist(&index, 1);
  REQUIRE(model.rank(context, ranking).ok());
  CHECK(list_ids() == std::vector<int64_t>{10});

  entries.clear();
  model.encode(1, 1, entries);
  const edgefm_row candidate = entries.row();
  float score = 0;
  REQUIRE(model.score_candidates(context, &candidate, 1, &score).ok());
  CHECK(score == 3);
  CHECK(model.get_catalogue_info().value.item_count == 3);
  CHECK(model.find_item_by_name("10").status.code() == EDGEFM_ERROR_WRONG_TYPE);
}

}  // namespace edgefm::testing
