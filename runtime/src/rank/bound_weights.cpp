// Let the query be a * direction + e, with e orthogonal to the direction. For any c in [0, 1], an
// item's own term plus its dot product with the query is
//
//   (1 - c) b + c (b + mean_length p) + (a - c mean_length) p + e . remainder.
//
// The weights of the first two terms are not negative, and the Cauchy-Schwarz inequality bounds the
// last two. With c = a / mean_length, the bound is tightest for queries near the mean, and scales
// with a query that is much shorter.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "base/build_config.h"
#include "base/inverse_sqrt.h"
#include "rank/bound_weights.h"

namespace edgefm::runtime {
namespace {

// Limits within which no intermediate result overflows, and underflow is within the margins.
constexpr float kMaxMagnitude = 0x1p120F;
constexpr float kMinSquaredLength = 0x1p-100F;
constexpr float kMinNormalization = 0x1p-60F;

float compute_sqrt(float x) { return x * inverse_sqrt(x); }

// An upper bound on a sum, and one on the magnitudes of its terms.
struct BoundedSum {
  float value;
  float magnitude;

  void add(float term) {
    value += term;
    magnitude += __builtin_fabsf(term);
  }
};

[[maybe_unused]] void add_attribute_maxima(const format::ScoreBounds& bounds, const float* terms,
                                           BoundedSum& sum) {
  uint32_t attribute = 0;
  for (const uint32_t end : *bounds.attribute_ends()) {
    float maximum = -kMaxMagnitude;
    for (; attribute < end; ++attribute) {
      maximum = std::max(maximum, terms[attribute]);
      // Propagates NaN, and covers the negative terms that the maximum ignores.
      sum.magnitude += __builtin_fabsf(terms[attribute]) * 0x1p-16F;
    }
    sum.add(maximum);
  }
}

float raise_to_power(float base, uint32_t exponent) {
  float power = 1;
  for (; exponent != 0; --exponent) power *= base;
  return power;
}

}  // namespace

BoundWeights compute_bound_weights(const ModelState& model, const format::ScoreBounds& bounds,
                                   const Context& context, float query_scale) {
  const format::BoundParameters& parameters = *bounds.parameters();
  const PartialScore& shared = context.header->partial_score;
  const uint32_t width = context.header->query_width;
  const float margin = format::compute_rounding_margin(bounds.direction()->size());

  const float* const direction = bounds.direction()->data();
  float parallel = 0;
  float squares = kMinSquaredLength;
  for (uint32_t d = 0; d < width; ++d) {
    parallel += context.query[d] * direction[d];
    squares += context.query[d] * context.query[d];
  }
  const float length = compute_sqrt(squares);
  const float orthogonal =
      compute_sqrt(std::max(squares - parallel * parallel, 0.0F) + margin * squares);
  const float query_error =
      margin * length + 0.5F * query_scale * compute_sqrt(static_cast<float>(width + 1));
  const float clamped = std::max(std::min(parallel, parameters.mean_length()), 0.0F);
  const float mean_weight = clamped > 0 ? clamped / parameters.mean_length() : 0;

  BoundedSum pairs{0, 0};
  pairs.add(shared.pairs);
  if constexpr (is_part_enabled(EDGEFM_PART_FFM))
    add_attribute_maxima(bounds, context.attributes, pairs);

  float pair_factor = 1;
  float linear_factor = 1;
  if (model.is_normalized()) {
    const float inverse_length =
        inverse_sqrt(std::max(shared.squares + parameters.squares(), 0x1p-126F));
    pair_factor = raise_to_power(inverse_length, model.pair_norm_power);
    linear_factor = raise_to_power(inverse_length, model.linear_norm_power);
  }
  // The groups' maxima include the items' linear terms with this factor instead of `linear_factor`.
  const float included_factor = pair_factor * parameters.linear_ratio();
  BoundedSum offset{
      pair_factor * pairs.value,
      pair_factor * pairs.magnitude + (linear_factor + included_factor) * parameters.max_linear()};
  offset.add(model.bias);
  offset.add(linear_factor * shared.linear);
  offset.add(__builtin_fabsf(linear_factor - included_factor) * parameters.max_linear());

  const float magnitude =
      (1 + pair_factor + linear_factor) *
      (offset.magnitude + pairs.magnitude * 0x1p16F + __builtin_fabsf(shared.linear) +
       (1 + length + parameters.mean_length()) * parameters.max_magnitude());
  if (!(magnitude < kMaxMagnitude) || std::min(pair_factor, linear_factor) < kMinNormalization)
    return {};
  return {offset.value + margin * offset.magnitude,
          {pair_factor * (1 - mean_weight), pair_factor * mean_weight,
           pair_factor * (__builtin_fabsf(parallel - clamped) + query_error),
           pair_factor * (orthogonal + query_error)}};
}

}  // namespace edgefm::runtime
