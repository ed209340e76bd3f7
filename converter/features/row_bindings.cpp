#include "features/row_bindings.h"

namespace edgefm::features {

std::optional<size_t> find_label_column(const inference::LoadedModel& model,
                                        const io::TableLayout& layout, const RowOptions& options) {
  if (options.labels == Labels::kKeys) {
    return find_item_id_column(model, layout, options.label_column, options.rating_columns);
  }
  if (options.labels == Labels::kUserKeys) {
    return find_user_id_column(model, layout, options.rating_columns);
  }
  if (!options.label_column.empty()) return layout.column(options.label_column);
  const std::string name = get_label_name(model);
  if (const auto label = io::parse_positional_label(name); label && layout.header.empty()) {
    if (layout.column_count == label->column_count) return label->column;
  }
  std::optional<size_t> column = layout.find_column(name);
  if (!column) column = layout.find_column("label");
  if (column || options.labels != Labels::kRequired) return column;
  return layout.column(name, "select the label column with --label");
}

void append_row_metadata(const io::TableCursor& row, std::optional<size_t> label_column,
                         Labels labels, RowChunk& chunk) {
  chunk.lines.push_back(row.line_number());
  if (!label_column || labels == Labels::kIgnored) return;
  if (reads_keys(labels)) {
    chunk.keys.emplace_back(row.get_cell(*label_column));
  } else {
    chunk.rows.labels.push_back(row.label(*label_column));
  }
}

}  // namespace edgefm::features
