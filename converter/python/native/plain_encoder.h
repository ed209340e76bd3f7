// Encodes a PlainTable. RowEncoder and ValueReader apply every rule for a cell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "features/row_encoder.h"
#include "native/plain_table.h"

namespace edgefm::python {

// Reused from call to call, so that a call allocates nothing. The model must outlive it.
class PlainEncoder {
 public:
  // With `encoded`, values are ids and scaled numbers.
  PlainEncoder(const Model& model, bool encoded);

  // Replaces `block.views`, which then point only into `block`, and adds to `block.unknown`.
  // Returns false or throws an Error for any table that needs the general path.
  bool encode_rows(const PlainTable& table, Block& block);

 private:
  // A range of `values_`.
  struct CellRange {
    size_t first;
    size_t count;
    bool is_list;
  };
  // Indices into `cells_` of one field's first row.
  struct FieldCellIndices {
    size_t values;
    size_t weights;
    size_t length;
  };

  bool read_field(const PlainTable& table, size_t index, uint32_t* ids);
  bool find_known_ids(const PlainTable& table, const features::FieldColumns& field, uint32_t* ids);
  bool read_number_cells(const PlainTable& table, size_t column, size_t& first_cell);
  bool read_cells(const PlainTable& table, size_t column);
  bool append_items(PyObject* sequence);
  bool find_ids(features::ValueReader& reader, std::span<const CellRange> cells, uint32_t* ids,
                size_t stride);
  void encode_cells(const PlainTable& table, Block& block);

  const Model* model_;
  bool encoded_;
  features::RowEncoder encoder_;

  bool is_one_hot_ = false;
  std::vector<io::Value> values_;
  std::vector<CellRange> cells_;
  std::vector<FieldCellIndices> cell_indices_;  // by index into the table's fields
};

}  // namespace edgefm::python
