#include "convert/trim.h"

#include <algorithm>
#include <utility>

#include "edgefm/recommender.h"
#include "features/dictionary_column.h"
#include "features/id_columns.h"
#include "io/rating_columns.h"
#include "model/user_traits.h"

namespace edgefm::convert {
namespace {

model::Recommender& require_recommender(model::FloatModel& model) {
  if (!model.recommender)
    fail("this option needs a model from `edgefm train rfgf`, with its extras");
  return *model.recommender;
}

model::Matrix select_rows(const model::Matrix& matrix, const std::vector<uint32_t>& rows) {
  model::Matrix selected(static_cast<uint32_t>(rows.size()), matrix.cols);
  for (size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(matrix.row(rows[i]), matrix.cols, selected.row(i));
  }
  return selected;
}

// `kept` is ascending.
template <typename Value>
void renumber_vocabulary(std::vector<std::pair<Value, uint32_t>>& vocabulary,
                         const std::vector<uint32_t>& kept) {
  std::vector<std::pair<Value, uint32_t>> remaining;
  for (auto& [value, id] : vocabulary) {
    const auto position = std::lower_bound(kept.begin(), kept.end(), id);
    if (position == kept.end() || *position != id) continue;
    remaining.emplace_back(std::move(value), static_cast<uint32_t>(position - kept.begin()));
  }
  vocabulary = std::move(remaining);
}

// Keeps these ids of a side, and the unknown one.
void keep_ids(model::FloatModel& model, uint32_t side, std::vector<uint32_t> kept) {
  model::RecommenderSide& extras = require_recommender(model).sides.at(side);
  model::Field& field = model.fields[side];
  const uint32_t unknown_id = field.unknown_id.value_or(field.size - 1);
  kept.push_back(unknown_id);
  std::sort(kept.begin(), kept.end());
  kept.erase(std::unique(kept.begin(), kept.end()), kept.end());

  for (const std::optional<uint32_t>& table : {field.factors, field.linear}) {
    if (table) model.tables[*table] = select_rows(model.tables[*table], kept);
  }
  if (extras.feedback.rows != 0) {
    extras.feedback = select_rows(extras.feedback, kept);
    std::vector<std::vector<uint32_t>> held(kept.size());
    for (size_t i = 0; i < kept.size(); ++i) held[i] = std::move(extras.features.held[kept[i]]);
    extras.features.held = std::move(held);
  }
  renumber_vocabulary(field.encoder.integers, kept);
  renumber_vocabulary(field.encoder.strings, kept);
  // Only the users can lack their text, and then none is kept.
  field.encoder.fingerprint_vocabulary.clear();
  field.size = static_cast<uint32_t>(kept.size());
  field.unknown_id = field.encoder.missing_id =
      static_cast<uint32_t>(std::ranges::lower_bound(kept, unknown_id) - kept.begin());
}

}  // namespace

void drop_training_users(model::FloatModel& model) {
  model::RecommenderSide& users = require_recommender(model).sides[EDGEFM_USER];
  if (model.fields[EDGEFM_USER].size == 1) return;  // only the unknown user is left
  if (users.features.held.empty() && !users.features.traits.empty()) {
    fail(
        "--drop-users counts the users of each trait, which --drop-explanations has removed; give "
        "both options in one conversion of the trained model");
  }
  model::drop_identifying_traits(users);
  keep_ids(model, EDGEFM_USER, {});
}

void keep_items(model::FloatModel& model, const io::Table& items) {
  require_recommender(model);
  const model::Field& field = model.fields[EDGEFM_ITEM];
  std::vector<uint32_t> kept = features::encode_ids(field, {&items, 0});
  if (kept.empty()) fail("{}: there are no items to keep", items.name);
  if (const std::optional<features::UnknownIds> unknown =
          features::find_unknown_ids(field, {&items, 0}, kept)) {
    features::DictionaryColumn(items, items.columns[0])
        .fail_at(unknown->first_row,
                 std::format("the model has no item {}; it lacks {} of those to keep",
                             quote_excerpt(unknown->first), unknown->count));
  }
  keep_ids(model, EDGEFM_ITEM, std::move(kept));
}

io::Table read_item_list(const std::string& path) {
  io::LineReader lines(path);
  const io::TableOptions options = io::make_side_table_options(lines);
  io::TableReader reader(std::move(lines), options);
  if (reader.layout().column_count == 0)
    fail("{}: there are no items to keep", reader.layout().file);
  return io::read_column_table(
      reader, {io::find_id_column(reader.layout(), io::RatingPart::kItem).value_or(0)});
}

void drop_explanations(model::FloatModel& model) {
  model::Recommender& recommender = require_recommender(model);
  model::RecommenderSide& users = recommender.sides[EDGEFM_USER];
  users.feedback = {};
  users.features.held.clear();
  recommender.sides[EDGEFM_ITEM] = {};
}

void drop_recommender(model::FloatModel& model) {
  require_recommender(model);
  model.recommender.reset();
}

}  // namespace edgefm::convert
