#include "features/ratings.h"

#include <cmath>

#include "features/dictionary_column.h"

namespace edgefm::features {
namespace {

std::vector<size_t> find_training_columns(const io::TableLayout& layout,
                                          const io::RatingColumnNames& names) {
  if (layout.column_count == 0) fail("{}: there are no ratings", layout.file);
  const io::RatingColumns columns = io::find_rating_columns(layout, names);
  return {columns.user, columns.item,
          columns.rating ? *columns.rating
                         : layout.column("rating",
                                         "RFGF needs ratings, and a time is not one; select their "
                                         "column with --label")};
}

}  // namespace

io::Table read_ratings(const std::string& path, const io::RatingColumnNames& names,
                       const io::TextFormat& text_format) {
  io::TableOptions options = io::make_rating_table_options(names);
  options.text_format = text_format;
  options.min_column_count = 3;
  io::TableReader reader(path, options);
  io::Table table = io::read_column_table(reader, find_training_columns(reader.layout(), names));
  if (reader.layout().header.empty()) {
    if (names.user.empty()) table.columns[0].name = "user";
    if (names.item.empty()) table.columns[1].name = "item";
    table.columns[2].name = "rating";
  }
  return table;
}

io::Table select_rating_columns(const io::Table& table, const io::RatingColumnNames& names) {
  io::Table selected = table;
  selected.columns.clear();
  for (const size_t column : find_training_columns(io::get_validated_layout(table), names)) {
    selected.columns.push_back(table.columns[column]);
  }
  return selected;
}

std::vector<float> read_rating_values(const io::Table& ratings) {
  const DictionaryColumn cells(ratings, ratings.columns[2]);
  if (cells.size() == 0) fail("{}: there are no ratings", ratings.name);
  cells.require_numbers("");
  std::vector<float> values(cells.size());
  for (size_t row = 0; row < values.size(); ++row) {
    const double value = cells.number(cells.code(row));
    if (std::isnan(value)) cells.fail_at(row, "the rating is missing");
    if (std::abs(value) > 1e9) cells.fail_at(row, "a rating cannot exceed 1e9 in size");
    values[row] = static_cast<float>(value);
  }
  return values;
}

}  // namespace edgefm::features
