// Top-k ranking of items for a context, using the runtime.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inference/loaded_model.h"
#include "model/catalogue.h"

namespace edgefm::inference {

// The narrowest type that holds every item id without changing its spelling.
enum class ItemIdType : uint8_t { kInt64, kUint64, kText };

// Throws unless the model has a catalogue, from which similar items are taken.
void require_catalogue(const LoadedModel& model);

struct RankedContext {
  edgefm_row row;
  std::span<const uint32_t> excluded;  // item indices
};

using ResultVisitor = std::function<void(std::span<const edgefm_ranked> best)>;

// One for each thread. The model and the items must outlive it.
class Ranker {
 public:
  // Ranks `items` or, if that is null, the model's catalogue. Throws if there is neither.
  explicit Ranker(const LoadedModel& model, const model::Catalogue* items = nullptr);

  // A ranker of the same items with the same exclusions. Like every const member, it is
  // thread-safe.
  Ranker fork() const;
  // The number of contexts in one task of a parallel loop.
  size_t get_contexts_per_task() const;

  uint32_t item_count() const;
  std::string item_id(uint32_t index) const;
  ItemIdType get_item_id_type() const;
  // With per-field ids, ascending. An item replaces a context's entries in these fields.
  const std::vector<uint16_t>& item_fields() const;

  // The index of the item with this id.
  std::optional<uint32_t> find_item(std::string_view id) const;
  // The indices of the items that have one of the ascending `encoded_ids` in `field`. Empty for a
  // stored catalogue, which has no entries.
  std::vector<uint32_t> find_items_with_entry(uint16_t field,
                                              std::span<const uint32_t> encoded_ids) const;
  bool has_item_entries() const;

  // Excludes the items with these indices from all later results.
  void exclude(std::span<const uint32_t> indices);

  // Best first, and valid until the next call. Of each result, use `index` and `score`. There are
  // fewer than `top` if too few items remain. The item indices in `excluded` apply to this call
  // only. If the runtime refuses the context, throws an Error that does not name its row.
  const std::vector<edgefm_ranked>& rank(const edgefm_row& context, uint32_t top,
                                         Output output = Output::kPrediction,
                                         std::span<const uint32_t> excluded = {});
  // Passes the results of `rank` for each context to `visit`, in order. The contexts share each
  // load of a large catalogue. If one is refused, all earlier ones have been visited.
  void rank_each(std::span<const RankedContext> contexts, uint32_t top, Output output,
                 const ResultVisitor& visit);
  // For the vector of a new RFGF user.
  const std::vector<edgefm_ranked>& rank_for_new_user(const std::vector<float>& user, uint32_t top,
                                                      Output output = Output::kPrediction,
                                                      std::span<const uint32_t> excluded = {});
  // The other items by their cosine with item `index`. Throws without a stored catalogue.
  const std::vector<edgefm_ranked>& rank_similar(uint32_t index, uint32_t top,
                                                 std::span<const uint32_t> excluded = {});
  // Throws if no item has this id.
  uint32_t require_item(std::string_view id) const;

 private:
  struct CandidateSet;
  class ScopedExclusions;

  Ranker(const LoadedModel& model, std::shared_ptr<const CandidateSet> candidates);

  bool is_excluded(uint32_t index) const {
    return (exclusion_mask_[index / 32] >> (index % 32) & 1U) != 0;
  }
  edgefm_status prepare(const edgefm_row& context, std::span<uint8_t> prepared);
  bool try_rank_in_slices(std::span<const RankedContext> contexts, uint32_t top, Output output,
                          const ResultVisitor& visit);
  const std::vector<edgefm_ranked>& rank_prepared(uint32_t top, Output output,
                                                  std::span<const uint32_t> excluded);
  edgefm_ranking make_request(uint32_t top);
  void rank_catalogue(uint32_t top, Output output);
  void rank_rows(uint32_t top, Output output);

  const LoadedModel* model_;
  std::shared_ptr<const CandidateSet> candidates_;
  std::vector<uint32_t> exclusion_mask_;
  AlignedBytes context_;
  AlignedBytes scratch_;
  model::RowBatch context_entries_;
  std::vector<edgefm_ranked> best_;
};

}  // namespace edgefm::inference
