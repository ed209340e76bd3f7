// The runtime's explanation of an RFGF score, with readable term names.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "inference/loaded_model.h"

namespace edgefm::inference {

struct RatingExplanation {
  struct Term {
    std::string name;  // such as "mean rating", "similar items" or "item genre = Comedy"
    double contribution = 0;
  };

  double prediction = 0;
  double raw = 0;           // the sum of the terms
  std::vector<Term> terms;  // the mean, then the others by descending magnitude
};

bool can_explain_ratings(const LoadedModel& model);

// `row` is encoded, and has one user and one item.
RatingExplanation explain_rating(const LoadedModel& model, const edgefm_row& row);

// Calls one of the runtime's explain functions with `scratch` and a buffer for the terms.
using ExplainCall = std::function<edgefm_status(AlignedBytes& scratch, edgefm_explanation& terms)>;
RatingExplanation collect_explanation(const LoadedModel& model, const ExplainCall& call);

// Human-readable text with one line per term.
std::string format_explanation(const RatingExplanation& explanation);

// The keys are the members' names.
nlohmann::ordered_json make_explanation_json(const RatingExplanation& explanation);

}  // namespace edgefm::inference
