#pragma once

#include <cstdint>

namespace edgefm::features {

// How a table column is encoded as a model field.
enum class Role : uint8_t {
  kCategory,  // each value has its own weights
  kNumber,    // a quantity, standardized
  kBuckets,   // a quantity, bucketized at its quantiles
  kList,      // several categories, averaged
  kIgnore,
  kDatetime,  // a point in time, as a phase of the day, week or year, or as a bounded trend
  kLogCount,  // a count, whose logarithm is standardized
};

}  // namespace edgefm::features
