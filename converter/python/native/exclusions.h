// The items that `Model.rank` excludes, for all contexts and for each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "features/exclusions.h"
#include "native/column_storage.h"
#include "native/model.h"

namespace edgefm::python {

// `source_object` is a path or a mapping of columns.
void read_excluded_pairs(nb::handle source_object, const io::RatingColumnNames& names,
                         features::ExcludedPairs& pairs);

class Exclusions {
 public:
  // The model and the ranker must outlive it.
  Exclusions(const Model& model, const inference::Ranker& ranker)
      : model_(&model), ranker_(&ranker) {}

  // An id, a collection of ids, or a collection of ids for each context.
  void set_ids(nb::handle ids);
  // A CSR matrix with a row for each context, whose column indices are item ids.
  void set_sparse_rows(const Vector<int64_t>& offsets, nb::handle column_indices, size_t width);
  // `pairs` is a path or a mapping of columns, and `contexts` a mapping of columns.
  void add_pairs(nb::handle pairs, nb::handle contexts, nb::handle options);
  // Two columns of equal length. `user_column` may be empty.
  void add_user_items(nb::handle users, nb::handle items, const std::string& user_column,
                      nb::handle contexts, nb::handle options);

  // Fails unless there is an exclusion for each context, or none.
  void check_context_count(size_t context_count) const;
  const std::vector<uint32_t>& get_shared_indices() const { return shared_indices_; }
  // Replaces `indices` with the context's own exclusions. Thread-safe, and needs no GIL.
  void find_context_indices(size_t context, std::vector<uint32_t>& indices,
                            features::UnmatchedIds& unmatched) const;

  void add_unmatched(const features::UnmatchedIds& unmatched) { unmatched_.add(unmatched); }
  // Warnings about the exclusions that had no effect.
  std::string describe_unmatched() const { return unmatched_.describe("exclude") + pair_notes_; }

 private:
  struct UserExclusions {
    features::ExcludedPairs pairs;
    // Null for a user without pairs.
    std::vector<const std::vector<uint32_t>*> items_by_context{};
    bool has_one_user = false;  // the contexts' user is a scalar, so one element stands for all
  };

  void match_users(UserExclusions& exclusions, nb::handle contexts,
                   const io::RatingColumnNames& names);

  const Model* model_;
  const inference::Ranker* ranker_;
  ColumnStorage storage_;
  std::vector<uint32_t> shared_indices_;
  std::optional<io::TableColumn> context_ids_;
  bool is_sparse_ = false;
  std::deque<UserExclusions> user_exclusions_;
  features::UnmatchedIds unmatched_;
  std::string pair_notes_;
};

}  // namespace edgefm::python
