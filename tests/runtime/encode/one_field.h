#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <vector>

#include "support/encoded_model.h"

namespace edgefm::testing {

using Ids = std::vector<uint32_t>;

struct Encoded {
  edgefm_status status;
  Ids ids;
  std::vector<float> values;
  uint32_t unknown;
  uint32_t missing;
};

// A packed and opened model of a single field.
class OneField {
 public:
  explicit OneField(const model::Field& field) : model(load_as_f32(make_linear_model({field}))) {}

  Encoded operator()(const std::vector<edgefm_value>& values,
                     const float* weights = nullptr) const {
    EDGEFM_ENTRIES(entries, 16);
    const edgefm_status status =
        edgefm_encode(model.get(), 0, values.data(), weights, values.size(), &entries);
    return {status,
            {entries.ids, entries.ids + entries.count},
            {entries.values, entries.values + entries.count},
            entries.unknown_count,
            entries.missing_count};
  }
  Encoded operator()(edgefm_value value) const { return (*this)(std::vector{value}); }

  inference::LoadedModel model;
};

}  // namespace edgefm::testing
