// Resolves the ids of excluded items to their indices in a Ranker.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "inference/ranker.h"
#include "io/column_table.h"
#include "io/rating_columns.h"

namespace edgefm::features {

// Returns the same key for 25, "25" and "25.0". "025", "+25" and "25E1" stay distinct.
std::string format_user_key(const io::Value& user);

// Counts the excluded ids that no item has.
struct UnmatchedIds {
  uint64_t count = 0;
  std::string first_id;

  // `later` must come from later rows.
  void add(const UnmatchedIds& later);
  // Returns a warning line that starts with `source`, or "" if the count is 0.
  std::string describe(std::string_view source) const;
};

// Appends the index of the item with this id to `indices`, or else counts the id in `unmatched`.
// A missing id is padding, and is skipped. Throws an Error for a float that may be rounded.
void append_item_index(const inference::Ranker& ranker, const io::Value& id,
                       std::vector<uint32_t>& indices, UnmatchedIds& unmatched);

// Excludes the items with these ids from all of the ranker's later results.
UnmatchedIds exclude_ids(inference::Ranker& ranker, std::span<const std::string> ids);

// The items to exclude for each user: 4 bytes for each pair. Users are matched by their raw ids,
// since unknown, rare and hashed users share encoded ids.
class ExcludedPairs {
 public:
  // The model and the ranker must outlive it.
  ExcludedPairs(const inference::LoadedModel& model, const inference::Ranker& ranker)
      : model_(&model), ranker_(&ranker) {}

  // A row has a user and an item or a list of items. Call one of these, once.
  void read_file(const std::string& path, const io::RatingColumnNames& names);
  void read_table(const io::Table& table, size_t user_column, size_t item_column);

  // The indices of the user's and the item's columns in a table of pairs.
  std::pair<size_t, size_t> find_columns(const io::TableLayout& layout,
                                         const io::RatingColumnNames& names) const;
  // Returns `names` adapted for the contexts table, whose user column may have the pairs' column
  // name.
  io::RatingColumnNames get_context_column_names(io::RatingColumnNames names) const;

  // Thread-safe. Null if the user has no pairs.
  const std::vector<uint32_t>* find_items(const io::Value& user) const;

  // By item index: the number of pairs that have the item.
  std::vector<uint64_t> count_item_pairs() const;

  // Returns warnings about pairs that had no effect. `matched_context_count` is the number of
  // contexts that had pairs.
  std::string describe_unmatched(uint64_t context_count, uint64_t matched_context_count) const;

 private:
  void add_pair(const io::Value& user, std::span<const io::Value> items);

  const inference::LoadedModel* model_;
  const inference::Ranker* ranker_;
  std::string source_;
  std::string user_column_name_;
  std::unordered_map<std::string, std::vector<uint32_t>> items_by_user_;
  UnmatchedIds unmatched_;
};

}  // namespace edgefm::features
