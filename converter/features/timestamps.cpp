#include "features/timestamps.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <ranges>

namespace edgefm::features {
namespace {

struct EpochRange {
  double low;  // in seconds
  double high;
};
constexpr EpochRange kRecentEpochs{1199e6, 1988e6};   // 2008 to 2033
constexpr EpochRange kLikelyEpochs{631e6, 2209e6};    // 1990 to 2040
constexpr EpochRange kPossibleEpochs{100e6, 4103e6};  // 1973 to 2100

std::optional<double> find_epoch_unit(double low, double high, EpochRange range) {
  for (const double unit : {1.0, 1e3, 1e6, 1e9}) {
    if (low >= range.low * unit && high <= range.high * unit) return unit;
  }
  return std::nullopt;
}

// `century` is added to the year, which is 2000 for a year of two digits.
bool is_calendar_number(double value, double units_per_day, int century) {
  if (value < 0 || value != std::floor(value) || value > 1e9 * units_per_day) return false;
  const auto date =
      static_cast<int64_t>(units_per_day < 1 ? value * 100 + 1 : value / units_per_day);
  const int year = century + static_cast<int>(date / 10000);
  const bool has_valid_hour =
      units_per_day <= 1 || std::fmod(value, units_per_day) < 0.24 * units_per_day;
  return year >= std::max(1900, century + 1) && year < 2100 && has_valid_hour &&
         (std::chrono::year(year) / static_cast<int>(date / 100 % 100) /
          static_cast<int>(date % 100))
             .ok();
}

}  // namespace

std::optional<TimestampFormat> detect_timestamps(std::span<const double> sorted,
                                                 bool is_named_as_time) {
  const std::span<const double> positive{std::ranges::upper_bound(sorted, 0.0), sorted.end()};
  // 0 and -1 are sentinels for an unknown time.
  if (is_named_as_time || (10 * positive.size() > sorted.size() && sorted.front() >= -1)) {
    sorted = positive;
  }
  if (sorted.empty()) return std::nullopt;

  struct CalendarDigits {
    double units_per_day;
    int century;
    bool requires_name;
  };
  // YYYYMMDD, then with HH, HHMM and HHMMSS; YYYYMM, YYMMDDHH and YYMMDD.
  constexpr CalendarDigits kLayouts[] = {{1, 0, false},   {1e2, 0, false}, {1e4, 0, false},
                                         {1e6, 0, false}, {0.01, 0, true}, {1e2, 2000, true},
                                         {1, 2000, true}};
  for (const auto [units_per_day, century, requires_name] : kLayouts) {
    const auto is_valid = [&](double value) {
      return is_calendar_number(value, units_per_day, century);
    };
    if ((is_named_as_time || !requires_name) && std::ranges::all_of(sorted, is_valid)) {
      return TimestampFormat{0, units_per_day};
    }
  }

  const std::optional<double> unit = find_epoch_unit(
      sorted.front(), sorted.back(), is_named_as_time ? kPossibleEpochs : kLikelyEpochs);
  if (!unit) return std::nullopt;
  // Ids of this size repeat, and are not all whole minutes, nor scattered over just recent years.
  const auto distinct_count =
      static_cast<size_t>(std::ranges::distance(sorted | std::views::chunk_by(std::equal_to())));
  const auto is_whole_minute = [&](double value) { return std::fmod(value, 60 * *unit) == 0; };
  const bool is_scattered_and_recent =
      distinct_count > 10 && find_epoch_unit(sorted.front(), sorted.back(), kRecentEpochs) &&
      sorted.back() - sorted.front() > 10 * *unit * static_cast<double>(distinct_count);
  if (is_named_as_time || is_scattered_and_recent || 3 * distinct_count > sorted.size() ||
      std::ranges::all_of(sorted, is_whole_minute)) {
    return TimestampFormat{*unit, 0};
  }
  return std::nullopt;
}

bool is_timestamp_range(double low, double high) {
  return find_epoch_unit(low, high, kLikelyEpochs) || (low >= 19900100 && high <= 20400101);
}

}  // namespace edgefm::features
