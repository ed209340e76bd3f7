// `convert --compatible-with`, on float models with known changes.
#include <cmath>

#include "convert/compatibility.h"
#include "helpers.h"
#include "model/reference_scorer.h"
#include "serialize/patch_writer.h"
#include "serialize/row_reuse.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

void append_string_ids(model::FloatModel& model, uint32_t field_index, uint32_t count,
                       Random& random) {
  model::Field& field = model.fields[field_index];
  for (const uint32_t table_index : {*field.factors, *field.linear}) {
    model::Matrix& table = model.tables[table_index];
    table.values.append_range(random.normals(size_t{count} * table.cols, 0.05F));
    table.rows += count;
  }
  for (; count != 0; --count, ++field.size)
    field.encoder.strings.emplace_back(std::format("value{}", field.size), field.size);
}

// An FM with a vocabulary of strings for its first field, and its next version.
struct DeltaFixture {
  explicit DeltaFixture(bool is_ffm = false, size_t row_count = 3000)
      : old_model(is_ffm ? make_random_ffm(sizes, 4, format::IdSpace::PerField, random)
                         : make_random_fm(sizes, 16, format::IdSpace::PerField, random)) {
    model::Encoder& encoder = old_model.fields[0].encoder;
    encoder.kind = format::EncoderKind::Strings;
    for (uint32_t id = 0; id < sizes[0]; ++id)
      encoder.strings.emplace_back(std::format("value{}", id), id);
    sample.rows = generate_one_hot_rows(sizes, format::IdSpace::PerField, row_count, random);
  }

  // Every weight changes slightly, one row in 100 changes much, and the first field gains ids.
  model::FloatModel retrain_model(model::FloatModel model, float noise = 1e-4F) {
    for (model::Matrix& table : model.tables) {
      for (size_t i = 0; i < table.values.size(); ++i) {
        table.values[i] += random.normal(noise);
        if (i / table.cols % 100 == 7) table.values[i] *= -0.5F;
      }
    }
    append_string_ids(model, 0, 5, random);
    return model;
  }

  void deploy(const Flags& flags) {
    deployed = convert::convert(old_model, parse_convert_options(flags), sample).image;
    directory.write("old.efm", copy_image_bytes(deployed));
  }

  convert::Conversion update(const model::FloatModel& model, Flags flags = {}) const {
    flags.emplace_back("compatible-with", directory.path("old.efm"));
    return convert::convert(model, parse_convert_options(flags), sample);
  }

  double measure_patch_share(const convert::Conversion& conversion) const {
    return static_cast<double>(serialize::compute_patch(deployed, conversion.image).size()) /
           static_cast<double>(conversion.image.size);
  }

  // The mean and the maximum change in predictions, on rows that the converter has not seen.
  std::pair<double, double> measure_new_row_drift(const model::FloatModel& model,
                                                  const convert::Conversion& conversion) {
    const model::RowBatch rows = generate_one_hot_rows({model.fields[0].size, sizes[1], sizes[2]},
                                                       format::IdSpace::PerField, 3000, random);
    const inference::LoadedModel loaded(conversion.image, "new");
    const std::vector<float> predictions =
        inference::BatchScorer(loaded).score(rows, inference::Output::kPrediction);
    double total = 0;
    double worst = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const double drift =
          std::abs(predictions[i] - model::compute_reference_prediction(
                                        model, model::compute_reference_raw(model, rows[i])));
      total += drift;
      worst = std::max(worst, drift);
    }
    return {total / static_cast<double>(rows.size()), worst};
  }

  FieldSizes sizes{1000, 600, 10};
  Random random{1};
  model::FloatModel old_model;
  evaluate::Sample sample;
  TempDir directory;
  serialize::Image deployed;
};

std::string join_notes(const convert::Conversion& conversion) {
  return join(conversion.notes, " ");
}

TEST_CASE("a small change gives a small patch, within the drift limits") {
  for (const bool is_ffm : {false, true}) {
    for (const Flags& flags : {Flags{{"precision", "int8"}}, Flags{{"precision", "f16"}},
                               Flags{{"precision", "int8"}, {"field-precision", "2=int4"}}}) {
      INFO(is_ffm, " ", flags.back().second);
      DeltaFixture fixture(is_ffm);
      fixture.deploy(flags);
      const model::FloatModel next = fixture.retrain_model(fixture.old_model);
      const convert::Conversion conversion = fixture.update(next, flags);
      CHECK(fixture.measure_patch_share(conversion) < 0.1);
      CHECK(contains(join_notes(conversion), "table rows are kept from"));
      CHECK(!contains(join_notes(conversion), "not numbered as in"));

      Flags requantizing_flags = flags;
      requantizing_flags.emplace_back("requantize", "true");
      const convert::Conversion requantized = fixture.update(next, requantizing_flags);
      CHECK(fixture.measure_patch_share(requantized) > 0.2);
      const double limit = std::max(0.003, 1.1 * requantized.chosen().drift.mean);
      CHECK(conversion.chosen().drift.mean <= limit);
      const auto [mean, worst] = fixture.measure_new_row_drift(next, conversion);
      CHECK(mean < 1.15 * limit);
      CHECK(worst < 0.08);
    }
  }
}

