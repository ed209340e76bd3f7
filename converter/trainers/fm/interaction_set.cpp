#include "trainers/fm/interaction_set.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "base/error.h"
#include "features/column_name.h"
#include "features/id_columns.h"
#include "features/side_table.h"
#include "io/words.h"
#include "trainers/fm/column_plan.h"
#include "trainers/fm/table_targets.h"
#include "trainers/fm/warm_interactions.h"
#include "trainers/fm/warm_start.h"

namespace edgefm::fm {
namespace {

constexpr model::HistoryWeights kTimedWeights{0.8F, 0};
constexpr uint32_t kTimedHistoryLength = 32;
constexpr uint32_t kUntimedHistoryLength = 4096;
// InteractionSet::has_repeats is set from this fraction of the interactions.
constexpr double kMinRepeatFraction = 0.1;

struct LogColumns {
  size_t user;
  size_t item;
  std::optional<size_t> time{};
  std::optional<size_t> weight{};
};

std::optional<features::Role> find_requested_role(const io::TableLayout& layout, size_t column,
                                                  const TrainOptions& options) {
  for (const auto& [name, role] : options.roles) {
    if (layout.find_column(name) == column) return role;
  }
  return std::nullopt;
}

LogColumns find_log_columns(const io::TableLayout& layout, const TrainOptions& options) {
  const io::RatingColumns sides = io::find_rating_columns(layout, options.columns);
  LogColumns columns{sides.user, sides.item};
  std::vector<bool> is_assigned(layout.column_count);
  is_assigned[sides.user] = is_assigned[sides.item] = true;
  if (!options.time_column.empty()) {
    columns.time = layout.column(options.time_column, "--time-column names the times");
    if (is_assigned[*columns.time]) {
      fail("{}: --time-column selects {}, which holds ids", layout.file,
           layout.describe_column(*columns.time));
    }
    is_assigned[*columns.time] = true;
  }
  columns.weight = find_weight_column(layout, options.weight_column, is_assigned);
  return columns;
}

// Whether the name is that of a result of the interaction, which a request for items cannot know.
bool is_outcome_name(std::string_view name) {
  return features::is_label_name(name, "label") ||
         std::ranges::any_of(io::split_name_words(name), [](const std::string& word) {
           return io::is_any_of(
               word, {"rating", "ratings", "stars", "score", "click", "clicks", "clicked", "count",
                      "plays", "playcount", "weight", "confidence", "quantity"});
         });
}

// Rows that a label marks as not chosen would otherwise be learned as interactions.
void reject_negative_examples(const io::Table& table, const io::TableColumn& column) {
  if (!io::is_any_of(column.name, {"label", "target", "y", "click", "clicked"})) return;
  const features::DictionaryColumn cells(table, column);
  for (size_t row = 0; row < cells.size(); ++row) {
    if (!(cells.number(cells.code(row)) <= 0)) continue;
    cells.fail_at(row,
                  "--implicit takes each row as an interaction, but this one is a negative "
                  "example; select the column with --weight-column to skip such rows");
  }
}

features::RoleChoice choose_interaction_role(const features::DictionaryColumn& cells,
                                             bool is_context) {
  if (is_context && !cells.table().has_header) return {features::Role::kIgnore, "it has no name"};
  if (is_context && is_outcome_name(cells.column().name)) {
    reject_negative_examples(cells.table(), cells.column());
    return {features::Role::kIgnore, "it is an outcome; --weight-column would weight rows by it"};
  }
  features::RoleChoice choice = features::choose_role(cells);
  if (choice.role != features::Role::kDatetime) return choice;
  return {features::Role::kIgnore, is_context ? "a time, but not the --time-column" : "a time"};
}

// Plans the columns that have no description yet, and logs all.
void plan_interaction_columns(const io::Table& table, const io::TableLayout& layout,
                              bool is_context, const TrainOptions& options,
                              std::vector<ColumnPlan>& plans) {
  if (const model::FloatModel* const initial = options.initial_model.get()) {
    for (size_t index = 0; index < plans.size(); ++index) {
      if (!plans[index].description.empty()) continue;
      plans[index].requested_role = find_requested_role(layout, index, options);
      if (!is_context || plans[index].requested_role) continue;
      reject_negative_examples(table, table.columns[index]);
    }
    plan_initial_fields(
        table, layout,
        is_context ? get_context_fields(*initial) : get_item_feature_fields(*initial),
        options.min_count, plans);
  }
  for (size_t index = 0; index < plans.size(); ++index) {
    ColumnPlan& plan = plans[index];
    if (!plan.description.empty()) continue;
    const io::TableColumn& column = table.columns[index];
    plan.requested_role = find_requested_role(layout, index, options);
    if (column.name.empty() || plan.requested_role == features::Role::kIgnore) {
      plan.description = "ignore";
      continue;
    }
    if (plan.requested_role == features::Role::kDatetime) {
      fail("{}: --implicit cannot encode {} as a datetime; give its hour or weekday as a category",
           table.name, layout.describe_column(index));
    }
    features::DictionaryColumn cells(table, column);
    const features::RoleChoice choice = plan.requested_role
                                            ? features::RoleChoice{*plan.requested_role, "as asked"}
                                            : choose_interaction_role(cells, is_context);
    apply_role(std::move(cells), choice, options.min_count, plan);
  }
  log_column_plans(layout, plans, options);
}

// The table of --items.
struct ItemTable {
  ItemTable(const std::string& item_name, const TrainOptions& options) {
    const std::string* const path = std::get_if<std::string>(&*options.items);
    table = path != nullptr
                ? features::read_side_table(*path, io::RatingPart::kItem, options.text_format)
                : std::get<io::Table>(*options.items);
    layout = io::get_validated_layout(table);
    const std::optional<size_t> found =
        io::find_id_column(layout, io::RatingPart::kItem, item_name);
    id_column = found ? *found : layout.column(item_name, "it must hold the items' ids");
  }

