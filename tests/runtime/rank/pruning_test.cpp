// Scans that skip groups by their score bounds, against a sort of every item's score.
#include "catalogue_layout.h"
#include "rank_tester.h"

namespace edgefm::testing {
namespace {

// More than one row of bounds, and a partial group.
constexpr uint32_t kOrderedItemCount = 600;
constexpr uint32_t kUserCount = 6;
const FieldSizes kOrderedSizes = {kUserCount, kOrderedItemCount, 4};

// Field 0 holds the users. An item is an id of field 1 and one of field 2, which an FFM stores as
// an attribute. Every user has a component in common, and items' lengths have a long tail.
model::FloatModel make_long_tailed_model(bool is_ffm, format::IdSpace ids, Random& random) {
  model::FloatModel model = is_ffm ? make_random_ffm(kOrderedSizes, 4, ids, random)
                                   : make_random_fm(kOrderedSizes, 6, ids, random);
  const bool is_global = ids == format::IdSpace::Global;
  const uint32_t first_item = is_global ? kUserCount : 0;
  const uint32_t first_attribute = is_global ? kUserCount + kOrderedItemCount : 0;
  scale_by_long_tail(model, is_global ? 0 : 1, first_item, kOrderedItemCount, random);
  model::RowBatch items;
  for (uint32_t item = 0; item < kOrderedItemCount; ++item) {
    items.add_entry(1, first_item + item, 1);
    items.add_entry(2, first_attribute + item % 4, 1);
    items.end_row();
  }
  set_items(model, items);
  model::Matrix& users = model.tables[*model.fields[0].factors];
  for (uint32_t user = 0; user < kUserCount; ++user) {
    for (uint32_t d = 0; d < users.cols; ++d) users.row(user)[d] += 0.5F;
    model.catalogue->sample_contexts.add_entry(0, user, 1);
    model.catalogue->sample_contexts.end_row();
  }
  model.catalogue->forces_bounds = true;
  return model;
}

const format::Catalogue& get_catalogue(const serialize::Image& image) {
  return *format::GetModel(image.data())->catalogue();
}

serialize::Image pack_without_bounds(model::FloatModel model, format::Precision precision) {
  model.catalogue->sample_contexts = {};
  return serialize::pack(model, {precision});
}

// `all` has every item, in rank order.
void check_requests(RankTester& tester, const RankTester::Top& all, Random& random) {
  for (const int k : {1, 10, 40})
    REQUIRE(tester.top(k) == RankTester::Top(all.begin(), all.begin() + k));
  CHECK(tester.top(10, {}, 1 + random.below(200)) ==
        RankTester::Top(all.begin(), all.begin() + 10));

  const int excluded_count = 1 + static_cast<int>(random.below(200));
  std::vector<uint32_t> mask(EDGEFM_MASK_WORDS(all.size()));
  for (auto item = all.begin(); item != all.begin() + excluded_count; ++item)
    mask[item->first / 32] |= 1U << (item->first % 32);
  edgefm_ranking options{};
  options.excluded = mask.data();
  options.excluded_words = static_cast<uint32_t>(mask.size());
  const RankTester::Top remaining(all.begin() + excluded_count, all.begin() + excluded_count + 10);
  CHECK(tester.top(10, options) == remaining);
  CHECK(tester.top(10, options, 64) == remaining);

  const uint32_t shortlist[] = {all[500].first, all[0].first, all[300].first, all[400].first};
  edgefm_set_shortlist(&options, shortlist, 4);
  CHECK(tester.top(2, options) == RankTester::Top{all[300], all[400]});
}

// A value other than 1 moves the query from the mean: to zero, its opposite and far beyond it.
void check_against_full_scan(const model::FloatModel& model, Random& random,
                             std::initializer_list<format::Precision> precisions = {
                                 format::Precision::F32, format::Precision::Int8}) {
  for (const format::Precision precision : precisions) {
    const serialize::Image image = serialize::pack(model, {precision});
    REQUIRE(get_catalogue(image).bounds() != nullptr);
    const std::vector<inference::LoadedModel> ordered = load_on_every_path(image);
    const std::vector<inference::LoadedModel> unordered =
        load_on_every_path(pack_without_bounds(model, precision));
    for (size_t path = 0; path < ordered.size(); ++path) {
      RankTester tester(ordered[path]);
      RankTester full_scan(unordered[path]);
      for (const float value : {1.0F, 0.0F, 1e-3F, -1.0F, 300.0F}) {
        CAPTURE(value);
        const uint32_t user = random.below(kUserCount);
        const uint16_t field = 0;
        REQUIRE(tester.prepare({&user, &value, &field, 1}) == EDGEFM_OK);
        REQUIRE(full_scan.prepare({&user, &value, &field, 1}) == EDGEFM_OK);
        check_requests(tester, full_scan.top(kOrderedItemCount), random);
      }
    }
  }
}

// An FM with per-field ids, whose items are the ids of field 1 alone.
struct OrderedFixture {
  OrderedFixture() {
    model.catalogue->rows =
        keep_fields(model.catalogue->rows, [](uint32_t field) { return field == 1; });
  }

