// Which columns of a table hold the user, the item and the rating. Training and scoring share this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/layout_detection.h"
#include "io/table_layout.h"

namespace edgefm::io {

enum class RatingPart : uint8_t { kUser, kItem, kRating };

// Column names from the options. An empty one is detected.
struct RatingColumnNames {
  std::string user{};
  std::string item{};
  std::string rating{};
  // The names were given for another table, so a table of users or of items may lack them.
  bool are_optional = false;
};

struct RatingColumns {
  size_t user = 0;
  size_t item = 1;
  std::optional<size_t> rating;
};

// For reading a table of ratings, whose header is optional.
TableOptions make_rating_table_options(const RatingColumnNames& names = {});

// For a table of users or of items: MovieLens's own, or one whose header is optional.
TableOptions make_side_table_options(LineReader& lines);

// With no header the order is user, item, rating, and later columns are ignored. A header may use
// the conventional names, such as userId, anime_id and stars; in a table of just these columns and
// times, any names. A column of times is never the rating. Throws an Error if it is ambiguous.
RatingColumns find_rating_columns(const TableLayout& layout, const RatingColumnNames& names = {});

// For one user's ratings, in which the user column is optional.
struct UserRatingColumns {
  std::optional<size_t> user;
  size_t item = 0;
  size_t rating = 1;
};

// `field_names` has the model's user and item fields, which take precedence over other names.
UserRatingColumns find_user_rating_columns(const TableLayout& layout,
                                           const RatingColumnNames& field_names);

// The column whose name says that it is `part`, if there is one. Two are an Error.
std::optional<size_t> find_named_column(const TableLayout& layout, RatingPart part);
// As find_named_column, but throws an Error if there is no such column.
size_t require_named_column(const TableLayout& layout, RatingPart part);

// In a table of users or of items: the column `preferred_name`, or the one named for `part`, or
// "id"; or the first, if it is alone or there is no header.
std::optional<size_t> find_id_column(const TableLayout& layout, RatingPart part,
                                     std::string_view preferred_name = "");

// Whether a name such as anime_id, movieId or sku denotes an identifier.
bool is_id_name(std::string_view name);
// Whether a name such as movie or product_id is a conventional one for the item.
bool is_item_name(std::string_view name);

}  // namespace edgefm::io
