#include "features/items.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "features/field_columns.h"
#include "features/row_encoder.h"
#include "features/vocabulary_values.h"
#include "io/unicode.h"
#include "serialize/pack.h"

namespace edgefm::features {
namespace {

uint32_t find_item_field(const inference::LoadedModel& model, const std::string& name) {
  const std::vector<std::string> names = field_names(model);
  if (names.empty()) {
    fail("{}: no such file; and the model's ids are global, so it has no fields to name", name);
  }
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find_if(
        names, [&](const std::string& other) { return io::equal_ignoring_case(other, name); });
  }
  if (found == names.end()) {
    fail("{}: no such file or field; the model has {}", name, io::format_name_list(names));
  }
  return static_cast<uint32_t>(found - names.begin());
}

// A spreadsheet or pandas may write the id 25 as 25.0, and libsvm as +25.
void normalize_integer_ids(std::vector<std::string>& ids) {
  const auto is_integer = [](const std::string& id) {
    return io::parse_integer(id, io::Decimal::kComma) && !io::may_have_thousands_separator(id, ',');
  };
  if (!std::ranges::all_of(ids, is_integer)) return;
  for (std::string& id : ids) {
    if (id[0] == '+') id.erase(0, 1);
    const size_t mark = id.find_last_not_of('0');
    if (mark != 0 && mark != std::string::npos && (id[mark] == '.' || id[mark] == ','))
      id.erase(mark);
  }
}

// Calls fail_at(index, cause) for the first missing or repeated id.
void require_distinct_ids(const std::vector<std::string>& ids,
                          const std::function<std::string(size_t)>& describe_index,
                          const std::function<void(size_t, const std::string&)>& fail_at) {
  std::unordered_map<std::string_view, size_t> indices(ids.size());
  for (size_t index = 0; index < ids.size(); ++index) {
    if (ids[index].empty()) fail_at(index, "the item has no id");
    if (const auto [first, is_new] = indices.try_emplace(ids[index], index); !is_new) {
      fail_at(index, std::format("the item id {} is on {} too, but items need distinct ids",
                                 quote_excerpt(ids[index]), describe_index(first->second)));
    }
  }
}

// Fails if an id is missing or duplicated, or the last row may hold totals. Returns a warning or
// "".
std::string check_item_ids(const std::vector<std::string>& ids, const std::vector<uint64_t>& lines,
                           const std::string& file) {
  if (ids.empty()) fail("{}: there are no items", file);
  if (io::is_totals_token(ids.back()))
    io::fail_at_line(file, lines.back(), io::format_totals_row_error(ids.back()));
  require_distinct_ids(
      ids, [&](size_t index) { return std::format("line {}", lines[index]); },
      [&](size_t index, const std::string& cause) {
        io::fail_at_line(file, lines[index], cause + "; --id selects the column of ids");
      });
  const std::optional<size_t> non_integer_index = io::find_non_integer_id(ids);
  if (!non_integer_index) return "";
  const std::string cause =
      quote_excerpt(ids[*non_integer_index]) + " is not a whole number, as the other ids are";
  if (*non_integer_index + 1 == ids.size()) {
    io::fail_at_line(file, lines.back(), cause + "; delete it or, if it is an item, move it up");
  }
  return std::format("{}: line {}: {}, so all ids are taken as names\n", file,
                     lines[*non_integer_index], cause);
}

}  // namespace

std::string format_id(const io::Value& id) {
  if (id.is_text()) return std::string(trim_whitespace(id.get_text()));
  if (io::exceeds_integer_precision(id)) fail("{}", io::format_precision_error(id));
  const bool is_integer =
      id.is_float() && std::isfinite(id.number) && id.number == std::floor(id.number);
  return is_integer ? std::to_string(static_cast<int64_t>(id.number)) : io::format_value(id);
}

