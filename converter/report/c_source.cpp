#include "report/c_source.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <format>
#include <fstream>
#include <set>

#include "base/output_file.h"
#include "convert/compatibility.h"

namespace edgefm::report {
namespace {

constexpr std::string_view kGeneratedFileMarker = "/* Written by `edgefm embed`. Do not edit. */";

bool is_alphanumeric_or(unsigned char c, std::string_view punctuation = "") {
  return (c < 0x80 && std::isalnum(c) != 0) ||
         punctuation.find(static_cast<char>(c)) != std::string_view::npos;
}

// Letters and digits, with one underscore for each run of anything else between them.
std::string make_identifier(std::string_view text) {
  std::string identifier;
  bool gap = false;
  for (const char c : text) {
    if (is_alphanumeric_or(c)) {
      if (gap && !identifier.empty()) identifier += '_';
      identifier += c;
    }
    gap = !is_alphanumeric_or(c);
  }
  return identifier;
}

std::string make_macro_name(std::string_view text) {
  std::string macro = make_identifier(text);
  for (char& c : macro) c = static_cast<char>(std::toupper(c));
  return macro;
}

// Escapes whatever could end a comment, join two lines or form a trigraph.
std::string escape_comment(std::string_view text) {
  std::string comment;
  for (const unsigned char c : text) {
    comment +=
        is_alphanumeric_or(c, " _-+.,:;=()[]") ? std::string(1, c) : std::format("\\x{:02x}", c);
  }
  return comment;
}

// Names that are valid identifiers get their macros first, so a sanitized name never displaces one.
std::vector<std::string> make_field_macros(const std::vector<std::string_view>& names) {
  std::vector<std::string> macros(names.size());
  std::set<std::string> used_macros{"", "COUNT"};
  for (const bool exact_only : {true, false}) {
    for (size_t field = 0; field < names.size(); ++field) {
      if (!macros[field].empty()) continue;
      std::string macro = make_macro_name(names[field]);
      const bool is_exact =
          make_identifier(names[field]) == names[field] && used_macros.count(macro) == 0;
      if (exact_only && !is_exact) continue;
      while (!used_macros.insert(macro).second)
        macro = make_macro_name(std::format("{} {}", macro, field));
      macros[field] = macro;
    }
  }
  return macros;
}

std::string generate_field_constants(const inference::LoadedModel& model,
                                     const std::string& prefix) {
  std::string text = std::format("#define {}_FIELD_COUNT {}u\n", prefix, model.info().field_count);
  std::vector<std::string_view> names;
  edgefm_field_info info{};
  while (edgefm_get_field(model.get(), names.size(), &info) == EDGEFM_OK) {
    names.emplace_back(info.name);
  }
  const std::vector<std::string> macros = make_field_macros(names);
  for (size_t field = 0; field < names.size(); ++field) {
    text += std::format("#define {}_FIELD_{} {}u /* \"{}\" */\n", prefix, macros[field], field,
                        escape_comment(names[field]));
  }
  return text;
}

std::string generate_header(const inference::LoadedModel& model, const std::string& name) {
  const std::string prefix = make_macro_name(name);
  std::string sizes;
  for (const convert::MemoryRequirement& requirement : convert::list_memory_requirements(model)) {
    sizes += std::format("#define {}_{}_SIZE {}u\n", prefix, make_macro_name(requirement.name),
                         requirement.bytes);
  }
  edgefm_catalogue_info catalogue{};
  if (edgefm_get_catalogue_info(model.get(), &catalogue) == EDGEFM_OK) {
    sizes += std::format("\n#define {}_ITEM_COUNT {}u\n", prefix, catalogue.item_count);
  }
  const edgefm_deployment_info deployment = convert::get_deployment_info(model);
  return std::format(
      R"({0}
#ifndef EMBEDDED_{2}_H_
#define EMBEDDED_{2}_H_

#include <edgefm/edgefm.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define {2}_SIZE {3}u
extern const unsigned char {1}_bytes[{2}_SIZE];

/* Bytes that the caller sets aside, the same on every target. */
{4}
/* Aligned scratch for one row. C has no empty arrays, so it has a byte even if none is needed. */
typedef struct {{
  EDGEFM_ALIGNED unsigned char bytes[{2}_SCRATCH_SIZE ? {2}_SCRATCH_SIZE : 1];
}} {1}_scratch;

/* The least runtime that opens this model: EDGEFM_PARTS={5} */
#define {2}_PARTS {6:#x}u

#define {2}_FACTOR_COUNT {9}u
#define {2}_FIELDS_FINGERPRINT {7:#010x}u
#define {2}_NUMBERING_FINGERPRINT {8:#010x}u
#define {2}_USER_VERSION {10}u

{11}
#ifdef __cplusplus
}}
#endif

#endif /* EMBEDDED_{2}_H_ */
)",
      /* 0 */ kGeneratedFileMarker, /* 1 */ name, /* 2 */ prefix, /* 3 */ model.info().file_size,
      /* 4 */ sizes, /* 5 */ join(convert::list_part_names(model.info().parts), ","),
      /* 6 */ model.info().parts, /* 7 */ deployment.fields_fingerprint,
      /* 8 */ deployment.numbering_fingerprint, /* 9 */ model.info().factor_count,
      /* 10 */ deployment.user_version, /* 11 */ generate_field_constants(model, prefix));
}

