#include "trainers/fm/splits.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <random>
#include <ranges>
#include <span>
#include <tuple>

namespace edgefm::fm {
namespace {

// Fewer held-out rows than this give too noisy a loss, so more splits are made.
constexpr size_t kMinHeldOutCount = 2000;
constexpr size_t kMaxSplits = 5;
// Features repeat by chance if independent fields would give at least this many equal rows. The
// lower limit applies where holding out all equal rows would leave their features untrained.
constexpr double kMinChanceRepeats = 32;
constexpr double kMinChanceRepeatsOfSparseFeatures = 4;
// With no more distinct rows than this, each is needed for training.
constexpr size_t kMaxFewDistinctRowCount = 64;
constexpr uint32_t kNoRow = 0xFFFFFFFF;

struct HashedRow {
  uint64_t hash;  // of the features
  float label;
  uint32_t index;
};
using RowGroup = std::span<const HashedRow>;

// The finalizer of SplitMix64.
uint64_t hash_entry(const edgefm_row& row, uint32_t entry) {
  uint64_t hash = uint64_t{row.ids[entry]} << 32U | std::bit_cast<uint32_t>(row.values[entry]);
  hash += 0x9E3779B97F4A7C15 * (row.fields[entry] + 1U);
  hash = (hash ^ (hash >> 30U)) * 0xBF58476D1CE4E5B9;
  hash = (hash ^ (hash >> 27U)) * 0x94D049BB133111EB;
  return hash ^ (hash >> 31U);
}

// The hash does not depend on the order of a row's entries.
std::vector<HashedRow> sort_by_features(const model::RowBatch& rows) {
  std::vector<HashedRow> sorted;
  sorted.reserve(rows.size());
  for (uint32_t index = 0; index < rows.size(); ++index) {
    const edgefm_row row = rows[index];
    uint64_t hash = 0;
    for (uint32_t entry = 0; entry < row.count; ++entry) hash += hash_entry(row, entry);
    sorted.push_back({hash, rows.labels[index], index});
  }
  std::ranges::sort(sorted, {},
                    [](const HashedRow& row) { return std::tie(row.hash, row.label, row.index); });
  return sorted;
}

bool have_equal_features(const HashedRow& a, const HashedRow& b) { return a.hash == b.hash; }
bool have_equal_labels(const HashedRow& a, const HashedRow& b) { return a.label == b.label; }

// Approximate frequencies of (feature, value) pairs, counted by hash.
class EntryFrequencies {
 public:
  explicit EntryFrequencies(const model::RowBatch& rows)
      : row_count_(static_cast<double>(rows.size())),
        counts_(std::bit_ceil(std::min<size_t>(4 * rows.ids.size(), 1U << 20U))) {
    for (size_t index = 0; index < rows.size(); ++index) {
      const edgefm_row row = rows[index];
      for (uint32_t entry = 0; entry < row.count; ++entry) ++counts_[find_slot(row, entry)];
    }
  }

  // The expected number of rows with these entries, if entries were independent.
  double estimate_repeats(const edgefm_row& row) const {
    double expected = row_count_;
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      expected *= counts_[find_slot(row, entry)] / row_count_;
    }
    return expected;
  }

 private:
  size_t find_slot(const edgefm_row& row, uint32_t entry) const {
    return hash_entry(row, entry) & (counts_.size() - 1);
  }

