#include "serialize/self_test.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "base/aligned_bytes.h"
#include "base/error.h"
#include "edgefm/edgefm.h"
#include "test_rows.h"

namespace edgefm::serialize {
namespace {

// Numbers that exercise a field's encoder, the last being a missing value.
std::vector<double> choose_test_numbers(const model::Field& field) {
  const model::Encoder& encoder = field.encoder;
  const double missing = std::numeric_limits<double>::quiet_NaN();
  if (encoder.kind == format::EncoderKind::Buckets && !encoder.edges.empty()) {
    const double edge = encoder.edges[encoder.edges.size() / 2];
    return {edge, std::nextafter(edge, -HUGE_VAL), missing};
  }
  if (encoder.kind == format::EncoderKind::Scale && encoder.scales.front() != 0) {
    // Scales to a value inside the bounds, so that clipping cannot hide an error.
    const auto [low, high] = encoder.clip.value_or(model::Encoder::kNoClip);
    const double scaled = std::isfinite(high - low) ? low + 0.3 * (high - low) : 0.3;
    return {(scaled - encoder.offsets.front()) / encoder.scales.front(), missing};
  }
  return {1234567890123.0, missing};
}

// Tests the first field of each combination of kinds and rule, so that the size is bounded.
std::vector<format::TestEncoding> plan_encodings(const model::FloatModel& model) {
  std::vector<format::TestEncoding> encodings;
  std::set<std::tuple<format::FieldKind, format::EncoderKind, format::Rule>> tested;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const model::Field& field = model.fields[index];
    const bool is_too_wide =
        field.kind == format::FieldKind::Dense && field.size > format::kMaxTestEntries;
    if (field.encoder.kind == format::EncoderKind::None || is_too_wide ||
        !tested.emplace(field.kind, field.encoder.kind, field.encoder.on_missing).second) {
      continue;
    }
    for (const double number : choose_test_numbers(field)) {
      const auto bits = std::bit_cast<uint64_t>(number);
      encodings.emplace_back(static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32U), index,
                             0, 0, 0, 0.0F);
    }
  }
  return encodings;
}

model::RowBatch plan_context(const model::FloatModel& model) {
  std::set<uint16_t> item_fields;
  if (model.id_space == format::IdSpace::PerField) {
    item_fields.insert(model.catalogue->rows.fields.begin(), model.catalogue->rows.fields.end());
  }
  const edgefm_row row = model.deployment.test_rows[0];
  model::RowBatch context;
  for (uint32_t i = 0; i < row.count; ++i) {
    if (item_fields.contains(row.fields[i])) continue;
    context.add_entry(row.fields[i], row.ids[i], row.values[i]);
  }
  context.end_row();
  return context;
}

void require_recorded(edgefm_status status) {
  if (status != EDGEFM_OK) fail("cannot record the self-test: {}", edgefm_status_text(status));
}

template <typename Struct>
Struct& get_mutable(const flatbuffers::Vector<const Struct*>& vector, uint32_t index) {
  return const_cast<Struct&>(*vector.Get(index));
}

void record_encoding(const edgefm_model& model, format::TestEncoding& test) {
  edgefm_field_info field{};
  require_recorded(edgefm_get_field(&model, test.field(), &field));
  const std::vector values(field.kind == EDGEFM_FIELD_DENSE ? field.size : 1,
                           edgefm_number(format::get_test_number(test)));
  EDGEFM_ENTRIES(entries, format::kMaxTestEntries);
  const edgefm_status status =
      edgefm_encode(&model, test.field(), values.data(), nullptr, values.size(), &entries);
  const bool has_entry = entries.count != 0;
  test = {test.number_low(),
          test.number_high(),
          test.field(),
          status,
          entries.count,
          has_entry ? entries.ids[0] : 0,
          has_entry ? entries.values[0] : 0};
}

void record_ranking(const edgefm_model& model, const format::Deployment& section,
                    AlignedBytes& scratch) {
  const auto row = format::get_test_context<edgefm_row>(section);
  AlignedBytes context(edgefm_context_size(&model));
  require_recorded(
      edgefm_prepare(&model, &row, scratch.data(), scratch.size(), context.data(), context.size()));
  std::vector<edgefm_ranked> best(section.test_items()->size());
  edgefm_ranking ranking{};
  ranking.best = best.data();
  ranking.capacity = static_cast<uint32_t>(best.size());
  ranking.raw = 1;
  require_recorded(edgefm_rank(&model, context.data(), context.size(), scratch.data(),
                               scratch.size(), &ranking));
  for (uint32_t i = 0; i < best.size(); ++i) {
    get_mutable(*section.test_items(), i) = {best[i].index, best[i].score};
  }
}

}  // namespace

SelfTestPlan plan_self_test(const model::FloatModel& model) {
  SelfTestPlan plan;
  if (model.deployment.test_rows.empty()) return plan;
  for (const size_t end : model.deployment.test_rows.ends) {
    plan.rows.emplace_back(static_cast<uint32_t>(end), 0.0F);
  }
  plan.encodings = plan_encodings(model);
  if (model.catalogue) {
    plan.context = plan_context(model);
    plan.items.resize(std::min<size_t>(model.catalogue->rows.size(), format::kMaxTestItems));
  }
  return plan;
}

void record_self_test(uint8_t* file, size_t size) {
  const format::Deployment* section = format::GetModel(file)->deployment();
  const uint32_t count = format::test_row_count(section);
  if (count == 0) return;

  edgefm_model model;
  require_recorded(edgefm_open_verified(&model, file, size));
  // The file's bytes must not depend on the processor that converts it.
  require_recorded(edgefm_set_path(&model, EDGEFM_PATH_PORTABLE));
  AlignedBytes scratch(edgefm_scratch_size(&model));
  for (uint32_t i = 0; i < count; ++i) {
    const auto row = format::test_row<edgefm_row>(*section, i);
    float score = 0;
    require_recorded(edgefm_score_raw(&model, &row, scratch.data(), scratch.size(), &score));
    format::TestRow& stored = get_mutable(*section->test_rows(), i);
    stored = {stored.end(), score};
  }
  const auto* encodings = section->test_encodings();
  for (uint32_t i = 0; encodings != nullptr && i < encodings->size(); ++i) {
    record_encoding(model, get_mutable(*encodings, i));
  }
  if (section->test_context() != nullptr) record_ranking(model, *section, scratch);
}

}  // namespace edgefm::serialize
