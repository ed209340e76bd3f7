// One scalar of a table, in the type that its source gave it.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace edgefm::io {

// Null, NaN and empty text are three different values. Text is a view of the source's memory.
struct Value {
  enum class Type : uint8_t {
    kNull,
    kBoolean,   // `integer` is 0 or 1
    kInteger,   // `integer`
    kUnsigned,  // `unsigned_integer`, at least 2^63
    kFloat32,   // `number`, widened exactly
    kFloat64,   // `number`
    kDatetime,  // `number`, in seconds since 1970-01-01T00:00:00Z
    kText,      // `length` bytes at `text`
  };

  Type type = Type::kNull;
  uint32_t length = 0;
  union {
    int64_t integer = 0;
    uint64_t unsigned_integer;
    double number;
    const char* text;
  };

  // A null that is Python's None object, which scikit-learn does not treat as a missing value.
  static Value from_none() { return {.type = Type::kNull, .integer = 1}; }
  static Value from_boolean(bool boolean) { return {.type = Type::kBoolean, .integer = boolean}; }
  static Value from_integer(int64_t integer) {
    return {.type = Type::kInteger, .integer = integer};
  }
  static Value from_unsigned(uint64_t integer) {
    if (integer <= INT64_MAX) return from_integer(static_cast<int64_t>(integer));
    return {.type = Type::kUnsigned, .unsigned_integer = integer};
  }
  static Value from_float32(float number) { return {.type = Type::kFloat32, .number = number}; }
  static Value from_float64(double number) { return {.type = Type::kFloat64, .number = number}; }
  static Value from_datetime(double seconds) {
    return {.type = Type::kDatetime, .number = seconds};
  }
  static Value from_text(std::string_view text) {
    return {.type = Type::kText, .length = static_cast<uint32_t>(text.size()), .text = text.data()};
  }

  bool is_none() const { return type == Type::kNull && integer == 1; }
  bool is_text() const { return type == Type::kText; }
  bool is_float() const { return type == Type::kFloat32 || type == Type::kFloat64; }
  bool is_null_or_nan() const { return type == Type::kNull || (is_float() && std::isnan(number)); }
  // For any type but text. Null gives NaN.
  double to_double() const {
    if (type == Type::kInteger || type == Type::kBoolean) return static_cast<double>(integer);
    if (type == Type::kUnsigned) return static_cast<double>(unsigned_integer);
    return type == Type::kNull ? NAN : number;
  }
  std::string_view get_text() const { return {text, length}; }
};

// The value as a CSV file holds it. Null and NaN give "", and a datetime gives ISO 8601.
std::string format_value(const Value& value);

// Whether a float is too large to identify one integer: from 2^24 in float32, 2^53 in float64.
bool exceeds_integer_precision(const Value& value);
// The message for such a value in a column of ids.
std::string format_precision_error(const Value& value);

}  // namespace edgefm::io
