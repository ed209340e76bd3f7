#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace edgefm::rfgf {

// A sparse matrix, row by row: ratings, or the values of features.
struct SparseRows {
  struct Cell {
    uint32_t column = 0;
    float value = 0;
  };
  struct Row {
    const Cell* first;
    const Cell* last;

    const Cell* begin() const { return first; }
    const Cell* end() const { return last; }
    size_t size() const { return static_cast<size_t>(last - first); }
    bool empty() const { return first == last; }
  };

  uint32_t column_count = 0;
  std::vector<size_t> starts{0};  // of each row, and then the end
  std::vector<Cell> cells;

  uint32_t row_count() const { return static_cast<uint32_t>(starts.size() - 1); }
  Row operator[](size_t row) const {
    return {cells.data() + starts[row], cells.data() + starts[row + 1]};
  }
  void end_row() { starts.push_back(cells.size()); }

  // Its rows are sorted by column, with repeats in their present order.
  SparseRows transposed() const;
};

struct Rating {
  uint32_t user = 0;
  uint32_t item = 0;
  float value = 0;
};

// One row per user, sorted by item. Of repeated ratings of an item, the last is kept.
SparseRows group_ratings_by_user(const std::vector<Rating>& ratings, uint32_t user_count,
                                 uint32_t item_count);

}  // namespace edgefm::rfgf
