// The hand-fused DeepFM graph that each inference engine runs, on one thread, with tensors that
// are allocated once. Gathers are the engines' slowest step, so a single one serves every term: a
// feature's row is its factors and then its linear weight, with the squared norm folded in.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "peers/peers.h"

namespace edgefm::benchmarks {

enum class Arithmetic {
  kFloat,
  kDynamicInt8,  // int8 hidden layers, whose inputs the engine scales row by row
  kStaticInt8,   // int8 rows and layers, with calibrated scales
};

// A byte represents (byte - zero) * scale.
struct Quantization {
  float scale;
  uint8_t zero;
};

// Matrices are outputs x inputs.
struct DenseLayer {
  int64_t outputs;
  int64_t inputs;
  bool is_hidden;  // and so followed by ReLU
  std::vector<float> weights;
  std::vector<float> bias;

  std::vector<int8_t> levels;
  std::vector<float> scales;  // for each output
  std::vector<int32_t> integer_bias;
  Quantization input;
  Quantization output;
};

struct FusedDeepFm {
  explicit FusedDeepFm(const Workload& workload);

  int64_t fields;
  int64_t features;
  int64_t width;  // of a row
  std::vector<float> rows;
  std::vector<uint8_t> int8_rows;  // as the first layer takes them
  DenseLayer linear_term;          // from the sum of the fields' rows
  DenseLayer pair_term;            // from its squares
  std::vector<DenseLayer> layers;
  std::vector<uint32_t> ids;  // the workload's; numbering them across fields is not timed
};

// `Graph` adds an engine's operators.
template <typename Graph>
auto build_deepfm(Graph& graph, const FusedDeepFm& model, Arithmetic arithmetic) {
  const bool is_static = arithmetic == Arithmetic::kStaticInt8;
  const auto rows = is_static ? graph.gather(model.int8_rows, {model.features, model.width})
                              : graph.gather(model.rows, {model.features, model.width});
  const auto sums =
      graph.sum_fields(is_static ? graph.dequantize(rows, model.layers[0].input) : rows);
  const auto linear = graph.dense(sums, model.linear_term);
  const auto pairs = graph.dense(graph.square(sums), model.pair_term);

  auto x = graph.flatten(rows);
  for (const DenseLayer& layer : model.layers) {
    if (is_static) {
      x = graph.int8_dense(x, layer);  // the last layer gives floats
    } else if (layer.is_hidden && arithmetic == Arithmetic::kDynamicInt8) {
      x = graph.dynamic_dense(x, layer);
    } else {
      x = graph.dense(x, layer);
    }
  }
  return graph.sigmoid_of_sum(linear, pairs, x);
}

// A graph for one size of batch.
class Engine {
 public:
  // After each tensor, since XNNPACK reads past the end.
  static constexpr size_t kPaddingSize = 64;

  virtual ~Engine() = default;
  // Loads the graph to run from batch x fields `ids` into `predictions`, which are aligned.
  virtual void open(int32_t* ids, float* predictions) = 0;
  virtual void run() = 0;
};

using MakeEngine = std::unique_ptr<Engine> (*)(const FusedDeepFm&, Arithmetic, int64_t batch);

template <typename Kind>
std::unique_ptr<Engine> make_engine(const FusedDeepFm& model, Arithmetic arithmetic,
                                    int64_t batch) {
  return std::make_unique<Kind>(model, arithmetic, batch);
}

// Adds a contender for each arithmetic and batch.
void add_engines(const char* library, MakeEngine make, const Workload& workload,
                 const Settings& settings, Contenders& contenders);

}  // namespace edgefm::benchmarks
