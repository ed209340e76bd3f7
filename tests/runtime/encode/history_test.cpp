#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "support/encoded_model.h"

namespace edgefm::testing {
namespace {

constexpr uint32_t kTestHistoryField = 1;

// Items 10 to 50, or "a" to "e", have the ids 0 to 4. A history has at most 4 of them.
model::FloatModel make_history_model(bool has_names, model::HistoryWeights weights = {0.5F, 0}) {
  const auto kind = has_names ? format::EncoderKind::Strings : format::EncoderKind::Integers;
  model::Field item = make_encoded_field("item", format::FieldKind::Category, 5, kind);
  model::Catalogue catalogue;
  for (uint32_t id = 0; id < item.size; ++id) {
    catalogue.ids.push_back(has_names ? std::string(1, static_cast<char>('a' + id))
                                      : std::to_string(10 * id + 10));
    catalogue.rows.add_entry(0, id, 1);
    catalogue.rows.end_row();
    if (has_names) {
      item.encoder.strings.emplace_back(catalogue.ids.back(), id);
    } else {
      item.encoder.integers.emplace_back(10 * id + 10, id);
    }
  }
  model::Field history = item;
  history.name = "history";
  history.kind = format::FieldKind::List;
  history.encoder.max_length = 4;
  history.encoder.keep_last = true;
  history.encoder.history = weights;
  model::FloatModel model = make_linear_model({item, history});
  model.catalogue = catalogue;
  return model;
}

// `expected` has the weights before their scaling to a norm of 1.
void check_history_weights(const edgefm_entries& entries, const std::vector<double>& expected) {
  REQUIRE(entries.count == expected.size());
  double squares = 0;
  for (const double weight : expected) squares += weight * weight;
  for (size_t i = 0; i < expected.size(); ++i) {
    CHECK(entries.values[i] == doctest::Approx(expected[i] / std::sqrt(squares)).epsilon(1e-6));
  }
}

TEST_CASE("the encoder weights a history by age, in one call or item by item") {
  const inference::LoadedModel model = load_as_f32(make_history_model(false, {0.5F, 0.2F}));
  const std::array items{edgefm_integer(10), edgefm_integer(99), edgefm_integer(30),
                         edgefm_integer(20)};
  EDGEFM_ENTRIES(entries, 4);
  REQUIRE(edgefm_encode(model.get(), kTestHistoryField, items.data(), nullptr, items.size(),
                        &entries) == EDGEFM_OK);
  check_history_weights(entries, {0.4, 0.6, 1});

  edgefm_entries_clear(&entries);
  edgefm_encode_integer(model.get(), 0, 50, &entries);
  for (const int64_t id : {10, 30}) {
    REQUIRE(edgefm_encode_integer(model.get(), kTestHistoryField, id, &entries) == EDGEFM_OK);
  }
  CHECK(entries.values[0] == 1);
  CHECK(entries.values[1] == doctest::Approx(0.6 / std::sqrt(1.36)));

  edgefm_entries_clear(&entries);
  const float weight = 3;
  edgefm_encode(model.get(), kTestHistoryField, items.data(), &weight, 1, &entries);
  CHECK(entries.values[0] == 3);
}

TEST_CASE("a history rule requires its feature bit, survives unpacking and is validated") {
  const serialize::Image image = serialize::pack(make_history_model(false, {0.5F, 0.25F}), {});
  format::Header header;
  std::memcpy(static_cast<void*>(&header), image.data() + 8, sizeof(header));
  CHECK(header.required_features() == static_cast<uint32_t>(format::Feature::HistoryWeights));
  const auto weights = serialize::unpack(image).fields[kTestHistoryField].encoder.history;
  CHECK(weights.value_or(model::HistoryWeights()).decay == 0.5F);
  CHECK(weights.value_or(model::HistoryWeights()).min_weight == 0.25F);
  for (const float invalid : {1.5F, -0.5F, NAN}) {
    CHECK_THROWS(load_as_f32(make_history_model(false, {invalid, 0})));
    CHECK_THROWS(load_as_f32(make_history_model(false, {1, invalid})));
  }
}

TEST_CASE("a history keeps the latest distinct ids, and gives entries and a mask") {
  const inference::LoadedModel model = load_as_f32(make_history_model(false));
  std::array<int64_t, 5> ids{};
  edgefm_history history{ids.data(), nullptr, 0, ids.size(), 0};
  for (const int64_t id : {77, 10, 20, 30, 99, 20, 50, 50}) {
    REQUIRE(edgefm_history_add(&history, id) == EDGEFM_OK);
  }
  CHECK(history.count == 5);
  CHECK(ids == std::array<int64_t, 5>{10, 30, 99, 20, 50});

  EDGEFM_ENTRIES(entries, 4);
  REQUIRE(edgefm_history_encode(model.get(), &history, &entries) == EDGEFM_OK);
  check_history_weights(entries, {0.25, 0.5, 1});
  CHECK(std::vector(entries.ids, entries.ids + 3) == std::vector<uint32_t>{2, 1, 4});
  CHECK(entries.unknown_count == 1);
  CHECK(edgefm_history_encode(model.get(), &history, &entries) == EDGEFM_ERROR_DUPLICATE_FIELD);

  uint32_t mask = 0;
  REQUIRE(edgefm_history_exclude(model.get(), &history, &mask, 1) == EDGEFM_OK);
  for (const int64_t id : {10, 20, 30, 40, 50}) {
    uint32_t index = 0;
    REQUIRE(edgefm_find_item(model.get(), id, &index) == EDGEFM_OK);
    CHECK((mask >> index & 1U) == (id == 40 ? 0 : 1));
  }
}

TEST_CASE("a history of names compares whole names, and refuses one that does not fit") {
  const inference::LoadedModel model = load_as_f32(make_history_model(true));
  std::array<char, 9> names{};
  edgefm_history history{nullptr, names.data(), 3, 3, 0};
  for (const char* name : {"ab", "a", "e", "a", "c"}) {
    REQUIRE(edgefm_history_add_by_name(&history, name) == EDGEFM_OK);
  }
  CHECK(edgefm_history_add_by_name(&history, "abc") == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  CHECK(edgefm_history_add_by_name(&history, nullptr) == EDGEFM_ERROR_NULL_ARGUMENT);
  CHECK(edgefm_history_add(&history, 1) == EDGEFM_ERROR_WRONG_TYPE);
  CHECK(names == std::array<char, 9>{'e', 0, 0, 'a', 0, 0, 'c', 0, 0});

  EDGEFM_ENTRIES(entries, 3);
  REQUIRE(edgefm_history_encode(model.get(), &history, &entries) == EDGEFM_OK);
  CHECK(std::vector(entries.ids, entries.ids + 3) == std::vector<uint32_t>{4, 0, 2});
  uint32_t mask = 0;
  uint32_t expected_mask = 0;
  const std::array listed{"a", "c", "e"};
  REQUIRE(edgefm_history_exclude(model.get(), &history, &mask, 1) == EDGEFM_OK);
  REQUIRE(edgefm_exclude_by_name(model.get(), listed.data(), 3, &expected_mask, 1) == EDGEFM_OK);
  CHECK(mask == expected_mask);

  names[5] = 'x';
  CHECK(edgefm_history_exclude(model.get(), &history, &mask, 1) == EDGEFM_ERROR_BAD_STATE);
}

TEST_CASE("a failed history call appends nothing, and records its status") {
  const inference::LoadedModel model = load_as_f32(make_history_model(false));
  std::array<int64_t, 3> ids{10, 20, 30};
  edgefm_history history{ids.data(), nullptr, 0, 3, 3};
  EDGEFM_ENTRIES(entries, 2);
  CHECK(edgefm_history_encode(model.get(), &history, &entries) == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  CHECK(entries.count == 0);
  CHECK(entries.status == EDGEFM_ERROR_BUFFER_TOO_SMALL);
  CHECK(edgefm_history_encode(load_as_f32(make_viewer_model()).get(), &history, &entries) ==
        EDGEFM_ERROR_NOT_IN_MODEL);
  CHECK(edgefm_history_encode(model.get(), nullptr, &entries) == EDGEFM_ERROR_NULL_ARGUMENT);
  CHECK(edgefm_history_add_by_name(&history, "a") == EDGEFM_ERROR_WRONG_TYPE);
  history.count = 4;
  CHECK(edgefm_history_add(&history, 1) == EDGEFM_ERROR_BAD_STATE);
  history.capacity = 0;
  CHECK(edgefm_history_add(&history, 1) == EDGEFM_ERROR_INVALID_ARGUMENT);
}

TEST_CASE("an empty history is a valid context") {
  const inference::LoadedModel model = load_as_f32(make_history_model(false));
  int64_t id = 0;
  const edgefm_history history{&id, nullptr, 0, 1, 0};
  EDGEFM_ENTRIES(entries, 1);
  REQUIRE(edgefm_history_encode(model.get(), &history, &entries) == EDGEFM_OK);
  const edgefm_row row = edgefm_entries_row(&entries);
  AlignedBytes scratch(edgefm_scratch_size(model.get()));
  AlignedBytes context(edgefm_context_size(model.get()));
  REQUIRE(edgefm_prepare(model.get(), &row, scratch.data(), scratch.size(), context.data(),
                         context.size()) == EDGEFM_OK);
  edgefm_ranked best{};
  edgefm_ranking ranking{};
  ranking.best = &best;
  ranking.capacity = 1;
  REQUIRE(edgefm_rank(model.get(), context.data(), context.size(), scratch.data(), scratch.size(),
                      &ranking) == EDGEFM_OK);
  CHECK(best.id == 50);
}

}  // namespace
}  // namespace edgefm::testing
