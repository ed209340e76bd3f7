// Times top-10 ranking of a trained catalogue, in turn with the Eigen block scan and with edgefm's
// full scan. trained_catalogues.py prepares the inputs, and reads the line of JSON that this
// prints.
//
// usage: edgefm_catalogue_benchmarks F32.efm CONTEXTS
//   F32.efm   has a catalogue, and a shape that peers/eigen_block_scan.h lists
//   CONTEXTS  has one context on each line, as FIELD:ID entries. The first half orders the
//             catalogue, and the second half is timed
#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>
#include <print>
#include <sstream>

#include "harness/timing.h"
#include "harness/top_ten.h"
#include "serialize/pack.h"

namespace edgefm::benchmarks {
namespace {

constexpr size_t kRoundCount = 9;

model::RowBatch read_contexts(const std::string& path) {
  std::ifstream file(path);
  model::RowBatch contexts;
  for (std::string line; std::getline(file, line); contexts.end_row()) {
    std::istringstream entries(line);
    uint16_t field = 0;
    char separator = 0;
    for (uint32_t id = 0; entries >> field >> separator >> id;) contexts.add_entry(field, id, 1);
  }
  if (contexts.size() < 2) base::fail("{}: expected at least two contexts", path);
  return contexts;
}

RankNextContext make_edgefm_scan(const model::FloatModel& model, const model::RowBatch& contexts) {
  const inference::LoadedModel packed(serialize::pack(model, {format::Precision::Int8}), "int8");
  return [top_ten = std::make_shared<TopTen>(packed, contexts)] { return top_ten->rank(); };
}

// The fraction of the items of `expected` that `actual` also returns.
double measure_recall(const RankNextContext& actual, const RankNextContext& expected,
                      size_t context_count) {
  double match_count = 0;
  for (size_t context = 0; context < context_count; ++context) {
    const std::span best(actual(), kTopCount);
    for (const edgefm_ranked& item : std::span(expected(), kTopCount))
      match_count += std::ranges::contains(best, item.index, &edgefm_ranked::index) ? 1 : 0;
  }
  return match_count / static_cast<double>(context_count * kTopCount);
}

// Returns each scan's median microseconds per context.
std::vector<double> time_in_turn(const std::vector<RankNextContext>& scans, size_t context_count) {
  std::vector<std::vector<double>> rounds(scans.size());
  for (size_t round = 0; round < kRoundCount; ++round) {
    for (size_t scan = 0; scan < scans.size(); ++scan) {
      rounds[scan].push_back(measure_nanoseconds([&] {
        for (size_t context = 0; context < context_count; ++context) scans[scan]();
      }));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : rounds) {
    std::ranges::sort(times);
    medians.push_back(times[kRoundCount / 2] / 1000 / static_cast<double>(context_count));
  }
  return medians;
}

void time_catalogue(const std::string& model_path, const std::string& contexts_path) {
  model::FloatModel model =
      serialize::unpack(inference::LoadedModel::from_file(model_path).image());
  if (!model.catalogue) base::fail("{}: the model has no catalogue", model_path);
  const model::RowBatch all = read_contexts(contexts_path);
  model::RowBatch sample;
  model::RowBatch contexts;
  for (size_t i = 0; i < all.size(); ++i) (i < all.size() / 2 ? sample : contexts).add_row(all[i]);

  const RankNextContext peer = make_eigen_block_scan(model, contexts);
  const RankNextContext full_scan = make_edgefm_scan(model, contexts);
  model.catalogue->sample_contexts = sample;
  const RankNextContext default_scan = make_edgefm_scan(model, contexts);
  if (measure_recall(default_scan, full_scan, contexts.size()) != 1)
    base::fail("{}: the default scan differs from the full scan", model_path);
  const double recall = measure_recall(default_scan, peer, contexts.size());
  const std::vector<double> times = time_in_turn({default_scan, full_scan, peer}, contexts.size());
  std::println(R"({{"edgefm": {}, "full scan": {}, "Eigen": {}, "recall": {}}})", times[0],
               times[1], times[2], recall);
}

}  // namespace
}  // namespace edgefm::benchmarks

int main(int argc, char** argv) {
  try {
    if (argc != 3) edgefm::base::fail("usage: edgefm_catalogue_benchmarks F32.efm CONTEXTS");
    edgefm::benchmarks::time_catalogue(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
