#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "edgefm/score.h"

namespace edgefm::model {

// Encoded rows, stored end to end.
struct RowBatch {
  std::vector<uint32_t> ids;
  std::vector<float> values;
  std::vector<uint16_t> fields;
  std::vector<size_t> ends;   // one past each row's last entry
  std::vector<float> labels;  // one for each row, or empty

  size_t size() const { return ends.size(); }
  bool empty() const { return ends.empty(); }

  void add_entry(uint16_t field, uint32_t id, float value) {
    fields.push_back(field);
    ids.push_back(id);
    values.push_back(value);
  }
  void end_row() { ends.push_back(ids.size()); }

  void add_row(const edgefm_row& row) {
    for (uint32_t i = 0; i < row.count; ++i) {
      add_entry(row.fields != nullptr ? row.fields[i] : static_cast<uint16_t>(i), row.ids[i],
                row.values != nullptr ? row.values[i] : 1.0F);
    }
    end_row();
  }

  void clear() {
    ids.clear();
    values.clear();
    fields.clear();
    ends.clear();
    labels.clear();
  }

  // Valid until the batch changes. `values` and `fields` are explicit arrays.
  edgefm_row operator[](size_t index) const {
    const size_t begin = index == 0 ? 0 : ends[index - 1];
    return {ids.data() + begin, values.data() + begin, fields.data() + begin,
            static_cast<uint32_t>(ends[index] - begin)};
  }
};

}  // namespace edgefm::model
