#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "features/unknown_counts.h"
#include "inference/entry_texts.h"
#include "model/row_batch.h"

namespace edgefm::features {

// How a file's label column is read.
enum class Labels : uint8_t {
  kIgnored,
  kOptional,  // read if the file has them
  kRequired,
  kKeys,      // required, and kept as text in RowChunk::keys: the column holds item ids
  kUserKeys,  // likewise for ranking's contexts, whose key is the user's id
};

inline bool reads_keys(Labels labels) {
  return labels == Labels::kKeys || labels == Labels::kUserKeys;
}

// Consecutive rows of a file.
struct RowChunk {
  model::RowBatch rows;
  std::vector<uint64_t> lines;    // where each row starts
  std::vector<std::string> keys;  // one for each row, if reads_keys()
  inference::EntryTexts texts;    // if RowOptions::records_texts, for a table of raw values
  UnknownCounts unknown;

  void clear() {
    rows.clear();
    lines.clear();
    keys.clear();
    texts.clear();
    unknown = {};
  }
};

inline void append_rows(const model::RowBatch& rows, model::RowBatch& all) {
  for (const size_t end : rows.ends) all.ends.push_back(all.ids.size() + end);
  all.ids.append_range(rows.ids);
  all.values.append_range(rows.values);
  all.fields.append_range(rows.fields);
  all.labels.append_range(rows.labels);
}

}  // namespace edgefm::features
