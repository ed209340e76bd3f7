#include "trainers/rfgf/sparse_rows.h"

#include <numeric>

namespace edgefm::rfgf {
namespace {

// A stable counting sort. `for_each` calls its argument with each cell's row and the cell.
template <typename ForEach>
SparseRows group_by_row(uint32_t row_count, uint32_t column_count, const ForEach& for_each) {
  SparseRows result;
  result.column_count = column_count;
  result.starts.assign(size_t{row_count} + 1, 0);
  for_each([&](uint32_t row, SparseRows::Cell) { ++result.starts[row + 1]; });
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  result.cells.resize(result.starts.back());
  std::vector<size_t> next = result.starts;
  for_each([&](uint32_t row, SparseRows::Cell cell) { result.cells[next[row]++] = cell; });
  return result;
}

}  // namespace

SparseRows SparseRows::transposed() const {
  return group_by_row(column_count, row_count(), [&](const auto& visit) {
    for (uint32_t row = 0; row < row_count(); ++row) {
      for (const Cell& cell : (*this)[row]) visit(cell.column, {row, cell.value});
    }
  });
}

SparseRows group_ratings_by_user(const std::vector<Rating>& ratings, uint32_t user_count,
                                 uint32_t item_count) {
  const auto for_each = [&](const auto& visit) {
    for (const Rating& rating : ratings) visit(rating.item, {rating.user, rating.value});
  };
  const SparseRows sorted = group_by_row(item_count, user_count, for_each).transposed();
  SparseRows result;
  result.column_count = item_count;
  result.cells.reserve(sorted.cells.size());
  for (uint32_t user = 0; user < user_count; ++user) {
    const SparseRows::Row row = sorted[user];
    for (const SparseRows::Cell* cell = row.begin(); cell != row.end(); ++cell) {
      if (cell + 1 == row.end() || cell[1].column != cell->column) result.cells.push_back(*cell);
    }
    result.end_row();
  }
  return result;
}

}  // namespace edgefm::rfgf
