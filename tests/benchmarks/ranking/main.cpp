// Times top-10 ranking, including preparation and selection, interleaved with the peers: the Eigen
// block scan for FM, and for DeepFM the engines, which score every joined row without selection.
#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "harness/results.h"
#include "harness/timing.h"
#include "harness/top_ten.h"
#include "model/reference_scorer.h"
#include "peers/eigen_block_scan.h"
#include "peers/peers.h"

namespace edgefm::benchmarks {
namespace {

constexpr size_t kContextCount = 64;

struct RankShape {
  Shape shape;
  std::vector<uint16_t> item_fields;
  uint32_t items;
  bool first_layer = true;
};

std::vector<RankShape> make_rank_shapes() {
  std::vector<RankShape> all;
  for (const uint32_t items : {4082, 100000, 1000000}) {
    testing::FieldSizes sizes = testing::get_small_field_sizes();
    std::vector<uint16_t> fields = {1};
    if (items != sizes[1]) {
      sizes[1] = items;
      sizes.insert(sizes.end(), {1000, 30});
      fields = {1, 10, 11};
    }
    const std::string size = "-" + std::to_string(items);
    all.push_back({{"fm-k16" + size, Kind::kFm, sizes, 16}, fields, items});
    all.push_back({{"ffm-k4" + size, Kind::kFfm, sizes, 4}, fields, items});
    Shape deep{"deepfm-256-128" + size, Kind::kDeepFm, sizes, 16, {256, 128}};
    all.push_back({deep, fields, items});
    deep.name += "-no-first-layer";
    if (fields.size() == 1) all.push_back({deep, fields, items, false});
  }
  return all;
}

// Splits the workload's random rows into contexts and items, and replaces them with the first
// context joined to every item.
model::RowBatch split_rows(const RankShape& rank, Workload& workload) {
  const std::vector<uint32_t> drawn = std::move(workload.ids);
  const auto fields = static_cast<uint16_t>(workload.entries);
  const auto is_item = [&](size_t field) {
    return std::count(rank.item_fields.begin(), rank.item_fields.end(), field) != 0;
  };
  model::RowBatch contexts;
  for (size_t row = 0; row < kContextCount; ++row) {
    for (uint16_t f = 0; f < fields; ++f) {
      if (!is_item(f)) contexts.add_entry(f, drawn[row * fields + f], 1);
    }
    contexts.end_row();
  }
  model::Catalogue& items = workload.model.catalogue.emplace();
  items.first_layer = rank.first_layer;
  items.sample_contexts = contexts;
  const uint32_t first_id = rank.shape.kind == Kind::kDeepFm ? 0 : rank.shape.sizes[0];
  workload.ids.clear();
  for (uint32_t item = 0; item < rank.items; ++item) {
    for (uint16_t f = 0; f < fields; ++f) {
      const uint32_t id = drawn[(is_item(f) ? item % workload.rows * fields : 0) + f];
      workload.ids.push_back(f == 1 ? first_id + item : id);
      if (is_item(f)) items.rows.add_entry(f, workload.ids.back(), 1);
    }
    items.rows.end_row();
    items.ids.push_back(std::to_string(item));
  }
  workload.rows = rank.items;
  return contexts;
}

void check_top_items(const Workload& workload, const edgefm_ranked* best, double tolerance) {
  const auto expected = [&](size_t index) {
    return model::compute_reference_prediction(
        workload.model, model::compute_reference_raw(workload.model, workload.row(index)));
  };
  for (const edgefm_ranked* item = best; item != best + kTopCount; ++item) {
    if (!(std::abs(item->score - expected(item->index)) <= tolerance)) {
      base::fail("{}: item {} scores {}, not {}", workload.shape.name, item->index, item->score,
                 expected(item->index));
    }
  }
}

// Fails if an item outside `best` has a higher reference score than the last item of `best`.
void check_selection(const Workload& workload, const edgefm_ranked* best) {
  const auto get_raw_score = [&](size_t index) {
    return model::compute_reference_raw(workload.model, workload.row(index));
  };
  const double threshold = get_raw_score(best[kTopCount - 1].index) + 1e-4;
  size_t higher_count = 0;
  for (size_t index = 0; index < workload.rows; ++index) {
    if (get_raw_score(index) > threshold) ++higher_count;
  }
  if (higher_count >= kTopCount)
    base::fail("{}: the block scan missed a top item", workload.shape.name);
}

void add_block_scan(const Workload& workload, const model::RowBatch& contexts,
                    Contenders& contenders) {
  const RankNextContext rank = make_eigen_block_scan(workload.model, contexts);
  const edgefm_ranked* best = rank();
  check_top_items(workload, best, 1e-5);
  check_selection(workload, best);
  contenders.push_back({&workload, "Eigen block scan", "f32", workload.rows,
                        [rank](size_t, size_t, float*) { rank(); }});
}

// Multiply-adds for each item, excluding the context-only and item-only terms.
double count_cross_multiply_adds(const RankShape& rank, const Workload& workload) {
  const size_t item_fields = rank.item_fields.size();
  size_t count = rank.shape.k;
  if (rank.shape.kind == Kind::kFfm) count *= item_fields * (workload.entries - item_fields);
  const std::vector<model::Layer>& layers = workload.model.mlp.layers;
  for (size_t i = 1; i < layers.size(); ++i) count += layers[i].weights.values.size();
  if (!rank.first_layer) count += item_fields * rank.shape.k * rank.shape.hidden[0];
  return static_cast<double>(count);
}

void time_catalogue(const RankShape& rank, const Settings& settings) {
  Workload workload(rank.shape);
  use_trained_weights(workload, settings.trained);
  const model::RowBatch contexts = split_rows(rank, workload);
  const auto variants = make_edgefm_variants(workload, settings);
  Contenders contenders;
  for (const auto& [name, model] : variants) {
    const auto top_ten = std::make_shared<TopTen>(model, contexts);
    check_top_items(workload, top_ten->rank(), name.starts_with("int4") ? 0.2 : 0.02);
    contenders.push_back({&workload, "edgefm", name, rank.items,
                          [top_ten](size_t, size_t, float*) { top_ten->rank(); }});
  }
  if (rank.shape.kind == Kind::kDeepFm) add_peers(workload, settings, contenders);
  if (rank.shape.kind == Kind::kFm && settings.is_peer_requested("Eigen")) {
    add_block_scan(workload, contexts, contenders);
  }
  edgefm_catalogue_info catalogue{};
  if (edgefm_get_catalogue_info(variants[0].second.get(), &catalogue) == EDGEFM_OK) {
    add_scan_limit(workload, catalogue.size, contenders);
  }
  add_arithmetic_limit(workload, count_cross_multiply_adds(rank, workload), contenders);
  time_interleaved(contenders, settings.rounds);
  print_results(contenders, settings);
}

void time_ranking(const Settings& settings) {
  print_header(settings);
  for (const RankShape& rank : make_rank_shapes()) {
    if (settings.is_selected(rank.shape.name)) time_catalogue(rank, settings);
  }
}

}  // namespace
}  // namespace edgefm::benchmarks

int main(int argc, char** argv) {
  edgefm::benchmarks::Settings defaults;
  defaults.batches = {64, 256, 1024};
  return edgefm::benchmarks::run_program(argc, argv, "Times ranking in turn with the peers.",
                                         defaults, edgefm::benchmarks::time_ranking);
}
