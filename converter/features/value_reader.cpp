#include "features/value_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "encoder_data.h"
#include "io/datetime.h"
#include "io/line_reader.h"
#include "io/list_cell.h"
#include "io/numbers.h"
#include "io/unicode.h"

namespace edgefm::features {
namespace {

edgefm_value view_text(std::string_view text) {
  return {EDGEFM_VALUE_TEXT, static_cast<uint32_t>(text.size()), {text.data()}};
}

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  uint64_t integer = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return integer;
}

// Rejects the other numbers that represent times, which would be misread as dates in 1970 or far in
// the future.
void require_unix_seconds(double number) {
  const bool is_spreadsheet_serial = number > 25569 && number < 73050;  // 1970 to 2099
  const bool is_calendar_date = number >= 19000101 && number <= 20991231;
  if (is_spreadsheet_serial || is_calendar_date || number >= 1e11) {
    fail("{} is not a time in Unix seconds; give those, or a date such as 2024-02-13", number);
  }
}

// For a field that has an encoder.
bool has_daily_period(const inference::LoadedModel& model, uint32_t field) {
  constexpr double kSecondsPerDay = 86400;
  const format::Encoders& section = *format::GetModel(model.image().data())->encoders();
  const format::Encoder& encoder = *section.fields()->Get(field);
  return has_option(encoder, format::EncoderOption::Periodic) &&
         format::load_encoder_number(section.data()->data(), encoder, encoder.edge_count()) ==
             kSecondsPerDay;
}

}  // namespace

ValueReader::ValueReader(const inference::LoadedModel& model, uint32_t field, bool encoded)
    : model_(&model), field_(field), encoded_(encoded) {
  edgefm_status status = edgefm_get_field(model.get(), field, &info_);
  if (status == EDGEFM_OK) status = edgefm_get_encoder(model.get(), field, &encoder_);
  if (status != EDGEFM_OK) fail("field {}: {}", field, edgefm_status_text(status));
}

edgefm_value ValueReader::store_text(std::string text) {
  return view_text(texts_.emplace_front(std::move(text)));
}

edgefm_value ValueReader::read_number(double number) const {
  if (encoder_.takes_datetime != 0 && !encoded_) require_unix_seconds(number);
  edgefm_value value = edgefm_number(number);
  if (encoded_) value.type = EDGEFM_VALUE_ENCODED;
  return value;
}

edgefm_value ValueReader::read_integer(int64_t integer) const {
  const bool is_quantity = encoded_ || encoder_.takes_datetime != 0;
  return is_quantity ? read_number(static_cast<double>(integer)) : edgefm_integer(integer);
}

edgefm_value ValueReader::read_float(const io::Value& value) {
  const bool takes_ids =
      info_.kind != EDGEFM_FIELD_DENSE && (encoded_ || encoder_.value_type != EDGEFM_VALUE_NUMBER);
  if (takes_ids && io::exceeds_integer_precision(value))
    throw Error(io::format_precision_error(value));
  // Training keeps a category with fractions, such as shoe sizes, as text.
  if (takes_text() && encoder_.kind == EDGEFM_ENCODER_STRINGS && std::isfinite(value.number) &&
      value.number != std::floor(value.number)) {
    return store_text(io::format_value(value));
  }
  return read_number(value.number);
}

edgefm_value ValueReader::read_unsigned(const io::Value& value) {
  if (encoded_ || encoder_.value_type == EDGEFM_VALUE_NUMBER) {
    return read_number(static_cast<double>(value.unsigned_integer));
  }
  if (takes_text() || encoder_.kind == EDGEFM_ENCODER_HASH)
    return store_text(io::format_value(value));
  // No int64 vocabulary has this value, so any absent key is equivalent to it.
  int64_t absent_key = INT64_MAX;
  while (find_id(edgefm_integer(absent_key))) --absent_key;
  return edgefm_integer(absent_key);
}

edgefm_value ValueReader::parse_text(std::string_view text) {
  const io::Decimal decimal = text_format_.decimal;
  if (encoder_.value_type == EDGEFM_VALUE_INTEGER) {
    if (const auto integer = io::parse_integer(text, decimal)) return read_integer(*integer);
    if (const auto large = parse_unsigned(text))
      return read_unsigned(io::Value::from_unsigned(*large));
  }
  if (const std::optional<double> number = io::parse_number(text, decimal))
    return read_number(*number);
  if (io::is_missing_value_token(text)) {
    return find_id(edgefm_number(NAN)) ? edgefm_number(NAN) : edgefm_missing();
  }
  if (encoder_.takes_datetime != 0 && !encoded_) {
    const std::optional<double> seconds = io::parse_datetime(text, text_format_.date_order);
    if (!seconds) throw Error(io::format_datetime_error(text, text_format_.date_order));
    const bool lacks_date = text.find(':') <= 2;
    if (lacks_date && !has_daily_period(*model_, field_)) {
      fail("{} has no date, but the field depends on more than the time of day",
           quote_excerpt(text));
    }
    return edgefm_number(*seconds);
  }
  const std::optional<float> boolean = io::parse_float(text, decimal);
  if (!boolean) throw Error(io::format_parse_error(text, decimal));
  return read_number(*boolean);
}

