// The options for reading tables, which training, scoring and ranking share.
#pragma once

#include <string>

#include "io/rating_columns.h"
#include "io/text_format.h"
#include "options/option.h"

namespace edgefm::options {

Option bind_separator_option(std::string& separator);
Option bind_threads_option(uint32_t& thread_count);
OptionList bind_text_format_options(io::TextFormat& format);
OptionList bind_rating_column_options(io::RatingColumnNames& names);

}  // namespace edgefm::options