  void copy_item(uint32_t source, uint32_t destination) {
    std::copy_n(factors.row(source), factors.cols, factors.row(destination));
    linear[destination] = linear[source];
  }

  Random random{12};
  model::FloatModel model = make_long_tailed_model(false, format::IdSpace::PerField, random);
  model::Matrix& factors = model.tables[*model.fields[1].factors];
  decltype(model::Matrix::values)& linear = model.tables[*model.fields[1].linear].values;
};

}  // namespace

TEST_CASE("a pruned scan equals the full scan for FM and FFM, with and without normalization") {
  Random random(1);
  for (const bool is_ffm : {false, true}) {
    CAPTURE(is_ffm);
    check_against_full_scan(make_long_tailed_model(is_ffm, format::IdSpace::PerField, random),
                            random, {format::Precision::F16, format::Precision::Int8});
    model::FloatModel normalized = make_long_tailed_model(is_ffm, format::IdSpace::Global, random);
    normalized.linear_norm_power = is_ffm ? 0 : 1;
    normalized.pair_norm_power = 2;
    check_against_full_scan(normalized, random);
  }
}

TEST_CASE_FIXTURE(OrderedFixture, "a pruned scan equals the full scan for adversarial bounds") {
  SUBCASE("ties at the threshold, in different groups") {
    for (uint32_t item = 7; item < kOrderedItemCount; ++item) copy_item(item % 7, item);
  }
  SUBCASE("all items equal") {
    for (uint32_t item = 1; item < kOrderedItemCount; ++item) copy_item(0, item);
  }
  SUBCASE("one huge item") {
    for (uint32_t d = 0; d < factors.cols; ++d) factors.row(333)[d] *= 1e6F;
  }
  SUBCASE("negative scores that differ only by rounding") {
    for (float& weight : linear) weight -= 1e6F;
  }
  SUBCASE("a bias that rounds different items to equal scores") { model.bias = 3e7F; }
  SUBCASE("items parallel to the query, for which the bound is the score") {
    model::Matrix& users = model.tables[*model.fields[0].factors];
    for (uint32_t user = 1; user < kUserCount; ++user)
      std::copy_n(users.row(0), users.cols, users.row(user));
    for (uint32_t item = 0; item < kOrderedItemCount; ++item) {
      linear[item] = 0;
      const float length = 1 + static_cast<float>(random.below(50)) * 0x1p-23F;
      for (uint32_t d = 0; d < factors.cols; ++d) factors.row(item)[d] = users.row(0)[d] * length;
    }
  }
  SUBCASE("a mean query of zero") {
    model::RowBatch& contexts = model.catalogue->sample_contexts;
    std::fill(contexts.values.begin(), contexts.values.end(), 0);
  }
  check_against_full_scan(model, random);
  model.catalogue->shares_rows = true;
  check_against_full_scan(model, random, {format::Precision::Int8});
}

TEST_CASE("a scan that starts with coarse scores equals a sort of every item's score") {
  constexpr uint32_t kItemCount = 4000;
  Random random(2);
  for (const uint32_t k : {3, 16, 37}) {
    CAPTURE(k);
    model::FloatModel model = make_random_fm({8, kItemCount}, k, format::IdSpace::PerField, random);
    set_field_items(model, 1);
    model::Matrix& users = model.tables[*model.fields[0].factors];
    model::Matrix& items = model.tables[*model.fields[1].factors];
    std::ranges::fill(model.tables[*model.fields[1].linear].values, 0.0F);
    // The last users have one large factor, on which all items agree. Only their other factors,
    // which are mostly in the low digits, order the items.
    for (uint32_t item = 0; item < kItemCount; ++item) items.row(item)[0] = 2;
    for (uint32_t user = 4; user < users.rows; ++user) {
      for (uint32_t d = 0; d < k; ++d)
        users.row(user)[d] = d == 0 ? 1 : 0.008F * (static_cast<float>(random.below(3)) - 1);
    }
    const serialize::Image image = serialize::pack(model, {format::Precision::Int8});
    for (const inference::LoadedModel& isa_model : load_on_every_path(image)) {
      RankTester tester(isa_model);
      for (uint32_t user = 0; user < users.rows; ++user) {
        const uint16_t field = 0;
        REQUIRE(tester.prepare({&user, nullptr, &field, 1}) == EDGEFM_OK);
        check_requests(tester, tester.top(kItemCount), random);
      }
    }
  }
}

TEST_CASE_FIXTURE(OrderedFixture, "a scan does not read the groups that their bounds exclude") {
  const serialize::Image image = serialize::pack(model, {format::Precision::Int8});
  const format::Catalogue& catalogue = get_catalogue(image);
  constexpr uint32_t kPosition = kOrderedItemCount - 50;
  const uint32_t index = format::Permutation(catalogue.indices(), kOrderedItemCount)[kPosition];
  // Gives that item the highest score, without updating its group's bound.
  AlignedBytes bytes(image.size);
  std::memcpy(bytes.data(), image.data(), image.size);
  format::store(
      bytes.data() + (catalogue.blocks()->data() - image.data()) +
          size_t{kPosition / format::kBlock} *
              format::count_item_block_bytes(format::Precision::Int8, factors.cols, false) +
          sizeof(float) * (format::kItemPairs * format::kBlock + kPosition % format::kBlock),
      1e6F);
  edgefm_model modified;
  REQUIRE(edgefm_open_verified(&modified, bytes.data(), bytes.size()) == EDGEFM_OK);
  for (const inference::LoadedModel& isa_model : load_on_every_path(image)) {
    REQUIRE(edgefm_set_path(&modified, edgefm_get_path(isa_model.get())) == EDGEFM_OK);
    RankTester tester(isa_model);
    tester.model = &modified;
    REQUIRE(tester.prepare(model.catalogue->sample_contexts[0]) == EDGEFM_OK);
    CHECK(tester.top(kOrderedItemCount)[0].first == index);
    CHECK(tester.top(10)[0].first != index);
  }
}

TEST_CASE_FIXTURE(OrderedFixture, "an overflow is an error also in a group that would be skipped") {
  const model::Matrix& users = model.tables[*model.fields[0].factors];
  for (uint32_t d = 0; d < factors.cols; ++d) factors.row(333)[d] = -1e25F * users.row(0)[d];
  const uint32_t user = 0;
  const float value = 1e15F;
  const uint16_t field = 0;
  for (const inference::LoadedModel& isa_model : load_on_every_path(serialize::pack(model, {}))) {
    RankTester tester(isa_model);
    REQUIRE(tester.prepare({&user, &value, &field, 1}) == EDGEFM_OK);
    edgefm_ranked best{};
    edgefm_ranking ranking{};
    ranking.best = &best;
    ranking.capacity = 1;
    CHECK(tester.rank(ranking) == EDGEFM_ERROR_OVERFLOW);
  }
}

TEST_CASE_FIXTURE(OrderedFixture, "bounds are stored only where they skip items") {
  const auto requires_order = [&] {
    const serialize::Image image = serialize::pack(model, {format::Precision::Int8});
    return (format::load<uint32_t>(image.data() + format::kChecksumEnd) &
            static_cast<uint32_t>(format::Feature::OrderedCatalogue)) != 0;
  };
  model.catalogue->forces_bounds = false;
  CHECK(requires_order());

  const model::Catalogue items = *model.catalogue;
  model = make_random_fm(kOrderedSizes, 64, format::IdSpace::PerField, random);
  model.catalogue = items;
  CHECK_FALSE(requires_order());

  model = make_long_tailed_model(false, format::IdSpace::Global, random);
  model.pair_norm_power = 2;
  CHECK(requires_order());
  model.catalogue->rows.values[0] = 2;  // one item's normalization differs
  CHECK_FALSE(requires_order());
}

TEST_CASE_FIXTURE(OrderedFixture, "indices above 65,535 survive the ordering") {
  constexpr uint32_t kCount = 65540;
  constexpr uint32_t kBestIndex = 65538;
  const model::RowBatch contexts = model.catalogue->sample_contexts;
  linear[1] = 1000;
  model::RowBatch items;
  for (uint32_t index = 0; index < kCount; ++index) {
    items.add_entry(1, index == kBestIndex ? 1 : 0, 1);
    items.end_row();
  }
  set_items(model, items);
  model.catalogue->sample_contexts.add_row(contexts[0]);
  model.catalogue->forces_bounds = true;
  const inference::LoadedModel loaded(serialize::pack(model, {format::Precision::Int8}), "model");
  RankTester tester(loaded);
  REQUIRE(tester.prepare(contexts[0]) == EDGEFM_OK);
  const RankTester::Top best = tester.top(2);
  CHECK((best[0].first == kBestIndex && best[1].first == 0));
  const uint32_t shortlist[] = {0, kBestIndex};
  edgefm_ranking options{};
  edgefm_set_shortlist(&options, shortlist, 2);
  CHECK(tester.top(2, options) == best);
}

}  // namespace edgefm::testing
