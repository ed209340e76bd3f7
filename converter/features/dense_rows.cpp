#include "features/row_bindings.h"
#include "io/reserve_entries.h"

namespace edgefm::features {
namespace {

class DenseParser {
 public:
  DenseParser(const io::TableReader& table, std::optional<size_t> label_column, Labels labels)
      : row_(table.make_cursor()), label_column_(label_column), labels_(labels) {}

  void operator()(const io::TextBlock& block, RowChunk& chunk) {
    chunk.clear();
    model::RowBatch& rows = chunk.rows;
    for (row_.start(block); row_.next();) {
      size_t count = io::get_entry_count(rows);
      io::reserve_entries(rows, count + row_.get_cell_count());
      uint32_t id = 0;
      for (size_t column = 0; column < row_.get_cell_count(); ++column) {
        if (column == label_column_) continue;
        rows.ids[count] = id++;
        rows.values[count] = row_.label(column);  // a float, where true and false are 1 and 0
        rows.fields[count] = 0;
        count += rows.values[count] != 0 ? 1 : 0;
      }
      rows.ends.push_back(count);
      append_row_metadata(row_, label_column_, labels_, chunk);
    }
    io::trim_entries(rows);
  }

 private:
  io::TableCursor row_;
  std::optional<size_t> label_column_;
  Labels labels_;
};

}  // namespace

RowBinding bind_dense_rows(const inference::LoadedModel& model, const io::TableReader& table,
                           const RowOptions& options) {
  const io::TableLayout& layout = table.layout();
  const edgefm_info& info = model.info();
  if (info.field_count > 1) {
    fail("{}: this model has {} fields, so its rows must be \"label field:id:value ...\"",
         layout.file, info.field_count);
  }
  const size_t features = info.feature_count;
  std::optional<size_t> label_column;
  if (!layout.header.empty() || !options.label_column.empty()) {
    label_column = find_label_column(model, layout, options);
    if (!label_column && layout.column_count == features + 1) {
      layout.fail_at_header("one of these columns must be the label; name it with --label");
    }
  } else if (layout.column_count == features + 1) {
    label_column = 0;
  } else if (layout.column_count == features && layout.has_trailing_separator) {
    fail("{}: every row ends in an empty cell, so it is unclear whether the first is a label",
         layout.file);
  }
  if (const size_t columns = layout.column_count - (label_column ? 1 : 0); columns != features) {
    fail(
        "{}: this is a table of {} {}, but the model has {} features; give a number for each, "
        "or rows of \"label id:value ...\"",
        layout.file, columns, columns == 1 ? "column" : "columns", features);
  }
  if (!label_column && (options.labels == Labels::kRequired || reads_keys(options.labels))) {
    fail("{}: the rows have a column for each of the model's features, and none for a label",
         layout.file);
  }
  return {DenseParser(table, label_column, options.labels),
          label_column && options.labels != Labels::kIgnored};
}

}  // namespace edgefm::features
