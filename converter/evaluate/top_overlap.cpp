#include "evaluate/top_overlap.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "evaluate/contexts.h"
#include "evaluate/drift.h"
#include "evaluate/synthetic_rows.h"
#include "inference/ranker.h"

namespace edgefm::evaluate {
namespace {

constexpr size_t kMaxRankedRowCount = 200000;
constexpr size_t kMinContextCount = 10;
constexpr size_t kMaxContextCount = 500;

std::vector<uint32_t> find_top_items(const model::FloatModel& model, const model::RowBatch& items,
                                     const edgefm_row& context) {
  model::RowBatch joined;
  for (size_t item = 0; item < items.size(); ++item) {
    for (uint32_t i = 0; i < context.count; ++i) {
      joined.add_entry(context.fields[i], context.ids[i], context.values[i]);
    }
    joined.add_row(items[item]);
  }
  const std::vector<double> scores = compute_reference_scores(model, joined);
  std::vector<uint32_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last = order.begin() + std::min<ptrdiff_t>(order.size(), TopItems::kCount);
  std::partial_sort(order.begin(), last, order.end(), [&](uint32_t a, uint32_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  });
  return {order.begin(), last};
}

// Keeps the shape of the contexts, their dense values and their weights.
model::RowBatch redraw_ids(const model::FloatModel& model, model::RowBatch contexts) {
  std::mt19937_64 random;
  for (size_t i = 0; i < contexts.ids.size(); ++i) {
    if (contexts.fields[i] >= model.fields.size()) continue;
    const model::Field& field = model.fields[contexts.fields[i]];
    if (field.kind == format::FieldKind::Dense || contexts.values[i] != 1) continue;
    contexts.ids[i] =
        get_representative_id(field, static_cast<uint32_t>(random() % field.get_row_count()));
  }
  return contexts;
}

}  // namespace

TopItems::TopItems(const model::FloatModel& model, const model::RowBatch& rows,
                   const model::RowBatch& held_out_rows) {
  if (!model.catalogue || model.catalogue->rows.empty()) return;
  const model::RowBatch& items = model.catalogue->rows;
  const auto add_set = [&](const model::RowBatch& float_contexts,
                           const model::RowBatch& packed_contexts) {
    ContextSet& set = sets_.emplace_back();
    set.contexts = packed_contexts;
    for (size_t context = 0; context < float_contexts.size(); ++context) {
      set.best_items.push_back(find_top_items(model, items, float_contexts[context]));
    }
  };
  const size_t count = std::clamp(limit_sample_count(model, kMaxRankedRowCount) / items.size(),
                                  kMinContextCount, kMaxContextCount);
  const model::RowBatch contexts = extract_contexts(model, rows, rows, count);
  add_set(contexts, extract_contexts(model, rows, held_out_rows, count));
  if (model.id_space == format::IdSpace::PerField) {
    const model::RowBatch uniform_contexts = redraw_ids(model, contexts);
    add_set(uniform_contexts, uniform_contexts);
  }
}

std::optional<double> TopItems::measure_overlap(const inference::LoadedModel& packed) const {
  if (sets_.empty()) return std::nullopt;
  inference::Ranker ranker(packed);
  double lowest = 1;
  for (const ContextSet& set : sets_) {
    double overlap_count = 0;
    double total = 0;
    for (size_t context = 0; context < set.contexts.size(); ++context) {
      const std::vector<uint32_t>& best = set.best_items[context];
      for (const edgefm_ranked& item :
           ranker.rank(set.contexts[context], kCount, inference::Output::kRaw)) {
        overlap_count += static_cast<double>(std::ranges::count(best, item.index));
      }
      total += static_cast<double>(best.size());
    }
    lowest = std::min(lowest, overlap_count / total);
  }
  return lowest;
}

}  // namespace edgefm::evaluate
