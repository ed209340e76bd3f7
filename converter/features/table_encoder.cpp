#include "features/table_encoder.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "io/line_reader.h"
#include "io/unicode.h"

namespace edgefm::features {
namespace {

constexpr uint32_t kNoId = UINT32_MAX;

// Samples the first kSampleRowCount rows, as for a streamed file, and reads on until a cell
// determines the decimal mark.
io::TextFormat infer_text_format(const io::Table& table, const io::TableColumn& column) {
  const io::ValueArray& values = column.dictionary ? *column.dictionary : column.values;
  if (values.type < io::ElementType::kText32) return table.text_format;
  io::TextFormatInference inference(table.text_format);
  std::vector<io::Value> items;
  for (size_t row = 0; row < column.size(); ++row) {
    const bool is_sampled = row < io::kSampleRowCount;
    if (!is_sampled && !inference.is_decimal_undetermined()) break;
    column.read_row(row, items);
    for (const io::Value& item : items) {
      if (!item.is_text()) continue;
      const std::string_view text = trim_whitespace(item.get_text());
      if (is_sampled || text.contains('.') || text.contains(',')) inference.add_cell(text);
    }
  }
  return inference.get_format();
}

// kNoId if the value needs one of the field's rules, or is invalid.
uint32_t find_category_id(ValueReader& reader, const io::Value& value) {
  if (value.is_text() && reader.get_encoder().kind == EDGEFM_ENCODER_HASH &&
      !io::is_valid_utf8(value.get_text())) {
    return kNoId;
  }
  try {
    reader.clear_texts();
    return reader.find_id(reader.read_value(value)).value_or(kNoId);
  } catch (const Error&) {
    return kNoId;  // encode_rows() reports it, with its row
  }
}

// For a field whose values are its ids. kNoId if `number` is not one of them.
template <typename Number>
uint32_t convert_to_id(Number number, uint64_t id_count) {
  if constexpr (std::is_integral_v<Number>) {
    if (static_cast<uint64_t>(number) >= id_count) return kNoId;
  } else {
    const double limit =
        std::min(static_cast<double>(id_count), std::is_same_v<Number, float> ? 0x1p24 : 0x1p53);
    if (!(number >= 0 && number < limit) ||
        static_cast<Number>(static_cast<uint32_t>(number)) != number) {
      return kNoId;
    }
  }
  return static_cast<uint32_t>(number);  // NOLINT(bugprone-signed-char-misuse)
}

}  // namespace

TableEncoder::TableEncoder(const inference::LoadedModel& model, const io::Table& table,
                           std::vector<FieldColumns> fields, bool encoded)
    : table_(&table),
      fields_(std::move(fields)),
      encoded_(encoded),
      encoder_(model, encoded),
      is_one_hot_(fields_.size() == model.info().field_count) {
  for (size_t index = 0; index < fields_.size(); ++index) {
    const FieldColumns& columns = fields_[index];
    if (columns.field >= model.info().field_count) fail("the model has no field {}", columns.field);
    const io::TableColumn& column = table.columns[columns.values];
    ValueReader& reader = encoder_.get_reader(columns.field);
    // Where id 0 is an item, only the lengths tell a 2-D array's padding from its items.
    const char* const length_name = reader.get_encoder().length_column;
    if (*length_name != '\0' && !columns.length && column.fixed_list_size > 1U) {
      fail("{}: no column is named {}, which holds the lengths of the padded lists in column {}",
           table.name, quote_excerpt(length_name), quote_excerpt(column.name));
    }
    if (table.lines.empty()) reader.require_exact_padding();
    if (!reader.takes_text()) reader.set_text_format(infer_text_format(table, column));
    if (columns.weights) {
      const io::TextFormat format = infer_text_format(table, table.columns[*columns.weights]);
      encoder_.set_weight_decimal(columns.field, format.decimal);
    }
    is_one_hot_ = is_one_hot_ && holds_scalar_categories(index);
  }
  cache_dictionary_ids();
}

void TableEncoder::cache_dictionary_ids() {
  for (size_t index = 0; index < fields_.size(); ++index) {
    const io::TableColumn& column = table_->columns[fields_[index].values];
    if (!column.dictionary || column.dictionary->size > column.size() ||
        !holds_scalar_categories(index)) {
      continue;
    }
    dictionary_ids_.resize(fields_.size());
    ValueReader& reader = encoder_.get_reader(fields_[index].field);
    for (size_t code = 0; code < column.dictionary->size; ++code) {
      dictionary_ids_[index].push_back(
          find_category_id(reader, column.dictionary->get_value(code)));
    }
  }
}

bool TableEncoder::holds_scalar_categories(size_t index) const {
  const io::TableColumn& column = table_->columns[fields_[index].values];
  return encoder_.get_reader(fields_[index].field).get_info().kind == EDGEFM_FIELD_CATEGORY &&
         column.list_offsets == nullptr && column.fixed_list_size.value_or(1) == 1;
}

// Writes one field's ids, fields_.size() apart. Returns false if any of them is kNoId.
bool TableEncoder::find_ids(size_t index, size_t first_row, size_t row_count, uint32_t* ids) const {
  const io::TableColumn& column = table_->columns[fields_[index].values];
  const io::ValueArray values = column.values;
  const auto write_ids = [=, stride = fields_.size()](const auto& find_id) {
    bool are_known = true;
    for (size_t row = 0; row < row_count; ++row) {
      const uint32_t id = find_id(first_row + row);
      ids[row * stride] = id;
      are_known &= id != kNoId;
    }
    return are_known;
  };
  const ValueReader& shared_reader = encoder_.get_reader(fields_[index].field);
  const uint32_t encoder_kind = shared_reader.get_encoder().kind;
  const bool has_plain_numbers =
      values.is_numeric() && values.validity == nullptr && !column.dictionary;
  if (has_plain_numbers && (encoded_ || encoder_kind == EDGEFM_ENCODER_NONE)) {
    const uint64_t id_count = shared_reader.get_info().size;
    return values.visit_numeric_type([&]<typename Number>(Number) {
      return write_ids(
          [=](size_t row) { return convert_to_id(values.load_element<Number>(row), id_count); });
    });
  }
  // The runtime takes signed integers, and the text of a vocabulary, as they are.
  if (has_plain_numbers && values.type < io::ElementType::kUint64 &&
      shared_reader.get_encoder().takes_datetime == 0) {
    return values.visit_numeric_type([&]<typename Number>(Number) {
      return write_ids([&](size_t row) {
        edgefm_value value{EDGEFM_VALUE_INTEGER, 0, {}};
        // NOLINTNEXTLINE(bugprone-signed-char-misuse)
        value.as.integer = static_cast<int64_t>(values.load_element<Number>(row));
        return shared_reader.find_id(value).value_or(kNoId);
      });
    });
  }
  if (!dictionary_ids_.empty() && !dictionary_ids_[index].empty()) {
    const std::span<const uint32_t> cached_ids = dictionary_ids_[index];
    return values.visit_numeric_type([&]<typename Code>(Code) {
      return write_ids([=](size_t row) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a negative code must be out of range.
        const auto code = static_cast<size_t>(values.load_element<Code>(row));
        return code < cached_ids.size() && !values.is_null(row) ? cached_ids[code] : kNoId;
      });
    });
  }
  ValueReader reader = shared_reader;
  const bool has_text_keys = reader.takes_text() && encoder_kind == EDGEFM_ENCODER_STRINGS;
  return write_ids([&](size_t row) {
    const io::Value value = column.get_value(row);
    if (!has_text_keys || !value.is_text()) return find_category_id(reader, value);
    return reader.find_id({EDGEFM_VALUE_TEXT, value.length, {value.text}}).value_or(kNoId);
  });
}

