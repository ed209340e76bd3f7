#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace edgefm::model {

// Row-major floats. Plain storage, so that only the files that do algebra compile Eigen.
struct Matrix {
  uint32_t rows = 0;
  uint32_t cols = 0;
  std::vector<float> values;

  Matrix() = default;
  Matrix(uint32_t row_count, uint32_t col_count)
      : rows(row_count), cols(col_count), values(size_t{row_count} * col_count) {}

  float* row(size_t index) { return values.data() + index * cols; }
  const float* row(size_t index) const { return values.data() + index * cols; }
};

}  // namespace edgefm::model