TEST_CASE("mixed-width tables keep their widths and their rows") {
  for (const bool is_ffm : {false, true}) {
    DeltaFixture fixture(is_ffm);
    fixture.deploy({{"max-drift", "0.015,0.15"}});
    REQUIRE(serialize::has_mixed_tables(fixture.deployed));
    const model::FloatModel next = fixture.retrain_model(fixture.old_model);
    const convert::Conversion conversion = fixture.update(next, {{"max-drift", "0.017,0.17"}});
    CHECK_MESSAGE(fixture.measure_patch_share(conversion) < 0.1, join_notes(conversion));
    CHECK(fixture.measure_new_row_drift(next, conversion).first < 0.017);
    CHECK(contains(join_notes(fixture.update(next, {{"precision", "int8"}})),
                   "the options select other precisions"));
  }
}

TEST_CASE("an update widens a few rows if the deployed widths exceed the drift limits") {
  DeltaFixture fixture;
  fixture.deploy({{"max-drift", "0.015,0.15"}});
  const model::FloatModel next = fixture.retrain_model(fixture.old_model);
  const convert::Conversion conversion = fixture.update(next, {{"max-drift", "0.0145,0.15"}});
  CHECK(contains(join_notes(conversion), "table rows are kept from"));
  CHECK(fixture.measure_patch_share(conversion) < 0.15);
  CHECK(conversion.image.size > fixture.deployed.size + 128);
  CHECK(conversion.chosen().drift.mean <= 0.0145);
  CHECK(conversion.image.size < fixture.deployed.size + fixture.deployed.size / 32);
}

TEST_CASE("a DeepFM keeps its MLP unless that has changed") {
  for (const char* precision : {"int8", "f16"}) {
    DeltaFixture fixture(false, 1500);
    add_random_mlp(fixture.old_model, {0, 1, 2}, {16, 16}, format::Activation::Relu,
                   fixture.random);
    const Flags flags{{"precision", precision}};
    fixture.deploy(flags);
    model::FloatModel next = fixture.retrain_model(fixture.old_model);
    // The first layer has a table for this small field.
    for (const uint32_t index : {*next.fields[2].factors, *next.fields[2].linear})
      next.tables[index] = fixture.old_model.tables[index];
    for (float& weight : next.mlp.layers[1].weights.values) weight += fixture.random.normal(3e-4F);
    const convert::Conversion conversion = fixture.update(next, flags);
    CHECK(contains(join_notes(conversion), "The MLP and"));
    CHECK(fixture.measure_patch_share(conversion) < 0.1);
    CHECK(fixture.measure_new_row_drift(next, conversion).first < 0.0035);

    for (float& weight : next.mlp.layers[1].weights.values) weight = -weight;
    const convert::Conversion changed = fixture.update(next, flags);
    CHECK(!contains(join_notes(changed), "The MLP and"));
    // Only this patch has the second layer's weights.
    CHECK(fixture.measure_patch_share(changed) - fixture.measure_patch_share(conversion) >
          16 * 16 / static_cast<double>(changed.image.size));
    CHECK(fixture.measure_new_row_drift(next, changed).first < 0.0035);
  }
}

TEST_CASE("drift does not accumulate over a series of updates") {
  DeltaFixture fixture;
  fixture.deploy({});
  model::FloatModel model = fixture.old_model;
  for (int update = 0; update < 6; ++update) {
    model = fixture.retrain_model(std::move(model), 0.002F);
    const convert::Conversion conversion = fixture.update(model);
    CHECK(contains(join_notes(conversion), "table rows are kept from"));
    CHECK(conversion.chosen().drift.mean <= 0.003);
    CHECK(fixture.measure_new_row_drift(model, conversion).first < 0.0035);

    // The updates add more values than the first perfect hash has spare positions for.
    const inference::LoadedModel loaded(conversion.image, "new");
    for (const auto& [text, expected_id] : model.fields[0].encoder.strings) {
      const edgefm_value value = edgefm_text(text.c_str());
      uint32_t id = 0;
      REQUIRE(edgefm_find_id(loaded.get(), 0, &value, &id) == EDGEFM_OK);
      REQUIRE(id == expected_id);
    }
    fixture.directory.write("old.efm", copy_image_bytes(conversion.image));
  }
}

