// Selects sample rows that show the effect of one table row on the scores.
#pragma once

#include <cstdint>
#include <vector>

#include "model/row_batch.h"
#include "serialize/image.h"

namespace edgefm::convert {

class RowProbes {
 public:
  // `sample` must outlive this. Fields that share a table in `packed` count as one.
  RowProbes(const serialize::Image& packed, const model::RowBatch& sample);

  // The number of entries with this id.
  size_t count_entries(uint32_t field, uint32_t id) const;

  // Up to `max_count` rows with this id: those of the sample, or else those with the nearest ids of
  // the field, which it replaces. Empty if the sample has no entry in the field.
  model::RowBatch select_rows(uint32_t field, uint32_t id, size_t max_count) const;

 private:
  struct Entry {
    uint32_t table_offset;
    uint32_t id;
    uint32_t row_index;
    uint32_t index;  // within the row

    auto operator<=>(const Entry&) const = default;
  };

  // The index of the first entry that is not before this table and id.
  size_t find_entry(uint64_t table_offset, uint64_t id) const;

  const model::RowBatch* sample_;
  std::vector<uint32_t> table_offsets_;  // by field
  std::vector<Entry> entries_;           // ascending
};

}  // namespace edgefm::convert
