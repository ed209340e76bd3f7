// The result of a conversion: the packed model and its measurements.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "evaluate/drift.h"
#include "serialize/image.h"
#include "serialize/pack.h"

namespace edgefm::convert {

// A quantization plan and its measurements.
struct Candidate : evaluate::Accuracy {
  std::string name;  // such as "int8", or "int4, 8 of 10 fields int8"
  serialize::PackPlan plan;
  uint64_t size = 0;
  std::string violation;  // the limit that it exceeds, if any
};

// How closely the float model reproduces the trainer's own predictions.
struct Parity {
  uint64_t rows = 0;
  double worst_error = 0;
  std::string inferred;  // the inferred trainer settings, as command-line options
};

// How closely two-stage ranking reproduces the same file's exact top ten.
struct ShortlistAccuracy {
  uint32_t length = 0;
  double overlap = 0;
  uint64_t context_count = 0;  // held out from the items' mean MLP terms
};

struct Conversion {
  serialize::Image image;
  std::string output_name;
  std::string source_name;
  uint64_t source_size = 0;  // 0 if the source was not a file
  uint64_t float_size = 0;   // of the weights as float32
  std::optional<Parity> parity;
  std::optional<ShortlistAccuracy> shortlist;
  // If set, `image` is the source in the current format, and nothing was quantized or measured.
  std::optional<uint32_t> migrated_from_version;

  std::string rows_name;  // empty if the rows are synthetic, so that drift is an estimate
  uint64_t row_count = 0;
  double output_range = 1;
  std::vector<evaluate::Metric> float_metrics;

  std::vector<Candidate> candidates;  // smallest first
  size_t chosen_index = 0;
  evaluate::DriftDistribution distribution;  // of the chosen candidate

  std::vector<std::string> notes;
  // Notes that may quote cell values. They are printed, but are in neither the report nor the JSON.
  std::vector<std::string> private_notes;

  const Candidate& chosen() const { return candidates[chosen_index]; }
  bool is_estimate() const { return rows_name.empty(); }
};

}  // namespace edgefm::convert
