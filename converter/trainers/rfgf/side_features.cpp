#include "trainers/rfgf/side_features.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "features/dictionary_column.h"
#include "features/learned_field.h"
#include "features/new_side_ids.h"
#include "features/numeric_field.h"
#include "features/roles.h"
#include "model/trait_ranges.h"

namespace edgefm::rfgf {
namespace {

// With fewer rows, mostly distinct values do not indicate an identifier column.
constexpr size_t kMinRowsForIdDetection = 20;

// Conventional range edges for age and year columns; empty for any other column.
std::vector<double> find_conventional_edges(const features::DictionaryColumn& cells) {
  if (cells.number_count() == 0 || cells.non_numeric_count() != 0) return {};
  const std::vector<double> sorted = features::get_numbers(cells).sort_values();
  const double median = sorted[sorted.size() / 2];
  const std::string& name = cells.column().name;
  if (io::equal_ignoring_case(name, "age") && median >= 18 && median <= 56) {
    return {18, 25, 35, 45, 50, 56};
  }
  if (io::equal_ignoring_case(name, "year") && median >= 1950 && median <= 2020) {
    return {1950, 1960, 1970, 1980, 1990, 1994, 1995, 1996, 1997, 2000, 2005, 2010, 2015, 2020};
  }
  return {};
}

float narrow_to_float(double value) {
  constexpr double kMax = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(value, -kMax, kMax));
}

std::vector<double> compute_octile_edges(const std::vector<double>& sorted) {
  std::vector<double> edges;
  for (size_t octile = 1; octile < 8; ++octile) edges.push_back(sorted[sorted.size() * octile / 8]);
  // Gives the minimum its own range, even if every octile equals it.
  const auto second = std::ranges::upper_bound(sorted, sorted[0]);
  if (edges[0] == sorted[0] && second != sorted.end()) edges.push_back(*second);
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());

  // An octile is some row's own value, which rounding keeps out of the model.
  std::vector<double> rounded = edges;
  for (size_t i = 0; i < edges.size(); ++i) {
    if (std::ranges::equal_range(sorted, edges[i]).size() >= model::kMinSharingUsers) continue;
    double gap = edges[i] - (i > 0 ? edges[i - 1] : sorted.front());
    if (i + 1 < edges.size()) gap = std::min(gap, edges[i + 1] - edges[i]);
    rounded[i] = model::round_range_bound(narrow_to_float(edges[i]), gap / 2);
  }
  return rounded;
}

// One column's traits, and those that each of its codes stands for.
struct ColumnTraits {
  std::vector<model::Trait> traits;
  model::RowBatch by_code;
  bool numeric = false;
};

// Compares floats, as the device does.
ColumnTraits learn_ranges(const features::NumericColumn& numbers,
                          const std::vector<double>& edges) {
  const std::vector<double> sorted = numbers.sort_values();
  std::vector<float> lows{-HUGE_VALF};
  for (const double edge : edges) {
    const float low = narrow_to_float(edge);
    const bool splits =
        low > narrow_to_float(sorted.front()) && low <= narrow_to_float(sorted.back());
    if (splits && low > lows.back()) lows.push_back(low);
  }
  ColumnTraits column;
  column.numeric = true;
  if (lows.size() > 1) column.traits = model::make_range_traits(lows);
  for (const double value : numbers.values) {
    if (!std::isnan(value)) {
      const auto above = std::ranges::upper_bound(lows, narrow_to_float(value));
      column.by_code.add_entry(0, static_cast<uint32_t>(above - lows.begin() - 1), 1);
    }
    column.by_code.end_row();
  }
  return column;
}

ColumnTraits learn_values(const features::DictionaryColumn& cells, features::Role role,
                          bool is_role_requested) {
  features::check_categories(cells, role, is_role_requested);
  features::LearnedField learned = features::learn_field(cells, role, 1);
  ColumnTraits column;
  for (const auto& [value, id] : learned.field.encoder.integers) {
    column.traits.push_back({0, std::to_string(value), 0});
  }
  for (const auto& [value, id] : learned.field.encoder.strings) {
    column.traits.push_back({0, value, 0});
  }
  column.by_code = std::move(learned.entries);
  return column;
}

