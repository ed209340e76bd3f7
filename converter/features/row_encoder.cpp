#include "features/row_encoder.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "encoder_data.h"
#include "io/line_reader.h"
#include "io/list_cell.h"
#include "io/numbers.h"
#include "io/reserve_entries.h"
#include "io/unicode.h"

namespace edgefm::features {
namespace {

// NaN if the value is not a number.
double convert_to_number(const io::Value& value, io::Decimal decimal) {
  if (value.is_text())
    return io::parse_float(trim_whitespace(value.get_text()), decimal).value_or(NAN);
  return value.type == io::Value::Type::kDatetime ? NAN : value.to_double();
}

double read_list_length(const Cell& cell, const char* column_name) {
  const io::Value value = cell.values.size() == 1 ? cell.values[0] : io::Value();
  const double length = convert_to_number(value, io::Decimal::kUndetermined);
  if (!(length >= 0) || length != std::floor(length)) {
    fail("column {} has {}, which is not a length", quote_excerpt(column_name),
         quote_excerpt(io::format_value(value)));
  }
  return length;
}

}  // namespace

std::vector<std::string> field_names(const inference::LoadedModel& model) {
  std::vector<std::string> names;
  edgefm_field_info info{};
  for (uint32_t i = 0; edgefm_get_field(model.get(), i, &info) == EDGEFM_OK; ++i) {
    names.emplace_back(info.name);
  }
  return names;
}

RowEncoder::RowEncoder(const inference::LoadedModel& model, bool encoded) : model_(&model) {
  if (model.info().id_space != EDGEFM_IDS_PER_FIELD) {
    fail("this model numbers its features globally, and has no fields that take raw values");
  }
  fields_.reserve(model.info().field_count);
  for (uint32_t field = 0; field < model.info().field_count; ++field) {
    fields_.push_back({ValueReader(model, field, encoded)});
  }
}

void RowEncoder::start(model::RowBatch& rows, UnknownCounts& unknown,
                       inference::EntryTexts* texts) {
  rows.clear();
  texts_ = texts;
  if (texts != nullptr) texts->clear();
  rows_ = &rows;
  unknown_ = &unknown;
  entry_count_ = 0;
}

void RowEncoder::finish() {
  io::trim_entries(*rows_);
  if (texts_ != nullptr) texts_->resize(entry_count_);
}

void RowEncoder::fail_in_field(uint32_t field, std::string_view cause) const {
  throw ValueError(
      rows_->size(),
      std::format("field {}: {}", quote_excerpt(get_reader(field).get_info().name), cause));
}

void RowEncoder::add_id(uint32_t field, uint32_t id) {
  const size_t index = entry_count_++;
  io::reserve_entries(*rows_, entry_count_);
  rows_->ids[index] = id;
  rows_->values[index] = 1;
  rows_->fields[index] = static_cast<uint16_t>(field);
}

void RowEncoder::add_text(uint32_t field, std::string_view cell) {
  ValueReader& reader = get_reader(field);
  const edgefm_field_info& info = reader.get_info();
  const size_t index = entry_count_;
  const std::optional<EncodedIdCache::Key> key =
      info.kind == EDGEFM_FIELD_CATEGORY && texts_ == nullptr
          ? EncodedIdCache::make_key(field, cell)
          : std::nullopt;
  if (const uint32_t* const id = key ? id_cache_.find(*key) : nullptr) {
    return add_id(field, *id);
  }
  const io::Value value =
      trim_whitespace(cell).empty() ? reader.get_empty_cell_value() : io::Value::from_text(cell);
  if (info.kind == EDGEFM_FIELD_LIST || (info.kind == EDGEFM_FIELD_DENSE && info.size > 1)) {
    return add_cells(field, {{{&value, 1}}});
  }
  try {
    if (add_values(field, {&value, 1}, nullptr) && key && entry_count_ == index + 1) {
      id_cache_.insert(*key, rows_->ids[index]);
    }
  } catch (const Error& error) {
    fail_in_field(field, error.what());
  }
}

void RowEncoder::add_cells(uint32_t field, const FieldCells& cells) {
  ValueReader& reader = get_reader(field);
  try {
    std::span<const io::Value> items = get_items(reader, cells.values);
    if (cells.weights) read_weights(field, *cells.weights, items.size());
    const edgefm_encoder_info& encoder = reader.get_encoder();
    const double length = cells.length ? read_list_length(*cells.length, encoder.length_column) : 0;
    if (cells.length && length < static_cast<double>(items.size())) {
      items = items.first(static_cast<size_t>(length));
    }
    const size_t first_entry = entry_count_;
    add_values(field, items, cells.weights ? weights_.data() : nullptr);
    // DeepCTR divides the sum of a truncated list by its stated length, not by max_length.
    if (length > encoder.max_length && encoder.max_length != 0 &&
        items.size() >= encoder.max_length) {
      const format::Field& stored = *format::GetModel(model_->image().data())->fields()->Get(field);
      if (stored.pooling() != format::Pooling::Mean) return;
      if (stored.softmax_values()) {
        fail("column {} has {}, but a mean with softmax weights takes a length of at most {}",
             quote_excerpt(encoder.length_column), length, encoder.max_length);
      }
      for (size_t entry = first_entry; entry < entry_count_; ++entry) {
        rows_->values[entry] *= static_cast<float>(encoder.max_length / length);
      }
    }
  } catch (const Error& error) {
    fail_in_field(field, error.what());
  }
}

std::span<const io::Value> RowEncoder::get_items(ValueReader& reader, const Cell& cell) {
  const edgefm_field_info& info = reader.get_info();
  const bool is_list_field = info.kind == EDGEFM_FIELD_LIST;
  if (!is_list_field && (info.kind == EDGEFM_FIELD_CATEGORY || info.size == 1)) {
    if (cell.values.size() != 1) fail("it takes one value, not {}", cell.values.size());
    return cell.values;
  }
  if (cell.is_list) return cell.values;
  const io::Value& value = cell.values[0];
  if (is_list_field && value.is_null_or_nan()) return {};
  // In a dense field, one missing value applies to all columns.
  if (!value.is_text() || (!is_list_field && trim_whitespace(value.get_text()).empty()))
    return cell.values;
  reader.split_cell(value.get_text(), items_);
  return items_;
}

void RowEncoder::read_weights(uint32_t field, const Cell& cell, size_t item_count) {
  const char* const column_name = get_reader(field).get_encoder().weight_column;
  const io::Decimal decimal = fields_[field].weight_decimal;
  weights_.clear();
  if (!cell.is_list && cell.values[0].is_text()) {
    std::vector<std::string_view> texts;
    io::split_list(trim_whitespace(cell.values[0].get_text()), texts);
    for (const std::string_view text : texts) {
      const std::optional<float> weight = io::parse_float(text, decimal);
      if (!weight)
        fail("column {}: {}", quote_excerpt(column_name), io::format_parse_error(text, decimal));
      weights_.push_back(*weight);
    }
  } else if (cell.is_list || !cell.values[0].is_null_or_nan()) {
    for (const io::Value& value : cell.values) {
      weights_.push_back(static_cast<float>(convert_to_number(value, decimal)));
    }
  }
  if (weights_.size() != item_count) {
    fail("column {} has {} weights for a list of {}", quote_excerpt(column_name), weights_.size(),
         item_count);
  }
}

edgefm_entries RowEncoder::encode_values(uint32_t field, const float* weights) {
  const ValueReader& reader = get_reader(field);
  const size_t count = runtime_values_.size();
  const size_t capacity = reader.get_info().kind == EDGEFM_FIELD_DENSE
                              ? reader.get_info().size
                              : std::max<size_t>(count, reader.get_encoder().max_length);
  io::reserve_entries(*rows_, entry_count_ + capacity);
  edgefm_entries entries{};
  entries.ids = rows_->ids.data() + entry_count_;
  entries.values = rows_->values.data() + entry_count_;
  entries.fields = rows_->fields.data() + entry_count_;
  entries.capacity = static_cast<uint32_t>(capacity);
  entries.status =
      edgefm_encode(model_->get(), field, runtime_values_.data(), weights, count, &entries);
  return entries;
}

bool RowEncoder::add_values(uint32_t field, std::span<const io::Value> values,
                            const float* weights) {
  ValueReader& reader = get_reader(field);
  reader.clear_texts();
  runtime_values_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) runtime_values_[i] = reader.read_value(values[i]);
  edgefm_entries entries = encode_values(field, weights);

