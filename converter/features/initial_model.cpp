#include "features/initial_model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "inference/loaded_model.h"
#include "io/line_reader.h"
#include "model/row_counts.h"
#include "serialize/pack.h"

namespace edgefm::features {
namespace {

// A file omits a linear table whose weights are all zero.
void add_linear_tables(model::FloatModel& model) {
  std::map<std::optional<uint32_t>, uint32_t> tables_by_factors;
  for (model::Field& field : model.fields) {
    if (field.linear) continue;
    const auto [table, is_new] = tables_by_factors.try_emplace(field.factors);
    if (is_new) table->second = model.add_table({field.get_row_count(), 1});
    field.linear = table->second;
  }
}

// The row of `initial` that scores the ids of row `row` of `field`, if there is one.
std::optional<uint32_t> find_initial_row(const model::Field& initial, const model::Field& field,
                                         uint32_t row) {
  if (row == 0 && !field.sparse_ids.empty()) {
    return initial.sparse_ids.empty() ? std::nullopt : std::optional(0U);
  }
  const uint32_t id = field.get_id(row);
  if (id < initial.size) return initial.find_row(id);
  return initial.unknown_id.transform([&](uint32_t unknown) { return initial.find_row(unknown); });
}

void extend_counts(const model::Field& initial, const model::Field& field,
                   std::vector<float>& counts) {
  std::vector<float> extended(field.get_row_count());
  for (uint32_t row = initial.sparse_ids.empty() ? 0 : 1; row < counts.size(); ++row) {
    extended[field.find_row(initial.get_id(row))] = counts[row];
  }
  counts = std::move(extended);
}

// Rounds `count` to one that a file stores exactly, with no bias if `random_bits` vary.
float round_count_stochastically(float count, uint32_t random_bits) {
  const float code = std::floor(model::kCountCodesPerOctave * std::log2(count));
  const float low = std::exp2(code / model::kCountCodesPerOctave);
  const float high = std::exp2((code + 1) / model::kCountCodesPerOctave);
  const float fraction = static_cast<float>(random_bits * 0x9E3779B1U >> 8U) * 0x1p-24F;
  return std::lerp(low, high, fraction) < count ? high : low;
}

}  // namespace

void check_warm_start_options(const std::optional<ModelSource>& init_model,
                              std::optional<float> init_weight) {
  if (!init_weight) return;
  if (!init_model) fail("--init-weight needs --init-model");
  if (!(*init_weight >= 0 && *init_weight <= 1e6F)) fail("--init-weight must be from 0 to 1e6");
}

model::FloatModel load_initial_model(const ModelSource& source, std::string_view expected_source) {
  const std::string* const path = std::get_if<std::string>(&source);
  const std::string name = path != nullptr ? *path : "--init-model";
  const inference::LoadedModel loaded =
      path != nullptr ? inference::LoadedModel::from_file(*path)
                      : inference::LoadedModel(std::get<serialize::Image>(source), name);
  if ((loaded.info().parts & (EDGEFM_PART_F16 | EDGEFM_PART_INT8 | EDGEFM_PART_INT4)) != 0) {
    fail("{}: this model is quantized; a warm start needs the f32 file that training wrote", name);
  }
  model::FloatModel model = serialize::unpack(loaded.image());
  if (model.source != expected_source) {
    fail("{}: this model's source is {}, but this trainer continues only models from {}", name,
         quote_excerpt(model.source), quote_excerpt(expected_source));
  }
  const auto lacks_text = [](const model::Field& field) {
    return !field.encoder.fingerprint_vocabulary.empty();
  };
  if (model.deployment.dropped_encoders_fingerprint != 0 ||
      std::ranges::any_of(model.fields, lacks_text)) {
    fail("{}: this model lacks its vocabularies; a warm start needs the file that training wrote",
         name);
  }
  add_linear_tables(model);
  model.deployment = {};
  return model;
}

std::optional<float> find_training_count(const model::FloatModel& model, uint32_t field,
                                         uint32_t row) {
  const std::vector<std::vector<float>>& counts = model.training_statistics.row_counts;
  if (counts.empty() || counts[field].empty()) return std::nullopt;
  return counts[field][row];
}

void add_training_count(model::FloatModel& model, uint32_t field, uint32_t row, size_t count) {
  if (count == 0 || !find_training_count(model, field, row)) return;
  float& total = model.training_statistics.row_counts[field][row];
  const bool is_stored = total != 0;
  total += static_cast<float>(count);
  if (!is_stored) return;
  // Rounding to nearest would discard every increment of under 4%. The row's first factor differs
  // after each run that trains it.
  const float factor = *model.tables[model.fields[field].factors.value()].row(row);
  total = round_count_stochastically(total, std::bit_cast<uint32_t>(factor) + row);
}

void extend_tables(std::span<const model::Field> initial_fields, model::FloatModel& model) {
  std::set<uint32_t> extended_tables;
  for (uint32_t index = 0; index < initial_fields.size(); ++index) {
    const model::Field& field = model.fields[index];
    if (find_training_count(model, index, 0)) {
      extend_counts(initial_fields[index], field, model.training_statistics.row_counts[index]);
    }
    for (const std::optional<uint32_t>& table : {field.factors, field.linear}) {
      if (!table || !extended_tables.insert(*table).second) continue;
      const model::Matrix& initial = model.tables[*table];
      model::Matrix extended(field.get_row_count(), initial.cols);
      for (uint32_t row = 0; row < extended.rows; ++row) {
        if (const auto source_row = find_initial_row(initial_fields[index], field, row)) {
          std::copy_n(initial.row(*source_row), initial.cols, extended.row(row));
        }
      }
      model.tables[*table] = std::move(extended);
    }
  }
}

}  // namespace edgefm::features
