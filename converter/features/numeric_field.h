// Learns the scaling or the buckets of a column of numbers.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "features/dictionary_column.h"
#include "features/learned_field.h"

namespace edgefm::features {

// A column's numbers, or numbers derived from its cells.
struct NumericColumn {
  const DictionaryColumn* cells;
  std::vector<double> values;  // by code; NaN if missing

  // Returns each row's value.
  std::vector<double> expand_values() const;
  // Returns the value of each row that has one, in ascending order.
  std::vector<double> sort_values() const;
};

// A cell that is not a number counts as missing.
NumericColumn get_numbers(const DictionaryColumn& cells);
// The numbers, or for datetimes the seconds since 1970. Fails at any other cell.
NumericColumn read_numeric_column(const DictionaryColumn& cells);

// As Encoder::log_transform: sign(v) * log1p(|v|).
double apply_log_transform(double value);

// Standardizes the values, and clips them to their range. The column has at least one.
LearnedField learn_dense_field(const NumericColumn& column, bool log_transform);

// The edges of up to `bucket_count` ranges that hold similar numbers of values.
std::vector<double> find_quantile_edges(std::span<const double> sorted, size_t bucket_count);

// With a positive `period`, the buckets divide the value modulo the period.
LearnedField learn_buckets(const NumericColumn& column, std::vector<double> edges,
                           double period = 0);

}  // namespace edgefm::features
