#include "inference/ranker.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <mutex>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "format.h"
#include "io/numbers.h"
#include "quantize/item_summary.h"

namespace edgefm::inference {
namespace {

edgefm_catalogue_info get_catalogue_info(const LoadedModel& model) {
  edgefm_catalogue_info info{};
  if (edgefm_get_catalogue_info(model.get(), &info) != EDGEFM_OK) {
    fail("the model has no catalogue, and no items were given");
  }
  return info;
}

// Whether `id` is exactly what printing some `Integer` gives.
template <typename Integer>
bool is_canonical_integer(std::string_view id) {
  Integer value = 0;
  std::from_chars(id.data(), id.data() + id.size(), value);
  return std::to_string(value) == id;
}

// The contexts that scan one slice of the catalogue in turn.
constexpr size_t kGroupSize = 16;

// Returns the items in a slice that fits a core's cache, or 0 if the contexts gain nothing from
// slices: with bounds they read few items, and an MLP takes far longer than its loads.
uint32_t count_slice_items(const LoadedModel& model) {
  constexpr size_t kSliceBytes = size_t{192} << 10U;
  constexpr uint32_t kItemMultiple = 64;  // the widest tile of a scan
  const format::Catalogue& catalogue = *format::GetModel(model.image().data())->catalogue();
  const size_t bytes = catalogue.blocks()->size();
  if (catalogue.bounds() != nullptr || model.info().kind == EDGEFM_KIND_DEEPFM ||
      bytes < 8 * kSliceBytes) {
    return 0;
  }
  return format::round_up(static_cast<uint32_t>(kSliceBytes * catalogue.count() / bytes) + 1,
                          kItemMultiple);
}

bool ranks_above(const edgefm_ranked& a, const edgefm_ranked& b) {
  return a.score != b.score ? a.score > b.score : a.index < b.index;
}

}  // namespace

void require_catalogue(const LoadedModel& model) {
  if ((model.info().parts & EDGEFM_PART_CATALOGUE) == 0)
    fail("the model has no catalogue; store one by converting it with --items");
}

// What a ranker and its forks share.
struct Ranker::CandidateSet {
  CandidateSet(const LoadedModel& loaded_model, const model::Catalogue* supplied_items)
      : model(&loaded_model), items(supplied_items) {
    bool has_names = true;
    if (items != nullptr) {
      count = static_cast<uint32_t>(items->rows.size());
      fields = quantize::collect_item_fields(*items, model->info().field_count);
      rows.resize(count);
      for (uint32_t i = 0; i < count; ++i) rows[i] = items->rows[i];
    } else {
      const edgefm_catalogue_info info = get_catalogue_info(*model);
      count = info.item_count;
      fields.assign(info.fields, info.fields + info.field_count);
      has_names = info.has_names != 0;
      slice_item_count = count_slice_items(*model);
    }
    if (model->info().id_space == EDGEFM_IDS_GLOBAL) fields.clear();
    const auto ids = std::views::iota(0U, count) |
                     std::views::transform([this](uint32_t index) { return get_id(index); });
    if (has_names && !std::ranges::all_of(ids, is_canonical_integer<int64_t>)) {
      const bool is_unsigned = std::ranges::all_of(ids, is_canonical_integer<uint64_t>);
      id_type = is_unsigned ? ItemIdType::kUint64 : ItemIdType::kText;
    }
  }

  std::string get_id(uint32_t index) const {
    if (items != nullptr) return items->ids.at(index);
    edgefm_item item{};
    require_success(edgefm_get_item(model->get(), index, &item));
    return item.name != nullptr ? item.name : std::to_string(item.id);
  }

  std::optional<uint32_t> find_exact_id(std::string_view id) const {
    if (items != nullptr) {
      std::call_once(index_flag, [this] {
        indices_by_id.reserve(count);
        for (uint32_t i = 0; i < count; ++i) indices_by_id.emplace(items->ids[i], i);
      });
      const auto found = indices_by_id.find(id);
      return found != indices_by_id.end() ? std::optional(found->second) : std::nullopt;
    }
    uint32_t index = 0;
    edgefm_status status = EDGEFM_ERROR_UNKNOWN_ID;
    if (id_type != ItemIdType::kInt64) {
      status = edgefm_find_item_by_name(model->get(), std::string(id).c_str(), &index);
    } else if (const std::optional<int64_t> integer = io::parse_integer(id)) {
      status = edgefm_find_item(model->get(), *integer, &index);
    }
    return status == EDGEFM_OK ? std::optional(index) : std::nullopt;
  }

