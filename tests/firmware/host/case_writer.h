// Writes the inputs of one firmware test: a model, and a C header of rows and expected results.
#pragma once

#include <format>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "inference/loaded_model.h"

namespace edgefm::testing {

// A minimal runtime holds only the parts that the model needs, and no message text. Each distinct
// set of parts is one more build of the runtime for every core, so most cases use the full runtime.
enum class Runtime { kFull, kMinimal };

class CaseWriter {
 public:
  // `program` names the file in device/ that includes "case.h".
  CaseWriter(std::string name, std::string program, serialize::Image image, Runtime runtime);

  // For computing the expected results on the host.
  const inference::LoadedModel& model() const { return model_; }

  template <typename Number>
  void define(std::string_view macro, Number number) {
    header_ += std::format("#define {} {}\n", macro, format_literal(number));
  }

  // Adds `static const C_TYPE NAME[]`.
  template <typename Number>
  void add_array(std::string_view c_type, std::string_view name,
                 const std::vector<Number>& numbers) {
    header_ += std::format("static const {} {}[] = {{", c_type, name);
    for (const Number number : numbers) header_ += format_literal(number) + ",";
    header_ += "};\n";
  }

  // Adds `static const edgefm_row NAME[]`, with NULL values and fields wherever a row allows.
  void add_rows(std::string_view name, const model::RowBatch& rows);

  // Writes the files under `directory`, and returns the line of CMake that declares the case.
  std::string write(const std::string& directory) const;

 private:
  template <typename Number>
  static std::string format_literal(Number number) {
    if constexpr (std::is_floating_point_v<Number>) return std::format("{:.8e}F", number);
    return std::to_string(number);
  }

  std::string name_;
  std::string program_;
  inference::LoadedModel model_;
  Runtime runtime_;
  std::string header_ = "#include <edgefm/edgefm.h>\n";
};

// Skips the write if the file already holds `contents`, to avoid unnecessary rebuilds.
void update_file(const std::string& path, std::string_view contents);

// kMixed is three strings, an integer, a number for buckets and a number to scale.
enum class RawValues { kStrings, kMixed };

// Encodes rows of six raw values, in device/encode.c.
CaseWriter make_encoding_case(const std::string& name, RawValues raw_values);

// Every case of the firmware tests.
std::vector<CaseWriter> make_firmware_cases();

}  // namespace edgefm::testing
