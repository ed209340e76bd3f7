#include "io/datetime.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstring>
#include <ctime>
#include <format>
#include <span>

#include "base/platform.h"
#include "io/line_reader.h"
#include "io/numbers.h"

namespace edgefm::io {
namespace {

constexpr size_t kMinDatetimeLength = 6;  // 1/2/24
constexpr size_t kMaxDatetimeLength = 63;

// strptime formats. A space matches any amount of white space.
constexpr std::array kUnambiguousDateFormats{
    "%Y-%m-%d",      "%Y/%m/%d", "%Y.%m.%d",    "%d %b %Y",   "%d. %b %Y",    "%d-%b-%Y",
    "%d-%b-%y",      "%d/%b/%Y", "%b %d, %Y",   "%b %d %Y",   "%Y年%m月%d日", "%a, %d %b %Y",
    "%a, %b %d, %Y", "%Y%m%dT",  "%a %b %d %Y", "%a %d %b %Y"};
constexpr std::array kDayFirstFormats{"%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y"};
constexpr std::array kMonthFirstFormats{"%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%m/%d/%y"};
constexpr std::array kTimeFormats{"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", "%H%M%S"};

// The seconds that the text after a date adds to it: a time of day, less its zone's offset.
std::optional<double> parse_time_of_day(const char* text) {
  if (*text == '\0') return 0;
  text += std::strspn(text, "T ,:");
  std::tm fields{};
  const char* end = nullptr;
  for (const char* format : kTimeFormats) {
    if ((end = platform::scan_time_fields(text, format, fields)) != nullptr) break;
  }
  if (end == nullptr) return std::nullopt;
  double seconds = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec;
  if (*end == '.' || *end == ',') {
    double fraction = 0;
    end = scan_real(end, end + 1 + std::strspn(end + 1, "0123456789"), fraction, *end);
    if (end == nullptr) return std::nullopt;
    seconds += fraction;
  }
  if (is_any_of(trim_whitespace(end), {"", "z", "utc", "gmt"})) return seconds;
  int utc_offset = 0;
  end = platform::scan_utc_offset(end, utc_offset);
  if (end == nullptr || !is_any_of(trim_whitespace(end), {"", "utc"})) return std::nullopt;
  return seconds - utc_offset;
}

std::optional<double> parse_with_formats(std::string_view text,
                                         std::span<const char* const> date_formats) {
  using namespace std::chrono;
  if (text.size() < kMinDatetimeLength || text.size() > kMaxDatetimeLength) return std::nullopt;
  std::array<char, kMaxDatetimeLength + 1> terminated{};
  std::ranges::copy(text, terminated.begin());
  for (const char* format : date_formats) {
    std::tm fields{};
    const char* const end = platform::scan_time_fields(terminated.data(), format, fields);
    if (end == nullptr || (*end >= '0' && *end <= '9' && end[-1] != 'T')) continue;
    // %Y also matches fewer than four digits.
    const year_month_day date = year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
    if (!date.ok() || date.year() < year(1000)) continue;
    if (const std::optional<double> time = parse_time_of_day(end)) {
      return duration<double>(sys_days(date).time_since_epoch()).count() + *time;
    }
  }
  return std::nullopt;
}

// Seconds since midnight UTC, for a time without a date, such as "9:30" or "09:30:15 PM".
std::optional<double> parse_time_without_date(std::string_view text) {
  const size_t colon = text.substr(0, 3).find(':');
  // "16:9" is a ratio, and "09:00-10:00" is an interval, not a time with a zone offset.
  if (colon == 0 || colon == std::string_view::npos || text.size() < colon + 3 ||
      text.substr(0, colon + 3).find_first_not_of("0123456789:") != std::string_view::npos ||
      text.substr(0, 7).contains('-')) {
    return std::nullopt;
  }
  return parse_time_of_day(std::string(text).c_str()).transform([](double seconds) {
    return seconds - 86400 * std::floor(seconds / 86400);
  });
}

// For ctime's "Tue Feb 13 09:30:00 2024", which may have a zone before the year.
std::optional<double> parse_with_trailing_year(std::string_view text) {
  const size_t colon = text.find(':');
  const size_t time_start = text.rfind(' ', colon);
  const size_t year_start = text.rfind(' ');
  if (time_start == std::string_view::npos || year_start < colon || year_start + 5 != text.size()) {
    return std::nullopt;
  }
  return parse_with_formats(
      std::format("{}{}{}", text.substr(0, time_start), text.substr(year_start),
                  text.substr(time_start, year_start - time_start)),
      kUnambiguousDateFormats);
}

}  // namespace

std::optional<double> parse_datetime(std::string_view text, DateOrder order) {
  // Apache logs enclose the datetime in brackets.
  if (text.starts_with('[') && text.ends_with(']') && text.contains('/'))
    text = text.substr(1, text.size() - 2);
  if (const auto seconds = parse_time_without_date(text)) return seconds;
  if (const auto seconds = parse_with_trailing_year(text)) return seconds;
  if (const auto seconds = parse_with_formats(text, kUnambiguousDateFormats)) return seconds;
  if (order == DateOrder::kMonthFirst) return parse_with_formats(text, kMonthFirstFormats);
  const std::optional<double> day_first = parse_with_formats(text, kDayFirstFormats);
  // By convention, 01.02.2024 has the day first.
  if (order == DateOrder::kDayFirst || (day_first && text.substr(0, 3).contains('.'))) {
    return day_first;
  }
  const std::optional<double> month_first = parse_with_formats(text, kMonthFirstFormats);
  if (day_first && month_first && day_first != month_first) return std::nullopt;
  return day_first ? day_first : month_first;
}

bool is_datetime(std::string_view text) {
  return parse_datetime(text, DateOrder::kDayFirst) || parse_with_formats(text, kMonthFirstFormats);
}

DateOrder detect_date_order(std::string_view text) {
  if (text.substr(0, 3).find_first_of("/-.") == std::string_view::npos) {
    return DateOrder::kUndetermined;
  }
  const bool is_day_first = parse_with_formats(text, kDayFirstFormats).has_value();
  const bool is_month_first = parse_with_formats(text, kMonthFirstFormats).has_value();
  if (is_day_first == is_month_first) return DateOrder::kUndetermined;
  return is_day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

std::string format_datetime_error(std::string_view text, DateOrder order) {
  if (!is_datetime(text)) return quote_excerpt(text) + " is not a date such as 2024-02-13 09:30:00";
  if (order == DateOrder::kUndetermined) {
    return quote_excerpt(text) +
           " could have the day or the month first; pass --date-order dmy or mdy";
  }
  return std::format("{} is not a date with the {} first, which is this column's --date-order",
                     quote_excerpt(text), order == DateOrder::kDayFirst ? "day" : "month");
}

std::string format_datetime(double seconds) {
  if (!std::isfinite(seconds)) return "";
  const auto whole_seconds = static_cast<std::time_t>(std::clamp(std::floor(seconds), -1e15, 1e15));
  const auto microseconds = std::min(std::llround((seconds - std::floor(seconds)) * 1e6), 999999LL);
  const bool is_midnight = whole_seconds % 86400 == 0 && microseconds == 0;
  const std::tm fields = platform::convert_to_utc(whole_seconds);
  std::array<char, kMaxDatetimeLength + 1> buffer{};
  const std::string_view text(buffer.data(), std::strftime(buffer.data(), buffer.size(),
                                                           is_midnight ? "%F" : "%F %T", &fields));
  return microseconds == 0 ? std::string(text) : std::format("{}.{:06}", text, microseconds);
}

}  // namespace edgefm::io