edgefm_value ValueReader::read_value(const io::Value& value) {
  switch (value.type) {
    case io::Value::Type::kText:
      return takes_text() ? view_text(value.get_text())
                          : parse_text(trim_whitespace(value.get_text()));
    case io::Value::Type::kBoolean:
    case io::Value::Type::kInteger:
      return read_integer(value.integer);
    case io::Value::Type::kUnsigned:
      return read_unsigned(value);
    case io::Value::Type::kFloat32:
    case io::Value::Type::kFloat64:
      return read_float(value);
    case io::Value::Type::kDatetime:
      if (takes_text()) return store_text(io::format_value(value));
      if (encoder_.takes_datetime == 0 || encoded_) {
        fail("{} is a datetime, but the field was not trained on datetimes",
             io::format_value(value));
      }
      return edgefm_number(value.number);
    case io::Value::Type::kNull:
      // An id that is in no table takes the rule for unknown values.
      if (value.is_none() && is_none_unknown()) return {EDGEFM_VALUE_ENCODED, 0, {.number = -1}};
      break;
  }
  return edgefm_missing();
}

bool ValueReader::is_none_unknown() const {
  const format::Encoders* const section = format::GetModel(model_->image().data())->encoders();
  return takes_text() &&
         has_option(*section->fields()->Get(field_), format::EncoderOption::NoneIsUnknown);
}

std::string_view ValueReader::get_list_separator() const {
  const format::Encoders* const section = format::GetModel(model_->image().data())->encoders();
  return section != nullptr && !encoded_ ? format::get_list_separator(*section, field_) : "";
}

void ValueReader::require_exact_padding() {
  const format::Model& root = *format::GetModel(model_->image().data());
  if (!takes_text() || root.source() == nullptr) return;
  // `edgefm train` removes padding.
  const std::string_view source = root.source()->c_str();
  const bool is_imported = !source.empty() && !source.starts_with("edgefm ") && source != "RFGF";
  requires_exact_padding_ = is_imported && root.encoders()->fields()->Get(field_)->on_unknown() ==
                                               format::Rule::Substitute;
}

io::Value ValueReader::get_empty_cell_value() {
  // FuxiCTR reads an empty cell as null, which differs from a sequence of one empty token.
  if (info_.kind == EDGEFM_FIELD_LIST && !get_list_separator().empty()) return {};
  if (!takes_text() || encoder_.kind == EDGEFM_ENCODER_HASH || find_id(view_text(""))) {
    return io::Value::from_text("");
  }
  return find_id(edgefm_number(NAN)) ? io::Value::from_float64(NAN) : io::Value();
}

std::optional<edgefm_value> ValueReader::find_equivalent_key(const io::Value& value) {
  if (!takes_text() || encoder_.kind != EDGEFM_ENCODER_STRINGS) return std::nullopt;
  const std::string formatted = value.is_text() ? "" : io::format_value(value);
  const std::string_view original = value.is_text() ? value.get_text() : formatted;
  if (original.empty()) return std::nullopt;
  const std::string_view text = trim_whitespace(original);
  if (requires_exact_padding_ && text != original) return std::nullopt;
  const auto is_key = [this](std::initializer_list<std::string_view> parts) {
    candidate_key_.clear();
    for (const std::string_view part : parts) candidate_key_ += part;
    return find_id(view_text(candidate_key_)).has_value();
  };
  bool is_found = ((!value.is_text() || text != original) && is_key({text})) ||
                  (!requires_exact_padding_ && (is_key({" ", text}) || is_key({text, " "})));
  if (is_found) return store_text(candidate_key_);
  if (!io::is_ascii(text)) {
    for (const io::UnicodeForm form :
         {io::UnicodeForm::kNfc, io::UnicodeForm::kNfd, io::UnicodeForm::kNfkc}) {
      is_found = is_found || is_key({trim_whitespace(io::normalize_unicode(text, form))});
    }
  } else if (io::equal_ignoring_case(text, "true")) {
    is_found = is_key({"True"}) || is_key({"true"}) || is_key({"TRUE"});
  } else if (io::equal_ignoring_case(text, "false")) {
    is_found = is_key({"False"}) || is_key({"false"}) || is_key({"FALSE"});
  } else if (io::parse_number(text, io::Decimal::kUndetermined) && !io::has_leading_zero(text)) {
    // pandas writes 25 as 25.0 once its column has a missing value.
    const size_t mark = text.find_first_of(".,");
    const std::string_view whole_part = text.substr(0, mark);
    is_found = mark == std::string_view::npos
                   ? is_key({text, ".0"})
                   : is_key({whole_part, ".", text.substr(mark + 1)}) ||
                         (text.find_last_not_of('0') == mark && is_key({whole_part}));
    if (!is_found && !value.is_text()) return find_zero_padded_key(text);
  }
  return is_found ? std::optional(store_text(candidate_key_)) : std::nullopt;
}

// A typed integer has no leading zeros, so it matches "007" if that is the only such key.
std::optional<edgefm_value> ValueReader::find_zero_padded_key(std::string_view digits) {
  constexpr size_t kMaxPaddedLength = 14;  // a GTIN
  std::optional<edgefm_value> key;
  for (candidate_key_.assign("0").append(digits); candidate_key_.size() <= kMaxPaddedLength;
       candidate_key_.insert(0, 1, '0')) {
    if (!find_id(view_text(candidate_key_))) continue;
    if (key) return std::nullopt;
    key = store_text(candidate_key_);
  }
  return key;
}

void ValueReader::split_cell(std::string_view cell, std::vector<io::Value>& items) {
  items.clear();
  const std::string_view separator = get_list_separator();
  if (!separator.empty() && cell.contains(separator)) {
    for (const auto item : std::views::split(cell, separator)) {
      items.push_back(io::Value::from_text(std::string_view(item)));
    }
  } else if (!separator.empty() &&
             ((!cell.empty() && !io::is_list_literal(trim_whitespace(cell))) ||
              find_id(view_text(cell)))) {
    items.push_back(io::Value::from_text(cell));
  } else {
    io::split_list(trim_whitespace(cell), item_texts_);
    for (const std::string_view item : item_texts_) items.push_back(io::Value::from_text(item));
  }
}

}  // namespace edgefm::features