  const LoadedModel* model;
  const model::Catalogue* items;  // null for the stored catalogue
  uint32_t count = 0;
  uint32_t slice_item_count = 0;
  ItemIdType id_type = ItemIdType::kInt64;
  std::vector<uint16_t> fields;
  std::vector<edgefm_row> rows;  // of `items`
  // Built by the first look-up, which most rankings never make.
  mutable std::once_flag index_flag;
  mutable std::unordered_map<std::string_view, uint32_t> indices_by_id;
};

// Adds items to the mask, and restores it in time proportional to their number.
class Ranker::ScopedExclusions {
 public:
  ScopedExclusions(Ranker& ranker, std::span<const uint32_t> indices)
      : mask_(ranker.exclusion_mask_) {
    for (const uint32_t index : indices) {
      if (!ranker.is_excluded(index)) added_indices_.push_back(index);
    }
    ranker.exclude(added_indices_);
  }
  ScopedExclusions(const ScopedExclusions&) = delete;
  ScopedExclusions& operator=(const ScopedExclusions&) = delete;
  ~ScopedExclusions() {
    for (const uint32_t index : added_indices_) mask_[index / 32] &= ~(1U << (index % 32));
  }

 private:
  std::vector<uint32_t>& mask_;
  std::vector<uint32_t> added_indices_;
};

Ranker::Ranker(const LoadedModel& model, const model::Catalogue* items)
    : Ranker(model, std::make_shared<const CandidateSet>(model, items)) {}

Ranker::Ranker(const LoadedModel& model, std::shared_ptr<const CandidateSet> candidates)
    : model_(&model),
      candidates_(std::move(candidates)),
      exclusion_mask_(EDGEFM_MASK_WORDS(candidates_->count)),
      context_(edgefm_context_size(model.get())),
      scratch_(edgefm_rank_scratch_size(model.get())) {
  if (context_.size() == 0) fail("the model has too many fields to rank with");
}

Ranker Ranker::fork() const {
  Ranker copy(*model_, candidates_);
  copy.exclusion_mask_ = exclusion_mask_;
  return copy;
}

size_t Ranker::get_contexts_per_task() const {
  // Item counts that take about 1 ms to rank.
  size_t items = has_item_entries() ? 1U << 15U : 1U << 18U;
  if (model_->info().kind == EDGEFM_KIND_DEEPFM) items = 1U << 11U;
  const size_t count = items / std::max(item_count(), 1U) + 1;
  return candidates_->slice_item_count != 0 ? std::max(count, kGroupSize) : count;
}

uint32_t Ranker::item_count() const { return candidates_->count; }

std::string Ranker::item_id(uint32_t index) const { return candidates_->get_id(index); }

ItemIdType Ranker::get_item_id_type() const { return candidates_->id_type; }

const std::vector<uint16_t>& Ranker::item_fields() const { return candidates_->fields; }

bool Ranker::has_item_entries() const { return candidates_->items != nullptr; }

std::optional<uint32_t> Ranker::find_item(std::string_view id) const {
  if (const std::optional<uint32_t> index = candidates_->find_exact_id(id)) return index;
  // "25.0" is the id 25. Among text ids, "007" is not the id "7".
  if (candidates_->id_type == ItemIdType::kText && io::has_leading_zero(id)) return std::nullopt;
  const std::optional<int64_t> integer = io::parse_integer(id);
  return integer ? candidates_->find_exact_id(std::to_string(*integer)) : std::nullopt;
}

uint32_t Ranker::require_item(std::string_view id) const {
  const std::optional<uint32_t> index = find_item(id);
  if (!index) fail("no item of the catalogue has the id {}", quote_excerpt(id));
  return *index;
}

std::vector<uint32_t> Ranker::find_items_with_entry(uint16_t field,
                                                    std::span<const uint32_t> encoded_ids) const {
  std::vector<uint32_t> indices;
  for (uint32_t index = 0; index < candidates_->rows.size(); ++index) {
    const edgefm_row& row = candidates_->rows[index];
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      if (row.fields[entry] == field && std::ranges::binary_search(encoded_ids, row.ids[entry])) {
        indices.push_back(index);
      }
    }
  }
  return indices;
}

void Ranker::exclude(std::span<const uint32_t> indices) {
  for (const uint32_t index : indices) exclusion_mask_[index / 32] |= 1U << (index % 32);
}

edgefm_status Ranker::prepare(const edgefm_row& context, std::span<uint8_t> prepared) {
  context_entries_.clear();
  for (uint32_t i = 0; i < context.count; ++i) {
    const auto field = context.fields != nullptr ? context.fields[i] : static_cast<uint16_t>(i);
    if (std::ranges::binary_search(item_fields(), field)) continue;
    context_entries_.add_entry(field, context.ids[i],
                               context.values != nullptr ? context.values[i] : 1);
  }
  context_entries_.end_row();
  const edgefm_row row = omit_default_arrays(context_entries_[0], model_->info().field_count);
  return edgefm_prepare(model_->get(), &row, scratch_.data(), scratch_.size(), prepared.data(),
                        prepared.size());
}

const std::vector<edgefm_ranked>& Ranker::rank(const edgefm_row& context, uint32_t top,
                                               Output output, std::span<const uint32_t> excluded) {
  require_success(prepare(context, {context_.data(), context_.size()}));
  return rank_prepared(top, output, excluded);
}