  double row_count_;
  std::vector<uint32_t> counts_;
};

// How the rows repeat, over the whole data set.
struct RepeatSummary {
  bool all_by_chance = false;
  bool has_sparse_features = false;  // there are at most 3 distinct rows for each feature
  // For labels up to 0 and above 0: how many times every such row was copied.
  std::array<size_t, 2> copy_counts{};
};

RepeatSummary summarize_repeats(RowGroup sorted, size_t feature_count) {
  RepeatSummary summary;
  size_t group_count = 0;
  size_t mixed_label_rows = 0;
  std::array<size_t, 2> longest_runs{};
  for (const RowGroup group : sorted | std::views::chunk_by(have_equal_features)) {
    ++group_count;
    if (!have_equal_labels(group.front(), group.back())) mixed_label_rows += group.size();
    for (const RowGroup run : group | std::views::chunk_by(have_equal_labels)) {
      const size_t side = run.front().label > 0 ? 1 : 0;
      summary.copy_counts[side] = std::gcd(summary.copy_counts[side], run.size());
      longest_runs[side] = std::max(longest_runs[side], run.size());
    }
  }
  summary.has_sparse_features = group_count <= 3 * feature_count;
  // Copies have one label, so differing labels show separate observations.
  summary.all_by_chance =
      (summary.has_sparse_features && 2 * mixed_label_rows > sorted.size()) ||
      (group_count <= kMaxFewDistinctRowCount && sorted.size() >= 4 * group_count);
  for (size_t side = 0; side < longest_runs.size(); ++side) {
    // Runs of similar length, as in a balanced design, are no evidence of copying.
    if (longest_runs[side] < 3 * summary.copy_counts[side]) summary.copy_counts[side] = 1;
  }
  return summary;
}

// Sets of rows that a split does not divide, as linked lists.
struct RowUnits {
  std::vector<uint32_t> first_rows;  // ascending
  std::vector<uint32_t> next_rows;   // by row; kNoRow after a unit's last

  void add_unit(RowGroup rows) {
    first_rows.push_back(rows.front().index);
    for (size_t i = 1; i < rows.size(); ++i) next_rows[rows[i - 1].index] = rows[i].index;
  }

  std::vector<uint32_t> list_rows(std::span<const uint32_t> units) const {
    std::vector<uint32_t> rows;
    for (const uint32_t first : units) {
      for (uint32_t row = first; row != kNoRow; row = next_rows[row]) rows.push_back(row);
    }
    return rows;
  }
};

RowUnits group_duplicates(const model::RowBatch& rows, size_t feature_count) {
  const std::vector<HashedRow> sorted = sort_by_features(rows);
  const RepeatSummary summary = summarize_repeats(sorted, feature_count);
  const double min_repeats =
      summary.has_sparse_features ? kMinChanceRepeatsOfSparseFeatures : kMinChanceRepeats;
  const EntryFrequencies frequencies(rows);
  const size_t max_unit_size = std::max<size_t>(rows.size() / 20, 10);
  RowUnits units{{}, std::vector(rows.size(), kNoRow)};
  for (const RowGroup group : sorted | std::views::chunk_by(have_equal_features)) {
    const bool is_divisible =
        group.size() > 1 &&
        (summary.all_by_chance || group.size() > max_unit_size ||
         frequencies.estimate_repeats(rows[group.front().index]) >= min_repeats);
    if (!is_divisible) {
      units.add_unit(group);
      continue;
    }
    for (RowGroup rest = group; !rest.empty();) {
      const size_t copy_count = summary.copy_counts[rest.front().label > 0 ? 1 : 0];
      units.add_unit(rest.first(copy_count));
      rest = rest.subspan(copy_count);
    }
  }
  std::ranges::sort(units.first_rows);
  return units;
}

}  // namespace

std::vector<Split> make_splits(const Examples& examples, double validation_fraction,
                               uint64_t seed) {
  if (examples.validation_row_count > 0) {
    const auto list_range = [](size_t begin, size_t end) {
      return std::views::iota(static_cast<uint32_t>(begin), static_cast<uint32_t>(end)) |
             std::ranges::to<std::vector>();
    };
    const size_t boundary = examples.get_training_row_count();
    return {{list_range(0, boundary), list_range(boundary, examples.rows.size())}};
  }
  if (validation_fraction * static_cast<double>(examples.rows.size()) < 1) return {};

  const RowUnits units = group_duplicates(examples.rows, examples.feature_count);
  std::vector<uint32_t> order = units.first_rows;
  if (order.size() < 2) return {};
  const size_t held_out_count = std::max<size_t>(
      static_cast<size_t>(validation_fraction * static_cast<double>(order.size())), 1);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(seed));
  std::vector<Split> splits(std::min({(kMinHeldOutCount + held_out_count - 1) / held_out_count,
                                      order.size() / held_out_count, kMaxSplits}));
  for (Split& split : splits) {
    split.held_out = units.list_rows(std::span(order).first(held_out_count));
    split.training = units.list_rows(std::span(order).subspan(held_out_count));
    std::ranges::sort(split.held_out);
    std::ranges::rotate(order, order.begin() + static_cast<ptrdiff_t>(held_out_count));
  }
  return splits;
}

}  // namespace edgefm::fm
