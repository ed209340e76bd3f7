#include "native/imported_table.h"

#include <algorithm>
#include <utility>

namespace edgefm::python {

ImportedTable::ImportedTable(nb::handle columns, std::string name, ColumnStorage& storage,
                             const io::TextFormat& text_format)
    : table{.name = std::move(name), .text_format = text_format},
      columns_(nb::borrow(columns)),
      storage_(&storage) {
  keys_.reserve(nb::len(columns));
  table.columns.reserve(keys_.capacity());
  for (const nb::handle key : columns) {
    keys_.push_back(nb::borrow(key));
    const nb::str text = PyUnicode_Check(key.ptr()) ? nb::borrow<nb::str>(key) : nb::str(key);
    if (!nb::try_cast(text, table.columns.emplace_back().name)) {
      fail("the column name {} has a surrogate, which UTF-8 cannot encode", nb::repr(key).c_str());
    }
  }
  properties_.resize(keys_.size());
}

ColumnProperties ImportedTable::import_column(size_t index) {
  if (index >= keys_.size()) fail("{}: the table has no columns", table.name);
  if (properties_[index]) return *properties_[index];
  io::TableColumn& column = table.columns[index];
  const nb::object object = columns_[keys_[index]];
  ImportedColumn imported = python::import_column(object, *storage_, {column.name});
  imported.column.name = std::move(column.name);
  column = std::move(imported.column);
  return properties_[index].emplace(imported.properties);
}

io::TableLayout ImportedTable::sample_layout() {
  for (size_t index = 0; index < keys_.size(); ++index) {
    try {
      import_column(index);
    } catch (const Error&) {
      continue;  // the error recurs if the column is selected
    }
  }
  return io::get_layout(table);
}

void ImportedTable::fill_remaining_columns() {
  size_t row_count = 0;
  for (const io::TableColumn& column : table.columns) {
    row_count = std::max(row_count, column.size());
  }
  for (size_t index = 0; index < keys_.size(); ++index) {
    if (properties_[index]) continue;
    table.columns[index].values = storage_->retain_values({io::Value()});
    broadcast_scalar(table.columns[index], row_count);
  }
}

io::TableLayout ImportedTable::make_layout() const {
  std::vector<std::string> names;
  for (const io::TableColumn& column : table.columns) names.push_back(column.name);
  return io::make_layout(table.name, std::move(names));
}

void broadcast_scalar(io::TableColumn& column, size_t row_count) {
  column.row_count = column.values.size = row_count;
  column.values.stride = 0;
}

}  // namespace edgefm::python
