// The outputs of a conversion.
#pragma once

#include <string>

#include "convert/conversion.h"
#include "convert/options.h"

namespace edgefm::report {

// What `edgefm convert` prints, what it prints with --json, and the page of --report.
std::string format_conversion_text(const convert::Conversion& conversion);
std::string format_conversion_json(const convert::Conversion& conversion);
std::string format_conversion_html(const convert::Conversion& conversion);

// Writes the model and the HTML report to the paths in `options`, either both or neither.
void write_conversion(const convert::Conversion& conversion, const convert::ConvertOptions& options,
                      const std::string& source_path);

}  // namespace edgefm::report
