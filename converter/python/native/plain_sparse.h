// Copies a small SciPy matrix in CSR, CSC or COO format, without SciPy's conversions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/row_batch.h"
#include "native/plain_array.h"

namespace edgefm::python {

// Reused from call to call, so that a call allocates nothing.
class PlainSparseReader {
 public:
  PlainSparseReader();

  // Whether `object` has exactly one of the supported types. May run Python code.
  bool check_type(PyObject* object);

  // For the object of the last successful check_type(). Replaces the ids, values and ends of
  // `entries`: ids are column indices, ascending in each row. Returns the column count, or nullopt
  // for any matrix that needs the general path. May run Python code.
  std::optional<size_t> copy_entries(PyObject* matrix, model::RowBatch& entries);

 private:
  enum class Format : uint8_t { kCsr, kCsc, kCoo };
  struct Triplet {
    int64_t row;
    int64_t column;
    float value;
  };
  // The indices and shape of a matrix in any format.
  struct Arrays {
    io::ValueArray major;  // `indptr`, or COO's `row`
    io::ValueArray minor;  // `indices`, or COO's `col`
    size_t row_count;
    size_t column_count;
  };

  bool sort_entries(const Arrays& arrays, model::RowBatch& entries);

  nb::object type_;  // the last supported one
  Format format_ = Format::kCsr;
  // Interned attribute names.
  nb::object shape_name_;
  nb::object data_name_;
  nb::object major_name_;
  nb::object minor_name_;
  std::vector<Triplet> triplets_;
};

}  // namespace edgefm::python
