// Encodes the rows of a column table in blocks, by the rules that files follow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/field_columns.h"
#include "features/row_encoder.h"
#include "io/column_table.h"

namespace edgefm::features {

// The model and the table must outlive it. Threads may share one. It reads only the columns that
// `fields` lists, so the table's others may be empty.
class TableEncoder {
 public:
  // With `encoded`, values are ids and scaled numbers, so vocabularies and scaling do not apply.
  TableEncoder(const inference::LoadedModel& model, const io::Table& table,
               std::vector<FieldColumns> fields, bool encoded);

  // Replaces `rows` with `row_count` rows from `first_row`, and adds to `unknown`. Throws a
  // ValueError whose row() counts from `first_row`. `texts` is as for RowEncoder::start.
  void encode_rows(size_t first_row, size_t row_count, model::RowBatch& rows,
                   UnknownCounts& unknown, inference::EntryTexts* texts = nullptr) const;

  // The fast path, for a model whose fields are all categories: replaces `ids` with one id for
  // each field of each row. Returns false if some value needs encode_rows().
  bool encode_one_hot(size_t first_row, size_t row_count, std::vector<uint32_t>& ids) const;

 private:
  void cache_dictionary_ids();
  bool holds_scalar_categories(size_t index) const;
  bool find_ids(size_t index, size_t first_row, size_t row_count, uint32_t* ids) const;

  const io::Table* table_;
  std::vector<FieldColumns> fields_;
  bool encoded_;
  RowEncoder encoder_;  // copied for each block
  // By index into the fields: the id of each dictionary value; empty if they are not cached.
  std::vector<std::vector<uint32_t>> dictionary_ids_;
  bool is_one_hot_;
};

}  // namespace edgefm::features
