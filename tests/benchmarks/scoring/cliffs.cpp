
#include <algorithm>
#include <cmath>
#include <deque>
#include <format>

#include "base/output_file.h"
#include "harness/timing.h"
#include "scoring/scoring.h"

namespace edgefm::benchmarks {
namespace {

double get_time_per_multiply_add(const Contender& contender) {
  return contender.per_row / contender.workload->count_multiply_adds();
}

// Among those of the same kind, variant and batch: the nearest in multiply-adds.
const Contender& find_nearest(const Contender& to, const Contenders& listed) {
  const auto distance = [&](const Contender& other) {
    const bool is_comparable = other.workload->shape.kind == to.workload->shape.kind &&
                               other.variant == to.variant && other.batch == to.batch;
    return is_comparable ? std::abs(std::log(other.workload->count_multiply_adds() /
                                             to.workload->count_multiply_adds()))
                         : HUGE_VAL;
  };
  return *std::min_element(
      listed.begin(), listed.end(),
      [&](const Contender& a, const Contender& b) { return distance(a) < distance(b); });
}

}  // namespace

void time_cliffs(const Settings& settings) {
  std::deque<Workload> workloads;
  Contenders contenders;
  // The large shapes are memory-bound, which would hide a performance cliff.
  for (const Shape& shape : get_standard_shapes()) {
    if (!shape.zipf) add_edgefm(workloads.emplace_back(shape), settings, contenders);
  }
  const size_t standard_count = contenders.size();
  for (const auto& shapes :
       {make_intermediate_shapes(), generate_random_shapes(settings.drawn, settings.seed)}) {
    for (const Shape& shape : shapes) {
      if (settings.is_selected(shape.name))
        add_edgefm(workloads.emplace_back(shape), settings, contenders);
    }
  }
  time_interleaved(contenders, settings.rounds);

  const Contenders listed(contenders.begin(), contenders.begin() + standard_count);
  write_stdout("workload,variant,batch,per_row,nearest,cliff\n");
  for (size_t i = standard_count; i < contenders.size(); ++i) {
    const Contender& other = contenders[i];
    const Contender& near = find_nearest(other, listed);
    write_stdout(std::format("{},{},{},{:.1f},{},{:.2f}\n", other.workload->shape.name,
                             other.variant, other.batch, other.per_row, near.workload->shape.name,
                             get_time_per_multiply_add(other) / get_time_per_multiply_add(near)));
  }
}

}  // namespace edgefm::benchmarks
