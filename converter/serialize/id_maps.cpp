#include "serialize/id_maps.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "id_map.h"

namespace edgefm::serialize {
namespace {

size_t count_bitmap_words(uint32_t field_size) {
  return (field_size - 1) / format::kIdsPerMapWord + 1;
}

}  // namespace

std::vector<uint32_t> build_id_bitmap(std::span<const uint32_t> ids, uint32_t field_size) {
  std::vector<uint32_t> map;
  auto next_id = ids.begin();
  for (size_t word = 0; word < count_bitmap_words(field_size); ++word) {
    const auto first_row = static_cast<uint32_t>(next_id - ids.begin() + 1);
    uint32_t has_row = 0;
    for (; next_id != ids.end() && *next_id / format::kIdsPerMapWord == word; ++next_id) {
      has_row |= 1U << (*next_id % format::kIdsPerMapWord);
    }
    map.insert(map.end(), {has_row, first_row});
  }
  return map;
}

std::vector<uint32_t> build_sparse_id_map(std::span<const uint32_t> ids, uint32_t field_size) {
  // With uniform ids a bucket has 2 to 4 of them, so the starts cost 1 to 2 bytes for each id.
  const size_t max_bucket_count = std::max<size_t>(ids.size() / 2, 2);
  uint32_t shift = 0;
  while ((field_size - 1) >> shift >= max_bucket_count) ++shift;

  const uint32_t ids_index =
      format::kSparseBucketStarts + format::count_bucket_starts(field_size, shift);
  std::vector<uint32_t> map(ids_index);
  map[format::kSparseShift] = shift;
  map[format::kSparseIdsIndex] = ids_index;
  const auto starts = map.begin() + format::kSparseBucketStarts;
  for (const uint32_t id : ids) ++starts[(id >> shift) + 1];
  std::partial_sum(starts, map.end(), starts);
  map.insert(map.end(), ids.begin(), ids.end());
  return map;
}

std::span<const uint32_t> get_sparse_ids(const uint8_t* weights, const format::Table& table) {
  const auto* const map = reinterpret_cast<const uint32_t*>(weights + table.id_map());
  const uint32_t ids_index = map[format::kSparseIdsIndex];
  return {map + ids_index, map[ids_index - 1]};
}

IdMapSize measure_id_map(const uint8_t* weights, const format::Table& table, uint32_t field_size) {
  if (table.id_map() == 0) return {field_size, 0};
  const uint8_t* const map = weights + table.id_map();
  if (table.sparse()) {
    const std::span<const uint32_t> ids = get_sparse_ids(weights, table);
    const auto* const end = reinterpret_cast<const uint8_t*>(ids.data() + ids.size());
    return {ids.size() + 1, static_cast<uint64_t>(end - map)};
  }
  const std::span words(reinterpret_cast<const format::IdMapWord*>(map),
                        count_bitmap_words(field_size));
  return {uint64_t{words.back().first_row} + std::popcount(words.back().has_row),
          words.size_bytes()};
}

}  // namespace edgefm::serialize
