#include "report/inspect.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "convert/compatibility.h"
#include "format.h"
#include "report/contents.h"
#include "report/json_text.h"

namespace edgefm::report {
namespace {

// By the C API's numbers.
constexpr std::array kKindKeys = {"linear", "fm", "ffm", "deepfm"};
constexpr std::array kKindTitles = {"linear model", "FM", "FFM", "DeepFM"};
constexpr std::array kTaskNames = {"regression", "classification"};
constexpr std::array kLinkNames = {"identity", "logistic", "probit"};
constexpr std::array kFieldKindNames = {"category", "list", "dense"};
constexpr std::array kEncoderNames = {"none", "strings", "integers", "buckets",
                                      "hash", "scale",   "numbers"};

struct FieldDescription {
  std::string name;
  const char* kind;
  uint32_t size;
  const char* encoder;
};

std::vector<FieldDescription> describe_fields(const inference::LoadedModel& model) {
  std::vector<FieldDescription> fields;
  edgefm_field_info info;
  for (uint32_t i = 0; edgefm_get_field(model.get(), i, &info) == EDGEFM_OK; ++i) {
    edgefm_encoder_info encoder{};
    if (edgefm_get_encoder(model.get(), i, &encoder) != EDGEFM_OK) encoder = {};
    fields.push_back(
        {info.name, kFieldKindNames.at(info.kind), info.size, kEncoderNames.at(encoder.kind)});
  }
  return fields;
}

const format::Model& get_root(const inference::LoadedModel& model) {
  return *format::GetModel(model.image().data());
}

bool is_clamped(const format::Model& root) {
  return std::isfinite(root.clamp_low()) || std::isfinite(root.clamp_high());
}

bool is_normalized(const format::Model& root) {
  return root.linear_norm_power() != 0 || root.pair_norm_power() != 0;
}

std::vector<uint32_t> list_hidden_widths(const format::Model& root) {
  std::vector<uint32_t> widths;
  for (uint32_t i = 0; root.layers() != nullptr && i < root.layers()->size(); ++i) {
    widths.push_back(root.layers()->Get(i)->outputs());
  }
  return widths;
}

std::string format_fingerprint(uint32_t fingerprint) {
  return std::format("0x{:08x}", fingerprint);
}

std::string describe_file(const inference::LoadedModel& model) {
  const edgefm_info& info = model.info();
  std::string text = std::format("{}, format version {}, checksum {}", format_bytes(info.file_size),
                                 info.format_version, format_fingerprint(info.checksum));
  if (model.get_source_format_version() == info.format_version) return text;
  return std::format("format version {}; for a device, `edgefm convert` migrates it to {}",
                     model.get_source_format_version(), text);
}

}  // namespace

std::string format_model_headline(const inference::LoadedModel& model) {
  const edgefm_info& info = model.info();
  const format::Model& root = get_root(model);
  std::string text = kKindTitles.at(info.kind);
  if (info.kind != EDGEFM_KIND_LINEAR) text += std::format(", k = {}", info.factor_count);
  if (const std::vector<uint32_t> widths = list_hidden_widths(root); !widths.empty()) {
    text += std::format(", hidden layers {}", join(widths, "-"));
  }
  text += std::format(", {} features", format_grouped_digits(info.feature_count));
  if (info.field_count != 0) text += std::format(" in {} fields", info.field_count);
  text += std::format("; {}", kTaskNames.at(info.task));
  if (info.link != EDGEFM_LINK_IDENTITY) text += std::format(", {}", kLinkNames.at(info.link));
  if (is_clamped(root))
    text += std::format(", clamped to {}..{}", format_number(root.clamp_low()),
                        format_number(root.clamp_high()));
  if (is_normalized(root)) text += ", normalized rows";
  return text;
}

TextTable build_contents_table(const inference::LoadedModel& model) {
  TextTable table = {{"contents", "precision", "rows", "bytes", "share"}};
  for (const StoredPart& part : list_stored_parts(model)) {
    table.push_back({part.name, part.precision,
                     part.rows == 0 ? "" : format_grouped_digits(part.rows),
                     format_grouped_digits(part.bytes),
                     format_percent(static_cast<double>(part.bytes), model.info().file_size)});
  }
  return table;
}

// The RAM that edgefm_external_open needs with the default options, unless it refuses the model.
std::optional<uint32_t> measure_external_ram(const inference::LoadedModel& model) {
  const edgefm_storage storage = edgefm_map_storage(model.image().data(), model.info().file_size);
  for (size_t size = 1U << 16U; size <= format::kMaxFileSize; size *= 2) {
    AlignedBytes ram(size);
    edgefm_external_model external;
    const edgefm_status status =
        edgefm_external_open(&external, &storage, nullptr, ram.data(), size);
    if (status == EDGEFM_ERROR_BUFFER_TOO_SMALL) continue;
    edgefm_external_info info{};
    if (edgefm_external_get_info(&external, &info) == EDGEFM_OK) return info.ram_size;
    break;
  }
  return std::nullopt;
}

TextTable build_memory_table(const inference::LoadedModel& model) {
  TextTable table = {
      {"memory", "bytes"},
      {"flash, for the model", format_grouped_digits(model.info().file_size)},
      {"RAM for edgefm_model, at most", format_grouped_digits(sizeof(edgefm_model))}};
  for (const convert::MemoryRequirement& requirement : convert::list_memory_requirements(model)) {
    // The single-row scratch, which is first, is shown even if 0. Elsewhere 0 means unsupported.
    if (requirement.bytes == 0 && table.size() > 3) continue;
    table.push_back(
        {std::format("RAM for {}", requirement.name), format_grouped_digits(requirement.bytes)});
  }
  if (const std::optional<uint32_t> size = measure_external_ram(model))
    table.push_back({"RAM if the model is in external flash", format_grouped_digits(*size)});
  return table;
}

std::string format_inspection_text(const inference::LoadedModel& model) {
  const edgefm_info& info = model.info();
  const edgefm_deployment_info deployment = convert::get_deployment_info(model);
  TextTable properties = {
      {"model", format_model_headline(model)},
      {"ids", info.id_space == EDGEFM_IDS_GLOBAL ? "global: one numbering of all features"
                                                 : "per field: each field counts from 0"},
      {"file", describe_file(model)},
      {"parts needed", join(convert::list_part_names(info.parts), ",")},
      {"fingerprints",
       std::format("fields {}, numbering {}", format_fingerprint(deployment.fields_fingerprint),
                   format_fingerprint(deployment.numbering_fingerprint))},
      {"user version", std::to_string(deployment.user_version)},
      {"self-test rows", std::to_string(deployment.test_row_count)}};
  if (const std::string source = flatbuffers::GetString(get_root(model).source());
      !source.empty()) {
    properties.insert(properties.begin() + 1, {"trained by", escape_name(source)});
  }
  std::string text = format_text_table(properties, "<<");

  TextTable fields = {{"field", "name", "kind", "size", "encoder"}};
  for (const FieldDescription& field : describe_fields(model)) {
    fields.push_back({std::to_string(fields.size() - 1), escape_name(field.name), field.kind,
                      format_grouped_digits(field.size), field.encoder});
  }
  if (fields.size() > 1) text += '\n' + format_text_table(fields, "><<><");
  return text + '\n' + format_text_table(build_contents_table(model), "<<>>>") + '\n' +
         format_text_table(build_memory_table(model), "<>");
}

nlohmann::ordered_json build_model_json(const inference::LoadedModel& model) {
  using Json = nlohmann::ordered_json;
  const edgefm_info& info = model.info();
  const format::Model& root = get_root(model);
  const edgefm_deployment_info deployment = convert::get_deployment_info(model);
  Json json;
  json["kind"] = kKindKeys.at(info.kind);
  json["source"] = flatbuffers::GetString(root.source());
  json["task"] = kTaskNames.at(info.task);
  json["link"] = kLinkNames.at(info.link);
  json["clamp"] = is_clamped(root) ? Json::array({root.clamp_low(), root.clamp_high()}) : Json();
  json["normalize"] = is_normalized(root);
  json["id_space"] = info.id_space == EDGEFM_IDS_GLOBAL ? "global" : "per-field";
  json["feature_count"] = info.feature_count;
  json["field_count"] = info.field_count;
  json["factor_count"] = info.factor_count;
  json["hidden_layers"] = list_hidden_widths(root);
  json["file_size"] = info.file_size;
  json["format_version"] = model.get_source_format_version();
  json["checksum"] = info.checksum;
  json["parts"] = convert::list_part_names(info.parts);
  json["fields_fingerprint"] = deployment.fields_fingerprint;
  json["numbering_fingerprint"] = deployment.numbering_fingerprint;
  json["user_version"] = deployment.user_version;
  json["test_row_count"] = deployment.test_row_count;
  json["fields"] = Json::array();
  for (const FieldDescription& field : describe_fields(model)) {
    json["fields"].push_back({{"name", field.name},
                              {"kind", field.kind},
                              {"size", field.size},
                              {"encoder", field.encoder}});
  }
  for (const StoredPart& part : list_stored_parts(model)) {
    json["contents"].push_back(
        {{"name", part.name},
         {"precision", part.precision.empty() ? Json() : Json(part.precision)},
         {"rows", part.rows},
         {"bytes", part.bytes}});
  }
  json["memory"]["model_struct"] = sizeof(edgefm_model);
  for (const convert::MemoryRequirement& requirement : convert::list_memory_requirements(model)) {
    std::string key = requirement.name;
    std::replace_if(key.begin(), key.end(), [](char c) { return c == ' ' || c == '-'; }, '_');
    json["memory"][key] = requirement.bytes;
  }
  if (const std::optional<uint32_t> size = measure_external_ram(model))
    json["memory"]["external_ram"] = *size;
  return json;
}

std::string format_inspection_json(const inference::LoadedModel& model) {
  return format_json(build_model_json(model));
}

}  // namespace edgefm::report
