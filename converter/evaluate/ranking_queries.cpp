#include "evaluate/ranking_queries.h"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "evaluate/rank_file.h"
#include "features/dictionary_column.h"
#include "features/items.h"
#include "features/table_encoder.h"
#include "io/table_reader.h"
#include "io/training_table.h"

namespace edgefm::evaluate {
namespace {

struct InteractionColumns {
  size_t user;
  size_t item;
  std::optional<size_t> label{};
  std::vector<features::FieldColumns> context{};
};

InteractionColumns find_interaction_columns(const inference::LoadedModel& model,
                                            const inference::Ranker& ranker,
                                            const io::TableLayout& layout,
                                            const features::RowOptions& options) {
  if (model.info().id_space != EDGEFM_IDS_PER_FIELD) {
    fail("--top needs a model with named fields, but this one numbers its features globally");
  }
  const auto [user, item] =
      features::ExcludedPairs(model, ranker).find_columns(layout, options.rating_columns);
  InteractionColumns columns{user, item};
  if (!options.label_column.empty()) {
    columns.label = layout.column(options.label_column);
  } else if (model.info().task == EDGEFM_TASK_CLASSIFICATION) {
    columns.label = layout.find_column(features::get_label_name(model));
  }
  columns.context = features::find_field_columns(model, layout, features::TableContent::kContexts,
                                                 {.user = layout.header[user]});
  std::erase_if(columns.context, [&](const features::FieldColumns& field) {
    return std::ranges::binary_search(ranker.item_fields(), field.field);
  });
  return columns;
}

std::string make_query_key(uint32_t user_index, const edgefm_row& context) {
  std::string key(reinterpret_cast<const char*>(&user_index), sizeof(user_index));
  key.append(reinterpret_cast<const char*>(context.fields), context.count * sizeof(uint16_t));
  key.append(reinterpret_cast<const char*>(context.ids), context.count * sizeof(uint32_t));
  key.append(reinterpret_cast<const char*>(context.values), context.count * sizeof(float));
  return key;
}

class QueryCollector {
 public:
  QueryCollector(const inference::Ranker& ranker, const features::ExcludedPairs* pairs)
      : ranker_(&ranker), pairs_(pairs) {
    for (uint32_t item = 0; item < ranker.item_count(); ++item) {
      result_.item_ids.push_back(ranker.item_id(item));
    }
    result_.popularity =
        pairs != nullptr ? pairs->count_item_pairs() : std::vector<uint64_t>(ranker.item_count());
  }

  void add_row(const io::Value& user, const io::Value& item, const edgefm_row& context) {
    const std::string item_id = features::format_id(item);
    if (item_id.empty()) fail("the item's id is missing");
    const uint32_t user_index = find_user_index(user);
    const auto [entry, is_new] =
        query_indices_.try_emplace(make_query_key(user_index, context), result_.queries.size());
    if (is_new) {
      result_.queries.emplace_back().exclusion_index = user_index;
      result_.contexts.add_row(context);
    }
    ++result_.row_count;
    RankingQuery& query = result_.queries[entry->second];
    const size_t known_count = query.relevant.size();
    features::append_item_index(*ranker_, item, query.relevant, unmatched_);
    if (query.relevant.size() == known_count) {
      query.relevant_count += unmatched_items_.emplace(entry->second, item_id).second ? 1 : 0;
    } else if (pairs_ == nullptr) {
      ++result_.popularity[query.relevant.back()];
    } else if (std::ranges::binary_search(result_.exclusions[user_index], query.relevant.back())) {
      ++excluded_row_count_;
    }
  }

  RankingQueries finish(const std::string& source) && {
    if (result_.row_count == 0) fail("{}: there are no rows to evaluate", source);
    for (RankingQuery& query : result_.queries) {
      std::ranges::sort(query.relevant);
      query.relevant.erase(std::ranges::unique(query.relevant).begin(), query.relevant.end());
      query.relevant_count += query.relevant.size();
    }
    result_.notes = unmatched_.describe(source);
    if (pairs_ != nullptr) {
      result_.notes += pairs_->describe_unmatched(user_indices_.size(), matched_user_count_);
    }
    if (excluded_row_count_ != 0) {
      result_.notes +=
          std::format("{}: {} rows are among the excluded pairs, and count as misses\n", source,
                      excluded_row_count_);
    }
    return std::move(result_);
  }

 private:
  uint32_t find_user_index(const io::Value& user) {
    std::string key = features::format_user_key(user);
    if (key.empty()) fail("the user's id is missing");
    const auto [entry, is_new] = user_indices_.try_emplace(std::move(key), user_indices_.size());
    if (!is_new) return entry->second;
    std::vector<uint32_t>& excluded = result_.exclusions.emplace_back();
    if (const auto* items = pairs_ != nullptr ? pairs_->find_items(user) : nullptr) {
      excluded = *items;
      std::ranges::sort(excluded);
      ++matched_user_count_;
    }
    return entry->second;
  }

