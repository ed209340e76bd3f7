#include "importers/weight_array.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "base/progress.h"
#include "format.h"

namespace edgefm::importers {
namespace {

constexpr uint64_t kFloatsPerRead = 1U << 15U;
// An FFM with k = 1 is stored this many times wider.
constexpr uint64_t kMaxFactorsPerId = format::kMaxRowWidth / format::kFfmGroup;
// More would not fit an .efm even at four bits each.
constexpr uint64_t kMaxSourceWeights = uint64_t{format::kMaxFileSize} * 2;

// Reads the first `kept_count` lanes of each vector. Returns nullopt if another lane is nonzero.
std::optional<model::Matrix> read_lanes(io::InputFile& file, const WeightArray& array,
                                        uint32_t kept_count) {
  std::vector<uint32_t> lane_offsets(array.get_padded_k());
  for (uint32_t d = 0; d < lane_offsets.size(); ++d) {
    lane_offsets[d] = d / array.lane * array.lane * array.planes + d % array.lane;
  }
  const uint64_t stride = array.floats_per_vector();
  const uint64_t total = uint64_t{array.features} * array.fields;
  const uint64_t per_read = std::max<uint64_t>(kFloatsPerRead / stride, 1);
  std::vector<float> buffer(std::min(per_read, total) * stride);
  model::Matrix weights(array.features, array.fields * kept_count);
  float* out = weights.values.data();
  Progress progress("reading " + file.name(), total);

  for (uint64_t first = 0; first < total; first += per_read) {
    const uint64_t start = file.position();
    const uint64_t count = std::min(per_read, total - first);
    file.read_exactly(buffer.data(), count * stride * sizeof(float));
    for (uint64_t vector = 0; vector < count; ++vector) {
      const float* stored = &buffer[vector * stride];
      for (uint32_t d = 0; d < kept_count; ++d) {
        const float weight = stored[lane_offsets[d]];
        if (!std::isfinite(weight)) {
          fail("{}: byte {}: a weight of feature {} is {}, so training diverged", file.name(),
               start + (vector * stride + lane_offsets[d]) * sizeof(float),
               (first + vector) / array.fields, weight);
        }
        *out++ = weight;
      }
      for (size_t d = kept_count; d < lane_offsets.size(); ++d) {
        if (stored[lane_offsets[d]] != 0) return std::nullopt;
      }
    }
    progress.set(first);
  }
  return weights;
}

}  // namespace

std::optional<std::string> find_shape_error(uint64_t features, uint64_t fields, uint64_t k) {
  if (features == 0 || fields == 0 || k == 0) return "a model needs at least one of each";
  if (fields > format::kMaxFields) return std::format("the limit is {} fields", format::kMaxFields);
  if (k > kMaxFactorsPerId / fields) {
    return std::format("the limit is {} factors for each feature", kMaxFactorsPerId);
  }
  if (features > kMaxSourceWeights / (fields * k)) {
    return std::format("the limit is {} weights", kMaxSourceWeights);
  }
  return std::nullopt;
}

model::Matrix read_weight_array(io::InputFile& file, const WeightArray& array) {
  const uint64_t start = file.position();
  std::optional<model::Matrix> weights = read_lanes(file, array, array.k);
  if (!weights) {
    file.seek(start);
    weights = read_lanes(file, array, static_cast<uint32_t>(array.get_padded_k()));
  }
  return std::move(weights).value_or(model::Matrix());
}

}  // namespace edgefm::importers
