// Learns a column's vocabulary, scaling or buckets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "features/dictionary_column.h"
#include "features/label_association.h"
#include "features/role.h"
#include "model/float_model.h"
#include "model/row_batch.h"

namespace edgefm::features {

struct LearnedField {
  model::Field field;       // with its encoder, and no tables
  model::RowBatch entries;  // the encoded entries, one row per code of the column
  std::string summary;      // a description for the training log
};

// The role is neither kIgnore nor kDatetime. Values seen less often than `min_count` are unknown.
LearnedField learn_field(const DictionaryColumn& cells, Role role, uint32_t min_count);

// For a category or a list: fails at an id that a float has rounded. Unless `is_role_explicit`,
// also fails if two values differ only in letter case or Unicode form.
void check_categories(const DictionaryColumn& cells, Role role, bool is_role_explicit);

// Partitions the rows by their ids in a category field.
RowPartition partition_rows(const DictionaryColumn& cells, const LearnedField& learned);

[[noreturn]] void fail_without_values(const DictionaryColumn& cells);

}  // namespace edgefm::features
