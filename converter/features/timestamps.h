// Recognizes points in time that are written as numbers.
#pragma once

#include <optional>
#include <span>

namespace edgefm::features {

struct TimestampFormat {
  // For a time since 1970: 1 for seconds, 1000 for milliseconds and so on. 0 for calendar digits.
  double units_per_second = 1;
  // For calendar digits, the step from one day to the next: 1 in YYYYMMDD, 100 in YYYYMMDDHH, and
  // 0.01 in YYYYMM.
  double units_per_day = 0;
};

// `sorted` has a number for each row. With `is_named_as_time`, the range of dates is wider, values
// may repeat freely, and values up to 0, which represent an unknown time, are ignored.
// Without it, 0 and -1 are ignored if over 10% of the values are positive.
std::optional<TimestampFormat> detect_timestamps(std::span<const double> sorted,
                                                 bool is_named_as_time);

// Whether both are times since 1970 in one unit, or YYYYMMDD, between 1990 and 2040.
bool is_timestamp_range(double low, double high);

}  // namespace edgefm::features