TEST_CASE("a catalogue keeps its order and its unchanged items, and its pruning stays exact") {
  DeltaFixture fixture;
  scale_by_long_tail(fixture.old_model, 1, 0, 600, fixture.random);
  model::Catalogue& items = fixture.old_model.catalogue.emplace();
  items.forces_bounds = true;
  for (uint32_t id = 0; id < 590; ++id) {
    items.ids.push_back(std::to_string(id));
    items.rows.add_entry(1, id, 1);
    items.rows.end_row();
  }
  fixture.deploy({{"precision", "int8"}});
  model::FloatModel next = fixture.retrain_model(fixture.old_model);
  // Item 3 is replaced, and item 4 keeps its id but has other entries.
  next.catalogue->ids[3] = "777";
  next.catalogue->rows.ids[3] = 595;
  next.catalogue->rows.values[4] = -8;
  const convert::Conversion conversion = fixture.update(next);
  CHECK(fixture.measure_patch_share(conversion) < 0.1);

  const inference::LoadedModel loaded(conversion.image, "new");
  const uint32_t ids[] = {12, 3};
  const uint16_t fields[] = {0, 2};
  const edgefm_row context_row{ids, nullptr, fields, 2};
  AlignedBytes context(edgefm_context_size(loaded.get()));
  REQUIRE(edgefm_prepare(loaded.get(), &context_row, nullptr, 0, context.data(), context.size()) ==
          EDGEFM_OK);
  const auto rank_items = [&](uint32_t k) {
    std::vector<edgefm_ranked> best(k);
    edgefm_ranking ranking{};
    ranking.best = best.data();
    ranking.capacity = k;
    REQUIRE(edgefm_rank(loaded.get(), context.data(), context.size(), nullptr, 0, &ranking) ==
            EDGEFM_OK);
    return best;
  };
  const std::vector<edgefm_ranked> all = rank_items(590);
  for (const edgefm_ranked& item : all) {
    model::RowBatch row;
    row.add_row(context_row);
    row.ends.clear();
    row.add_row(next.catalogue->rows[item.index]);
    CHECK(std::abs(item.score - model::compute_reference_prediction(
                                    next, model::compute_reference_raw(next, row[0]))) < 0.05);
  }
  CHECK(std::ranges::equal(rank_items(10), std::span(all).first(10), {}, &edgefm_ranked::index,
                           &edgefm_ranked::index));
}

TEST_CASE("dropped encoders may append ids, but not change them") {
  DeltaFixture fixture;
  const Flags flags{{"drop-encoders", "true"}};
  fixture.deploy(flags);
  model::FloatModel next = fixture.retrain_model(fixture.old_model);
  const inference::LoadedModel appended(fixture.update(next, flags).image, "new");
  const inference::LoadedModel deployed(fixture.deployed, "old");
  CHECK(edgefm_check_compatibility(appended.get(), deployed.get(), nullptr, nullptr) == EDGEFM_OK);
  CHECK(edgefm_check_compatibility(deployed.get(), appended.get(), nullptr, nullptr) ==
        EDGEFM_ERROR_INCOMPATIBLE);

  auto& strings = next.fields[0].encoder.strings;
  std::swap(strings.front().second, strings.back().second);
  CHECK_THROWS_ERROR(fixture.update(next, flags), "--allow-renumbering");
}

TEST_CASE("a conversion that can keep no rows says why, and is an ordinary one") {
  DeltaFixture fixture;
  fixture.deploy({{"precision", "int8"}});
  const auto check_reason = [&](const model::FloatModel& model, const char* reason) {
    const convert::Conversion conversion = fixture.update(model);
    CHECK_MESSAGE(contains(join_notes(conversion), reason), join_notes(conversion));
    CHECK(copy_image_bytes(conversion.image) ==
          copy_image_bytes(fixture.update(model, {{"requantize", "true"}}).image));
  };
  model::FloatModel next = fixture.old_model;
  for (model::Matrix& table : next.tables) std::ranges::reverse(table.values);
  check_reason(next, "fewer than a tenth");

  next = fixture.old_model;
  next.tables[*next.fields[1].linear].values[5] = 30;
  check_reason(next, "exceed the range of its fixed-point units");
}

TEST_CASE("an f32 conversion keeps no rows unless it has a drift limit") {
  DeltaFixture fixture;
  fixture.deploy({{"precision", "f32"}});
  const model::FloatModel next = fixture.retrain_model(fixture.old_model);
  CHECK(fixture.update(next, {{"precision", "f32"}}).chosen().drift.worst < 1e-6);
  CHECK(fixture.measure_patch_share(
            fixture.update(next, {{"precision", "f32"}, {"max-drift", "0.003"}})) < 0.1);
}

}  // namespace
}  // namespace edgefm::testing
