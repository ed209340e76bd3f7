#include "native/exclusions.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <span>

#include "native/imported_table.h"
#include "native/options.h"

namespace edgefm::python {
namespace {

bool equals_number(const io::Value& value, int number) {
  if (value.is_float()) return value.number == number;
  return value.type == io::Value::Type::kInteger && value.integer == number;
}

// A mask does not say whether it is indexed by item id or by position in the catalogue, and its
// elements would be misread as the ids 0 and 1. A dense matrix of ratings would be misread as ids
// too.
void reject_mask(std::span<const io::Value> ids, size_t item_count, bool is_matrix_row) {
  const auto is_boolean = [](const io::Value& id) { return id.type == io::Value::Type::kBoolean; };
  const auto is_bit = [](const io::Value& id) {
    return equals_number(id, 0) || equals_number(id, 1);
  };
  const auto is_empty = [](const io::Value& id) {
    return equals_number(id, 0) || id.is_null_or_nan();
  };
  const bool spans_items = ids.size() >= std::max<size_t>(item_count, 3);
  if (std::ranges::any_of(ids, is_boolean) ||
      (spans_items && (std::ranges::all_of(ids, is_bit) ||
                       (is_matrix_row && std::ranges::count_if(ids, is_empty) > 1)))) {
    fail(
        "exclude takes item ids, not a mask or a dense matrix over the items: pass item_ids[mask], "
        "a list of ids for each context, or a SciPy sparse matrix whose columns are item ids");
  }
}

}  // namespace

void read_excluded_pairs(nb::handle source_object, const io::RatingColumnNames& names,
                         features::ExcludedPairs& pairs) {
  if (std::filesystem::path path; nb::try_cast(source_object, path)) {
    const nb::gil_scoped_release released;
    pairs.read_file(path.string(), names);
  } else {
    ColumnStorage storage;
    ImportedTable source(source_object, "exclude_pairs", storage);
    const auto [user_column, item_column] = pairs.find_columns(source.make_layout(), names);
    const bool has_one_user = source.import_column(user_column).dimension_count == 0;
    source.import_column(item_column);
    std::vector<io::TableColumn>& columns = source.table.columns;
    if (has_one_user) broadcast_scalar(columns[user_column], columns[item_column].size());
    const nb::gil_scoped_release released;
    pairs.read_table(source.table, user_column, item_column);
  }
}

void Exclusions::set_ids(nb::handle ids) {
  auto [column, properties] = import_column(ids, storage_, {"exclude", false});
  if (column.has_lists() || properties.dimension_count == 2) {
    context_ids_ = std::move(column);
    return;
  }
  std::vector<io::Value> values(column.size());
  for (size_t row = 0; row < values.size(); ++row) values[row] = column.get_value(row);
  reject_mask(values, ranker_->item_count(), false);
  try {
    for (const io::Value& id : values)
      features::append_item_index(*ranker_, id, shared_indices_, unmatched_);
  } catch (const Error& error) {
    fail("exclude: {}", error.what());
  }
}

void Exclusions::set_sparse_rows(const Vector<int64_t>& offsets, nb::handle column_indices,
                                 size_t width) {
  if (ranker_->get_item_id_type() == inference::ItemIdType::kText) {
    fail(
        "exclude: a sparse matrix's columns are item ids, but these ids are not integers; pass a "
        "list of ids for each context");
  }
  io::TableColumn column = import_column(column_indices, storage_, {"exclude", false}).column;
  const std::vector<int64_t>& checked = storage_.retain_data(copy_to_vector(offsets));
  if (checked.empty() || checked.front() < 0 || !std::ranges::is_sorted(checked) ||
      std::cmp_greater(checked.back(), column.size())) {
    fail("exclude: the sparse matrix is inconsistent: its indptr does not fit its indices");
  }
  // With a column for each item, the columns may be positions in the catalogue instead of ids.
  // Only if the ids are 0 to width - 1 is each column certain to be an id.
  for (size_t id = 0; width == ranker_->item_count() && column.size() != 0 && id < width; ++id) {
    if (!ranker_->find_item(std::to_string(id))) {
      fail(
          "exclude: the sparse matrix has a column for each of the {} items, but no item has the "
          "id {}; its column indices must be item ids, not positions",
          width, id);
    }
  }
  column.row_count = checked.size() - 1;
  column.list_offsets = checked.data();
  context_ids_ = std::move(column);
  is_sparse_ = true;
}

void Exclusions::add_pairs(nb::handle pairs, nb::handle contexts, nb::handle options) {
  const ReadOptions read_options(options);
  UserExclusions& exclusions =
      user_exclusions_.emplace_back(features::ExcludedPairs(model_->loaded, *ranker_));
  read_excluded_pairs(pairs, read_options.rating_columns, exclusions.pairs);
  match_users(exclusions, contexts, read_options.rating_columns);
}

void Exclusions::add_user_items(nb::handle users, nb::handle items, const std::string& user_column,
                                nb::handle contexts, nb::handle options) {
  UserExclusions& exclusions =
      user_exclusions_.emplace_back(features::ExcludedPairs(model_->loaded, *ranker_));
  ColumnStorage storage;
  io::Table table{.name = "exclude"};
  for (const nb::handle column : {users, items}) {
    table.columns.push_back(import_column(column, storage, {"exclude", false}).column);
  }
  table.columns[0].name = user_column;
  std::vector<io::Value> ids;
  for (size_t row = 0; row < table.columns[1].size(); ++row) {
    table.columns[1].read_row(row, ids);
    reject_mask(ids, ranker_->item_count(), false);
  }
  exclusions.pairs.read_table(table, 0, 1);
  match_users(exclusions, contexts, ReadOptions(options).rating_columns);
}

void Exclusions::match_users(UserExclusions& exclusions, nb::handle contexts,
                             const io::RatingColumnNames& names) {
  ColumnStorage storage;
  ImportedTable source(contexts, "contexts", storage);
  const size_t index = features::find_user_id_column(
      model_->loaded, source.make_layout(), exclusions.pairs.get_context_column_names(names));
  exclusions.has_one_user = source.import_column(index).dimension_count == 0;
  const io::TableColumn& users = source.table.columns[index];
  std::vector<io::Value> user;
  size_t matched_count = 0;
  for (size_t row = 0; row < users.size(); ++row) {
    try {
      if (users.read_row(row, user)) fail("a list is not a user's id");
      exclusions.items_by_context.push_back(exclusions.pairs.find_items(user[0]));
      matched_count += exclusions.items_by_context.back() != nullptr ? 1 : 0;
    } catch (const Error& error) {
      source.table.fail_at(row, users, error.what());
    }
  }
  pair_notes_ += exclusions.pairs.describe_unmatched(users.size(), matched_count);
}

void Exclusions::check_context_count(size_t context_count) const {
  if (context_ids_ && context_ids_->size() != context_count) {
    fail(
        "exclude has {} rows, but there are {} contexts; it takes one flat list of ids for all "
        "contexts or one row for each, and exclude_pairs takes items by user",
        context_ids_->size(), context_count);
  }
  for (const UserExclusions& exclusions : user_exclusions_) {
    if (!exclusions.has_one_user && exclusions.items_by_context.size() != context_count) {
      fail("the contexts' user column has {} rows, but their fields have {}",
           exclusions.items_by_context.size(), context_count);
    }
  }
}

void Exclusions::find_context_indices(size_t context, std::vector<uint32_t>& indices,
                                      features::UnmatchedIds& unmatched) const {
  indices.clear();
  for (const UserExclusions& exclusions : user_exclusions_) {
    const auto* items = exclusions.items_by_context[exclusions.has_one_user ? 0 : context];
    if (items != nullptr) indices.append_range(*items);
  }
  if (!context_ids_) return;
  std::vector<io::Value> ids;
  const bool is_list = context_ids_->read_row(context, ids);
  if (!is_list && context_ids_->has_lists() && !ids[0].is_null_or_nan()) {
    fail("exclude mixes single ids with lists; pass a list for each context");
  }
  if (!is_sparse_)
    reject_mask(ids, ranker_->item_count(), context_ids_->fixed_list_size.has_value());
  for (const io::Value& id : ids) features::append_item_index(*ranker_, id, indices, unmatched);
}

}  // namespace edgefm::python
