#include "features/side_table.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

namespace edgefm::features {
namespace {

// The flags at the end of u.item's rows.
constexpr std::array<std::string_view, 19> kMovieLensGenres{
    "unknown",     "Action", "Adventure", "Animation", "Children's", "Comedy",  "Crime",
    "Documentary", "Drama",  "Fantasy",   "Film-Noir", "Horror",     "Musical", "Mystery",
    "Romance",     "Sci-Fi", "Thriller",  "War",       "Western"};
constexpr size_t kFirstGenreFlag = 5;

struct MovieLensLayout {
  io::RatingPart side;
  std::string_view separator;
  size_t width;
  std::vector<std::pair<const char*, size_t>> columns;  // name and column index
};

const MovieLensLayout* find_movielens_layout(const io::TableLayout& layout) {
  static const std::array<MovieLensLayout, 4> layouts{{
      {io::RatingPart::kUser, "|", 5, {{"user", 0}, {"age", 1}, {"gender", 2}, {"occupation", 3}}},
      {io::RatingPart::kUser, "::", 5, {{"user", 0}, {"age", 2}, {"gender", 1}, {"occupation", 3}}},
      {io::RatingPart::kItem, "|", 24, {{"item", 0}, {"genre", kFirstGenreFlag}, {"year", 2}}},
      {io::RatingPart::kItem, "::", 3, {{"item", 0}, {"genre", 2}, {"year", 1}}},
  }};
  for (const MovieLensLayout& known : layouts) {
    if (known.separator == layout.dialect.separator && known.width == layout.column_count) {
      return &known;
    }
  }
  return nullptr;
}

// Returns the year at the end of "01-Jan-1995" or "Heat (1995)", or "" if there is none.
std::string extract_trailing_year(std::string_view text) {
  const bool is_parenthesized = !text.empty() && text.back() == ')';
  if (is_parenthesized) text.remove_suffix(1);
  if (text.size() < 5 || text[text.size() - 5] != (is_parenthesized ? '(' : '-')) return "";
  const std::string_view year = text.substr(text.size() - 4);
  return io::parse_integer(year) ? std::string(year) : "";
}

std::string join_flagged_genres(const io::TableCursor& row) {
  std::string genres;
  for (size_t genre = 0; genre < kMovieLensGenres.size(); ++genre) {
    if (row.number(kFirstGenreFlag + genre) == 0) continue;
    genres.append(genres.empty() ? "" : "|").append(kMovieLensGenres.at(genre));
  }
  return genres;
}

io::Table read_movielens_table(io::TableReader& reader, const MovieLensLayout& layout) {
  io::Table table{.name = reader.layout().file};
  std::vector<io::TextColumnBuilder> builders(layout.columns.size());
  while (const io::TableCursor* row = reader.next()) {
    for (auto [builder, column] : std::views::zip(builders, layout.columns)) {
      const auto& [name, index] = column;
      if (index == kFirstGenreFlag) {
        builder.append_text(join_flagged_genres(*row));
      } else if (std::string_view(name) == "year") {
        builder.append_text(extract_trailing_year(row->get_cell(index)));
      } else {
        builder.append_text(row->get_cell(index));
      }
    }
    table.lines.push_back(row->line_number());
  }
  for (auto [builder, column] : std::views::zip(builders, layout.columns)) {
    table.columns.push_back(std::move(builder).build_column(column.first));
  }
  return table;
}

}  // namespace

io::Table read_side_table(const std::string& path, io::RatingPart side,
                          const io::TextFormat& text_format) {
  io::LineReader lines(path);
  io::TableOptions options = io::make_side_table_options(lines);
  options.text_format = text_format;
  if (options.header == io::TableOptions::Header::kDetect)
    options.header = io::TableOptions::Header::kPresent;
  io::TableReader reader(std::move(lines), options);
  const io::TableLayout& layout = reader.layout();
  if (!layout.header.empty() && !io::parse_number(layout.header[0]))
    return io::read_column_table(reader);

  const MovieLensLayout* known = layout.header.empty() ? find_movielens_layout(layout) : nullptr;
  if (known == nullptr) fail("{}: the file needs a header that names its columns", layout.file);
  if (known->side != side) {
    fail("{}: this MovieLens file describes {}", layout.file,
         side == io::RatingPart::kUser ? "items, not users" : "users, not items");
  }
  return read_movielens_table(reader, *known);
}

void add_year_from_titles(io::Table& table) {
  const io::TableLayout layout = io::get_validated_layout(table);
  const std::optional<size_t> title = layout.find_column("title");
  if (!title || layout.find_column("year")) return;
  const io::TableColumn& titles = table.columns[*title];
  if (titles.has_lists()) return;
  std::vector<std::string> years(titles.size());
  for (size_t row = 0; row < years.size(); ++row) {
    years[row] = extract_trailing_year(trim_whitespace(io::format_value(titles.get_value(row))));
  }
  if (2 * std::ranges::count(years, "") < std::ssize(years)) {
    table.columns.push_back(io::make_text_column("year", years));
  }
}

}  // namespace edgefm::features
