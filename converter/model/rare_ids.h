// Merges or drops rarely used ids to reduce the model's size.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::model {

enum class RareIds : uint8_t { kMerge, kDrop };

// How often each row of each table is read. The model must outlive it.
class IdCounts {
 public:
  explicit IdCounts(const FloatModel& model);

  void add(const RowBatch& rows);
  uint64_t row_count() const { return row_count_; }
  const std::vector<uint32_t>& get_table_counts(size_t table) const { return counts_[table]; }

 private:
  const FloatModel* model_;
  std::vector<std::vector<uint32_t>> counts_;
  uint64_t row_count_ = 0;
};

// Makes the rare rows of each table equal, so that compaction stores them once. Rows with a role,
// such as a field's unknown row, stay. Returns a note for the user.
std::string pool_rare_ids(FloatModel& model, const IdCounts& counts, uint32_t min_count,
                          RareIds policy);

// `rows` as a model with pooled rare ids would read them had each been left out of `counts`: an id
// seen exactly `min_count` times becomes a rare id. New rows drift as these do.
RowBatch hold_out_rows(const FloatModel& model, const IdCounts& counts, uint32_t min_count,
                       RowBatch rows);

// The number of rows that a compacted table stores. May overestimate unless most rows are equal.
uint32_t count_compacted_rows(const Matrix& table);

}  // namespace edgefm::model
