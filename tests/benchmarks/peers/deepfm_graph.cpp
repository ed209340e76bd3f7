#include "peers/deepfm_graph.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "harness/timing.h"

namespace edgefm::benchmarks {
namespace {

// Scaling the factors by this makes the sum of squares of their sum the FM term.
const float kRootHalf = std::sqrt(0.5F);

float compute_max_magnitude(const float* values, size_t count) {
  const auto [low, high] = std::minmax_element(values, values + count);
  return std::max({-*low, *high, 1e-9F});
}

DenseLayer make_float_layer(const model::Layer& from, float gain, float extra_bias) {
  DenseLayer layer{};
  layer.outputs = from.weights.rows;
  layer.inputs = from.weights.cols;
  layer.is_hidden = from.activation == format::Activation::Relu;
  for (const float weight : from.weights.values) layer.weights.push_back(weight * gain);
  layer.bias = from.bias;
  layer.bias[0] += extra_bias;
  return layer;
}

// Gives each row of `k` values a last column, from `column` or of zeros.
std::vector<float> append_column(const std::vector<float>& values, size_t k,
                                 const std::vector<float>& column = {}) {
  std::vector<float> result;
  for (size_t row = 0; row < values.size() / k; ++row) {
    result.insert(result.end(), &values[row * k], &values[row * k] + k);
    result.push_back(column.empty() ? 0 : column[row]);
  }
  return result;
}

DenseLayer make_weighted_sum_layer(size_t k, float of_factors, float of_last) {
  model::Layer layer;
  layer.weights = model::Matrix(1, k + 1);
  layer.weights.values = append_column(std::vector<float>(k, of_factors), k, {of_last});
  layer.bias = {0};
  return make_float_layer(layer, 1, 0);
}

// `x` holds concatenated rows.
std::vector<float> forward(const DenseLayer& layer, const std::vector<float>& x) {
  std::vector<float> y;
  for (auto row = x.begin(); row != x.end(); row += layer.inputs) {
    for (int64_t unit = 0; unit < layer.outputs; ++unit) {
      const float sum = std::inner_product(row, row + layer.inputs,
                                           &layer.weights[unit * layer.inputs], layer.bias[unit]);
      y.push_back(layer.is_hidden ? std::max(sum, 0.0F) : sum);
    }
  }
  return y;
}

// With a zero of 0, the conversion to bytes is its own ReLU.
Quantization calibrate(const std::vector<float>& values, bool is_rectified) {
  const float peak = compute_max_magnitude(values.data(), values.size());
  return is_rectified ? Quantization{peak / 255, 0} : Quantization{peak / 127, 128};
}

// Seven bits, since full-range weights saturate in kernels without VNNI.
void quantize_weights(DenseLayer& layer) {
  for (int64_t unit = 0; unit < layer.outputs; ++unit) {
    const float* weights = &layer.weights[unit * layer.inputs];
    const float step = compute_max_magnitude(weights, layer.inputs) / 63;
    for (int64_t i = 0; i < layer.inputs; ++i) {
      layer.levels.push_back(static_cast<int8_t>(std::lround(weights[i] / step)));
    }
    layer.scales.push_back(step);
    layer.integer_bias.push_back(std::lround(layer.bias[unit] / layer.input.scale / step));
  }
}

// Sets contender.score to run `engine`, and times its first score.
void start_engine(const std::shared_ptr<Engine>& engine,
                  const std::shared_ptr<const FusedDeepFm>& model, Contender& contender) {
  const size_t batch = contender.batch;
  const size_t input_size = batch * model->fields * sizeof(int32_t);
  const auto tensor = [](size_t size) {
    return std::make_shared<AlignedBytes>(size + Engine::kPaddingSize);
  };
  const auto input = tensor(input_size);
  const auto output = tensor(batch * sizeof(float));
  contender.score = [=](size_t first, size_t count, float* predictions) {
    for (size_t row = 0; row < count; row += batch) {
      std::memcpy(input->data(), &model->ids[(first + row) * model->fields], input_size);
      engine->run();
      std::memcpy(predictions + row, output->data(), batch * sizeof(float));
    }
  };
  std::vector<float> predictions(batch);
  contender.first_score = measure_nanoseconds([&] {
    engine->open(reinterpret_cast<int32_t*>(input->data()),
                 reinterpret_cast<float*>(output->data()));
    contender.score(0, batch, predictions.data());
  });
}

}  // namespace

FusedDeepFm::FusedDeepFm(const Workload& workload)
    : fields(workload.entries), width(workload.shape.k + 1), ids(get_global_ids(workload)) {
  const size_t k = workload.shape.k;
  std::vector<float> factors;
  std::vector<float> linear;
  const model::FloatModel& model = workload.model;
  for (const model::Field& field : model.fields) {
    for (uint32_t id = 0; id < field.size; ++id) {
      const float* row = model.tables[*field.factors].row(id);
      for (size_t d = 0; d < k; ++d) factors.push_back(row[d] * kRootHalf);
      linear.push_back(*model.tables[*field.linear].row(id) -
                       std::inner_product(row, row + k, row, 0.0F) / 2);
    }
  }
  features = static_cast<int64_t>(linear.size());
  // The linear weights take the factors' range, since they may share one scale.
  const float step = compute_max_magnitude(linear.data(), linear.size()) /
                     compute_max_magnitude(factors.data(), factors.size());
  for (float& weight : linear) weight /= step;
  rows = append_column(factors, k, linear);
  linear_term = make_weighted_sum_layer(k, 0, step);
  pair_term = make_weighted_sum_layer(k, 1, 0);

  constexpr int64_t kCalibrationRows = 128;
  std::vector<float> x;
  for (int64_t i = 0; i < kCalibrationRows * fields; ++i) {
    x.insert(x.end(), &rows[ids[i] * width], &rows[ids[i] * width] + width);
  }
  const Quantization input = calibrate(x, false);
  for (const float value : rows) {
    int8_rows.push_back(
        static_cast<uint8_t>(std::clamp(value / input.scale + 128.5F, 0.0F, 255.0F)));
  }
  for (const model::Layer& from : model.mlp.layers) {
    DenseLayer layer = make_float_layer(from, layers.empty() ? 1 / kRootHalf : 1,
                                        &from == &model.mlp.layers.back() ? model.bias : 0);
    if (layers.empty()) {
      layer.weights = append_column(layer.weights, k);
      layer.inputs += fields;
    }
    x = forward(layer, x);
    layer.input = layers.empty() ? input : layers.back().output;
    layer.output = calibrate(x, layer.is_hidden);
    quantize_weights(layer);
    layers.push_back(std::move(layer));
  }
}

void add_engines(const char* library, MakeEngine make, const Workload& workload,
                 const Settings& settings, Contenders& contenders) {
  if (workload.shape.kind != Kind::kDeepFm) return;
  const auto model = std::make_shared<const FusedDeepFm>(workload);
  const std::pair<Arithmetic, const char*> variants[] = {{Arithmetic::kFloat, "f32"},
                                                         {Arithmetic::kDynamicInt8, "dynamic int8"},
                                                         {Arithmetic::kStaticInt8, "static int8"}};
  for (const auto& [arithmetic, name] : variants) {
    for (const size_t batch : settings.batches) {
      contenders.push_back({&workload, library, name, batch, {}});
      start_engine(make(*model, arithmetic, static_cast<int64_t>(batch)), model, contenders.back());
    }
  }
}

}  // namespace edgefm::benchmarks