std::string generate_source(const inference::LoadedModel& model, const std::string& name,
                            const std::string& header_name, const std::string& section) {
  std::string text = std::format("{}\n#include \"{}\"\n\n", kGeneratedFileMarker, header_name);
  if (!section.empty()) text += std::format("__attribute__((section(\"{}\")))\n", section);
  text += std::format("EDGEFM_ALIGNED const unsigned char {}_bytes[{}_SIZE] = {{", name,
                      make_macro_name(name));

  constexpr size_t kBytesPerLine = 24;
  std::array<std::string, 256> byte_literals;
  for (size_t byte = 0; byte < byte_literals.size(); ++byte)
    byte_literals[byte] = std::format("{},", byte);
  const size_t size = model.info().file_size;
  text.reserve(text.size() + size * 4 + size / kBytesPerLine + 8);
  for (size_t i = 0; i < size; ++i) {
    if (i % kBytesPerLine == 0) text += '\n';
    text += byte_literals[model.image().data()[i]];
  }
  text += "\n};\n";
  return text;
}

std::string resolve_symbol_prefix(const EmbedRequest& request) {
  std::string name =
      request.name.empty()
          ? make_identifier(std::filesystem::path(request.source_path).stem().string())
          : request.name;
  if (name.empty() || name != make_identifier(name) || std::isdigit(name[0]) != 0) {
    fail(
        "{}: \"{}\" cannot start C identifiers; give --name a letter, then letters, digits and "
        "single underscores",
        request.source_path, name);
  }
  if (make_macro_name(name) == "EDGEFM") {
    fail("{}: \"{}\" would clash with the runtime's own names; give another with --name",
         request.source_path, name);
  }
  return name;
}

// Every version of `embed` has started both of its files with kGeneratedFileMarker.
void require_replaceable(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return;
  std::string start(kGeneratedFileMarker.size(), '\0');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start != kGeneratedFileMarker) {
    fail("{}: `edgefm embed` did not write this file; move it, or choose another output", path);
  }
}

}  // namespace

std::string embed_model(const EmbedRequest& request) {
  std::filesystem::path header = request.source_path;
  const std::string extension = header.extension().string();
  if (extension != ".c" && extension != ".cc" && extension != ".cpp") {
    fail("{}: the output must end in .c, .cc or .cpp", request.source_path);
  }
  const std::string header_name = header.replace_extension(".h").filename().string();
  if (header_name.find_first_of("\"\\?\r\n") != std::string::npos) {
    fail("{}: this file name is not valid in an #include", request.source_path);
  }
  if (!std::all_of(request.section.begin(), request.section.end(),
                   [](char c) { return is_alphanumeric_or(c, "._$"); })) {
    fail("--section {}: a section's name has only letters, digits and . _ $", request.section);
  }
  const std::string name = resolve_symbol_prefix(request);
  check_outputs({request.source_path, header.string()}, {request.model_path});
  require_replaceable(request.source_path);
  require_replaceable(header.string());

  const inference::LoadedModel model = inference::LoadedModel::from_file(request.model_path);
  write_outputs({{request.source_path, generate_source(model, name, header_name, request.section)},
                 {header.string(), generate_header(model, name)}},
                {request.model_path});
  return header.string();
}

}  // namespace edgefm::report