// Returns no traits if the column is uninformative.
ColumnTraits learn_traits(const features::DictionaryColumn& cells,
                          std::optional<features::Role> requested_role) {
  const auto is_quantity = [](features::Role role) {
    return role != features::Role::kCategory && role != features::Role::kList &&
           role != features::Role::kIgnore;
  };
  if (requested_role && !is_quantity(*requested_role)) {
    return requested_role == features::Role::kIgnore ? ColumnTraits()
                                                     : learn_values(cells, *requested_role, true);
  }
  if (const std::vector<double> edges = find_conventional_edges(cells); !edges.empty()) {
    return learn_ranges(features::get_numbers(cells), edges);
  }
  const features::Role role = requested_role ? *requested_role : features::choose_role(cells).role;
  if (role == features::Role::kIgnore) return {};
  if (is_quantity(role)) {
    const features::NumericColumn numbers = features::read_numeric_column(cells);
    const std::vector<double> sorted = numbers.sort_values();
    return sorted.empty() ? ColumnTraits() : learn_ranges(numbers, compute_octile_edges(sorted));
  }
  const bool is_row_identifier = role == features::Role::kCategory &&
                                 cells.size() >= kMinRowsForIdDetection &&
                                 2 * cells.distinct().counts.size() > cells.size();
  return is_row_identifier ? ColumnTraits() : learn_values(cells, role, false);
}

}  // namespace

LearnedSide learn_side_features(const features::IdColumn& source, const std::vector<uint32_t>& ids,
                                uint32_t id_count,
                                const std::map<std::string, features::Role>& roles) {
  features::require_distinct_side_ids(source, ids, id_count);
  const io::Table& table = *source.table;
  const io::TableLayout layout = io::get_validated_layout(table);
  std::vector<std::optional<features::Role>> requested_role(table.columns.size());
  for (const auto& [name, role] : roles) {
    if (const std::optional<size_t> column = layout.find_column(name))
      requested_role[*column] = role;
  }
  LearnedSide learned;
  model::SideFeatures& features = learned.features;
  features.held.resize(id_count);
  learned.summary = std::format("{} (the id)", table.columns[source.column].name);

  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (index == source.column) continue;
    const std::string& name = table.columns[index].name;
    // layout.column() fails if two columns have this name.
    const features::DictionaryColumn cells(table, table.columns[layout.column(name)]);
    ColumnTraits column = learn_traits(cells, requested_role[index]);
    if (column.traits.empty()) {
      learned.summary += std::format(", {} (ignored{})", name,
                                     requested_role[index] == features::Role::kIgnore
                                         ? ", as asked"
                                         : ": its values never vary or seldom repeat");
      continue;
    }
    learned.summary += std::format(", {} ({} {})", name, column.traits.size(),
                                   column.numeric ? "ranges" : "values");
    const auto first = static_cast<uint32_t>(features.traits.size());
    for (model::Trait& trait : column.traits) {
      trait.attribute = static_cast<uint32_t>(features.attributes.size());
      features.traits.push_back(std::move(trait));
    }
    features.attributes.push_back({name, column.numeric});
    if (features.traits.size() > model::kMaxSideTraits) {
      fail("{}: with column {} there are more than {} distinct values; leave it out with --ignore",
           table.name, quote_excerpt(name), model::kMaxSideTraits);
    }
    for (size_t row = 0; row < ids.size(); ++row) {
      const edgefm_row entries = column.by_code[cells.code(row)];
      for (uint32_t i = 0; i < entries.count; ++i) {
        const bool missing = entries.ids[i] >= column.traits.size();
        if (!missing) features.held[ids[row]].push_back(first + entries.ids[i]);
      }
    }
  }
  if (features.traits.empty()) fail("{}: no column is a feature: {}", table.name, learned.summary);
  for (std::vector<uint32_t>& held : features.held) {
    std::sort(held.begin(), held.end());
    held.erase(std::unique(held.begin(), held.end()), held.end());
  }
  return learned;
}

SparseRows compute_trait_weights(const model::SideFeatures& features) {
  SparseRows weights;
  weights.column_count = static_cast<uint32_t>(features.traits.size());
  for (const std::vector<uint32_t>& held : features.held) {
    for (const auto [trait, weight] :
         std::views::zip(held, features::weight_traits(features, held))) {
      weights.cells.push_back({trait, weight});
    }
    weights.end_row();
  }
  return weights;
}

}  // namespace edgefm::rfgf
