// Hand-written FM and FFM baselines: float32, k fixed at compile time, aligned rows, no checks.
// Compiled for this machine, and again for AVX2 alone, so no two may share Eigen's symbols.
// NOLINTBEGIN(readability-identifier-naming)
#ifdef EIGEN_LOOP_FOR_AVX2
#define Eigen eigen_loop_avx2
#define add_eigen_loop add_eigen_loop_avx2
#define EIGEN_LOOP_VARIANT "f32 avx2"
#else
#define Eigen eigen_loop_eigen
#define EIGEN_LOOP_VARIANT "f32"
#endif
// NOLINTEND(readability-identifier-naming)
#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>

#include "base/aligned_bytes.h"
#include "peers/peers.h"

namespace edgefm::benchmarks {
namespace {

struct Weights {
  float bias;
  const float* linear;
  const float* factors;
  size_t fields;
};

template <int kFactors>
float score_fm(const Weights& model, const uint32_t* ids) {
  using Vector = Eigen::Array<float, kFactors, 1>;
  Vector sum = Vector::Zero();
  Vector squares = Vector::Zero();
  float score = model.bias;
  for (size_t f = 0; f < model.fields; ++f) {
    const Eigen::Map<const Vector> v(model.factors + size_t{ids[f]} * kFactors);
    sum += v;
    squares += v.square();
    score += model.linear[ids[f]];
  }
  return score + 0.5F * (sum.square() - squares).sum();
}

template <int kFactors>
float score_ffm(const Weights& model, const uint32_t* ids) {
  using Vector = Eigen::Array<float, kFactors, 1>;
  const auto part = [&](size_t of, size_t towards) {
    return Eigen::Map<const Vector>(model.factors + (ids[of] * model.fields + towards) * kFactors);
  };
  Vector pairs = Vector::Zero();
  float score = model.bias;
  for (size_t a = 0; a < model.fields; ++a) {
    score += model.linear[ids[a]];
    for (size_t b = a + 1; b < model.fields; ++b) pairs += part(a, b) * part(b, a);
  }
  return score + pairs.sum();
}

using Loop = void (*)(Weights model, const uint32_t* ids, size_t count, float* predictions);

template <float (*kRawScore)(const Weights&, const uint32_t*)>
void loop(Weights model, const uint32_t* ids, size_t count, float* predictions) {
  for (size_t i = 0; i < count; ++i)
    predictions[i] = 1 / (1 + std::exp(-kRawScore(model, ids + i * model.fields)));
}

template <int... kFactors>
Loop select_fm_loop(int k) {
  Loop found = nullptr;
  ((found = k == kFactors ? loop<score_fm<kFactors>> : found), ...);
  return found;
}

template <int... kFactors>
Loop select_ffm_loop(int k) {
  Loop found = nullptr;
  ((found = k == kFactors ? loop<score_ffm<kFactors>> : found), ...);
  return found;
}

}  // namespace

void add_eigen_loop(const Workload& workload, const Settings& /*settings*/,
                    Contenders& contenders) {
  if (workload.shape.kind == Kind::kDeepFm) return;
  const auto k = static_cast<int>(workload.shape.k);
  const Loop run = workload.shape.kind == Kind::kFm ? select_fm_loop<5, 10, 16, 24, 33, 64>(k)
                                                    : select_ffm_loop<3, 4, 6, 8>(k);
  if (run == nullptr) return;
  const model::FloatModel& model = workload.model;
  const std::vector<float>& factors = model.tables[*model.fields[0].factors].values;
  const auto aligned = std::make_shared<AlignedBytes>(factors.size() * sizeof(float));
  std::memcpy(aligned->data(), factors.data(), aligned->size());
  const float* linear = model.tables[*model.fields[0].linear].values.data();
  contenders.push_back({&workload, "Eigen", EIGEN_LOOP_VARIANT, 1,
                        [=, &workload](size_t first, size_t count, float* predictions) {
                          run({workload.model.bias, linear,
                               reinterpret_cast<const float*>(aligned->data()), workload.entries},
                              workload.ids.data() + first * workload.entries, count, predictions);
                        }});
}

}  // namespace edgefm::benchmarks
