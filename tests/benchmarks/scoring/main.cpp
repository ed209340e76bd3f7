#include "harness/results.h"
#include "harness/timing.h"
#include "scoring/scoring.h"

namespace edgefm::benchmarks {
namespace {

void time_shape(const Shape& shape, const Settings& settings) {
  Workload workload(shape);
  use_trained_weights(workload, settings.trained);
  Contenders contenders;
  add_edgefm(workload, settings, contenders);
  add_peers(workload, settings, contenders);
  time_interleaved(contenders, settings.rounds);
  if (settings.csv) time_single_calls(contenders);
  print_results(contenders, settings);
}

void time_scoring(const Settings& settings) {
  if (settings.cliffs) return time_cliffs(settings);
  print_header(settings);
  for (const auto& shapes :
       {get_standard_shapes(), generate_random_shapes(settings.drawn, settings.seed)}) {
    for (const Shape& shape : shapes) {
      if (settings.is_selected(shape.name)) time_shape(shape, settings);
    }
  }
  if (settings.is_selected("encoding")) time_encoding(settings);
}

}  // namespace
}  // namespace edgefm::benchmarks

int main(int argc, char** argv) {
  return edgefm::benchmarks::run_program(argc, argv, "Times scoring in turn with the peers.", {},
                                         edgefm::benchmarks::time_scoring);
}
