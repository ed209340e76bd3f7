// Turns a few rows of a sparse matrix, or of a dense matrix with global ids, into entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "native/model.h"
#include "native/plain_sparse.h"

namespace edgefm::python {

// Reused from call to call, so that a call allocates nothing. The model must outlive it.
class PlainEntries {
 public:
  explicit PlainEntries(const Model& model);

  bool is_sparse_matrix(PyObject* rows) { return sparse_reader_.check_type(rows); }

  // Both replace `block.views`, which then point only into `block`, and add to `block.unknown`.
  // They return false for any input that needs the general path. `fields` is the argument of
  // `predict`.
  bool read_sparse_rows(PyObject* rows, PyObject* fields, Block& block);
  bool read_dense_rows(PyObject* rows, PyObject* fields, Block& block);

 private:
  bool split_one_hot_columns(size_t column_count, model::RowBatch& entries) const;
  bool assign_fields(PyObject* fields, size_t column_count, Block& block) const;

  const Model* model_;
  std::vector<size_t> field_offsets_;  // the first one-hot column of each field, and the end
  PlainSparseReader sparse_reader_;
  std::vector<PyObject*> cells_;
};

}  // namespace edgefm::python
