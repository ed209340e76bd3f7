#include "convert/migration.h"

#include <format>
#include <vector>

#include "format.h"

namespace edgefm::convert {
namespace {

std::vector<format::Precision> list_precisions(const inference::LoadedModel& model) {
  std::vector<format::Precision> precisions;
  for (const auto& [part, precision] : {std::pair{EDGEFM_PART_INT4, format::Precision::Int4},
                                        {EDGEFM_PART_INT8, format::Precision::Int8},
                                        {EDGEFM_PART_F16, format::Precision::F16}}) {
    if ((model.info().parts & part) != 0) precisions.push_back(precision);
  }
  if (precisions.empty()) precisions.push_back(format::Precision::F32);
  return precisions;
}

// The first option that a migration cannot honor, if any.
std::optional<std::string> find_modifying_option(const ConvertOptions& options,
                                                 const evaluate::Sample& sample,
                                                 format::Precision stored) {
  if (!sample.rows.empty()) return "rows";
  // `auto` quantizes an f32 file, but leaves a quantized one as it is.
  if (options.precision.value_or(stored == format::Precision::F32 ? format::Precision::Int8
                                                                  : stored) != stored) {
    return "precision";
  }
  for (const std::string& name : options.specified_names) {
    const bool is_check = name == "compatible-with" || name == "item-capacity" ||
                          name == "allow-renumbering" || name == "requantize";
    // A migration keeps the text in any case.
    if (name != "precision" && name != "keep-vocabulary-text" && !is_check) return name;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Conversion> try_migration(const inference::LoadedModel& source,
                                        const std::string& source_name,
                                        const ConvertOptions& options,
                                        const evaluate::Sample& sample) {
  const std::vector<format::Precision> precisions = list_precisions(source);
  const uint32_t version = source.get_source_format_version();
  const std::optional<std::string> option = find_modifying_option(options, sample, precisions[0]);
  if (version == format::kVersion || option) {
    if (precisions[0] == format::Precision::F32) return std::nullopt;
    fail(
        "{}: this model is quantized already, so drift from the original could not be measured; "
        "convert the trainer's file or an f32 .efm{}",
        source_name,
        version == format::kVersion
            ? ""
            : std::format(", or omit --{} to migrate it from format version {}", *option, version));
  }
  std::vector<std::string_view> precision_names;
  for (const format::Precision precision : precisions)
    precision_names.push_back(serialize::get_precision_name(precision));

  Conversion conversion;
  conversion.image = source.image();
  conversion.output_name = options.output_path;
  conversion.source_name = source_name;
  conversion.migrated_from_version = version;
  Candidate& candidate = conversion.candidates.emplace_back();
  candidate.name = join(precision_names, " and ");
  candidate.size = source.image().size;
  return conversion;
}

}  // namespace edgefm::convert
