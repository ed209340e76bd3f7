#include "features/new_side_ids.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include "features/initial_model.h"
#include "features/numeric_field.h"

namespace edgefm::features {
namespace {

using TraitsByCode = std::vector<std::vector<uint32_t>>;

// Compares floats, as the device does.
TraitsByCode find_range_traits(const model::SideFeatures& features, uint32_t attribute,
                               const DictionaryColumn& cells) {
  TraitsByCode traits(cells.code_count());
  for (const auto [code, value] : std::views::enumerate(read_numeric_column(cells).values)) {
    for (uint32_t trait = 0; trait < features.traits.size(); ++trait) {
      const model::Trait& range = features.traits[trait];
      if (range.attribute == attribute && range.low <= static_cast<float>(value))
        traits[code] = {trait};
    }
  }
  return traits;
}

TraitsByCode find_value_traits(const model::SideFeatures& features, uint32_t attribute,
                               const DictionaryColumn& cells) {
  std::map<std::string, uint32_t> traits_by_value;
  for (uint32_t trait = 0; trait < features.traits.size(); ++trait) {
    if (features.traits[trait].attribute != attribute) continue;
    traits_by_value[features.traits[trait].value] = trait;
  }
  const ListColumn lists = cells.split_lists();
  const DistinctValues distinct = lists.items.distinct();
  TraitsByCode traits(cells.code_count());
  for (size_t code = 0; code < traits.size(); ++code) {
    const auto add_trait = [&](const std::string& value) {
      const auto found = traits_by_value.find(value);
      if (found != traits_by_value.end()) traits[code].push_back(found->second);
      return found != traits_by_value.end();
    };
    if (add_trait(cells.text(code))) continue;
    for (size_t item = lists.offsets[code]; item < lists.offsets[code + 1]; ++item) {
      const uint32_t index = distinct.value_indices[lists.items.code(item)];
      if (index == DistinctValues::kMissing) continue;
      add_trait(distinct.integers.empty() ? distinct.strings[index]
                                          : std::to_string(distinct.integers[index]));
    }
  }
  return traits;
}

// Each row's traits, ascending.
std::vector<std::vector<uint32_t>> read_row_traits(const model::SideFeatures& features,
                                                   const io::Table& table) {
  const io::TableLayout layout = io::get_validated_layout(table);
  std::vector<std::vector<uint32_t>> rows(io::get_row_count(table));
  for (uint32_t attribute = 0; attribute < features.attributes.size(); ++attribute) {
    const std::optional<size_t> column = layout.find_column(features.attributes[attribute].name);
    if (!column) continue;
    const DictionaryColumn cells(table, table.columns[*column]);
    const TraitsByCode traits = features.attributes[attribute].numeric
                                    ? find_range_traits(features, attribute, cells)
                                    : find_value_traits(features, attribute, cells);
    for (size_t row = 0; row < rows.size(); ++row) rows[row].append_range(traits[cells.code(row)]);
  }
  for (std::vector<uint32_t>& held : rows) {
    std::ranges::sort(held);
    held.erase(std::ranges::unique(held).begin(), held.end());
  }
  return rows;
}

void add_trait_vectors(std::span<const uint32_t> held, uint32_t side, uint32_t id,
                       model::FloatModel& model) {
  const model::RecommenderSide& extras = model.recommender.value().sides.at(side);
  model::Matrix& factors = model.tables[model.fields[side].factors.value()];
  float& bias = model.tables[model.fields[side].linear.value()].values[id];
  for (const auto [trait, weight] : std::views::zip(held, weight_traits(extras.features, held))) {
    const float* const vector = extras.trait_vectors.row(trait);
    for (uint32_t d = 0; d < factors.cols; ++d) factors.row(id)[d] += weight * vector[d];
    bias += weight * vector[factors.cols];
  }
}

}  // namespace

std::vector<float> weight_traits(const model::SideFeatures& features,
                                 std::span<const uint32_t> held) {
  const auto share_attribute = [&](uint32_t first, uint32_t second) {
    return features.traits[first].attribute == features.traits[second].attribute;
  };
  std::vector<float> weights;
  for (const auto group : held | std::views::chunk_by(share_attribute)) {
    weights.insert(weights.end(), group.size(), 1 / std::sqrt(static_cast<float>(group.size())));
  }
  return weights;
}

std::vector<uint32_t> append_side_ids(model::FloatModel& model, uint32_t side,
                                      const IdColumn& column, bool reads_traits) {
  const std::vector<model::Field> initial_fields = model.fields;
  std::vector<uint32_t> ids = std::move(append_ids(model.fields[side], {column})[0]);
  extend_tables(initial_fields, model);
  model::RecommenderSide& extras = model.recommender.value().sides.at(side);
  const bool has_explanations = extras.feedback.rows != 0;
  if (has_explanations) {
    extras.feedback.rows = model.fields[side].size;
    extras.feedback.values.resize(size_t{extras.feedback.rows} * extras.feedback.cols);
    extras.features.held.resize(extras.feedback.rows);
  }
  if (!reads_traits) return ids;
  require_distinct_side_ids(column, ids, model.fields[side].size);
  for (auto&& [id, held] : std::views::zip(ids, read_row_traits(extras.features, *column.table))) {
    if (id < initial_fields[side].size) continue;
    add_trait_vectors(held, side, id, model);
    if (has_explanations) extras.features.held[id] = std::move(held);
  }
  return ids;
}

}  // namespace edgefm::features
