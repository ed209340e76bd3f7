#include <doctest/doctest.h>

#include <cmath>
#include <format>
#include <random>
#include <string>

#include "features/sparse_reader.h"
#include "model/reference_scorer.h"
#include "support/temp_dir.h"
#include "trainers/fm/network.h"
#include "trainers/fm/training_set.h"

namespace edgefm::testing {
namespace {

// Id 0 is a year and id 1 a price that a third of the rows lack, both in field 0. Id 2 is a
// latitude, whose mean is 4,000 deviations. With `shares_ids`, fields 2 and 3 have the same ids.
std::string generate_numeric_rows(bool shares_ids) {
  std::mt19937 random(5);
  std::string text;
  for (int row = 0; row < 60; ++row) {
    text += std::format("{} 0:0:{}", random() % 7, 1980 + random() % 40);
    if (row % 3 != 0) text += std::format(" 0:1:{}", 20 + random() % 50);
    text += std::format(" 1:2:{}", 48 + static_cast<double>(random() % 40) / 1024);
    text += std::format(" 2:{}:1", 3 + random() % 3);
    text += std::format(" 3:{}:0.5\n", (shares_ids ? 3 : 6) + random() % 3);
  }
  return text;
}

TEST_CASE("the exported model scores raw sparse rows as the network scores centered ones") {
  const testing::TempDir directory;
  for (const auto architecture :
       {fm::Architecture::kFm, fm::Architecture::kFfm, fm::Architecture::kDeepFm}) {
    for (const bool shares_ids : {false, true}) {
      INFO(fm::get_architecture_name(architecture), " shares_ids=", shares_ids);
      const std::string path = directory.write("rows", generate_numeric_rows(shares_ids));
      fm::TrainOptions options;
      options.architecture = architecture;
      fm::TrainingSet set = fm::make_sparse_training_set(io::LineReader(path), options);
      set.feature_counts.assign(set.examples.feature_count, 1);
      REQUIRE_FALSE(set.examples.linear_only_features.empty());

      const fm::WeightLayout layout(architecture, set.examples.feature_count,
                                    set.examples.field_count, 3, {5});
      std::mt19937_64 random(1);
      fm::Weights weights =
          fm::make_initial_weights(layout, std::vector<uint32_t>(layout.features, 1), random);
      for (size_t index = 0; index < layout.linear(0); ++index) weights[index] *= 5;
      std::uniform_real_distribution<float> uniform(-0.5F, 0.5F);
      for (size_t index = layout.linear(0); index <= layout.bias(); ++index) {
        weights[index] = uniform(random);
      }
      for (const uint32_t feature : set.examples.linear_only_features) {
        std::fill_n(&weights[layout.factors(feature)], layout.width, 0.0F);
      }

      const model::FloatModel model = fm::export_model(set, layout, weights, {});
      const model::RowBatch raw_rows =
          features::SparseReader(io::LineReader(path), features::Labels::kRequired).read_all();
      fm::Network network(fm::select_training_kernels(), layout, set.examples);
      double max_error = 0;
      for (uint32_t row = 0; row < raw_rows.size(); ++row) {
        float expected = 0;
        network.forward(weights.data(), &row, 1, &expected);
        max_error = std::max(
            max_error, std::abs(model::compute_reference_raw(model, raw_rows[row]) - expected));
      }
      // Terms of up to 10,000 cancel, and the model's weights are float32.
      CHECK(max_error < 5e-3);
    }
  }
}

TEST_CASE("training statistics give the range and frequency of features that are not always 1") {
  const testing::TempDir directory;
  const std::string path = directory.write("rows", "1 4:1 7:2.5\n0 4:1\n1 5:1 7:-3\n0 5:1\n");
  const model::TrainingStatistics statistics =
      fm::make_sparse_training_set(io::LineReader(path), {}).outline.training_statistics;
  CHECK(statistics.mean_row_length == 1.5F);
  REQUIRE(statistics.features.size() == 1);
  CHECK(statistics.features[0].id == 7);
  CHECK(statistics.features[0].low == -3);
  CHECK(statistics.features[0].high == 2.5F);
  CHECK(statistics.features[0].frequency == 0.5F);
}

}  // namespace
}  // namespace edgefm::testing
