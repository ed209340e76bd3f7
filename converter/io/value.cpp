#include "io/value.h"

#include <cmath>
#include <format>

#include "io/datetime.h"

namespace edgefm::io {

std::string format_value(const Value& value) {
  switch (value.type) {
    case Value::Type::kNull:
      return "";
    case Value::Type::kBoolean:
      return value.integer != 0 ? "True" : "False";
    case Value::Type::kInteger:
      return std::to_string(value.integer);
    case Value::Type::kUnsigned:
      return std::to_string(value.unsigned_integer);
    case Value::Type::kFloat32:
      return std::isnan(value.number) ? "" : format_number(static_cast<float>(value.number));
    case Value::Type::kFloat64:
      return std::isnan(value.number) ? "" : format_number(value.number);
    case Value::Type::kDatetime:
      return format_datetime(value.number);
    case Value::Type::kText:
      break;
  }
  return std::string(value.get_text());
}

bool exceeds_integer_precision(const Value& value) {
  const double limit = value.type == Value::Type::kFloat32 ? 0x1p24 : 0x1p53;
  return value.is_float() && std::isfinite(value.number) && std::abs(value.number) >= limit;
}

std::string format_precision_error(const Value& value) {
  const bool is_float32 = value.type == Value::Type::kFloat32;
  return std::format(
      "the id {:.0f} is a {}, which rounds integers from 2^{}; store the ids as integers or text",
      value.number, is_float32 ? "float32" : "float64", is_float32 ? 24 : 53);
}

}  // namespace edgefm::io
