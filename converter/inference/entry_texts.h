// The input's text for the entries of encoded rows, since a model may not store it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "model/row_batch.h"

namespace edgefm::inference {

// An element for each entry of a RowBatch, or none at all. An element is empty unless its entry
// comes from a known value of a field that takes text.
using EntryTexts = std::vector<std::string>;

inline std::span<const std::string> get_row_texts(const EntryTexts& texts,
                                                  const model::RowBatch& rows, size_t row) {
  if (texts.empty()) return {};
  return {texts.data() + (row == 0 ? 0 : rows.ends[row - 1]), texts.data() + rows.ends[row]};
}

}  // namespace edgefm::inference
