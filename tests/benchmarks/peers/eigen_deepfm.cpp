// A hand-written DeepFM baseline: float32, every shape fixed at compile time.
#define Eigen eigen_loop_eigen  // NOLINT(readability-identifier-naming): as in eigen_loop.cpp
#include <Eigen/Core>
#include <cmath>
#include <memory>

#include "peers/peers.h"

namespace edgefm::benchmarks {
namespace {

template <int kInputs, int kUnits, int... kLater>
class EigenMlp {
 public:
  explicit EigenMlp(const model::Layer* layer)
      : weights_(Eigen::Map<const Eigen::MatrixXf>(layer->weights.values.data(), kInputs, kUnits)
                     .transpose()),
        bias_(layer->bias.data()),
        later_(layer + 1) {}

  float operator()(const Eigen::Vector<float, kInputs>& x) const {
    Eigen::Vector<float, kUnits> y = bias_;
    y.noalias() += Eigen::Map<const Eigen::Matrix<float, kUnits, kInputs>>(weights_.data()) * x;
    return later_(y.cwiseMax(0));
  }

 private:
  Eigen::MatrixXf weights_;
  Eigen::Vector<float, kUnits> bias_;
  EigenMlp<kUnits, kLater...> later_;
};

template <int kInputs>
class EigenMlp<kInputs, 1> {
 public:
  explicit EigenMlp(const model::Layer* layer)
      : weights_(layer->weights.values.data()), bias_(layer->bias[0]) {}

  float operator()(const Eigen::Vector<float, kInputs>& x) const { return bias_ + weights_.dot(x); }

 private:
  Eigen::Vector<float, kInputs> weights_;
  float bias_;
};

template <int kFields, int kFactors, int... kHidden>
void add_if_shape_matches(const Workload& workload, Contenders& contenders) {
  if (workload.entries != kFields || workload.shape.k != kFactors ||
      workload.shape.hidden != std::vector<uint32_t>{kHidden...}) {
    return;
  }
  const model::FloatModel& model = workload.model;
  const auto mlp =
      std::make_shared<EigenMlp<kFields * kFactors, kHidden..., 1>>(model.mlp.layers.data());
  std::vector<const float*> factors;
  std::vector<const float*> linear;
  for (const model::Field& field : model.fields) {
    factors.push_back(model.tables[*field.factors].values.data());
    linear.push_back(model.tables[*field.linear].values.data());
  }
  const auto raw_score = [=, bias = model.bias](const uint32_t* ids) {
    using Vector = Eigen::Array<float, kFactors, 1>;
    Eigen::Vector<float, kFields * kFactors> input;
    Vector sum = Vector::Zero();
    Vector squares = Vector::Zero();
    float score = bias;
    for (int f = 0; f < kFields; ++f) {
      const Vector v = Eigen::Map<const Vector>(factors[f] + size_t{ids[f]} * kFactors);
      input.template segment<kFactors>(f * kFactors) = v;
      sum += v;
      squares += v.square();
      score += linear[f][ids[f]];
    }
    return score + 0.5F * (sum.square() - squares).sum() + (*mlp)(input);
  };
  contenders.push_back(
      {&workload, "Eigen", "f32", 1,
       [=, ids = workload.ids.data()](size_t first, size_t count, float* predictions) {
         for (size_t i = 0; i < count; ++i)
           predictions[i] = 1 / (1 + std::exp(-raw_score(ids + (first + i) * kFields)));
       }});
}

}  // namespace

void add_eigen_deepfm(const Workload& workload, const Settings& /*settings*/,
                      Contenders& contenders) {
  add_if_shape_matches<10, 8, 32, 16>(workload, contenders);
  add_if_shape_matches<10, 16, 256, 128>(workload, contenders);
  add_if_shape_matches<39, 10, 400, 400, 400>(workload, contenders);
}

}  // namespace edgefm::benchmarks
