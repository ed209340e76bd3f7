#include "serialize/score_bounds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "stored_item.h"

namespace edgefm::serialize {
namespace {

// Covers the error of intermediate results that are flushed to zero.
constexpr double kUnderflowMargin = 0x1p-60;

using ItemBounds = std::array<double, format::kGroupMaximumCount>;

// `vector` is working memory.
ItemBounds compute_item_bounds(const format::ScoreBounds& bounds, const format::StoredItem& item,
                               std::vector<double>& vector) {
  const format::BoundParameters& parameters = *bounds.parameters();
  const float* const direction = bounds.direction()->data();
  double squares = 0;
  double parallel = 0;
  for (uint32_t d = 0; d < vector.size(); ++d) {
    vector[d] = double{item.scale} * item.get_value(d);
    squares += vector[d] * vector[d];
    parallel += vector[d] * direction[d];
  }
  double remainder_squares = 0;
  for (uint32_t d = 0; d < vector.size(); ++d) {
    const double remainder = vector[d] - parallel * direction[d];
    remainder_squares += remainder * remainder;
  }
  const double margin = format::compute_rounding_margin(static_cast<uint32_t>(vector.size()));
  double own_term = item.pairs + double{parameters.linear_ratio()} * item.linear;
  // The scan adds this term in float32, and it may cancel most of `pairs`.
  if (item.is_folded) own_term += (0.5 + margin) * squares;
  const auto add_margin = [margin](double x) {
    return x + margin * std::abs(x) + kUnderflowMargin;
  };
  return {add_margin(own_term),
          add_margin(own_term) + add_margin(parameters.mean_length() * parallel),
          add_margin(std::abs(parallel)), add_margin(std::sqrt(remainder_squares))};
}

}  // namespace

void record_score_bounds(uint8_t* file) {
  const format::Model& root = *format::GetModel(file);
  const format::Catalogue* catalogue = root.catalogue();
  if (catalogue == nullptr || catalogue->bounds() == nullptr) return;
  auto* const maxima =
      reinterpret_cast<float*>(file + (catalogue->bounds()->groups()->Data() - file));
  const format::Permutation indices(catalogue->indices(), catalogue->count());
  const format::ItemReader reader(root);
  std::vector<double> vector(catalogue->width());
  for (uint32_t position = 0; position < catalogue->count(); ++position) {
    const ItemBounds bounds =
        compute_item_bounds(*catalogue->bounds(), reader.read(indices[position]), vector);
    for (uint32_t row = 0; row < bounds.size(); ++row) {
      // The runtime ignores bounds of this magnitude; see `BoundParameters.max_magnitude`.
      constexpr double kLimit = std::numeric_limits<float>::max();
      const auto bound = static_cast<float>(std::clamp(bounds[row], -kLimit, kLimit));
      float& maximum =
          maxima[format::compute_group_maximum_index(position / format::kGroupItems, row)];
      maximum = position % format::kGroupItems == 0 ? bound : std::max(maximum, bound);
    }
  }
}

}  // namespace edgefm::serialize
