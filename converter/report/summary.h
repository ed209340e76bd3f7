// The summary that a conversion's text output and HTML report share.
#pragma once

#include <string>
#include <vector>

#include "base/text_table.h"
#include "convert/conversion.h"

namespace edgefm::report {

// A label and a sentence on each line.
TextTable build_summary_table(const convert::Conversion& conversion);

}  // namespace edgefm::report
