// Ratings with raw ids, from a file or a DataFrame.
#pragma once

#include <string>
#include <vector>

#include "io/rating_columns.h"
#include "io/training_table.h"

namespace edgefm::features {

// Both return exactly three columns: user, item and rating.
io::Table read_ratings(const std::string& path, const io::RatingColumnNames& names = {},
                       const io::TextFormat& text_format = {});
io::Table select_rating_columns(const io::Table& table, const io::RatingColumnNames& names = {});

// Fails at the first cell that is not a number.
std::vector<float> read_rating_values(const io::Table& ratings);

}  // namespace edgefm::features
