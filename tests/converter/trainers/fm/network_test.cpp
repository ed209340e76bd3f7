#include "trainers/fm/network.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "model/reference_scorer.h"
#include "trainers/fm/training_set.h"

namespace edgefm::testing {
namespace {

constexpr uint32_t kIdsPerField = 2;

// Even rows have one entry in each field. Odd rows have none to two, and the last is empty.
fm::TrainingSet make_random_set(uint32_t fields, bool pooled, fm::Architecture architecture) {
  std::mt19937 random(fields);
  fm::TrainingSet set;
  fm::Examples& examples = set.examples;
  examples.field_count = fields;
  examples.feature_count = fields * kIdsPerField;
  examples.pooled = pooled;
  for (uint32_t row = 0; row < 5; ++row) {
    for (uint32_t field = 0; field < fields; ++field) {
      for (uint32_t left = row % 2 == 0 ? 1 : random() % 3; left > 0; --left) {
        examples.rows.add_entry(field, field * kIdsPerField + random() % kIdsPerField,
                                random() % 2 == 0 ? 1 : static_cast<float>(random() % 9) / 4 - 1);
      }
    }
    examples.rows.end_row();
  }
  examples.rows.end_row();

  // A summed list is what a pooled field is.
  const bool per_field = pooled || architecture == fm::Architecture::kDeepFm;
  model::Field field;
  field.kind = pooled ? format::FieldKind::List : format::FieldKind::Category;
  field.size = examples.feature_count;
  set.outline.id_space = per_field ? format::IdSpace::PerField : format::IdSpace::Global;
  set.outline.fields.assign(per_field ? fields : 1, field);
  set.shares_tables = true;
  for (uint32_t id = 0; id < field.size; ++id) set.origins.push_back({0, id});
  set.feature_counts.assign(field.size, 1);
  return set;
}

struct NetworkCase {
  const fm::TrainingKernels& kernels;
  const fm::TrainingSet& set;
  const fm::WeightLayout& layout;
  fm::Weights weights;