  io::Table table;
  io::TableLayout layout;
  size_t id_column;
};

void check_role_names(const io::TableLayout& layout, const std::optional<ItemTable>& items,
                      const TrainOptions& options) {
  for (const auto& [name, role] : options.roles) {
    if (!items || !items->layout.find_column(name)) layout.column(name);
  }
}

// A context may omit the user, and an unknown one adds nothing to the history.
model::Field make_user_field(model::Field users) {
  --users.size;
  users.unknown_id.reset();
  users.encoder.on_unknown = users.encoder.on_missing = format::Rule::Skip;
  users.encoder.missing_id = 0;
  return users;
}

// Adds the fields of model/history.h.
void add_id_fields(model::Field items, InteractionSet& set) {
  model::Field history;
  history.name = "history";
  history.kind = format::FieldKind::List;
  history.size = items.size - 1;
  model::Encoder& encoder = history.encoder;
  encoder.kind = items.encoder.kind;
  encoder.integers = items.encoder.integers;
  encoder.strings = items.encoder.strings;
  encoder.on_missing = format::Rule::Skip;
  encoder.keep_last = true;
  encoder.max_length = set.is_timed ? kTimedHistoryLength : kUntimedHistoryLength;
  encoder.history = set.is_timed ? kTimedWeights : model::HistoryWeights();

  TrainingSet& features = set.features;
  features.outline.id_space = format::IdSpace::PerField;
  model::Field& placeholder = features.outline.fields.emplace_back();
  placeholder.name = set.user_field.name;
  placeholder.size = 1;
  placeholder.encoder.kind = set.user_field.encoder.kind;
  placeholder.encoder.on_missing = format::Rule::Skip;
  features.outline.fields.push_back(std::move(items));
  features.outline.fields.push_back(std::move(history));
}

void number_item_features(TrainingSet& features) {
  const uint32_t item_count = features.outline.fields[model::kHistoryField].size;
  const model::Field& items = features.outline.fields[model::kItemField];
  for (uint32_t item = 0; item < item_count; ++item) {
    features.origins.push_back({model::kItemField, get_item_id(items, item)});
  }
  features.origins.push_back({model::kItemField, items.unknown_id.value()});
  for (uint32_t item = 0; item < item_count; ++item) {
    features.origins.push_back({model::kHistoryField, item});
  }
  features.examples.field_count = model::kHistoryField + 1;
  features.examples.feature_count = static_cast<uint32_t>(features.origins.size());
}

// `ids` has the item of each row of the table.
void add_item_rows(const std::optional<ItemTable>& items, std::span<const uint32_t> ids,
                   const TrainOptions& options, InteractionSet& set) {
  const uint32_t item_count = set.features.outline.fields[model::kHistoryField].size;
  set.first_item_feature_field = set.features.examples.field_count;
  std::vector<std::optional<size_t>> table_rows(item_count);
  std::vector<ColumnPlan> plans;
  if (items) {
    for (size_t row = 0; row < ids.size(); ++row) {
      if (std::exchange(table_rows[ids[row]], row)) {
        items->table.fail_at(row, items->table.columns[items->id_column],
                             "an earlier row has this item too");
      }
    }
    plans.resize(items->table.columns.size());
    plans[items->id_column].description = "item";
    plan_interaction_columns(items->table, items->layout, false, options, plans);
    if (const auto count = item_count - ids.size(); count != 0 && !options.initial_model) {
      options.log(
          std::format("{} lacks {} items, which have no features", items->table.name, count));
    }
  }
  const std::vector<UsedColumn> columns = add_fields(plans, set.features);
  std::optional<InitialItemFeatures> initial_features;
  if (options.initial_model) {
    if (!items) {
      for (const model::Field& field : get_item_feature_fields(*options.initial_model)) {
        add_field(field, set.features);
      }
    }
    initial_features.emplace(*options.initial_model, set.features);
  }
  for (uint32_t item = 0; item < item_count; ++item) {
    set.item_rows.add_entry(model::kItemField, item, 1);
    if (const std::optional<size_t> row = table_rows[item]) {
      append_column_entries(columns, *row, set.item_rows);
    } else if (initial_features) {
      initial_features->append_entries(item, set.item_rows);
    }
    set.item_rows.end_row();
  }
}

void require_distinct_field_names(const TrainingSet& set) {
  std::set<std::string_view> names;
  for (const model::Field& field : set.outline.fields) {
    if (names.insert(field.name).second) continue;
    fail("{}: two fields would be named {}; rename that column, or leave it out with --ignore",
         set.name, quote_excerpt(field.name));
  }
}

// Row indices by user and then time. Rows with equal times keep their order.
std::vector<uint32_t> sort_interactions(const io::Table& table, std::optional<size_t> time_column,
                                        std::span<const uint32_t> users) {
  std::vector<uint32_t> order(users.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](uint32_t row) { return users[row]; });
  if (!time_column) return order;
  const features::DictionaryColumn cells(table, table.columns[*time_column]);
  const std::vector<double> times = cells.read_datetimes();
  const auto get_time = [&](uint32_t row) { return times[cells.code(row)]; };
  for (uint32_t row = 0; row < users.size(); ++row) {
    if (std::isnan(get_time(row))) cells.fail_at(row, "the time is missing");
  }
  for (auto first = order.begin(); first != order.end();) {
    const auto last =
        std::find_if(first, order.end(), [&](uint32_t row) { return users[row] != users[*first]; });
    std::ranges::stable_sort(first, last, {}, get_time);
    first = last;
  }
  return order;
}

// Leaves out the rows whose weight is 0.
InteractionLog build_log(const io::Table& table, const LogColumns& columns,
                         std::span<const uint32_t> users, std::span<const uint32_t> items,
                         std::span<const UsedColumn> context_columns, uint32_t user_count) {
  std::vector<float> weights;
  if (columns.weight) {
    const features::DictionaryColumn cells(table, table.columns[*columns.weight]);
    weights = read_sample_weights(cells);
    for (size_t row = 0; row < weights.size(); ++row) {
      weights[row] = static_cast<float>(std::min(cells.number(cells.code(row)), 1e30));
    }
  }
  InteractionLog log;
  log.items.reserve(items.size());
  for (const uint32_t row : sort_interactions(table, columns.time, users)) {
    if (!weights.empty() && weights[row] == 0) continue;
    while (log.get_user_count() < users[row]) log.end_user();
    log.items.push_back(items[row]);
    if (!weights.empty()) log.weights.push_back(weights[row]);
    if (context_columns.empty()) continue;
    append_column_entries(context_columns, row, log.contexts);
    log.contexts.end_row();
  }
  while (log.get_user_count() < user_count) log.end_user();
  return log;
}

// Counts are heavy-tailed, so a weight w becomes log(1 + w), scaled to a mean of 1.
void compress_weights(std::vector<float>& weights) {
  double total = 0;
  for (float& weight : weights) total += weight = std::log1p(weight);
  const double scale = static_cast<double>(weights.size()) / total;
  for (float& weight : weights) weight = static_cast<float>(weight * scale);
}

void finalize_log(InteractionSet& set) {
  InteractionLog& log = set.log;
  const size_t repeat_count = count_repeated_items(log, set.get_item_count());
  if (repeat_count != 0 && !set.is_timed && log.contexts.empty()) {
    log = merge_repeated_items(log, set.get_item_count());
  } else {
    set.has_repeats = static_cast<double>(repeat_count) >=
                      kMinRepeatFraction * static_cast<double>(log.items.size());
  }
  if (!log.weights.empty()) compress_weights(log.weights);
  if (set.get_item_count() < 2) fail("{}: there is only one item to rank", set.features.name);
  if (!set.initial_histories.empty()) return;
  for (uint32_t user = 0; user < log.get_user_count(); ++user) {
    if (log.get_user_items(user).size() > 1) return;
  }
  fail("{}: no user has two interactions, so there is no history to learn from", set.features.name);
}

// An item's history entry counts as often as the item, and a user's initial history not at all.
void count_interaction_features(InteractionSet& set) {
  std::vector<uint32_t>& counts = set.features.feature_counts;
  counts.assign(set.features.origins.size(), 0);
  for (const uint32_t feature : set.log.contexts.ids) ++counts[feature];
  for (const uint32_t item : set.log.items) ++counts[set.get_history_feature(item)];
  for (uint32_t item = 0; item < set.get_item_count(); ++item) {
    const edgefm_row row = set.item_rows[item];
    for (const uint32_t feature : std::span(row.ids, row.count)) {
      counts[feature] += counts[set.get_history_feature(item)];
    }
  }
}

}  // namespace

