#include <algorithm>
#include <utility>

#include "base/error.h"
#include "features/column_name.h"
#include "features/datetime_field.h"
#include "features/learned_field.h"
#include "features/roles.h"
#include "io/line_reader.h"
#include "trainers/fm/column_plan.h"
#include "trainers/fm/table_targets.h"
#include "trainers/fm/table_validation.h"
#include "trainers/fm/training_set.h"
#include "trainers/fm/warm_start.h"

namespace edgefm::fm {
namespace {

void plan_feature_column(features::DictionaryColumn cells, const TrainingSet& set,
                         std::span<const float> targets, uint32_t min_count, ColumnPlan& plan) {
  features::RoleChoice choice{plan.requested_role.value_or(features::Role::kIgnore), "as asked"};
  if (!plan.requested_role) {
    if (features::is_sample_weight_name(cells.column().name)) {
      choice.reason = "it is named like sample weights";
    } else if (is_second_label(cells, set.outline.label_name, set.examples.rows.labels)) {
      choice.reason = "it is another label; give it a role if it is a feature";
    } else {
      choice = features::choose_role(cells, targets);
    }
  }
  apply_role(std::move(cells), choice, min_count, plan);
}

// A time may matter only together with a category, so these come after the other columns.
void plan_datetime_columns(std::vector<ColumnPlan>& plans, std::span<const float> targets) {
  const auto is_datetime = [](const ColumnPlan& plan) { return plan.cells && !plan.learned; };
  if (std::ranges::none_of(plans, is_datetime)) return;
  std::vector<features::RowPartition> contexts;
  for (const ColumnPlan& plan : plans) {
    if (!plan.learned || plan.learned->field.kind != format::FieldKind::Category) continue;
    contexts.push_back(features::partition_rows(*plan.cells, *plan.learned));
  }
  for (ColumnPlan& plan : plans) {
    if (!is_datetime(plan)) continue;
    plan.learned =
        features::learn_datetime(*plan.cells, targets, contexts, plan.requested_role.has_value());
    plan.description = describe_role(
        plan.learned
            ? features::RoleChoice{features::Role::kDatetime, plan.requested_role ? "as asked" : ""}
            : features::RoleChoice{features::Role::kIgnore,
                                   "a datetime that does not predict the label"},
        plan.learned);
  }
}

// Plans the columns that have no description yet.
void plan_feature_columns(const io::Table& table, const io::TableLayout& header,
                          const TrainingSet& set, uint32_t min_count,
                          std::vector<ColumnPlan>& plans) {
  const std::vector<float> targets =
      features::standardize_targets(set.examples.rows.labels, set.task);
  for (size_t index = 0; index < plans.size(); ++index) {
    const io::TableColumn& column = table.columns[index];
    ColumnPlan& plan = plans[index];
    if (!plan.description.empty()) continue;
    if (column.name.empty() || plan.requested_role == features::Role::kIgnore) {
      plan.description = column.name.empty() ? "ignore (it has no name)" : "ignore (as asked)";
      continue;
    }
    header.column(column.name);  // fails if two share it
    plan_feature_column(features::DictionaryColumn(table, column), set, targets, min_count, plan);
  }
  plan_datetime_columns(plans, targets);
}

// Renumbers the features that some row has, so that the cost of a warm start does not depend on the
// size of the model.
void remove_unused_features(TrainingSet& set) {
  std::vector<uint32_t> new_features(set.origins.size(), format::kNone);
  std::vector<FeatureOrigin> origins;
  for (uint32_t& feature : set.examples.rows.ids) {
    if (new_features[feature] == format::kNone) {
      new_features[feature] = static_cast<uint32_t>(origins.size());
      origins.push_back(set.origins[feature]);
    }
    feature = new_features[feature];
  }
  set.origins = std::move(origins);
  set.examples.feature_count = static_cast<uint32_t>(set.origins.size());
}

// Leaves out the rows whose sample weight is 0.
void join_columns(const std::vector<UsedColumn>& columns, Examples& examples) {
  model::RowBatch& rows = examples.rows;
  size_t entry_count = 0;
  for (const UsedColumn& used : columns) {
    for (size_t code = 0; code < used.entries->size(); ++code) {
      entry_count += (*used.entries)[code].count * used.cells->count(code);
    }
  }
  rows.ids.reserve(entry_count);
  rows.values.reserve(entry_count);
  rows.fields.reserve(entry_count);
  for (size_t row = 0; row < rows.labels.size(); ++row) {
    if (examples.get_sample_weight(row) == 0) continue;
    append_column_entries(columns, row, rows);
    rows.labels[rows.size()] = rows.labels[row];
    rows.end_row();
  }
  rows.labels.resize(rows.size());
  std::erase(examples.sample_weights, 0.0F);
}

void read_targets(const features::DictionaryColumn& cells, const TrainOptions& options,
                  TrainingSet& set) {
  std::vector<float>& labels = set.examples.rows.labels;
  labels = read_row_labels(cells);
  if (labels.empty()) fail("{}: there are no rows to train on", set.name);
  set.task = choose_task(labels, options, make_error_handler(cells));
  set.outline.label_name = cells.column().name;
}

}  // namespace

TrainingSet make_table_training_set(io::Table table, const TrainOptions& options) {
  const io::TableLayout header = io::get_validated_layout(table);
  const size_t label = header.column(options.label.empty() ? "label" : options.label,
                                     "name the column to predict with --label");
  std::vector<ColumnPlan> plans(table.columns.size());
  std::vector<bool> is_assigned(plans.size());
  for (const auto& [name, role] : options.roles) {
    plans[header.column(name)].requested_role = role;
    is_assigned[header.column(name)] = true;
  }
  if (is_assigned[label]) fail("{}: the label's column cannot have another role", table.name);
  is_assigned[label] = true;
  const std::optional<size_t> weight =
      find_weight_column(header, options.weight_column, is_assigned);

  TrainingSet set = start_training_set(table.name, options);
  set.outline.id_space = format::IdSpace::PerField;
  set.examples.pooled = true;
  read_targets(features::DictionaryColumn(table, table.columns[label]), options, set);
  plans[label].description = "label";
  if (weight) {
    set.examples.sample_weights =
        read_sample_weights(features::DictionaryColumn(table, table.columns[*weight]));
    plans[*weight].description = "sample weight";
  }

  if (options.initial_model) {
    plan_initial_fields(table, header, options.initial_model->fields, options.min_count, plans);
  } else {
    plan_feature_columns(table, header, set, options.min_count, plans);
  }
  log_column_plans(header, plans, options);
  const std::vector<UsedColumn> used = add_fields(plans, set);
  if (used.empty()) fail("{}: no column is left to learn from", table.name);
  join_columns(used, set.examples);
  if (options.validation_rows) {
    append_table_validation_rows(set, weight ? header.header[*weight] : "", options);
  }
  if (options.initial_model) {
    features::extend_tables(options.initial_model->fields, set.outline);
    remove_unused_features(set);
  }
  return set;
}

}  // namespace edgefm::fm
