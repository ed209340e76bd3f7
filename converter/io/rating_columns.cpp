#include "io/rating_columns.h"

#include <algorithm>
#include <array>
#include <vector>

#include "io/datetime.h"

namespace edgefm::io {
namespace {

constexpr std::array<const char*, 3> kPartOptions{"--user-column", "--item-column", "--label"};

// The conventional column names of `part`. The first is the canonical one.
const std::vector<std::string>& get_part_names(RatingPart part) {
  static const std::array<std::vector<std::string>, 3> names{{
      {"user", "uid", "customer", "member", "reviewer"},
      {"item", "iid", "movie", "film", "product", "book", "song", "track", "isbn", "asin"},
      {"rating", "ratings", "stars", "score", "overall", "bookrating", "label"},
  }};
  return names.at(static_cast<size_t>(part));
}

// "userId", "User-ID" and "user" all give "user".
std::string get_name_stem(std::string_view name) {
  std::string stem;
  for (const char c : remove_type_suffix(name)) {
    if (!std::string_view(" _-.").contains(c)) stem += to_ascii_lower(c);
  }
  if (stem.size() > 3 && stem.ends_with("id")) stem.resize(stem.size() - 2);
  return stem;
}

std::vector<size_t> find_candidate_columns(const TableLayout& layout, RatingPart part) {
  const std::vector<std::string>& names = get_part_names(part);
  if (const std::optional<size_t> plain = layout.find_column(names[0])) return {*plain};
  std::vector<size_t> columns;
  for (size_t column = 0; column < layout.header.size(); ++column) {
    const std::string stem = get_name_stem(layout.header[column]);
    if (stem == names[0]) return {column};
    if (std::ranges::contains(names, stem)) columns.push_back(column);
  }
  return columns;
}

std::optional<size_t> select_only_column(const TableLayout& layout, RatingPart part,
                                         const std::vector<size_t>& columns) {
  if (columns.empty()) return std::nullopt;
  if (columns.size() == 1) return columns[0];
  layout.fail_at_header(std::format("both {} and {} could be the {}; select one with {}",
                                    layout.describe_column(columns[0]),
                                    layout.describe_column(columns[1]), get_part_names(part)[0],
                                    kPartOptions.at(static_cast<size_t>(part))));
}

bool has_time_name(const TableLayout& layout, size_t column) {
  return !layout.header.empty() &&
         std::ranges::any_of(split_name_words(layout.header[column]), [](const std::string& word) {
           return is_any_of(word, {"timestamp", "tstamp", "ts", "date", "datetime", "created", "at",
                                   "epoch", "unixtime", "time"});
         });
}

// Whether the sample holds only datetimes, Unix times or dates such as 20240131.
bool has_time_values(const TableLayout& layout, size_t column) {
  constexpr double kMinTimeValue = 1e7;
  const std::span<const std::string> cells = layout.get_sample_cells(column);
  return !cells.empty() && std::ranges::all_of(cells, [](const std::string& cell) {
    return parse_number(cell).value_or(0) >= kMinTimeValue || is_datetime(cell);
  });
}

// Whether the name is that of an id, other than an id of the row itself.
bool is_entity_id_name(std::string_view name) {
  return is_id_name(name) &&
         !is_any_of(get_name_stem(name), {"id", "row", "rating", "review", "session", "order",
                                          "event", "transaction", "interaction", "record"});
}

}  // namespace

bool is_id_name(std::string_view name) {
  const std::vector<std::string> words = split_name_words(remove_type_suffix(name));
  return !words.empty() && is_any_of(words.back(), {"id", "uuid", "guid", "key", "sku", "isbn",
                                                    "asin", "ean", "upc", "gtin"});
}

bool is_item_name(std::string_view name) {
  return std::ranges::contains(get_part_names(RatingPart::kItem), get_name_stem(name));
}

TableOptions make_rating_table_options(const RatingColumnNames& names) {
  TableOptions options;
  options.header = TableOptions::Header::kDetect;
  for (const RatingPart part : {RatingPart::kUser, RatingPart::kItem, RatingPart::kRating}) {
    for (const std::string& name : get_part_names(part)) {
      for (const char* ending : {"", "id", "_id", " id", "-id"}) {
        options.names.push_back(name + ending);
      }
    }
  }
  for (const std::string& name : {names.user, names.item, names.rating}) {
    if (!name.empty() && !parse_column_position(name)) options.names.push_back(name);
  }
  return options;
}

TableOptions make_side_table_options(LineReader& lines) {
  std::string_view line;
  for (std::string_view start = lines.peek(8);
       !start.empty() && (line.empty() || line[0] == '#');) {
    line = trim_whitespace(pop_line(start));
  }
  // MovieLens's rows start with a number, and their titles hold commas and quotation marks.
  const size_t digit_count = std::min(line.find_first_not_of("0123456789"), line.size());
  for (const std::string_view separator : {"|", "::"}) {
    if (digit_count != 0 && line.substr(digit_count).starts_with(separator)) {
      return {TableOptions::Header::kAbsent, std::string(separator), false};
    }
  }
  TableOptions options = make_rating_table_options();
  options.names.insert(options.names.end(), {"id", "age", "gender", "genre", "year"});
  return options;
}

std::optional<size_t> find_named_column(const TableLayout& layout, RatingPart part) {
  return select_only_column(layout, part, find_candidate_columns(layout, part));
}

size_t require_named_column(const TableLayout& layout, RatingPart part) {
  if (const std::optional<size_t> named = find_named_column(layout, part)) return *named;
  return layout.column(get_part_names(part)[0]);  // fails, listing the header
}

std::optional<size_t> find_id_column(const TableLayout& layout, RatingPart part,
                                     std::string_view preferred_name) {
  if (layout.header.size() <= 1) return 0;
  if (!preferred_name.empty()) {
    if (const std::optional<size_t> column = layout.find_column(preferred_name)) return column;
  }
  // Beside book_id, isbn is an attribute.
  std::vector<size_t> columns = find_candidate_columns(layout, part);
  const auto ends_in_id = [&](size_t column) {
    const std::vector<std::string> words = split_name_words(layout.header[column]);
    return !words.empty() && words.back().ends_with("id");
  };
  if (std::ranges::any_of(columns, ends_in_id)) std::erase_if(columns, std::not_fn(ends_in_id));
  const std::optional<size_t> named = select_only_column(layout, part, columns);
  return named ? named : layout.find_column("id");
}

UserRatingColumns find_user_rating_columns(const TableLayout& layout,
                                           const RatingColumnNames& field_names) {
  if (layout.column_count < 2) fail("{}: rows need an item and a rating", layout.file);
  if (layout.header.empty()) {
    return layout.column_count == 2 ? UserRatingColumns() : UserRatingColumns{0, 1, 2};
  }
  std::optional<size_t> user = layout.find_column(field_names.user);
  if (!user) user = find_named_column(layout, RatingPart::kUser);
  std::optional<size_t> item = layout.find_column(field_names.item);
  if (!item) item = find_named_column(layout, RatingPart::kItem);
  const size_t rating = require_named_column(layout, RatingPart::kRating);
  if (item) return {user, *item, rating};

  std::vector<size_t> other_columns;
  std::vector<size_t> id_columns;
  for (size_t column = 0; column < layout.column_count; ++column) {
    if (column == user || column == rating || has_time_name(layout, column)) continue;
    other_columns.push_back(column);
    if (is_entity_id_name(layout.header[column])) id_columns.push_back(column);
  }
  if (id_columns.size() == 1) return {user, id_columns[0], rating};
  if (other_columns.size() == 1) return {user, other_columns[0], rating};
  // The default order, as in training.
  if (!user && id_columns == std::vector<size_t>{0, 1}) return {0, 1, rating};
  return {user, layout.column(field_names.item), rating};  // fails, listing the header
}

RatingColumns find_rating_columns(const TableLayout& layout, const RatingColumnNames& names) {
  const std::array<std::string_view, 3> explicit_names{names.user, names.item, names.rating};
  std::array<std::optional<size_t>, 3> columns;
  auto& [user, item, rating] = columns;
  const auto is_selected = [&](size_t column) { return std::ranges::contains(columns, column); };
  for (size_t part = 0; part < columns.size(); ++part) {
    if (explicit_names[part].empty()) continue;
    const size_t column = layout.column(explicit_names[part]);
    if (is_selected(column)) {
      layout.fail_at_header(std::format("{} selects {}, which another option selects too",
                                        kPartOptions[part], layout.describe_column(column)));
    }
    columns[part] = column;
  }
  for (size_t part = 0; part < columns.size(); ++part) {
    if (columns[part]) continue;
    std::vector<size_t> candidates = find_candidate_columns(layout, static_cast<RatingPart>(part));
    std::erase_if(candidates, is_selected);
    columns[part] = select_only_column(layout, static_cast<RatingPart>(part), candidates);
  }

  // Among further columns, a missing id column is the only other one named like an id.
  std::vector<size_t> id_columns;
  size_t non_time_count = 0;
  for (size_t column = 0; column < layout.header.size(); ++column) {
    non_time_count += has_time_name(layout, column) ? 0 : 1;
    if (!is_selected(column) && is_entity_id_name(layout.header[column])) {
      id_columns.push_back(column);
    }
  }
  if (user.has_value() != item.has_value()) {
    (user ? item : user) =
        select_only_column(layout, user ? RatingPart::kItem : RatingPart::kUser, id_columns);
  }
  // A column of any other name is taken only at its default index, and only if nothing else could
  // be.
  for (size_t part = 0; part < std::min(columns.size(), layout.column_count); ++part) {
    if (columns[part] || is_selected(part) || has_time_name(layout, part)) continue;
    const bool is_rating = part == static_cast<size_t>(RatingPart::kRating);
    if (is_rating && has_time_values(layout, part)) continue;
    if (non_time_count <= columns.size() ||
        (!is_rating && id_columns == std::vector<size_t>{0, 1})) {
      columns[part] = part;
    }
  }
  if (user && item) return {*user, *item, rating};
  if (layout.header.empty()) fail("{}: rows need a user, an item and a rating", layout.file);
  layout.fail_at_header(std::format(
      "no column is named \"{}\"; the header has {}; select one with {}", user ? "item" : "user",
      format_name_list(layout.header), kPartOptions[user ? 1 : 0]));
}

}  // namespace edgefm::io
