#include "harness/contender.h"

#include <algorithm>
#include <cmath>

#include "harness/timing.h"
#include "model/reference_scorer.h"
#include "peers/peers.h"

namespace edgefm::benchmarks {
namespace {

void check_scores(const Contender& contender, const std::vector<double>& raw) {
  const auto is = [&](const char* word) { return contender.variant.contains(word); };
  std::vector<float> scores(get_rows_per_iteration(contender));
  contender.score(0, scores.size(), scores.data());
  double error = 0;
  for (size_t i = 0; i < raw.size(); ++i) {
    const double expected =
        is("raw") ? raw[i] : model::compute_reference_prediction(contender.workload->model, raw[i]);
    error += std::abs(scores[i] - expected) / static_cast<double>(raw.size());
  }
  if (!(error <= (is("f32") ? 1e-5 : is("int4") ? 0.06 : 0.02))) {
    base::fail("{}: {} {} is off by {:.2g} on average", contender.workload->shape.name,
               contender.library, contender.variant, error);
  }
}

}  // namespace

void add_peers(const Workload& workload, const Settings& settings, Contenders& contenders) {
  const std::pair<const char*, AddPeer*> peers[] = {
      {"Eigen", add_eigen_loop},
#ifdef EDGEFM_HAS_EIGEN_DEEPFM
      {"Eigen", add_eigen_deepfm},
#endif
#ifdef EDGEFM_HAS_EIGEN_AVX2
      {"Eigen", add_eigen_loop_avx2},
#endif
#ifdef EDGEFM_HAS_XLEARN
      {"xLearn", add_xlearn},
#endif
#ifdef EDGEFM_HAS_ONNX_RUNTIME
      {"ORT", add_onnx_runtime},
#endif
#ifdef EDGEFM_HAS_LITERT
      {"LiteRT", add_litert},
#endif
#ifdef EDGEFM_HAS_LITERT_INTERPRETER
      {"LiteRT", add_litert_interpreter},
#endif
#ifdef EDGEFM_HAS_OPENVINO
      {"OpenVINO", add_openvino},
#endif
  };
  const size_t first = contenders.size();
  for (const auto& [name, add] : peers) {
    if (settings.is_peer_requested(name)) add(workload, settings, contenders);
  }
  check_agreement(contenders, first);
}

void check_agreement(const Contenders& contenders, size_t first) {
  if (first == contenders.size()) return;
  const Workload& workload = *contenders[first].workload;
  std::vector<double> raw(kMinRowsPerIteration);
  for (size_t i = 0; i < raw.size(); ++i)
    raw[i] = model::compute_reference_raw(workload.model, workload.row(i));
  for (size_t i = first; i < contenders.size(); ++i) check_scores(contenders[i], raw);
}

}  // namespace edgefm::benchmarks
