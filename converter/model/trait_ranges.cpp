#include "model/trait_ranges.h"

#include <cmath>
#include <format>
#include <string>
#include <utility>

#include "base/text.h"

namespace edgefm::model {

std::vector<Trait> make_range_traits(std::span<const float> lows) {
  std::vector<Trait> traits;
  for (size_t i = 0; i < lows.size(); ++i) {
    std::string label = lows.size() == 1      ? "any"
                        : i == 0              ? std::format("under {}", format_number(lows[1]))
                        : i + 1 < lows.size() ? std::format("{} to <{}", format_number(lows[i]),
                                                            format_number(lows[i + 1]))
                                              : std::format("{} or more", format_number(lows[i]));
    traits.push_back({0, std::move(label), lows[i]});
  }
  return traits;
}

float round_range_bound(float bound, double max_step) {
  if (!(max_step > 0) || !std::isfinite(max_step)) return bound;
  const double step = std::pow(10.0, std::floor(std::log10(max_step)));
  // A float such as 0.7F is slightly less than the decimal multiple that it represents.
  if (static_cast<float>(std::round(bound / step) * step) == bound) return bound;
  return static_cast<float>(std::floor(bound / step) * step);
}

}  // namespace edgefm::model
