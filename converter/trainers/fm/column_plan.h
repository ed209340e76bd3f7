// Turns the columns of a training table into fields.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "features/learned_field.h"
#include "features/roles.h"
#include "trainers/fm/training_set.h"

namespace edgefm::fm {

// The role and the encoder of one column.
struct ColumnPlan {
  std::optional<features::Role> requested_role;
  std::string description;  // for the log; empty until decided
  // For a column that becomes a field. A datetime has cells before it has a field.
  std::optional<features::DictionaryColumn> cells;
  std::optional<features::LearnedField> learned;
  size_t initial_field = 0;  // in a warm start, which orders the fields by this
};

std::string describe_role(const features::RoleChoice& choice,
                          const std::optional<features::LearnedField>& learned);

// Learns the column's field, unless its role is kIgnore or kDatetime.
void apply_role(features::DictionaryColumn cells, const features::RoleChoice& choice,
                uint32_t min_count, ColumnPlan& plan);

// For a warm start: gives each of `fields` the column of its name. Columns that have no field and
// no description yet are ignored. Fails if a field has no column, or a requested role differs.
void plan_initial_fields(const io::Table& table, const io::TableLayout& layout,
                         std::span<const model::Field> fields, uint32_t min_count,
                         std::vector<ColumnPlan>& plans);

void log_column_plans(const io::TableLayout& header, std::span<const ColumnPlan> plans,
                      const TrainOptions& options);

// Points into a ColumnPlan.
struct UsedColumn {
  const features::DictionaryColumn* cells;
  const model::RowBatch* entries;  // by code
  uint32_t first_feature;
  uint16_t field;
};

// Appends a field to `set`, and numbers its features. Returns the first of them.
uint32_t add_field(model::Field field, TrainingSet& set);

// Moves the learned fields to `set`, and numbers their features.
std::vector<UsedColumn> add_fields(std::vector<ColumnPlan>& plans, TrainingSet& set);

// Appends the entries of the table's row `row` to the open row of `rows`.
void append_column_entries(std::span<const UsedColumn> columns, size_t row, model::RowBatch& rows);

}  // namespace edgefm::fm
