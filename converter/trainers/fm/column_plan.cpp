#include "trainers/fm/column_plan.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "features/trained_encoders.h"

namespace edgefm::fm {
namespace {

// A datetime's field does not record that role.
features::Role get_field_role(const model::Field& field) {
  using features::Role;
  if (field.kind == format::FieldKind::List) return Role::kList;
  if (field.kind == format::FieldKind::Dense) {
    return field.encoder.log_transform ? Role::kLogCount : Role::kNumber;
  }
  return field.encoder.kind == format::EncoderKind::Buckets ? Role::kBuckets : Role::kCategory;
}

void require_initial_role(const ColumnPlan& plan, features::Role role, const std::string& name) {
  using features::Role;
  const Role requested = plan.requested_role.value_or(role);
  const bool may_be_datetime = role == Role::kNumber || role == Role::kBuckets;
  if (requested == role || (requested == Role::kDatetime && may_be_datetime)) return;
  fail("column {} has the role {} in --init-model, so it cannot have the role {}",
       quote_excerpt(name), features::get_role_name(role), features::get_role_name(requested));
}

}  // namespace

std::string describe_role(const features::RoleChoice& choice,
                          const std::optional<features::LearnedField>& learned) {
  std::string text(features::get_role_name(choice.role));
  if (learned) text += ": " + learned->summary;
  return choice.reason.empty() ? text : std::format("{} ({})", text, choice.reason);
}

void apply_role(features::DictionaryColumn cells, const features::RoleChoice& choice,
                uint32_t min_count, ColumnPlan& plan) {
  if (choice.role != features::Role::kIgnore && choice.role != features::Role::kDatetime) {
    features::check_categories(cells, choice.role, plan.requested_role.has_value());
    plan.learned = features::learn_field(cells, choice.role, min_count);
  }
  plan.description = describe_role(choice, plan.learned);
  if (choice.role != features::Role::kIgnore) plan.cells.emplace(std::move(cells));
}

void plan_initial_fields(const io::Table& table, const io::TableLayout& layout,
                         std::span<const model::Field> fields, uint32_t min_count,
                         std::vector<ColumnPlan>& plans) {
  for (size_t index = 0; index < fields.size(); ++index) {
    const model::Field& field = fields[index];
    const size_t column = layout.column(field.name, "--init-model has a field of that name");
    ColumnPlan& plan = plans[column];
    if (!plan.description.empty()) {
      fail("{}: {} is a field of --init-model, so it cannot be the {}", table.name,
           layout.describe_column(column), plan.description);
    }
    const features::Role role = get_field_role(field);
    require_initial_role(plan, role, field.name);
    plan.cells.emplace(table, table.columns[column]);
    plan.learned = features::extend_field(field, *plan.cells, min_count);
    plan.description = describe_role({role, ""}, plan.learned);
    plan.initial_field = index;
  }
  for (size_t column = 0; column < plans.size(); ++column) {
    if (!plans[column].description.empty()) continue;
    require_initial_role(plans[column], features::Role::kIgnore, table.columns[column].name);
    plans[column].description = "ignore (the initial model has no such field)";
  }
}

void log_column_plans(const io::TableLayout& header, std::span<const ColumnPlan> plans,
                      const TrainOptions& options) {
  const size_t name_width = std::ranges::max(header.header, {}, &std::string::size).size();
  for (size_t index = 0; index < plans.size(); ++index) {
    options.log(std::format("column {:{}}  {}", header.header[index], name_width,
                            plans[index].description));
  }
}

uint32_t add_field(model::Field field, TrainingSet& set) {
  Examples& examples = set.examples;
  const uint32_t first = examples.feature_count;
  for (uint32_t id = 0; id < field.size; ++id) set.origins.push_back({examples.field_count, id});
  if (field.unknown_id && !set.is_warm_start()) {
    examples.unknown_features.push_back({first, first + *field.unknown_id});
  }
  examples.feature_count += field.size;
  ++examples.field_count;
  set.outline.fields.push_back(std::move(field));
  return first;
}

std::vector<UsedColumn> add_fields(std::vector<ColumnPlan>& plans, TrainingSet& set) {
  std::ranges::stable_sort(plans, {}, &ColumnPlan::initial_field);
  std::vector<UsedColumn> used;
  for (ColumnPlan& plan : plans) {
    if (!plan.learned) continue;
    const auto field = static_cast<uint16_t>(set.examples.field_count);
    used.push_back({&*plan.cells, &plan.learned->entries,
                    add_field(std::move(plan.learned->field), set), field});
  }
  return used;
}

void append_column_entries(std::span<const UsedColumn> columns, size_t row, model::RowBatch& rows) {
  for (const UsedColumn& used : columns) {
    const edgefm_row cell = (*used.entries)[used.cells->code(row)];
    for (uint32_t entry = 0; entry < cell.count; ++entry) {
      rows.add_entry(used.field, used.first_feature + cell.ids[entry], cell.values[entry]);
    }
  }
}

}  // namespace edgefm::fm
