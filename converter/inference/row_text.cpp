#include "inference/row_text.h"

#include <algorithm>
#include <format>

#include "base/text_table.h"

namespace edgefm::inference {
namespace {

constexpr uint32_t kMaxDisplayedEntries = 24;

std::string format_raw_value(const LoadedModel& model, uint32_t field, uint32_t id) {
  edgefm_value value;
  if (edgefm_find_value(model.get(), field, id, &value) != EDGEFM_OK) return std::format("#{}", id);
  if (value.type == EDGEFM_VALUE_TEXT) return escape_name({value.as.text, value.length});
  return value.type == EDGEFM_VALUE_INTEGER ? std::to_string(value.as.integer)
                                            : format_number(value.as.number);
}

std::string format_entry(const LoadedModel& model, uint32_t field, uint32_t id, float value) {
  edgefm_field_info info;
  if (edgefm_get_field(model.get(), field, &info) != EDGEFM_OK) {
    return model.info().field_count == 0 ? std::format("{}:{:.4g}", id, value)
                                         : std::format("{}:{}:{:.4g}", field, id, value);
  }
  const std::string name = escape_name(info.name);
  if (info.kind == EDGEFM_FIELD_DENSE) return std::format("{}={:.4g}", name, value);
  return std::format("{}={}{}", name, format_raw_value(model, field, id),
                     value == 1 ? "" : std::format(":{:.4g}", value));
}

}  // namespace

std::string format_row(const LoadedModel& model, const edgefm_row& row) {
  std::vector<std::string> words;
  for (uint32_t i = 0; i < std::min(row.count, kMaxDisplayedEntries); ++i) {
    words.push_back(format_entry(model, row.fields != nullptr ? row.fields[i] : i, row.ids[i],
                                 row.values != nullptr ? row.values[i] : 1));
  }
  if (row.count > kMaxDisplayedEntries) {
    words.push_back(std::format("and {} more", row.count - kMaxDisplayedEntries));
  }
  return join(words, " ");
}

}  // namespace edgefm::inference
