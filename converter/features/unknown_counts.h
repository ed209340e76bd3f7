#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "inference/loaded_model.h"

namespace edgefm::features {

// Counts of the unknown and missing values in the input.
struct UnknownCounts {
  // The key for rows that name no fields, and for all fields that the model lacks.
  static constexpr uint32_t kNoField = 0xFFFF;

  struct Count {
    uint64_t unknown = 0;
    uint64_t missing = 0;
    std::string example;  // the first unknown value
  };
  // A missing value that has trained weights is not counted.
  std::map<uint32_t, Count> fields;
  // By field: missing numbers that the model replaced, as its training did.
  std::map<uint32_t, uint64_t> imputed_counts;

  bool empty() const { return fields.empty(); }
  // Counts the entries that the model lacks. `entry_fields` may be null where fields do not matter.
  void count_ids(const inference::LoadedModel& model, const uint32_t* ids,
                 const uint16_t* entry_fields, size_t count);
  // `later` must come from later rows.
  void add(const UnknownCounts& later);
  // A line for each field, each ending in '\n', that starts with `source`.
  std::string describe(const inference::LoadedModel& model, const std::string& source) const;
  // The same for `imputed_counts`.
  std::string describe_imputed(const inference::LoadedModel& model,
                               const std::string& source) const;
};

}  // namespace edgefm::features
