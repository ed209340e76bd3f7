#include <algorithm>
#include <cmath>
#include <vector>

#include "model/row_counts.h"
#include "serialize/sections.h"

namespace edgefm::serialize {
namespace {

using model::kCountCodesPerOctave;

uint8_t encode_row_count(float count) {
  if (!(count > 0)) return 0;
  return static_cast<uint8_t>(
      std::clamp(std::rint(kCountCodesPerOctave * std::log2(count)) + 1, 1.0F, 255.0F));
}

float decode_row_count(uint8_t code) {
  return code == 0 ? 0 : std::exp2(static_cast<float>(code - 1) / kCountCodesPerOctave);
}

// Returns no counts unless `codes` has exactly one for each row.
std::vector<std::vector<float>> unpack_row_counts(const flatbuffers::Vector<uint8_t>& codes,
                                                  const model::FloatModel& model) {
  std::vector<std::vector<float>> counts(model.fields.size());
  uint32_t next = 0;
  for (uint32_t index = 0; index < counts.size(); ++index) {
    if (model::find_table_owner(model, index) != index) continue;
    const uint32_t row_count = model.fields[index].get_row_count();
    if (row_count > codes.size() - next) return {};
    while (counts[index].size() < row_count)
      counts[index].push_back(decode_row_count(codes[next++]));
  }
  if (next != codes.size()) return {};
  return counts;
}

}  // namespace

flatbuffers::Offset<flatbuffers::Vector<uint8_t>> pack_row_counts(Builder& builder,
                                                                  const model::FloatModel& model) {
  const std::vector<std::vector<float>> counts = model::merge_row_counts(model);
  std::vector<uint8_t> codes;
  for (size_t index = 0; index < counts.size(); ++index) {
    for (const float count : counts[index]) codes.push_back(encode_row_count(count));
    // unpack() gives the last id of a sparse field a row of its own.
    const model::Field& field = model.fields[index];
    if (!counts[index].empty() && field.find_row(field.size - 1) + 1 != field.get_row_count())
      codes.push_back(0);
  }
  return codes.empty() ? 0 : builder.CreateVector(codes);
}

flatbuffers::Offset<flatbuffers::Vector<const format::FeatureStatistics*>> pack_feature_statistics(
    Builder& builder, const model::TrainingStatistics& statistics) {
  if (statistics.features.empty()) return {};
  std::vector<format::FeatureStatistics> stored;
  stored.reserve(statistics.features.size());
  for (const model::FeatureStatistics& feature : statistics.features) {
    stored.emplace_back(feature.field, feature.id, feature.low, feature.high, feature.frequency);
  }
  return builder.CreateVectorOfStructs(stored);
}

void unpack_training_statistics(const format::Model& root, model::FloatModel& model) {
  model.training_statistics.mean_row_length = root.mean_row_length();
  if (root.row_counts() != nullptr)
    model.training_statistics.row_counts = unpack_row_counts(*root.row_counts(), model);
  if (root.feature_statistics() == nullptr) return;
  for (const format::FeatureStatistics* stored : *root.feature_statistics()) {
    model.training_statistics.features.push_back(
        {stored->field(), stored->id(), stored->low(), stored->high(), stored->frequency()});
  }
}

}  // namespace edgefm::serialize