  const bool has_unknown = entries.unknown_count != 0 || entries.status != EDGEFM_OK;
  if (has_unknown || reader.get_encoder().kind == EDGEFM_ENCODER_HASH) {
    bool has_replaced_key = false;
    for (size_t i = 0; i < values.size(); ++i) {
      // Text in a legacy code page would otherwise be taken for a new value.
      if (values[i].is_text() && !io::is_valid_utf8(values[i].get_text())) {
        fail("{} is not valid UTF-8", quote_excerpt(values[i].get_text()));
      }
      if (!has_unknown || !reader.takes_text() || reader.find_id(runtime_values_[i])) continue;
      if (const std::optional<edgefm_value> key = reader.find_equivalent_key(values[i])) {
        runtime_values_[i] = *key;
        has_replaced_key = true;
      }
    }
    if (has_replaced_key) entries = encode_values(field, weights);
  }
  if (entries.status != EDGEFM_OK)
    throw Error(format_encoding_error(field, values, entries.status));
  if (texts_ != nullptr) record_texts(field, values, entries.count);
  entry_count_ += entries.count;
  if (entries.unknown_count == 0 && entries.missing_count == 0) return true;
  count_unknown(field, values, entries);
  return false;
}

// Pairs the new entries with the values that have their ids. Both are in the same order.
void RowEncoder::record_texts(uint32_t field, std::span<const io::Value> values,
                              size_t entry_count) {
  const ValueReader& reader = get_reader(field);
  if (!reader.takes_text()) return;
  std::multimap<uint32_t, size_t> value_indices;
  for (size_t i = 0; i < values.size(); ++i) {
    if (const auto id = reader.find_id(runtime_values_[i])) value_indices.emplace(*id, i);
  }
  texts_->resize(entry_count_ + entry_count);
  for (size_t entry = entry_count_; entry < texts_->size(); ++entry) {
    const auto [first, end] = value_indices.equal_range(rows_->ids[entry]);
    if (first == end) continue;
    const edgefm_value& key = runtime_values_[first->second];
    (*texts_)[entry] = key.type == EDGEFM_VALUE_TEXT ? std::string(key.as.text, key.length)
                                                     : io::format_value(values[first->second]);
    value_indices.erase(first);
  }
}