std::vector<std::string> read_item_ids(const io::TableColumn& column) {
  const auto fail_at = [](size_t row, const std::string& cause) {
    fail("items: row {}: {}; item_ids selects the ids", row, cause);
  };
  std::vector<std::string> ids(column.size());
  for (size_t row = 0; row < ids.size(); ++row) {
    try {
      ids[row] = format_id(column.get_value(row));
    } catch (const Error& error) {
      fail_at(row, error.what());
    }
    if (!io::is_valid_utf8(ids[row]) || ids[row].contains('\0'))
      fail_at(row, "the id is not UTF-8 text");
  }
  normalize_integer_ids(ids);
  require_distinct_ids(ids, [](size_t row) { return std::format("row {}", row); }, fail_at);
  return ids;
}

model::Catalogue make_field_items(const inference::LoadedModel& model, uint32_t field) {
  if (model.info().id_space != EDGEFM_IDS_PER_FIELD || field >= model.info().field_count) {
    fail("the model has no field {} to take items from", field);
  }
  const model::Field source = std::move(serialize::unpack(model.image()).fields[field]);
  if (source.kind == format::FieldKind::Dense) {
    fail("field {} holds numbers, not ids; give a file of items", quote_excerpt(source.name));
  }
  if (source.encoder.kind == format::EncoderKind::Hash) {
    fail("field {} is hashed, so the model does not know its values; give a file of items",
         quote_excerpt(source.name));
  }
  std::vector<std::pair<uint32_t, std::string>> values;
  if (const auto vocabulary = list_vocabulary_values(model, field)) {
    for (const auto& [value, id] : *vocabulary) {
      if (!value.is_text() || value.length != 0) values.emplace_back(id, io::format_value(value));
    }
  }
  const bool has_vocabulary = !values.empty();
  for (uint32_t row = 0; !has_vocabulary && row < source.get_row_count(); ++row) {
    const uint32_t id = source.get_id(row);
    if (id != source.unknown_id) values.emplace_back(id, std::to_string(id));
  }
  std::ranges::sort(values);

  model::Catalogue items;
  for (auto& [id, name] : values) {
    if (id == source.padding_id) continue;
    items.ids.push_back(std::move(name));
    items.rows.add_entry(static_cast<uint16_t>(field), id, 1);
    items.rows.end_row();
  }
  if (items.ids.empty()) fail("field {} has no values to rank", quote_excerpt(source.name));
  return items;
}

std::optional<model::Catalogue> make_default_items(const inference::LoadedModel& model) {
  if ((model.info().parts & EDGEFM_PART_CATALOGUE) != 0) return std::nullopt;
  if (!is_rating_model(model)) {
    fail("the model has no catalogue; give the items to rank, now or when converting it");
  }
  return make_field_items(model, EDGEFM_ITEM);
}

model::Catalogue read_items(const inference::LoadedModel& model, const std::string& source,
                            RowOptions options, std::string* notes) {
  std::error_code ignored;
  if (source != "-" && (!std::filesystem::exists(source, ignored) ||
                        std::filesystem::is_directory(source, ignored))) {
    return make_field_items(model, find_item_field(model, source));
  }
  options.labels = Labels::kKeys;
  options.allows_field_subset = true;
  RowReader reader(model, source, options);
  const std::string& file = reader.lines().name();

  model::Catalogue items;
  std::vector<uint64_t> lines;
  for (RowChunk chunk; reader.next(chunk);) {
    std::ranges::move(chunk.keys, std::back_inserter(items.ids));
    lines.insert(lines.end(), chunk.lines.begin(), chunk.lines.end());
    append_rows(chunk.rows, items.rows);
  }
  normalize_integer_ids(items.ids);
  const std::string warning = check_item_ids(items.ids, lines, file);
  if (items.rows.ids.empty()) fail("{}: no item has a value in any field of the model", file);
  if (notes != nullptr) *notes += warning + reader.unknown().describe(model, file);
  return items;
}

}  // namespace edgefm::features
