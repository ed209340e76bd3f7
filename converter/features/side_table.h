// Reading a file that describes users or items.
#pragma once

#include <string>

#include "io/rating_columns.h"
#include "io/training_table.h"

namespace edgefm::features {

// A table with a header, or one of MovieLens's: u.user, u.item, users.dat or movies.dat. Those have
// no header, and are returned with the columns age, gender and occupation, or genre and year.
io::Table read_side_table(const std::string& path, io::RatingPart side,
                          const io::TextFormat& text_format = {});

// If most titles end in a year, as in "Heat (1995)", and no column is named year, adds one.
void add_year_from_titles(io::Table& table);

}  // namespace edgefm::features
