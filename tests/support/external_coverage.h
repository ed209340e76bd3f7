#pragma once

#include <cstdlib>
#include <initializer_list>

#include "base/aligned_bytes.h"
#include "edgefm/external.h"

namespace edgefm::testing {

// Opens `storage` in RAM of exactly the size that it needs, and makes each kind of call. For files
// that may be malformed, so it ignores the results. Returns whether the model opened.
inline bool call_all_external_functions(const edgefm_storage& storage) {
  constexpr uint32_t kMaxSize = 1U << 18U;
  const edgefm_external_options options{12, 1};
  edgefm_external_model model;
  edgefm_external_info info{};
  AlignedBytes ram(kMaxSize);
  if (edgefm_external_open(&model, &storage, &options, ram.data(), ram.size()) != EDGEFM_OK ||
      edgefm_external_get_info(&model, &info) != EDGEFM_OK) {
    return false;
  }
  ram = AlignedBytes(info.ram_size);
  if (edgefm_external_open(&model, &storage, &options, ram.data(), ram.size()) != EDGEFM_OK)
    std::abort();
  if (info.scratch_size > kMaxSize || info.context_size > kMaxSize) return true;
  AlignedBytes scratch(info.scratch_size);
  AlignedBytes context(info.context_size);

  float score = 0;
  const uint32_t ids[] = {1, 0, 2, 3, 0, 70000, 1, 2, 1, 0, 4, 0};
  const uint16_t fields[] = {0, 0, 1, 2, 2, 0, 3, 3, 4, 5, 2, 6};
  for (const edgefm_row& row : {edgefm_row{ids, nullptr, fields, 12},
                                edgefm_row{ids, nullptr, nullptr, info.model.field_count % 13}}) {
    static_cast<void>(edgefm_external_score(&model, &row, scratch.data(), scratch.size(), &score));
  }
  const edgefm_value values[] = {edgefm_text("user1"), edgefm_integer(10), edgefm_number(40)};
  EDGEFM_ENTRIES(entries, 12);
  for (uint32_t i = 0; i < 24; ++i) {
    edgefm_entries_clear(&entries);
    edgefm_external_encode(&model, i / 3, values + i % 3, nullptr, 1, &entries);
    static_cast<void>(
        edgefm_external_entries_score(&model, &entries, scratch.data(), scratch.size(), &score));
  }

  const edgefm_row row{ids, nullptr, fields, 1};
  static_cast<void>(edgefm_external_prepare(&model, &row, scratch.data(), scratch.size(),
                                            context.data(), context.size()));
  edgefm_ranked best[3];
  edgefm_ranking ranking{};
  ranking.best = best;
  ranking.capacity = 3;
  for (int pass = 0; pass < 2; ++pass) {
    static_cast<void>(edgefm_external_rank(&model, context.data(), context.size(), scratch.data(),
                                           scratch.size(), &ranking));
    edgefm_set_shortlist(&ranking, ids, 4);
  }
  char name[8];
  uint32_t index = 0;
  static_cast<void>(edgefm_external_get_item_name(&model, 1, name, sizeof(name)));
  static_cast<void>(edgefm_external_find_item(&model, 103, &index));
  static_cast<void>(edgefm_external_find_item_by_name(&model, "item-20", &index));
  return true;
}

}  // namespace edgefm::testing