  std::vector<float> forward(fm::Network& network) const {
    std::vector<uint32_t> rows(set.examples.rows.size());
    std::iota(rows.begin(), rows.end(), 0U);
    std::vector<float> scores(rows.size());
    for (size_t first = 0; first < rows.size(); first += network.batch_size()) {
      const size_t count = std::min(network.batch_size(), rows.size() - first);
      network.forward(weights.data(), &rows[first], count, &scores[first]);
    }
    return scores;
  }
};

// The shapes reach unrolled and looped widths, padding, and each form of FFM's pairs.
void for_each_network(const std::function<void(NetworkCase&)>& check) {
  for (const fm::TrainingKernels* kernels :
       {&fm::kBaselineTrainingKernels, &fm::select_training_kernels()}) {
    for (const auto architecture :
         {fm::Architecture::kFm, fm::Architecture::kFfm, fm::Architecture::kDeepFm}) {
      for (const auto& [fields, k] : {std::pair{3U, 3U}, {4U, 8U}, {2U, 50U}}) {
        for (const bool pooled : {false, true}) {
          const fm::TrainingSet set = make_random_set(fields, pooled, architecture);
          const fm::WeightLayout layout(architecture, set.examples.feature_count, fields, k,
                                        {5, 3});
          INFO(fm::get_architecture_name(architecture), " k=", layout.factor_count,
               " pooled=", pooled);
          std::mt19937_64 random(k);
          fm::Weights weights =
              fm::make_initial_weights(layout, std::vector<uint32_t>(layout.features, 1), random);
          for (size_t index = 0; index < layout.linear(0); ++index) weights[index] *= 15;
          std::uniform_real_distribution<float> uniform(-0.3F, 0.5F);
          for (size_t index = layout.linear(0); index <= layout.bias(); ++index) {
            weights[index] = uniform(random);
          }
          for (const fm::WeightLayout::Dense& layer : layout.layers) {
            std::generate_n(&weights[layer.bias()], layer.outputs, [&] { return uniform(random); });
          }
          NetworkCase network{*kernels, set, layout, weights};
          check(network);
        }
      }
    }
  }
}

// Of the sum of slope times score, over the rows of the last pass.
void add_gradient(const fm::Network& network, const fm::WeightLayout& layout,
                  std::vector<double>& sum) {
  for (size_t row = 0; row < network.row_count(); ++row) {
    const fm::RowPass& pass = network.pass(row);
    sum[layout.bias()] += pass.slope;
    for (uint32_t entry = 0; entry < pass.row.count; ++entry) {
      const uint32_t feature = pass.row.ids[entry];
      const float value = pass.row.values[entry];
      sum[layout.linear(feature)] += pass.slope * value;
      for (size_t d = 0; d < layout.width; ++d) {
        sum[layout.factors(feature) + d] += pass.scale * value * pass.steps[entry].gradient[d];
      }
    }
  }
  for (size_t index = layout.mlp(); index < layout.size; ++index) {
    sum[index] += network.mlp()->gradient()[index - layout.mlp()];
  }
}

TEST_CASE("the forward pass matches the reference scorer in the label's units") {
  for_each_network([](NetworkCase& test) {
    features::LabelScale labels;
    labels.offset = 30;
    labels.scale = 7;
    const model::FloatModel model = fm::export_model(test.set, test.layout, test.weights, labels);
    fm::Network network(test.kernels, test.layout, test.set.examples);
    const std::vector<float> scores = test.forward(network);
    for (size_t row = 0; row < scores.size(); ++row) {
      CHECK(model::compute_reference_raw(model, test.set.examples.rows[row]) ==
            doctest::Approx(30 + 7 * scores[row]).epsilon(1e-5));
    }
  });
}

TEST_CASE("gradients match finite differences, with dropout too") {
  for_each_network([](NetworkCase& test) {
    const std::vector<float> slopes{1, -0.5F, 0.25F, 2, -1, 0.75F};
    // Each copy drops the same units.
    const fm::Network initial_network(test.kernels, test.layout, test.set.examples, 0.25F, 3);
    const auto objective = [&] {
      fm::Network network = initial_network;
      const std::vector<float> scores = test.forward(network);
      return std::inner_product(scores.begin(), scores.end(), slopes.begin(), 0.0);
    };

    std::vector<double> gradient(test.layout.size);
    fm::Network network = initial_network;
    const std::vector<uint32_t> rows{0, 1, 2, 3, 4, 5};
    std::vector<float> scores(rows.size());
    for (size_t first = 0; first < rows.size(); first += network.batch_size()) {
      const size_t count = std::min(network.batch_size(), rows.size() - first);
      network.forward(test.weights.data(), &rows[first], count, scores.data());
      network.backward(test.weights.data(), &slopes[first]);
      add_gradient(network, test.layout, gradient);
    }

    constexpr float kStep = 1.0F / 512;
    const double baseline = objective();
    double max_error = 0;
    // Large shapes check every thirteenth weight, the bias among them.
    for (size_t index = 0; index < gradient.size(); ++index) {
      if (gradient.size() > 200 && index % 13 != test.layout.bias() % 13) continue;
      const float weight = test.weights[index];
      test.weights[index] = weight + kStep;
      const double above = (objective() - baseline) / kStep;
      test.weights[index] = weight - kStep;
      const double below = (baseline - objective()) / kStep;
      test.weights[index] = weight;
      // A ReLU's kink can invalidate the difference on one side.
      max_error = std::max(max_error, std::min({std::abs((above + below) / 2 - gradient[index]),
                                                std::abs(above - gradient[index]),
                                                std::abs(below - gradient[index])}));
    }
    CHECK(max_error < 2e-3);
  });
}

TEST_CASE("an AdaGrad step solves the proximal update equation") {
  for_each_network([](NetworkCase& test) {
    const fm::WeightLayout& layout = test.layout;
    fm::Network network(test.kernels, layout, test.set.examples);
    const uint32_t row = 0;
    float score = 0;
    const float slope = 0.6F;
    network.forward(test.weights.data(), &row, 1, &score);
    network.backward(test.weights.data(), &slope);
    std::vector<double> gradient(layout.size);
    add_gradient(network, layout, gradient);

    fm::Weights after = test.weights;
    std::vector<fm::FeatureState> states(layout.features, {2, 3, 0.5F, 0.25F});
    test.kernels.step_row(network.shape(), network.pass(0), {4, 5}, states.data(), nullptr,
                          after.data());
    const auto compute_residual = [&](size_t index, double decay, double inverse_rate) {
      return std::abs(gradient[index] + decay * after[index] +
                      inverse_rate * (after[index] - test.weights[index]));
    };
    const edgefm_row entries = test.set.examples.rows[row];
    for (uint32_t entry = 0; entry < entries.count; ++entry) {
      const size_t linear = layout.linear(entries.ids[entry]);
      CHECK(compute_residual(linear, 0.25, 5 * std::sqrt(3 + gradient[linear] * gradient[linear])) <
            1e-5);
      const size_t first = layout.factors(entries.ids[entry]);
      const double* own = &gradient[first];
      const double inverse_rate =
          4 * std::sqrt(std::inner_product(own, own + layout.width, own, 2.0));
      double max_error = 0;
      for (size_t d = 0; d < layout.width; ++d) {
        max_error = std::max(max_error, compute_residual(first + d, 0.5, inverse_rate));
      }
      CHECK(max_error < 1e-5);
    }
  });
}

}  // namespace
}  // namespace edgefm::testing
