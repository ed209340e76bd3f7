#include "model/user_traits.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "model/trait_ranges.h"

namespace edgefm::model {
namespace {

// Training has rounded its bounds more coarsely than this, so only those of older files change.
std::vector<Trait> make_rounded_ranges(const std::vector<Trait>& traits,
                                       std::span<const uint32_t> kept) {
  std::vector<float> lows{-HUGE_VALF};
  for (size_t i = 1; i < kept.size(); ++i) {
    const double low = traits[kept[i]].low;
    double gap = kept.size() == 2 ? std::abs(low) : HUGE_VAL;
    if (i > 1) gap = low - traits[kept[i - 1]].low;
    if (i + 1 < kept.size()) gap = std::min(gap, traits[kept[i + 1]].low - low);
    lows.push_back(round_range_bound(traits[kept[i]].low, gap / 4));
  }
  return make_range_traits(lows);
}

}  // namespace

void drop_identifying_traits(RecommenderSide& users) {
  const SideFeatures& features = users.features;
  std::vector<size_t> user_counts(features.traits.size());
  for (const std::vector<uint32_t>& held : features.held) {
    for (const uint32_t trait : held) ++user_counts[trait];
  }
  std::vector<std::vector<uint32_t>> kept_by_attribute(features.attributes.size());
  for (uint32_t trait = 0; trait < user_counts.size(); ++trait) {
    // A range that no user is in, such as ages under 18, reveals nothing.
    const uint32_t attribute = features.traits[trait].attribute;
    const bool is_empty_range = user_counts[trait] == 0 && features.attributes[attribute].numeric;
    if (is_empty_range || user_counts[trait] >= kMinSharingUsers) {
      kept_by_attribute[attribute].push_back(trait);
    }
  }

  SideFeatures remaining;
  remaining.held.resize(features.held.size());
  for (size_t index = 0; index < kept_by_attribute.size(); ++index) {
    const auto& attribute = features.attributes[index];
    const std::vector<uint32_t>& kept = kept_by_attribute[index];
    if (kept.empty()) continue;
    const std::vector<Trait> ranges =
        attribute.numeric ? make_rounded_ranges(features.traits, kept) : std::vector<Trait>();
    for (size_t i = 0; i < kept.size(); ++i) {
      remaining.traits.push_back(attribute.numeric ? ranges[i] : features.traits[kept[i]]);
      remaining.traits.back().attribute = static_cast<uint32_t>(remaining.attributes.size());
    }
    remaining.attributes.push_back(attribute);
  }
  Matrix vectors(static_cast<uint32_t>(remaining.traits.size()), users.trait_vectors.cols);
  size_t row = 0;
  for (const uint32_t trait : kept_by_attribute | std::views::join) {
    std::copy_n(users.trait_vectors.row(trait), vectors.cols, vectors.row(row++));
  }
  users.trait_vectors = std::move(vectors);
  users.features = std::move(remaining);
}

}  // namespace edgefm::model