io::Table read_interaction_table(io::LineReader lines, const TrainOptions& options) {
  io::TableOptions table_options = io::make_rating_table_options(options.columns);
  table_options.separator = options.separator;
  table_options.text_format = options.text_format;
  table_options.min_column_count = 2;
  io::TableReader reader(std::move(lines), table_options);
  const io::TableLayout& layout = reader.layout();
  if (layout.column_count == 0) fail("{}: there are no interactions", layout.file);
  if (layout.column_count == 1) fail("{}: rows need a user and an item", layout.file);
  if (!layout.header.empty()) return io::read_column_table(reader);
  const io::RatingColumns sides = io::find_rating_columns(layout, options.columns);
  io::Table table = io::read_column_table(reader);
  table.has_header = false;
  table.columns[sides.user].name = "user";
  table.columns[sides.item].name = "item";
  return table;
}

InteractionSet make_interaction_set(const io::Table& table, const TrainOptions& options) {
  const io::TableLayout layout = io::get_validated_layout(table);
  const size_t row_count = io::get_row_count(table);
  if (row_count == 0) fail("{}: there are no interactions", table.name);
  if (row_count > UINT32_MAX) fail("{}: there may be at most 2^32 - 1 interactions", table.name);
  const LogColumns columns = find_log_columns(layout, options);
  std::optional<ItemTable> item_table;
  std::vector<features::IdColumn> item_columns{{&table, columns.item}};
  if (options.items) {
    item_table.emplace(layout.header[columns.item], options);
    item_columns.push_back({&item_table->table, item_table->id_column});
  }
  check_role_names(layout, item_table, options);
  const auto index_column = [&](size_t column, const std::vector<features::IdColumn>& sources) {
    const bool may_be_text =
        options.initial_model ||
        find_requested_role(layout, column, options) == features::Role::kCategory;
    return features::index_ids(layout.header[column], sources, may_be_text);
  };
  features::IndexedIds users = index_column(columns.user, {{&table, columns.user}});

  InteractionSet set;
  set.features = start_training_set(table.name, options);
  set.is_timed = columns.time.has_value();
  set.user_field = make_user_field(std::move(users.field));
  const uint32_t user_count = set.user_field.size;
  std::vector<std::vector<uint32_t>> item_indices;
  if (options.initial_model) {
    item_indices = add_initial_id_fields(item_columns, options, set);
  } else {
    features::IndexedIds items = index_column(columns.item, item_columns);
    item_indices = std::move(items.ids);
    add_id_fields(std::move(items.field), set);
  }
  number_item_features(set.features);

  std::vector<ColumnPlan> plans(table.columns.size());
  plans[columns.user].description = "user";
  plans[columns.item].description = "item";
  if (columns.time) plans[*columns.time].description = "time";
  if (columns.weight) plans[*columns.weight].description = "weight";
  plan_interaction_columns(table, layout, true, options, plans);

  set.log = build_log(table, columns, users.ids[0], item_indices[0],
                      add_fields(plans, set.features), user_count);
  add_item_rows(item_table, item_indices.back(), options, set);
  require_distinct_field_names(set.features);
  if (options.initial_model) {
    add_initial_histories({&table, columns.user}, users.ids[0], *options.initial_model, set);
    features::extend_tables(options.initial_model->fields, set.features.outline);
  }
  finalize_log(set);
  count_interaction_features(set);
  return set;
}

}  // namespace edgefm::fm
