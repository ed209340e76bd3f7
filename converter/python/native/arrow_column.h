// Columns of objects that implement the Arrow PyCapsule interface, such as pyarrow's and polars's.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "io/column_table.h"
#include "native/arrow_abi.h"
#include "native/column_storage.h"

namespace edgefm::python {

class ArrowColumn {
 public:
  // A range of one array's logical indices.
  struct Chunk {
    const ArrowArray* array;
    size_t first;
    size_t count;
  };

  // Calls `__arrow_c_stream__` or else `__arrow_c_array__`.
  explicit ArrowColumn(nb::handle exporter);

  // Splits a column of structs, which is how Arrow exports a table, into a dict of ArrowColumns.
  nb::dict split_fields() const;

  // Built-in values, with a list for each row of a list column and a datetime as text.
  nb::list convert_to_list() const;

  // Copies nothing if there is one chunk and its layout is one of a ValueArray.
  io::TableColumn import_column(ColumnStorage& storage) const;

 private:
  struct Exported;

  ArrowColumn() = default;

  std::shared_ptr<const Exported> exported_;
  const ArrowSchema* schema_ = nullptr;
  std::vector<Chunk> chunks_;
};

}  // namespace edgefm::python
