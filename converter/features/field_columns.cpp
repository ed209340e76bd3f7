#include "features/field_columns.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "features/row_encoder.h"
#include "format.h"
#include "model/history.h"

namespace edgefm::features {
namespace {

edgefm_field_info get_field_info(const inference::LoadedModel& model, uint32_t field) {
  edgefm_field_info info{};
  inference::require_success(edgefm_get_field(model.get(), field, &info));
  return info;
}

// RFGF's fields are named "user" and "item", or after the columns selected at training.
std::string get_side_column_name(const inference::LoadedModel& model, const io::TableLayout& layout,
                                 io::RatingPart side, const io::RatingColumnNames& names) {
  const std::string& explicit_name = side == io::RatingPart::kUser ? names.user : names.item;
  if (!explicit_name.empty() && (!names.are_optional || layout.find_column(explicit_name))) {
    return explicit_name;
  }
  const std::string field_name = get_field_info(model, static_cast<uint32_t>(side)).name;
  return layout.find_column(field_name) ? field_name : "";
}

std::optional<size_t> find_side_column(const inference::LoadedModel& model,
                                       const io::TableLayout& layout, io::RatingPart side,
                                       const io::RatingColumnNames& names) {
  const bool is_explicit = !(side == io::RatingPart::kUser ? names.user : names.item).empty();
  // A position in the ratings file says nothing about a table of users or of items.
  const std::string name =
      is_explicit || !layout.header.empty() ? get_side_column_name(model, layout, side, names) : "";
  if (!name.empty()) return layout.column(name);
  if (const std::optional<size_t> column = io::find_id_column(layout, side)) return column;
  const bool is_other_side =
      io::find_named_column(layout, side == io::RatingPart::kUser ? io::RatingPart::kItem
                                                                  : io::RatingPart::kUser) == 0U;
  return io::is_id_name(layout.header[0]) && !is_other_side ? std::optional<size_t>(0)
                                                            : std::nullopt;
}

std::vector<FieldColumns> find_rating_fields(const inference::LoadedModel& model,
                                             const io::TableLayout& layout, TableContent content,
                                             const io::RatingColumnNames& names) {
  if (content == TableContent::kRows) {
    const io::RatingColumns columns = find_model_rating_columns(model, layout, names);
    return {{0, columns.user}, {1, columns.item}};
  }
  const bool has_items = content == TableContent::kItems;
  const io::RatingPart side = has_items ? io::RatingPart::kItem : io::RatingPart::kUser;
  const std::optional<size_t> column = find_side_column(model, layout, side, names);
  return {{static_cast<uint32_t>(side),
           column ? *column
                  : layout.column(has_items ? "item" : "user",
                                  has_items ? "select one with --item-column"
                                            : "select one with --user-column")}};
}

// For a model trained on a file without a header. The table has that file's columns, the same
// without the label, or just the fields.
std::vector<FieldColumns> find_positional_fields(const inference::LoadedModel& model,
                                                 const io::TableLayout& layout) {
  const std::vector<std::string> names = field_names(model);
  const std::optional<io::PositionalLabel> label =
      io::parse_positional_label(get_label_name(model));
  if (!label) {
    fail("{}: the first row must be a header that names the model's fields: {}", layout.file,
         io::format_name_list(names));
  }
  const bool lacks_label = layout.column_count + 1 == label->column_count;
  const bool has_only_fields = layout.column_count == names.size();
  std::vector<FieldColumns> matched;
  for (uint32_t field = 0; field < names.size(); ++field) {
    size_t column = io::parse_column_position(names[field]).value_or(SIZE_MAX);
    if (lacks_label && column > label->column) --column;
    matched.push_back({field, has_only_fields ? field : column});
    if (matched.back().values >= layout.column_count ||
        !(has_only_fields || lacks_label || layout.column_count == label->column_count)) {
      fail("{}: the rows have {} columns, but the model was trained on {}, with the label",
           layout.file, layout.column_count, label->column_count);
    }
  }
  return matched;
}

// Whether the column holds quantities or lists, and so cannot hold item ids.
bool holds_quantities(const inference::LoadedModel& model, const io::TableLayout& layout,
                      size_t column) {
  for (uint32_t field = 0;
       model.info().id_space == EDGEFM_IDS_PER_FIELD && field < model.info().field_count; ++field) {
    const ValueReader reader(model, field, false);
    if (layout.find_column(reader.get_info().name) == column &&
        (reader.get_info().kind != EDGEFM_FIELD_CATEGORY ||
         reader.get_encoder().value_type == EDGEFM_VALUE_NUMBER)) {
      return true;
    }
  }
  const std::span<const std::string> cells = layout.get_sample_cells(column);
  const auto is_fraction = [](const std::string& cell) {
    const double number = io::parse_number(cell, io::Decimal::kUndetermined).value_or(0);
    return number != std::floor(number);
  };
  return !cells.empty() && layout.samples[column].is_numeric &&
         std::ranges::any_of(cells, is_fraction);
}

bool has_repeated_sample_cell(const io::TableLayout& layout, size_t column) {
  std::vector<std::string_view> cells(std::from_range, layout.get_sample_cells(column));
  std::ranges::sort(cells);
  return std::ranges::adjacent_find(cells) != cells.end();
}

// The first column is the default key, unless it is an attribute or a row index.
bool is_default_key(const inference::LoadedModel& model, const io::TableLayout& layout) {
  if (holds_quantities(model, layout, 0)) return false;
  const bool is_field = std::ranges::any_of(
      field_names(model), [&](const std::string& name) { return layout.find_column(name) == 0U; });
  if (is_field || layout.header.empty() || io::is_id_name(layout.header[0])) return true;
  return !layout.samples.empty() && !layout.samples[0].is_numeric;
}

// Whether `field` is the user or the history, and the table has a column for the other.
bool has_alternative_column(const inference::LoadedModel& model, const io::TableLayout& layout,
                            uint32_t field) {
  const std::optional<uint32_t> other = model::find_alternative_field(field);
  return other && has_history(model) && layout.find_column(get_field_info(model, *other).name);
}

// `field_count` counts the fields that have ids of their own.
bool has_rating_fields(std::string_view source, size_t field_count) {
  return (source == "RFGF" || source.ends_with(" matrix factorization")) && field_count == 2;
}

}  // namespace

bool is_rating_model(const inference::LoadedModel& model) {
  return has_rating_fields(
      flatbuffers::GetStringView(format::GetModel(model.image().data())->source()),
      model.info().id_space == EDGEFM_IDS_PER_FIELD ? model.info().field_count : 0);
}

bool is_rating_model(const model::FloatModel& model) {
  return has_rating_fields(model.source, model.fields.size());
}

bool has_history(const inference::LoadedModel& model) {
  const format::Encoders* const encoders = format::GetModel(model.image().data())->encoders();
  return encoders != nullptr && encoders->history() != nullptr &&
         encoders->history()->field() == model::kHistoryField;
}

std::string get_label_name(const inference::LoadedModel& model) {
  const auto* const stored = format::GetModel(model.image().data())->label_name();
  return stored != nullptr && stored->size() != 0 ? stored->str() : "label";
}

io::RatingColumns find_model_rating_columns(const inference::LoadedModel& model,
                                            const io::TableLayout& layout,
                                            const io::RatingColumnNames& names) {
  return io::find_rating_columns(
      layout, {get_side_column_name(model, layout, io::RatingPart::kUser, names),
               get_side_column_name(model, layout, io::RatingPart::kItem, names), names.rating});
}

std::vector<FieldColumns> find_field_columns(const inference::LoadedModel& model,
                                             const io::TableLayout& layout, TableContent content,
                                             const io::RatingColumnNames& names) {
  if (is_rating_model(model)) return find_rating_fields(model, layout, content, names);
  if (layout.header.empty() && layout.has_positional_names) {
    return find_positional_fields(model, layout);
  }
  std::vector<FieldColumns> matched;
  matched.reserve(model.info().field_count);
  for (uint32_t field = 0; field < model.info().field_count; ++field) {
    const ValueReader reader(model, field, false);
    const std::string_view name = reader.get_info().name;
    const bool is_optional =
        content != TableContent::kRows || has_alternative_column(model, layout, field);
    if (is_optional && !layout.find_column(name)) continue;
    FieldColumns& columns = matched.emplace_back(field, layout.column(name));
    // Fields "id" and "ID" must not both match one column.
    const std::string& heading = layout.header[columns.values];
    if (heading != name && std::ranges::contains(field_names(model), heading)) {
      layout.fail_at_header("no column is named " + quote_excerpt(name));
    }
    const edgefm_encoder_info& encoder = reader.get_encoder();
    if (*encoder.weight_column != '\0') columns.weights = layout.column(encoder.weight_column);
    if (*encoder.length_column != '\0') columns.length = layout.find_column(encoder.length_column);
  }
  return matched;
}

size_t find_user_id_column(const inference::LoadedModel& model, const io::TableLayout& layout,
                           const io::RatingColumnNames& names) {
  if (is_rating_model(model)) {
    return find_rating_fields(model, layout, TableContent::kContexts, names)[0].values;
  }
  if (!names.user.empty() && (!names.are_optional || layout.find_column(names.user))) {
    return layout.column(names.user);
  }
  if (const std::optional<size_t> column = io::find_id_column(layout, io::RatingPart::kUser))
    return *column;
  return layout.column("user", "select the users' column with --user-column");
}

size_t find_item_id_column(const inference::LoadedModel& model, const io::TableLayout& layout,
                           std::string_view id_name, const io::RatingColumnNames& names) {
  if (!id_name.empty()) return layout.column(id_name);
  if (layout.column_count == 0) fail("{}: there are no items", layout.file);
  if (const std::optional<size_t> column = layout.find_column("id")) return *column;
  if (is_rating_model(model)) {
    return find_rating_fields(model, layout, TableContent::kItems, names)[0].values;
  }
  for (const char* name : {"item_id", "item"}) {
    const std::optional<size_t> column = layout.find_column(name);
    if (column && !holds_quantities(model, layout, *column)) return *column;
  }

  // Keys have id-like names and distinct values. An item-like name takes precedence.
  std::vector<size_t> keys;
  std::vector<size_t> item_keys;
  for (size_t column = 0; column < layout.header.size(); ++column) {
    const std::string& name = layout.header[column];
    const bool names_item = io::is_item_name(name);
    if (!(names_item || io::is_id_name(name)) || holds_quantities(model, layout, column)) continue;
    if (names_item) item_keys.push_back(column);
    if (!has_repeated_sample_cell(layout, column)) keys.push_back(column);
  }
  if (!item_keys.empty()) keys = item_keys;
  if (keys.size() == 1) return keys[0];
  if (keys.empty()) {
    const std::optional<size_t> label = layout.find_column("label");
    if (label && !holds_quantities(model, layout, *label)) return *label;
  }
  if ((keys.empty() || keys[0] == 0) && is_default_key(model, layout)) return 0;
  // The only category field is the key, if its values are distinct.
  std::vector<size_t> categories;
  for (const std::string& name : field_names(model)) {
    const std::optional<size_t> column = layout.find_column(name);
    if (column && !holds_quantities(model, layout, *column)) categories.push_back(*column);
  }
  if (keys.empty() && categories.size() == 1 && !has_repeated_sample_cell(layout, categories[0])) {
    return categories[0];
  }
  layout.fail_at_header(
      std::format("it is unclear which column holds the item ids; the header has {}; select one "
                  "with --id",
                  io::format_name_list(layout.header)));
}

}  // namespace edgefm::features