bool TableEncoder::encode_one_hot(size_t first_row, size_t row_count,
                                  std::vector<uint32_t>& ids) const {
  if (!is_one_hot_) return false;
  ids.resize(row_count * fields_.size());
  for (size_t index = 0; index < fields_.size() && row_count != 0; ++index) {
    if (!find_ids(index, first_row, row_count, &ids[fields_[index].field])) return false;
  }
  return true;
}

void TableEncoder::encode_rows(size_t first_row, size_t row_count, model::RowBatch& rows,
                               UnknownCounts& unknown, inference::EntryTexts* texts) const {
  RowEncoder encoder = encoder_;
  std::vector<io::Value> values;
  std::vector<io::Value> weights;
  std::vector<io::Value> length;
  // Known categories are looked up a column at a time, and skip the general rules.
  std::vector<uint32_t> known_ids(row_count * fields_.size(), kNoId);
  for (size_t index = 0; index < fields_.size() && row_count != 0 && texts == nullptr; ++index) {
    if (holds_scalar_categories(index)) find_ids(index, first_row, row_count, &known_ids[index]);
  }
  const uint32_t* next_id = known_ids.data();
  encoder.start(rows, unknown, texts);
  for (size_t row = first_row; row < first_row + row_count; ++row) {
    const auto read_cell = [&](size_t column, std::vector<io::Value>& buffer) {
      const bool is_list = table_->columns[column].read_row(row, buffer);
      return Cell{buffer, is_list};
    };
    for (const FieldColumns& columns : fields_) {
      if (const uint32_t id = *next_id++; id != kNoId) {
        encoder.add_id(columns.field, id);
        continue;
      }
      FieldCells cells{read_cell(columns.values, values)};
      // A table that was read from a file has empty text for every kind of missing value.
      if (!table_->lines.empty() && !cells.values.is_list && values[0].is_text() &&
          values[0].length == 0) {
        values[0] = encoder.get_reader(columns.field).get_empty_cell_value();
      }
      if (columns.weights) cells.weights = read_cell(*columns.weights, weights);
      if (columns.length) cells.length = read_cell(*columns.length, length);
      encoder.add_cells(columns.field, cells);
    }
    encoder.end_row();
  }
  encoder.finish();
}

}  // namespace edgefm::features
