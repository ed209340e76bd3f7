#include "report/vocabulary_listing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <vector>

#include "features/row_encoder.h"
#include "features/vocabulary_values.h"
#include "io/numbers.h"
#include "io/record_splitter.h"
#include "io/words.h"
#include "report/json_text.h"

namespace edgefm::report {
namespace {

uint32_t find_vocabulary_field(const inference::LoadedModel& model, const std::string& name) {
  const std::vector<std::string> names = features::field_names(model);
  if (names.empty()) fail("--vocabulary: the model's ids are global, so it has no vocabularies");
  if (const auto found = std::ranges::find(names, name); found != names.end()) {
    return static_cast<uint32_t>(found - names.begin());
  }
  const int64_t number = io::parse_integer(name).value_or(-1);
  if (number < 0 || number >= std::ssize(names)) {
    fail("--vocabulary: no field is named {}; the model has {}", quote_excerpt(name),
         io::format_name_list(names));
  }
  return static_cast<uint32_t>(number);
}

nlohmann::ordered_json make_value_json(const io::Value& value) {
  if (value.is_text()) return value.get_text();
  if (value.type == io::Value::Type::kInteger) return value.integer;
  return value.number;
}

}  // namespace

std::string format_vocabulary(const inference::LoadedModel& model, const std::string& field_name,
                              bool json) {
  const uint32_t field = find_vocabulary_field(model, field_name);
  const std::optional<std::vector<features::VocabularyValue>> values =
      features::list_vocabulary_values(model, field);
  if (!values) fail("--vocabulary: field {} has no vocabulary", quote_excerpt(field_name));
  if (json) {
    auto array = nlohmann::ordered_json::array();
    for (const auto& [value, id] : *values) {
      array.push_back({{"value", make_value_json(value)}, {"id", id}});
    }
    return format_json(array);
  }
  std::string text = "value,id\n";
  for (const auto& [value, id] : *values) {
    text += std::format("{},{}\n", io::format_csv_cell(io::format_value(value)), id);
  }
  return text;
}

}  // namespace edgefm::report
