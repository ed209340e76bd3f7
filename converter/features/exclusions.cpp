#include "features/exclusions.h"

#include <algorithm>
#include <optional>

#include "features/items.h"
#include "features/row_encoder.h"
#include "io/list_cell.h"
#include "io/table_reader.h"

namespace edgefm::features {
namespace {

// The only column that is a category field of the given side.
std::optional<size_t> find_only_field_column(const inference::LoadedModel& model,
                                             const inference::Ranker& ranker,
                                             const io::TableLayout& layout, io::RatingPart side) {
  std::vector<size_t> columns;
  edgefm_field_info info{};
  for (uint32_t field = 0; edgefm_get_field(model.get(), field, &info) == EDGEFM_OK; ++field) {
    const bool is_item_field = std::ranges::binary_search(ranker.item_fields(), field);
    if (info.kind != EDGEFM_FIELD_CATEGORY || is_item_field != (side == io::RatingPart::kItem))
      continue;
    if (const auto column = layout.find_column(info.name)) columns.push_back(*column);
  }
  return columns.size() == 1 ? std::optional(columns[0]) : std::nullopt;
}

}  // namespace

std::string format_user_key(const io::Value& user) {
  std::string key = format_id(user);
  if (!user.is_text() || io::has_leading_zero(key) ||
      key.find_first_not_of("-.0123456789") != std::string::npos)
    return key;
  const std::optional<int64_t> integer = io::parse_integer(key);
  return integer ? std::to_string(*integer) : key;
}

void UnmatchedIds::add(const UnmatchedIds& later) {
  if (count == 0) first_id = later.first_id;
  count += later.count;
}

std::string UnmatchedIds::describe(std::string_view source) const {
  if (count == 0) return "";
  return std::format("{}: no item has {} of these ids, the first being {}\n", source, count,
                     quote_excerpt(first_id));
}

void append_item_index(const inference::Ranker& ranker, const io::Value& id,
                       std::vector<uint32_t>& indices, UnmatchedIds& unmatched) {
  const std::string text = format_id(id);
  if (text.empty()) return;
  std::optional<uint32_t> index = id.is_text() ? ranker.find_item(id.get_text()) : std::nullopt;
  if (!index) index = ranker.find_item(text);
  if (index) {
    indices.push_back(*index);
  } else if (unmatched.count++ == 0) {
    unmatched.first_id = text;
  }
}

UnmatchedIds exclude_ids(inference::Ranker& ranker, std::span<const std::string> ids) {
  std::vector<uint32_t> indices;
  UnmatchedIds unmatched;
  for (const std::string& id : ids) {
    append_item_index(ranker, io::Value::from_text(id), indices, unmatched);
  }
  ranker.exclude(indices);
  return unmatched;
}

std::pair<size_t, size_t> ExcludedPairs::find_columns(const io::TableLayout& layout,
                                                      const io::RatingColumnNames& names) const {
  const auto find_side_column = [&](io::RatingPart side, const std::string& name) {
    if (!name.empty()) return std::optional(layout.column(name));
    const std::optional<size_t> named = io::find_named_column(layout, side);
    return named ? named : find_only_field_column(*model_, *ranker_, layout, side);
  };
  std::optional<size_t> user = find_side_column(io::RatingPart::kUser, names.user);
  std::optional<size_t> item = find_side_column(io::RatingPart::kItem, names.item);
  if (layout.column_count == 2 && user.has_value() != item.has_value()) {
    (user ? item : user) = 1 - user.value_or(item.value_or(0));
  }
  if (user && item && user != item) return {*user, *item};
  const io::RatingColumns columns = io::find_rating_columns(layout, {names.user, names.item});
  return {columns.user, columns.item};
}

void ExcludedPairs::add_pair(const io::Value& user, std::span<const io::Value> items) {
  std::string key = format_user_key(user);
  if (key.empty()) fail("the user's id is missing");
  std::vector<uint32_t>& indices = items_by_user_[std::move(key)];
  std::vector<std::string_view> listed_ids;
  for (const io::Value& item : items) {
    if (item.is_text() && io::is_list_text(item.get_text()) &&
        !ranker_->find_item(item.get_text())) {
      io::split_list(item.get_text(), listed_ids);
      for (const std::string_view id : listed_ids) {
        append_item_index(*ranker_, io::Value::from_text(id), indices, unmatched_);
      }
    } else {
      append_item_index(*ranker_, item, indices, unmatched_);
    }
  }
}

void ExcludedPairs::read_file(const std::string& path, const io::RatingColumnNames& names) {
  io::TableOptions table_options = io::make_rating_table_options(names);
  table_options.names.append_range(field_names(*model_));
  table_options.min_column_count = 2;
  io::TableReader reader(path, table_options);
  const io::TableLayout& layout = reader.layout();
  source_ = layout.file;
  if (layout.column_count == 0) return;
  const auto [user_column, item_column] = find_columns(layout, names);
  if (!layout.header.empty()) user_column_name_ = layout.header[user_column];
  while (const io::TableCursor* row = reader.next()) {
    const io::Value item = io::Value::from_text(row->get_cell(item_column));
    try {
      add_pair(io::Value::from_text(row->get_cell(user_column)), {&item, 1});
    } catch (const Error& error) {
      row->fail("{}", error.what());
    }
  }
}

void ExcludedPairs::read_table(const io::Table& table, size_t user_column, size_t item_column) {
  const io::TableColumn& users = table.columns[user_column];
  const io::TableColumn& items = table.columns[item_column];
  source_ = table.name;
  user_column_name_ = users.name;
  const size_t row_count = io::get_row_count({.name = table.name, .columns = {users, items}});
  std::vector<io::Value> user;
  std::vector<io::Value> row_items;
  for (size_t row = 0; row < row_count; ++row) {
    if (users.read_row(row, user)) table.fail_at(row, users, "a list is not a user's id");
    items.read_row(row, row_items);
    try {
      add_pair(user[0], row_items);
    } catch (const Error& error) {
      fail("{}: row {}: {}", table.name, row, error.what());
    }
  }
}

const std::vector<uint32_t>* ExcludedPairs::find_items(const io::Value& user) const {
  const auto found = items_by_user_.find(format_user_key(user));
  return found != items_by_user_.end() ? &found->second : nullptr;
}

std::vector<uint64_t> ExcludedPairs::count_item_pairs() const {
  std::vector<uint64_t> counts(ranker_->item_count());
  for (const auto& [user, indices] : items_by_user_) {
    for (const uint32_t index : indices) ++counts[index];
  }
  return counts;
}

std::string ExcludedPairs::describe_unmatched(uint64_t context_count,
                                              uint64_t matched_context_count) const {
  std::string notes = unmatched_.describe(source_);
  if (context_count != 0 && matched_context_count == 0 && !items_by_user_.empty()) {
    notes += std::format("{}: no context has one of its {} users, so it excludes nothing\n",
                         source_, items_by_user_.size());
  }
  return notes;
}

io::RatingColumnNames ExcludedPairs::get_context_column_names(io::RatingColumnNames names) const {
  if (!user_column_name_.empty()) names.user = user_column_name_;
  names.are_optional = true;
  return names;
}

}  // namespace edgefm::features
