#include "convert/row_selection.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "evaluate/contexts.h"
#include "serialize/pack.h"
#include "table_rows.h"

namespace edgefm::convert {
namespace {

constexpr size_t kTotalProbeCount = 1U << 20U;
constexpr size_t kMaxItemContextCount = 8;

using serialize::RowReuse;

// A copy of an image whose weights can be changed.
struct EditableImage {
  explicit EditableImage(const serialize::Image& original)
      : bytes(std::make_shared<AlignedBytes>(original.size)) {
    std::memcpy(bytes->data(), original.data(), original.size);
  }

  // Later edits show in the result. The portable kernels give the same choices on every machine.
  inference::LoadedModel seal_and_load() const {
    serialize::reseal_file(bytes->data(), bytes->size());
    inference::LoadedModel model({{bytes, bytes->data()}, bytes->size()}, "the packed model");
    inference::require_success(edgefm_set_path(model.get(), EDGEFM_PATH_PORTABLE));
    return model;
  }

  std::shared_ptr<AlignedBytes> bytes;
};

// The raw score of every item of the catalogue, by index.
std::vector<float> score_all_items(const inference::LoadedModel& model, const edgefm_row& row,
                                   uint32_t item_count) {
  AlignedBytes scratch(edgefm_scratch_size(model.get()));
  AlignedBytes context(edgefm_context_size(model.get()));
  std::vector<edgefm_ranked> best(item_count);
  edgefm_ranking ranking{};
  ranking.best = best.data();
  ranking.capacity = item_count;
  ranking.raw = 1;
  inference::require_success(edgefm_prepare(model.get(), &row, scratch.data(), scratch.size(),
                                            context.data(), context.size()));
  inference::require_success(edgefm_rank(model.get(), context.data(), context.size(),
                                         scratch.data(), scratch.size(), &ranking));
  std::vector<float> scores(item_count);
  for (const edgefm_ranked& item : best) scores[item.index] = item.score;
  return scores;
}

}  // namespace

RowSelection::RowSelection(const model::FloatModel& model, const serialize::Image& packed,
                           const serialize::Image& deployed, const model::RowBatch& typical_rows,
                           const evaluate::DriftEvaluator& evaluator, double max_row_drift)
    : model_(&model),
      packed_(packed),
      evaluator_(&evaluator),
      max_row_drift_(max_row_drift),
      reuse_(model, packed, deployed),
      probes_(packed, typical_rows),
      probe_count_(std::clamp<size_t>(kTotalProbeCount / (get_row_count() + 1), 2, 16)) {
  order_rows();
  find_similar_items();
}

template <typename Score>
RowSelection::Change RowSelection::measure_change(const std::vector<Score>& before,
                                                  const std::vector<float>& after) const {
  Change change;
  const auto count = static_cast<double>(before.size());
  for (size_t i = 0; i < before.size(); ++i) {
    change.mean_square += std::pow(double{after[i]} - before[i], 2) / count;
    change.drift += evaluator_->compute_drift(before[i], after[i]) / count;
  }
  const double half = std::sqrt(change.mean_square) / 2;
  change.drift = std::max(change.drift, evaluator_->compute_drift(-half, half));
  return change;
}

bool RowSelection::has_clipped_row(const serialize::Image& unclipped) const {
  const inference::LoadedModel clipped_model = EditableImage(packed_).seal_and_load();
  const inference::LoadedModel unclipped_model = EditableImage(unclipped).seal_and_load();
  return std::ranges::any_of(reuse_.get_rows(), [&](const RowReuse::Row& row) {
    if (!reuse_.is_saturated(row)) return false;
    const model::RowBatch probes = probes_.select_rows(row.field, row.id, probe_count_);
    if (probes.empty()) return false;
    const std::vector<double> expected = evaluate::compute_reference_scores(*model_, probes);
    const auto measure_drift = [&](const inference::LoadedModel& packed) {
      return measure_change(expected,
                            inference::BatchScorer(packed).score(probes, inference::Output::kRaw))
          .drift;
    };
    return measure_drift(clipped_model) > measure_drift(unclipped_model) + max_row_drift_;
  });
}

inference::LoadedModel RowSelection::assemble_model(size_t kept_count) const {
  std::vector<bool> is_kept(get_row_count());
  for (size_t i = 0; i < kept_count; ++i) is_kept[order_[i]] = true;
  const EditableImage image(packed_);
  std::unordered_set<uint32_t> renewed_offsets;
  for (size_t index = 0; index < is_kept.size(); ++index) {
    const RowReuse::Row& row = reuse_.get_rows()[index];
    if (is_kept[index]) {
      reuse_.keep_row(row, image.bytes->data());
      continue;
    }
    reuse_.renew_row(row, image.bytes->data());
    if (!similar_items_.empty()) renewed_offsets.insert(row.offset);
  }
  for (const uint32_t index : similar_items_) {
    if (!uses_any_row(model_->catalogue->rows[index], renewed_offsets))
      reuse_.keep_item(index, image.bytes->data());
  }
  return image.seal_and_load();
}

void RowSelection::order_rows() {
  const EditableImage image(packed_);
  const inference::LoadedModel edited = image.seal_and_load();
  inference::BatchScorer scorer(edited);
  std::vector<std::pair<double, size_t>> costs;
  for (size_t index = 0; index < get_row_count(); ++index) {
    const RowReuse::Row& row = reuse_.get_rows()[index];
    if (row.deployed_offset == format::kNone) continue;
    const model::RowBatch probes = probes_.select_rows(row.field, row.id, probe_count_);
    if (probes.empty()) continue;
    const std::vector<float> before = scorer.score(probes, inference::Output::kRaw);
    reuse_.keep_row(row, image.bytes->data());
    const Change change = measure_change(before, scorer.score(probes, inference::Output::kRaw));
    reuse_.renew_row(row, image.bytes->data());
    // An id that the sample lacks still occurs in other rows.
    const auto frequency = static_cast<double>(probes_.count_entries(row.field, row.id) + 1);
    if (change.drift <= max_row_drift_) costs.emplace_back(frequency * change.mean_square, index);
  }
  std::ranges::sort(costs);
  for (const auto& [cost, index] : costs) order_.push_back(index);
}

// An item may have changed its entries, which the deployed file does not record.
void RowSelection::find_similar_items() {
  if (!model_->catalogue) return;
  const auto item_count = static_cast<uint32_t>(model_->catalogue->ids.size());
  const EditableImage image(packed_);
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < item_count; ++index) {
    if (!reuse_.has_deployed_item(index)) continue;
    reuse_.keep_item(index, image.bytes->data());
    indices.push_back(index);
  }
  const model::RowBatch contexts = evaluate::extract_contexts(
      *model_, evaluator_->get_rows(), evaluator_->get_rows(), kMaxItemContextCount);
  if (indices.empty() || contexts.empty()) return;
  const inference::LoadedModel renewed = EditableImage(packed_).seal_and_load();
  const inference::LoadedModel kept = image.seal_and_load();
  std::vector<std::vector<float>> before(item_count);
  std::vector<std::vector<float>> after(item_count);
  for (size_t i = 0; i < contexts.size(); ++i) {
    const std::vector<float> renewed_scores = score_all_items(renewed, contexts[i], item_count);
    const std::vector<float> kept_scores = score_all_items(kept, contexts[i], item_count);
    for (const uint32_t index : indices) {
      before[index].push_back(renewed_scores[index]);
      after[index].push_back(kept_scores[index]);
    }
  }
  std::ranges::copy_if(indices, std::back_inserter(similar_items_), [&](uint32_t index) {
    return measure_change(before[index], after[index]).drift <= max_row_drift_;
  });
}

bool RowSelection::uses_any_row(const edgefm_row& item,
                                const std::unordered_set<uint32_t>& offsets) const {
  const format::Model& root = *format::GetModel(packed_.data());
  for (uint32_t i = 0; i < item.count; ++i) {
    const uint32_t index = root.id_space() == format::IdSpace::Global ? 0 : item.fields[i];
    if (index >= root.fields()->size()) continue;
    const format::Field& field = *root.fields()->Get(index);
    if (item.ids[i] < field.size() && offsets.contains(format::compute_row_offset(
                                          root.weights()->data(), field.rows(), item.ids[i]))) {
      return true;
    }
  }
  return false;
}

}  // namespace edgefm::convert
