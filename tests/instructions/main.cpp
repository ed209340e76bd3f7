// Scores the benchmarks' workloads under plugin.c, which fills in each row of the table.
// Arguments: the start of a workload's name, then kernel paths.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>

#include "base/error.h"
#include "count_syscall.h"
#include "peers/peers.h"

namespace edgefm::benchmarks {
namespace {

constexpr size_t kRowCount = 32;

std::vector<float> count_instructions(const Contender& contender) {
  std::vector<float> predictions(kRowCount);
  contender.score(0, contender.batch, predictions.data());  // binds the C library's functions
  syscall(COUNT_SYSCALL, 0);
  contender.score(0, kRowCount, predictions.data());
  syscall(COUNT_SYSCALL, kRowCount);
  return predictions;
}

void count_workload(Shape shape, const std::vector<std::string>& paths) {
  // Counts do not depend on the length of a large table, which is slow to fill under emulation.
  for (uint32_t& size : shape.sizes) size = shape.zipf ? std::min(size, 200U) : size;
  shape.zipf = false;
  const Workload workload(shape);
  Settings settings;
  settings.precisions = {"int8"};
  settings.paths = paths;
  Contenders contenders;
  add_eigen_loop(workload, settings, contenders);
  add_eigen_deepfm(workload, settings, contenders);
  for (const auto& [name, model] : make_edgefm_variants(workload, settings)) {
    for (const size_t batch : {size_t{1}, kRowCount})
      contenders.push_back(
          {&workload, "edgefm", name, batch, make_edgefm_scorer(workload, model, batch)});
  }

  std::printf("| %s |", shape.name.c_str());
  static_cast<void>(std::fflush(stdout));
  const std::vector<float> expected = count_instructions(contenders[0]);
  for (size_t i = 1; i < contenders.size(); ++i) {
    const std::vector<float> predictions = count_instructions(contenders[i]);
    float error = 0;
    for (size_t row = 0; row < kRowCount; ++row)
      error += std::abs(predictions[row] - expected[row]);
    if (!(error < 0.02F * kRowCount)) base::fail("{}: the scores disagree", shape.name);
  }
  std::printf("\n");
}

}  // namespace
}  // namespace edgefm::benchmarks

int main(int argc, char** argv) try {
  if (argc < 3) edgefm::base::fail("run this through tests/instructions/run.sh");
  const std::vector<std::string> paths(argv + 2, argv + argc);
  std::string heading = "| Workload | Eigen loop |";
  std::string rule = "|---|--:|";
  for (const std::string& path : paths) {
    heading += std::format(" `{}`, one row | batch |", path);
    rule += "--:|--:|";
  }
  std::printf("%s\n%s\n", heading.c_str(), rule.c_str());
  for (const auto& shape : edgefm::benchmarks::get_standard_shapes()) {
    if (shape.name.starts_with(argv[1])) edgefm::benchmarks::count_workload(shape, paths);
  }
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