void Ranker::rank_each(std::span<const RankedContext> contexts, uint32_t top, Output output,
                       const ResultVisitor& visit) {
  for (size_t first = 0; first < contexts.size(); first += kGroupSize) {
    const auto group = contexts.subspan(first, std::min(kGroupSize, contexts.size() - first));
    // A slice costs time for each excluded item, and each context holds its results until the end.
    const auto is_small = [&](const RankedContext& context) {
      return 16 * (context.excluded.size() + top) < candidates_->slice_item_count;
    };
    if (group.size() > 1 && std::ranges::all_of(group, is_small) &&
        try_rank_in_slices(group, top, output, visit))
      continue;
    for (const RankedContext& context : group)
      visit(rank(context.row, top, output, context.excluded));
  }
}

// Visits nothing, and returns false, if the runtime refuses a context.
bool Ranker::try_rank_in_slices(std::span<const RankedContext> contexts, uint32_t top,
                                Output output, const ResultVisitor& visit) {
  top = std::min(top, item_count());
  const size_t context_size = context_.size();
  AlignedBytes prepared(contexts.size() * context_size);
  std::vector<edgefm_ranked> best(contexts.size() * top);
  std::vector<edgefm_ranking> rankings(contexts.size(), make_request(top));
  for (size_t i = 0; i < contexts.size(); ++i) {
    if (prepare(contexts[i].row, {prepared.data() + i * context_size, context_size}) != EDGEFM_OK)
      return false;
    rankings[i].best = best.data() + i * top;
    rankings[i].raw = output == Output::kRaw ? 1 : 0;
  }
  while (rankings.front().done == 0) {
    for (size_t i = 0; i < contexts.size(); ++i) {
      const ScopedExclusions exclusions(*this, contexts[i].excluded);
      if (edgefm_rank_slice(model_->get(), prepared.data() + i * context_size, context_size,
                            scratch_.data(), scratch_.size(), candidates_->slice_item_count,
                            &rankings[i]) != EDGEFM_OK) {
        return false;
      }
    }
  }
  for (const edgefm_ranking& ranking : rankings) visit({ranking.best, ranking.count});
  return true;
}

const std::vector<edgefm_ranked>& Ranker::rank_for_new_user(const std::vector<float>& user,
                                                            uint32_t top, Output output,
                                                            std::span<const uint32_t> excluded) {
  require_success(edgefm_prepare_new_user(model_->get(), user.data(), user.size(), context_.data(),
                                          context_.size()));
  return rank_prepared(top, output, excluded);
}

const std::vector<edgefm_ranked>& Ranker::rank_prepared(uint32_t top, Output output,
                                                        std::span<const uint32_t> excluded) {
  const ScopedExclusions exclusions(*this, excluded);
  top = std::min(top, item_count());
  has_item_entries() ? rank_rows(top, output) : rank_catalogue(top, output);
  return best_;
}

const std::vector<edgefm_ranked>& Ranker::rank_similar(uint32_t index, uint32_t top,
                                                       std::span<const uint32_t> excluded) {
  if (has_item_entries()) fail("similar items need a stored catalogue");
  const ScopedExclusions exclusions(*this, excluded);
  edgefm_ranking ranking = make_request(std::min(top, item_count()));
  require_success(edgefm_rank_similar(model_->get(), index, &ranking));
  best_.resize(ranking.count);
  return best_;
}

edgefm_ranking Ranker::make_request(uint32_t top) {
  best_.resize(top);
  edgefm_ranking ranking{};
  ranking.best = best_.data();
  ranking.capacity = top;
  ranking.excluded = exclusion_mask_.data();
  ranking.excluded_words = static_cast<uint32_t>(exclusion_mask_.size());
  return ranking;
}

void Ranker::rank_catalogue(uint32_t top, Output output) {
  edgefm_ranking ranking = make_request(top);
  ranking.raw = output == Output::kRaw ? 1 : 0;
  require_success(edgefm_rank(model_->get(), context_.data(), context_.size(), scratch_.data(),
                              scratch_.size(), &ranking));
  best_.resize(ranking.count);
}

void Ranker::rank_rows(uint32_t top, Output output) {
  best_.clear();  // a heap with the lowest-ranked item at the front
  std::array<float, 1024> scores;
  for (uint32_t first = 0; top != 0 && first < item_count(); first += scores.size()) {
    const uint32_t count = std::min<uint32_t>(scores.size(), item_count() - first);
    require_success(edgefm_score_candidates(model_->get(), context_.data(), context_.size(),
                                            &candidates_->rows[first], count, scratch_.data(),
                                            scratch_.size(), scores.data()));
    for (uint32_t i = first; i < first + count; ++i) {
      const float score = scores[i - first];
      if (best_.size() == top && score <= best_.front().score) continue;
      if (is_excluded(i)) continue;
      if (best_.size() == top) {
        std::pop_heap(best_.begin(), best_.end(), ranks_above);
        best_.pop_back();
      }
      best_.push_back({i, i, score});
      std::push_heap(best_.begin(), best_.end(), ranks_above);
    }
  }
  std::sort_heap(best_.begin(), best_.end(), ranks_above);
  if (output == Output::kRaw) return;
  for (edgefm_ranked& item : best_) {
    require_success(edgefm_predict_from_raw(model_->get(), item.score, &item.score));
  }
}

}  // namespace edgefm::inference
