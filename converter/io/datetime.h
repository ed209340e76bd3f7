// Dates and times as text. A time without a zone is UTC.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/text_format.h"

namespace edgefm::io {

// Seconds since 1970-01-01T00:00:00Z, or nullopt if `text` is not a datetime in that date order.
std::optional<double> parse_datetime(std::string_view text, DateOrder order);

// Whether `text` is a datetime in either date order.
bool is_datetime(std::string_view text);

// The date order that `text` proves, as 13/02/2024 does.
DateOrder detect_date_order(std::string_view text);

// The message for text that parse_datetime rejected.
std::string format_datetime_error(std::string_view text, DateOrder order);

// As pandas writes it: "2024-02-13", "2024-02-13 09:30:00" or "2024-02-13 09:30:00.250000".
std::string format_datetime(double seconds);

}  // namespace edgefm::io
