#pragma once

#include <string>
#include <vector>

#include "base/text_table.h"
#include "convert/conversion.h"

namespace edgefm::convert {

// A table with a line for each candidate.
TextTable build_candidate_table(const std::vector<Candidate>& candidates);
std::string format_candidates(const std::vector<Candidate>& candidates);

}  // namespace edgefm::convert
