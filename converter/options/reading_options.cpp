#include "options/reading_options.h"

namespace edgefm::options {

Option bind_separator_option(std::string& separator) {
  return {"separator", Separator{&separator}, "What stands between cells, if not detected"};
}

Option bind_threads_option(uint32_t& thread_count) {
  return {.name = "threads",
          .target = &thread_count,
          .help = "By default one for each core, up to 8",
          .range = std::pair{1, 256}};
}

OptionList bind_text_format_options(io::TextFormat& format) {
  const auto select_decimal = [&format](const std::string& name) {
    format.decimal = name == "comma" ? io::Decimal::kComma : io::Decimal::kPoint;
  };
  const auto select_date_order = [&format](const std::string& name) {
    format.date_order = name == "dmy" ? io::DateOrder::kDayFirst : io::DateOrder::kMonthFirst;
  };
  return {{"decimal", Choice{{"point", "comma"}, select_decimal},
           "The decimal mark; by default inferred for each column"},
          {"date-order", Choice{{"dmy", "mdy"}, select_date_order},
           "The order in dates such as 01/02/2024; by default inferred for each column"}};
}

OptionList bind_rating_column_options(io::RatingColumnNames& names) {
  return {{"user-column", ColumnName{&names.user}, "The users' column, if its name is unusual"},
          {"item-column", ColumnName{&names.item}, "The items' column, if its name is unusual"}};
}

}  // namespace edgefm::options
