#include "case_writer.h"

#include <filesystem>

#include "base/output_file.h"
#include "support/temp_dir.h"

namespace edgefm::testing {

CaseWriter::CaseWriter(std::string name, std::string program, serialize::Image image,
                       Runtime runtime)
    : name_(std::move(name)),
      program_(std::move(program)),
      model_(std::move(image), name_),
      runtime_(runtime) {}

void CaseWriter::add_rows(std::string_view name, const model::RowBatch& rows) {
  std::string initializers;
  bool any_values = false;
  bool any_fields = false;
  for (size_t index = 0; index < rows.size(); ++index) {
    const edgefm_row row = rows[index];
    const uint32_t field_count = model_.info().field_count;
    bool has_values = false;
    bool has_fields = field_count != 0 && row.count != field_count;
    for (uint32_t i = 0; i < row.count; ++i) {
      has_values |= row.values[i] != 1;
      has_fields |= field_count != 0 && row.fields[i] != i;
    }
    const auto pointer = [&](bool present, std::string_view part) {
      return present ? std::format("{}{} + {}", name, part, row.ids - rows.ids.data()) : "NULL";
    };
    initializers +=
        std::format("{{{}, {}, {}, {}}},\n", pointer(true, "Ids"), pointer(has_values, "Values"),
                    pointer(has_fields, "Fields"), row.count);
    any_values |= has_values;
    any_fields |= has_fields;
  }
  add_array("uint32_t", std::format("{}Ids", name), rows.ids);
  if (any_values) add_array("float", std::format("{}Values", name), rows.values);
  if (any_fields) add_array("uint16_t", std::format("{}Fields", name), rows.fields);
  header_ += std::format("static const edgefm_row {}[] = {{\n{}}};\n", name, initializers);
}

std::string CaseWriter::write(const std::string& directory) const {
  const std::string base = directory + "/" + name_;
  std::filesystem::create_directories(base);
  update_file(base + "/model.efm", make_bytes_view(model_.image().data(), model_.image().size));
  update_file(base + "/case.h", header_);
  std::string parts = runtime_ == Runtime::kFull ? " all" : "";
  for (uint32_t part = 1; runtime_ == Runtime::kMinimal && part <= model_.info().parts;
       part <<= 1U) {
    if ((model_.info().parts & part) != 0) parts += std::format(" {}", edgefm_part_name(part));
  }
  return std::format("add_firmware_case({} {}{})\n", name_, program_, parts);
}

void update_file(const std::string& path, std::string_view contents) {
  if (std::filesystem::exists(path) && read_file(path) == contents) return;
  write_outputs({{path, contents}}, {});
}

}  // namespace edgefm::testing
