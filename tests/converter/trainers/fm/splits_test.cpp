#include "trainers/fm/splits.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <vector>

namespace edgefm::testing {
namespace {

// Three fields of `id_count` ids each, with random labels. Each row is added `copy_count` times.
fm::Examples generate_copied_rows(uint32_t id_count, int row_count, int copy_count, unsigned seed) {
  std::mt19937 random(seed);
  fm::Examples examples;
  examples.feature_count = 3 * id_count;
  for (int row = 0; row < row_count; ++row) {
    std::vector<uint32_t> ids;
    for (uint32_t field = 0; field < 3; ++field)
      ids.push_back(field * id_count + random() % id_count);
    const auto label = static_cast<float>(random() % 2);
    for (int copy = 0; copy < copy_count; ++copy) {
      examples.rows.add_row({ids.data(), nullptr, nullptr, 3});
      examples.rows.labels.push_back(label);
    }
  }
  return examples;
}

// The fraction of the held-out rows whose features a training row has too.
double measure_overlap(const model::RowBatch& rows, const fm::Split& split) {
  const auto get_ids = [&](uint32_t row) { return std::vector(rows[row].ids, rows[row].ids + 3); };
  std::set<std::vector<uint32_t>> trained;
  for (const uint32_t row : split.training) trained.insert(get_ids(row));
  const auto count = std::ranges::count_if(
      split.held_out, [&](uint32_t row) { return trained.contains(get_ids(row)); });
  return static_cast<double>(count) / static_cast<double>(split.held_out.size());
}

TEST_CASE("each split partitions the rows, and keeps duplicates on one side") {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    const fm::Examples examples = generate_copied_rows(40, 300, static_cast<int>(seed), seed);
    std::vector<uint32_t> expected(examples.rows.size());
    std::iota(expected.begin(), expected.end(), 0U);
    const std::vector<fm::Split> splits = fm::make_splits(examples, 0.1, seed);
    CHECK(splits.size() == 5);
    for (const fm::Split& split : splits) {
      CHECK(measure_overlap(examples.rows, split) == 0);
      std::vector<uint32_t> all = split.training;
      all.append_range(split.held_out);
      std::ranges::sort(all);
      CHECK(all == expected);
    }
  }
}

TEST_CASE("rows that repeat by chance are divided, but their copies are not") {
  constexpr int kCopyCount = 3;
  const fm::Examples examples = generate_copied_rows(3, 600, kCopyCount, 1);
  for (const fm::Split& split : fm::make_splits(examples, 0.1, 1)) {
    CHECK(measure_overlap(examples.rows, split) == 1);
    std::set<uint32_t> originals;
    for (const uint32_t row : split.held_out) originals.insert(row / kCopyCount);
    CHECK(originals.size() == 60);
    CHECK(split.held_out.size() == 60 * kCopyCount);
  }
}

TEST_CASE("explicit validation rows make the only split") {
  fm::Examples examples = generate_copied_rows(40, 5, 1, 1);
  examples.validation_row_count = 2;
  const std::vector<fm::Split> splits = fm::make_splits(examples, 0, 1);
  REQUIRE(splits.size() == 1);
  CHECK(splits[0].training == std::vector<uint32_t>{0, 1, 2});
  CHECK(splits[0].held_out == std::vector<uint32_t>{3, 4});
}

}  // namespace
}  // namespace edgefm::testing
