// The charts of the HTML report, as SVG. They hold numbers only, never a user's text.
#pragma once

#include <string>

#include "convert/conversion.h"

namespace edgefm::report {

// A point for each candidate, numbered from 1.
std::string render_size_drift_chart(const convert::Conversion& conversion);
std::string render_drift_histogram(const convert::Conversion& conversion);

}  // namespace edgefm::report
