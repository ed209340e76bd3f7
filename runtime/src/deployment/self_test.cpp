// Comparing this build and processor with the results that the converter stored.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "base/build_config.h"
#include "edgefm/edgefm.h"
#include "key_hash.h"
#include "model/model_state.h"
#include "test_rows.h"

namespace edgefm::runtime {
namespace {

// Instruction sets round differently, which an int8 MLP can amplify to one quantization step.
constexpr float kScoreTolerance = 0.01F;
// For the link and the encoders, whose inputs are the same on every instruction set.
constexpr float kFunctionTolerance = 1e-5F;
constexpr size_t kStackContextSize = 512;

struct LinkValue {
  float raw;
  float logistic;
  float probit;
};
// Off the grids of the kernels' range reduction and lookup table.
constexpr LinkValue kLinkValues[] = {{-2.3F, 0.09112296F, 0.01072411F},
                                     {-0.3F, 0.42555748F, 0.38208858F},
                                     {1.1F, 0.75026011F, 0.86433394F}};

// False for NaN.
bool is_near(float value, float expected, float tolerance) {
  return __builtin_fabsf(value - expected) <= tolerance * std::max(__builtin_fabsf(expected), 1.0F);
}

edgefm_status to_status(bool passed) { return passed ? EDGEFM_OK : EDGEFM_ERROR_SELF_TEST; }

// A stored row may hold unknown ids.
edgefm_model make_lenient_copy(const edgefm_model& model) {
  edgefm_model copy = model;
  get_state(&copy).refuse_unknown = false;
  return copy;
}

edgefm_status test_link(const ModelState& state) {
  for (const LinkValue& value : kLinkValues) {
    float expected = value.raw;
    if (state.link == format::Link::Logistic) expected = value.logistic;
    if (state.link == format::Link::Probit) expected = value.probit;
    // Not std::clamp, whose assertion needs the C++ library in an unoptimized build.
    expected = std::min(std::max(expected, state.clamp_low), state.clamp_high);
    if (!is_near(state.kernels.predict(state, value.raw), expected, kFunctionTolerance)) {
      return EDGEFM_ERROR_SELF_TEST;
    }
  }
  return EDGEFM_OK;
}

edgefm_status test_rows(const edgefm_model& model, const format::Deployment& section, void* scratch,
                        size_t scratch_size) {
  const ModelState& state = get_state(&model);
  float score = 0;
  for (uint32_t i = 0; i < format::test_row_count(&section); ++i) {
    const auto row = format::test_row<edgefm_row>(section, i);
    float prediction = 0;
    edgefm_status status = edgefm_score_raw(&model, &row, scratch, scratch_size, &score);
    if (status == EDGEFM_OK)
      status = edgefm_score(&model, &row, scratch, scratch_size, &prediction);
    if (status != EDGEFM_OK) return status;
    if (!is_near(score, section.test_rows()->Get(i)->score(), kScoreTolerance) ||
        !is_near(prediction, state.kernels.predict(state, score), kFunctionTolerance)) {
      return EDGEFM_ERROR_SELF_TEST;
    }
  }
  // Only NaN propagation rejects the value of an entry that is skipped for its unknown id.
  const uint32_t id = format::kNone;
  const float value = __builtin_nanf("");
  const uint16_t field = 0;
  const edgefm_row invalid_row{&id, &value, &field, 1};
  return to_status(edgefm_score_raw(&model, &invalid_row, scratch, scratch_size, &score) ==
                   EDGEFM_ERROR_NOT_FINITE);
}

bool test_encoding(const edgefm_model& model, const format::TestEncoding& test) {
  edgefm_field_info field{};
  if (edgefm_get_field(&model, test.field(), &field) != EDGEFM_OK) return false;
  const uint32_t count = field.kind == EDGEFM_FIELD_DENSE ? field.size : 1;
  if (count > format::kMaxTestEntries) return false;
  edgefm_value values[format::kMaxTestEntries];
  std::fill_n(values, count, edgefm_number(format::get_test_number(test)));
  EDGEFM_ENTRIES(entries, format::kMaxTestEntries);
  if (edgefm_encode(&model, test.field(), values, nullptr, count, &entries) != test.status() ||
      entries.count != test.entry_count()) {
    return false;
  }
  if (entries.count != 0 && (entries.ids[0] != test.id() ||
                             !is_near(entries.values[0], test.value(), kFunctionTolerance))) {
    return false;
  }
  // A vocabulary that can list a value must also find it. The file stores no copy for this.
  const uint32_t expected_id = field.size / 2;
  uint32_t id = 0;
  return edgefm_find_value(&model, test.field(), expected_id, values) != EDGEFM_OK ||
         (edgefm_find_id(&model, test.field(), values, &id) == EDGEFM_OK && id == expected_id);
}

// A vocabulary of fingerprints cannot list a value, and a faulty hash would make all unknown.
bool test_key_hash() {
  static constexpr uint8_t kText[] = "a key of two hash blocks";
  uint32_t size = sizeof(kText) - 1;
  __asm__("" : "+r"(size));  // prevents evaluation at compile time
  const format::KeyHash hash = format::hash_text({kText, size}, 0);
  return (hash.bucket ^ hash.position ^ hash.fingerprint) == 0x124CD19AU;
}

[[maybe_unused, gnu::noinline]] edgefm_status test_encoders(const edgefm_model& model,
                                                            const format::Deployment& section) {
  const auto* tests = section.test_encodings();
  for (uint32_t i = 0; tests != nullptr && i < tests->size(); ++i) {
    if (!test_encoding(model, *tests->Get(i))) return EDGEFM_ERROR_SELF_TEST;
  }
  return to_status(tests == nullptr || test_key_hash());
}

// Items with nearly equal scores may swap, so the best scores are compared by rank, and then each
// stored item's score through a shortlist.
edgefm_status test_ranking(const edgefm_model& model, const format::Deployment& section,
                           void* scratch, size_t scratch_size, void* context, size_t context_size) {
  const auto row = format::get_test_context<edgefm_row>(section);
  const auto& expected = *section.test_items();
  edgefm_ranked best[format::kMaxTestItems];
  edgefm_ranking ranking{};
  ranking.best = best;
  ranking.capacity = expected.size();
  ranking.raw = 1;
  const auto rank_and_compare = [&](uint32_t first, uint32_t count) {
    const edgefm_status status =
        edgefm_rank(&model, context, context_size, scratch, scratch_size, &ranking);
    bool passed = ranking.count == count;
    for (uint32_t i = 0; passed && i < count; ++i) {
      passed = is_near(best[i].score, expected.Get(first + i)->score(), kScoreTolerance);
    }
    return status == EDGEFM_OK ? to_status(passed) : status;
  };
  edgefm_status status = edgefm_prepare(&model, &row, scratch, scratch_size, context, context_size);
  if (status == EDGEFM_OK) status = rank_and_compare(0, expected.size());
  for (uint32_t i = 0; status == EDGEFM_OK && i < expected.size(); ++i) {
    const uint32_t index = expected.Get(i)->index();
    edgefm_set_shortlist(&ranking, &index, 1);
    status = rank_and_compare(i, 1);
  }
  return status;
}

// Runs test_ranking if the context fits after the scratch of one row, or on the stack.
[[maybe_unused, gnu::noinline]] edgefm_status test_ranking_if_context_fits(
    const edgefm_model& model, const format::Deployment& section, void* scratch,
    size_t scratch_size) {
  const size_t context_size = edgefm_context_size(&model);
  const size_t offset = format::round_up(get_state(&model).scratch_size, EDGEFM_ALIGNMENT);
  if (scratch != nullptr && is_aligned(scratch) && scratch_size >= offset + context_size) {
    return test_ranking(model, section, scratch, offset, static_cast<uint8_t*>(scratch) + offset,
                        context_size);
  }
  if (context_size > kStackContextSize) return EDGEFM_OK;
  alignas(EDGEFM_ALIGNMENT) uint8_t context[kStackContextSize];
  return test_ranking(model, section, scratch, scratch_size, context, sizeof(context));
}

}  // namespace

extern "C" edgefm_status edgefm_self_test(const edgefm_model* model, void* scratch,
                                          size_t scratch_size) {
  if (const edgefm_status status = check_open(model)) return status;
  const format::Deployment* section = get_state(model).root->deployment();
  if (format::test_row_count(section) == 0) return EDGEFM_ERROR_NOT_IN_MODEL;

  const edgefm_model lenient = make_lenient_copy(*model);
  edgefm_status status = test_rows(lenient, *section, scratch, scratch_size);
  if (status == EDGEFM_OK) status = test_link(get_state(model));
  if constexpr (is_part_enabled(EDGEFM_PART_ENCODERS)) {
    if (status == EDGEFM_OK) status = test_encoders(lenient, *section);
  }
  if constexpr (is_part_enabled(EDGEFM_PART_CATALOGUE)) {
    if (status == EDGEFM_OK && section->test_context() != nullptr) {
      status = test_ranking_if_context_fits(lenient, *section, scratch, scratch_size);
    }
  }
  return status;
}

extern "C" edgefm_status edgefm_self_test_ranking(const edgefm_model* model, void* scratch,
                                                  size_t scratch_size, void* context,
                                                  size_t context_size) {
  if (const edgefm_status status = check_open(model)) return status;
  const format::Deployment* section = get_state(model).root->deployment();
  if (!is_part_enabled(EDGEFM_PART_CATALOGUE) || section == nullptr ||
      section->test_context() == nullptr) {
    return EDGEFM_ERROR_NOT_IN_MODEL;
  }
  return test_ranking(make_lenient_copy(*model), *section, scratch, scratch_size, context,
                      context_size);
}

}  // namespace edgefm::runtime