void RowEncoder::count_unknown(uint32_t field, std::span<const io::Value> values,
                               const edgefm_entries& entries) {
  if (entries.unknown_count != 0) {
    UnknownCounts::Count& counted = unknown_->fields[field];
    if (counted.unknown == 0) {
      const std::optional<size_t> index = find_failed_value(field, EDGEFM_ERROR_UNKNOWN_VALUE);
      if (index) counted.example = io::format_value(values[*index]);
    }
    counted.unknown += entries.unknown_count;
  }
  if (entries.missing_count == 0) return;
  const format::Model& model = *format::GetModel(model_->image().data());
  const format::Encoder& encoder = *model.encoders()->fields()->Get(field);
  const uint32_t value_type = get_reader(field).get_encoder().value_type;
  const bool is_substituted = encoder.on_missing() == format::Rule::Substitute;
  if (is_substituted && value_type == EDGEFM_VALUE_NUMBER) {
    unknown_->imputed_counts[field] += entries.missing_count;
  } else if (!is_substituted || encoder.missing_id() == model.fields()->Get(field)->unknown_id()) {
    unknown_->fields[field].missing += entries.missing_count;
  }
}

std::optional<size_t> RowEncoder::find_failed_value(uint32_t field, edgefm_status status) const {
  for (size_t i = 0; i < runtime_values_.size(); ++i) {
    uint32_t id = 0;
    if (edgefm_find_id(model_->get(), field, &runtime_values_[i], &id) == status) return i;
  }
  return std::nullopt;
}

std::string RowEncoder::format_encoding_error(uint32_t field, std::span<const io::Value> values,
                                              edgefm_status status) const {
  const edgefm_field_info& info = get_reader(field).get_info();
  if (status == EDGEFM_ERROR_MISSING_VALUE) {
    return "a value is missing, and the model has no rule for missing values in this field";
  }
  if (info.kind == EDGEFM_FIELD_DENSE && values.size() != info.size) {
    return std::format("it takes {} numbers, but has {}", info.size, values.size());
  }
  const std::optional<size_t> index = find_failed_value(field, status);
  if (index && status == EDGEFM_ERROR_UNKNOWN_VALUE) {
    return quote_excerpt(io::format_value(values[*index])) + " is unknown to the model";
  }
  if (index && status == EDGEFM_ERROR_WRONG_TYPE) {
    return quote_excerpt(io::format_value(values[*index])) + " is not an exact whole number";
  }
  return edgefm_status_text(status);
}

}  // namespace edgefm::features
