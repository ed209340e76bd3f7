#include "trainers/fm/ranking_export.h"

#include <algorithm>
#include <string>
#include <utility>

#include "trainers/fm/query_batch.h"

namespace edgefm::fm {
namespace {

// An item without interactions is scored as the unknown item with its features.
void fill_untrained_items(const InteractionSet& set, const WeightLayout& layout, Weights& weights) {
  std::vector<bool> is_trained(set.get_item_count());
  for (const uint32_t item : set.log.items) is_trained[item] = true;
  const uint32_t unknown = set.get_unknown_item();
  for (uint32_t item = 0; item < is_trained.size(); ++item) {
    if (is_trained[item]) continue;
    std::copy_n(&weights[layout.factors(unknown)], layout.width, &weights[layout.factors(item)]);
    weights[layout.linear(item)] = weights[layout.linear(unknown)];
  }
}

// For a matrix whose rows have k columns for each field.
void copy_history_columns_to_user(uint32_t k, model::Matrix& matrix) {
  for (uint32_t row = 0; row < matrix.rows; ++row) {
    std::copy_n(matrix.row(row) + size_t{model::kHistoryField} * k, k,
                matrix.row(row) + size_t{model::kUserField} * k);
  }
}

void add_user_tables(const InteractionSet& set, model::FloatModel& model) {
  model::Field& users = model.fields[model::kUserField];
  users.size = set.user_field.size;
  users.encoder = set.user_field.encoder;
  model.training_statistics.row_counts[model::kUserField].resize(users.size);
  for (const uint32_t table : {users.factors.value(), users.linear.value()}) {
    model.tables[table] = model::Matrix(users.size, model.tables[table].cols);
  }
}

// Sets the row of each user in the log to their pooled history.
void pool_user_histories(const InteractionSet& set, model::FloatModel& model) {
  const auto get_factors = [&](uint32_t field, uint32_t id) {
    model::Matrix& table = model.tables[model.fields[field].factors.value()];
    return std::span(table.row(id), table.cols);
  };
  QueryBatch batch(set, set.log);
  std::vector<float> sum;
  for (uint32_t user = 0; user < set.log.get_user_count(); ++user) {
    batch.clear();
    batch.add_history(user, set.log.user_starts[user + 1]);
    const edgefm_row row = batch.histories[0];
    const uint32_t id = set.initial_histories.empty() ? user : set.initial_histories[user].user_id;
    features::add_training_count(model, model::kUserField, id, set.log.get_user_items(user).size());
    const std::span<float> user_factors = get_factors(model::kUserField, id);
    sum.assign(user_factors.size(), 0);
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      const FeatureOrigin& origin = set.features.origins[row.ids[entry]];
      const std::span<const float> factors = get_factors(origin.field, origin.id);
      for (size_t d = 0; d < sum.size(); ++d) sum[d] += row.values[entry] * factors[d];
    }
    std::ranges::copy(sum, user_factors.begin());
  }
}

model::Catalogue make_item_catalogue(const InteractionSet& set) {
  model::Catalogue catalogue{std::vector<std::string>(set.get_item_count()), set.item_rows};
  model::RowBatch& rows = catalogue.rows;
  for (size_t entry = 0; entry < rows.ids.size(); ++entry) {
    rows.ids[entry] = set.features.origins[rows.ids[entry]].id;
    // In training a list's values hold its mean pooling, which the model applies itself.
    const model::Field& field = set.features.outline.fields[rows.fields[entry]];
    if (field.pooling == format::Pooling::Mean) rows.values[entry] = 1;
  }
  const model::Encoder& encoder = set.get_history_encoder();
  for (const auto& [integer, item] : encoder.integers)
    catalogue.ids[item] = std::to_string(integer);
  for (const auto& [text, item] : encoder.strings) catalogue.ids[item] = text;
  return catalogue;
}

}  // namespace

model::FloatModel export_ranking_model(const InteractionSet& set, const WeightLayout& layout,
                                       Weights weights, bool drops_users) {
  fill_untrained_items(set, layout, weights);
  model::FloatModel model = export_model(set.features, layout, std::move(weights), {});
  if (model.ffm_fields != 0) {
    for (const model::Field& field : model.fields) {
      copy_history_columns_to_user(layout.factor_count, model.tables[field.factors.value()]);
    }
  }
  if (!model.mlp.layers.empty()) {
    copy_history_columns_to_user(layout.factor_count, model.mlp.layers.front().weights);
  }
  if (drops_users) {
    model::drop_history_users(model);
    std::vector<std::vector<float>>& counts = model.training_statistics.row_counts;
    if (!counts.empty()) counts[model::kUserField] = {0};
  } else if (!set.features.is_warm_start()) {
    add_user_tables(set, model);
    pool_user_histories(set, model);
  } else if (!set.initial_histories.empty()) {
    pool_user_histories(set, model);
  }
  model.catalogue = make_item_catalogue(set);
  return model;
}

}  // namespace edgefm::fm