  const inference::Ranker* ranker_;
  const features::ExcludedPairs* pairs_;
  RankingQueries result_;
  std::unordered_map<std::string, uint32_t> user_indices_;
  std::unordered_map<std::string, size_t> query_indices_;
  std::set<std::pair<size_t, std::string>> unmatched_items_;  // query index and item id
  features::UnmatchedIds unmatched_;
  uint64_t matched_user_count_ = 0;
  uint64_t excluded_row_count_ = 0;
};

// By row: whether it is an interaction, and not a negative example.
std::vector<bool> find_positive_rows(const io::Table& table, std::optional<size_t> label_column) {
  std::vector<bool> is_positive(io::get_row_count(table), true);
  if (!label_column) return is_positive;
  const features::DictionaryColumn cells(table, table.columns[*label_column]);
  const std::vector<float> labels = cells.read_labels();
  for (size_t row = 0; row < cells.size(); ++row) is_positive[row] = labels[cells.code(row)] > 0;
  return is_positive;
}

}  // namespace

io::Table read_interactions(const inference::LoadedModel& model, const std::string& path,
                            const features::RowOptions& options) {
  const std::vector<std::string> field_names = features::field_names(model);
  io::TableOptions table_options = io::make_rating_table_options(options.rating_columns);
  table_options.names.append_range(field_names);
  table_options.separator = options.separator;
  table_options.text_format = options.text_format;
  table_options.min_column_count = 2;
  io::TableReader reader(path, table_options);
  const io::TableLayout& layout = reader.layout();
  if (layout.column_count == 0) fail("{}: there are no rows to evaluate", layout.file);
  if (!layout.header.empty()) return io::read_column_table(reader);
  const io::RatingColumns columns = io::find_rating_columns(layout, options.rating_columns);
  io::Table table = io::read_column_table(reader);
  table.has_header = false;
  const bool has_named_sides = features::has_history(model) || features::is_rating_model(model);
  table.columns[columns.user].name = has_named_sides ? field_names[0] : "user";
  table.columns[columns.item].name = has_named_sides ? field_names[1] : "item";
  return table;
}

std::vector<size_t> list_interaction_columns(const inference::LoadedModel& model,
                                             const inference::Ranker& ranker,
                                             const io::TableLayout& layout,
                                             const features::RowOptions& options) {
  const InteractionColumns columns = find_interaction_columns(model, ranker, layout, options);
  std::vector<size_t> indices{columns.user, columns.item};
  if (columns.label) indices.push_back(*columns.label);
  for (const features::FieldColumns& field : columns.context) {
    indices.push_back(field.values);
    if (field.weights) indices.push_back(*field.weights);
    if (field.length) indices.push_back(*field.length);
  }
  return indices;
}

RankingQueries make_ranking_queries(const inference::LoadedModel& model,
                                    const inference::Ranker& ranker, const io::Table& table,
                                    const features::ExcludedPairs* pairs,
                                    const features::RowOptions& options) {
  const InteractionColumns columns =
      find_interaction_columns(model, ranker, io::get_validated_layout(table), options);
  std::vector<uint32_t> context_fields;
  for (const features::FieldColumns& field : columns.context) context_fields.push_back(field.field);
  const std::string field_notes =
      check_context_fields(model, context_fields, ranker.item_fields(), table.name);
  const std::vector<bool> is_positive = find_positive_rows(table, columns.label);
  const features::TableEncoder encoder(model, table, columns.context, options.encoded);

  constexpr size_t kBlockRowCount = 4096;
  QueryCollector collector(ranker, pairs);
  features::UnknownCounts unknown;
  model::RowBatch contexts;
  std::vector<io::Value> user;
  std::vector<io::Value> item;
  for (size_t row = 0; row < is_positive.size(); ++row) {
    size_t failed_row = row;
    try {
      try {
        if (row % kBlockRowCount == 0) {
          encoder.encode_rows(row, std::min(kBlockRowCount, is_positive.size() - row), contexts,
                              unknown);
        }
      } catch (const features::ValueError& error) {
        failed_row += error.row();
        throw;
      }
      if (!is_positive[row]) continue;
      if (table.columns[columns.user].read_row(row, user) ||
          table.columns[columns.item].read_row(row, item)) {
        fail("an id cannot be a list");
      }
      collector.add_row(user[0], item[0], contexts[row % kBlockRowCount]);
    } catch (const Error& error) {
      if (!table.lines.empty()) io::fail_at_line(table.name, table.lines[failed_row], error.what());
      fail("{}: row {}: {}", table.name, failed_row, error.what());
    }
  }
  RankingQueries queries = std::move(collector).finish(table.name);
  queries.notes += field_notes + unknown.describe(model, table.name);
  return queries;
}

RankingQueries read_ranking_queries(const inference::LoadedModel& model,
                                    const inference::Ranker& ranker, const std::string& path,
                                    const std::string& pairs_path,
                                    const features::RowOptions& options) {
  if (path == "-" && pairs_path == "-") {
    fail("the rows and --exclude-pairs cannot both come from standard input");
  }
  std::optional<features::ExcludedPairs> pairs;
  if (!pairs_path.empty()) {
    pairs.emplace(model, ranker).read_file(pairs_path, options.rating_columns);
  }
  return make_ranking_queries(model, ranker, read_interactions(model, path, options),
                              pairs ? &*pairs : nullptr, options);
}

}  // namespace edgefm::evaluate
