#include "features/unknown_counts.h"

#include <algorithm>

#include "io/line_reader.h"

namespace edgefm::features {
namespace {

// Entries are checked in batches of this size. Most have no unknown id, and a fixed length
// vectorizes.
constexpr uint32_t kBatchSize = 256;

bool are_all_ids_known(const edgefm_info& info, const edgefm_row& batch) {
  if (info.id_space != EDGEFM_IDS_GLOBAL || batch.count < kBatchSize) return false;
  uint32_t out_of_range = 0;
  for (size_t i = 0; i < kBatchSize; ++i)
    out_of_range |= batch.ids[i] >= info.feature_count ? 1U : 0U;
  if (info.field_count == 0) return out_of_range == 0;
  for (size_t i = 0; i < kBatchSize; ++i)
    out_of_range |= batch.fields[i] >= info.field_count ? 1U : 0U;
  return out_of_range == 0;
}

uint32_t count_unknown_entries(const inference::LoadedModel& model, const edgefm_row& entries) {
  uint32_t unknown = 0;
  inference::require_success(edgefm_count_unknown(model.get(), &entries, &unknown));
  return unknown;
}

}  // namespace

void UnknownCounts::count_ids(const inference::LoadedModel& model, const uint32_t* ids,
                              const uint16_t* entry_fields, size_t count) {
  const auto entries = [&](size_t first, size_t max_count) {
    return edgefm_row{ids + first, nullptr,
                      entry_fields != nullptr ? entry_fields + first : nullptr,
                      static_cast<uint32_t>(std::min(max_count, count - first))};
  };
  for (size_t first = 0; first < count; first += kBatchSize) {
    if (are_all_ids_known(model.info(), entries(first, kBatchSize))) continue;
    uint32_t remaining_count = count_unknown_entries(model, entries(first, kBatchSize));
    for (size_t entry = first; remaining_count > 0; ++entry) {
      if (count_unknown_entries(model, entries(entry, 1)) == 0) continue;
      --remaining_count;
      const uint32_t field = entry_fields != nullptr ? entry_fields[entry] : kNoField;
      Count& counted = fields[field < model.info().field_count ? field : kNoField];
      if (counted.unknown++ == 0) counted.example = std::to_string(ids[entry]);
    }
  }
}

void UnknownCounts::add(const UnknownCounts& later) {
  for (const auto& [field, later_count] : later.fields) {
    Count& count = fields[field];
    if (count.unknown == 0) count.example = later_count.example;
    count.unknown += later_count.unknown;
    count.missing += later_count.missing;
  }
  for (const auto& [field, count] : later.imputed_counts) imputed_counts[field] += count;
}

std::string UnknownCounts::describe(const inference::LoadedModel& model,
                                    const std::string& source) const {
  const bool has_field_names = model.info().id_space == EDGEFM_IDS_PER_FIELD;
  std::string text;
  for (const auto& [field, count] : fields) {
    text += source + ": ";
    if (edgefm_field_info info;
        has_field_names && edgefm_get_field(model.get(), field, &info) == EDGEFM_OK) {
      text += std::format("field {}: ", quote_excerpt(info.name));
    } else if (field != kNoField) {
      text += std::format("field {}: ", field);
    } else if (model.info().field_count != 0) {
      text += "fields that the model lacks: ";
    }
    if (count.unknown != 0) {
      text += std::format("{} unknown {}{}, the first being {}", count.unknown,
                          has_field_names ? "value" : "id", count.unknown == 1 ? "" : "s",
                          quote_excerpt(count.example));
    }
    if (count.missing != 0) {
      text += std::format("{}{} missing", count.unknown != 0 ? "; " : "", count.missing);
    }
    text += '\n';
  }
  return text;
}

std::string UnknownCounts::describe_imputed(const inference::LoadedModel& model,
                                            const std::string& source) const {
  UnknownCounts imputed;
  for (const auto& [field, count] : imputed_counts) imputed.fields[field].missing = count;
  return imputed.describe(model, source);
}

}  // namespace edgefm::features
