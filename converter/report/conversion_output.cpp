#include "report/conversion_output.h"

#include <vector>

#include "base/output_file.h"

namespace edgefm::report {

void write_conversion(const convert::Conversion& conversion, const convert::ConvertOptions& options,
                      const std::string& source_path) {
  std::vector<OutputFile> files;
  const std::string page = options.report_path.empty() ? "" : format_conversion_html(conversion);
  if (!options.report_path.empty()) files.push_back({options.report_path, page});
  files.push_back(
      {options.output_path, make_bytes_view(conversion.image.data(), conversion.image.size)});
  options.check_interrupt();
  write_outputs(files, options.list_input_paths(source_path));
}

}  // namespace edgefm::report
