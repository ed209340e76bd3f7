// The columns of a training table that are not features: the label and the sample weights.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "features/dictionary_column.h"
#include "trainers/fm/labels.h"
#include "trainers/fm/options.h"

namespace edgefm::fm {

// By row.
std::vector<float> read_row_labels(const features::DictionaryColumn& cells);

// The cells must outlive the result.
RowErrorHandler make_error_handler(const features::DictionaryColumn& cells);

// The column that `name` names. If `name` is empty: the one column that is named like
// "sample_weight" and is not `is_assigned`, if there is one.
std::optional<size_t> find_weight_column(const io::TableLayout& layout, std::string_view name,
                                         const std::vector<bool>& is_assigned);

// By row, scaled so that the positive ones have a mean of 1. Fails at a missing or negative one.
std::vector<float> read_sample_weights(const features::DictionaryColumn& cells);

// Whether the column is another label, which rows to score will lack: it is named "label", or it
// is named like a label and is a function of `labels`, or they are one of it.
bool is_second_label(const features::DictionaryColumn& cells, std::string_view label_name,
                     std::span<const float> labels);

}  // namespace edgefm::fm
