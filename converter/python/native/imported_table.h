// A Python mapping from names to columns, as a column table.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/table_layout.h"
#include "native/column_import.h"

namespace edgefm::python {

// A column is empty until it is imported, so an unused column may have any type.
class ImportedTable {
 public:
  // `storage` must outlive the table and all copies of its columns.
  ImportedTable(nb::handle columns, std::string name, ColumnStorage& storage,
                const io::TextFormat& text_format = {});

  // Stores the column in `table`, unless it is there already.
  ColumnProperties import_column(size_t index);
  // Imports the columns that have a supported type, and samples their values.
  io::TableLayout sample_layout();
  // Fills the columns that are not imported with as many nulls as the others have rows.
  void fill_remaining_columns();
  // Returns a layout with the column names and no samples.
  io::TableLayout make_layout() const;
  nb::handle get_key(size_t index) const { return keys_.at(index); }

  io::Table table;

 private:
  nb::object columns_;
  std::vector<nb::object> keys_;
  std::vector<std::optional<ColumnProperties>> properties_;  // of the imported columns
  ColumnStorage* storage_;
};

// Broadcasts a column with one scalar to `row_count` rows.
void broadcast_scalar(io::TableColumn& column, size_t row_count);

}  // namespace edgefm::python
