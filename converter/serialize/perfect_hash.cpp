// Hash and displace: the keys are split into buckets, and each bucket, largest first, takes the
// first pilot that moves all its keys to free positions.
#include "serialize/perfect_hash.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>

#include "base/error.h"
#include "format.h"

namespace edgefm::serialize {
namespace {

// A pilot then costs 0.67 bytes for each key. Larger buckets need exponentially more trials.
constexpr uint32_t kKeysPerBucket = 3;
// Spare positions bound the trials of the last buckets, which would otherwise grow with the count.
constexpr uint32_t kKeysPerSparePosition = 64;
// For a vocabulary that has outgrown its deployed positions. They cost 0.5 bytes for each key.
constexpr uint32_t kKeysPerGrowthPosition = 8;
// A seed fails if a bucket has no pilot, as when two of its keys have equal position hashes.
constexpr uint32_t kMaxSeedCount = 256;

struct BucketedKey {
  uint32_t position_hash;
  uint32_t index;
};

// The indices of `groups`, stably sorted by a counting sort. Group g is
// `order[starts[g]]` to `order[starts[g + 1] - 1]`.
struct Grouping {
  Grouping(const std::vector<uint32_t>& groups, uint32_t group_count)
      : starts(size_t{group_count} + 1), order(groups.size()) {
    for (const uint32_t group : groups) ++starts[group];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (auto index = static_cast<uint32_t>(groups.size()); index-- > 0;) {
      order[--starts[groups[index]]] = index;
    }
  }

  std::vector<uint32_t> starts;
  std::vector<uint32_t> order;
};

std::vector<uint32_t> sort_buckets_by_size(const std::vector<uint32_t>& starts) {
  std::vector<uint32_t> ranks(starts.size() - 1);
  for (size_t bucket = 0; bucket < ranks.size(); ++bucket) {
    ranks[bucket] = starts[bucket + 1] - starts[bucket];
  }
  const uint32_t largest = std::ranges::max(ranks);
  for (uint32_t& rank : ranks) rank = largest - rank;
  return Grouping(ranks, largest + 1).order;
}

uint32_t compute_key_position(const BucketedKey& key, uint32_t pilot, size_t position_count) {
  return format::compute_position(key.position_hash, pilot, static_cast<uint32_t>(position_count));
}

void release_positions(std::span<const BucketedKey> keys, uint32_t pilot,
                       std::vector<bool>& is_taken) {
  for (const BucketedKey& key : keys)
    is_taken[compute_key_position(key, pilot, is_taken.size())] = false;
}

// Marks the positions that `pilot` gives in `is_taken`, if all are free and distinct.
inline bool try_pilot(std::span<const BucketedKey> keys, uint32_t pilot,
                      std::vector<bool>& is_taken) {
  for (size_t i = 0; i < keys.size(); ++i) {
    auto flag = is_taken[compute_key_position(keys[i], pilot, is_taken.size())];
    if (flag) {
      release_positions(keys.first(i), pilot, is_taken);
      return false;
    }
    flag = true;
  }
  return true;
}

// Returns the first pilot for which try_pilot succeeds.
std::optional<uint16_t> find_pilot(std::span<const BucketedKey> keys, std::vector<bool>& is_taken) {
  for (uint32_t pilot = 0; pilot <= UINT16_MAX; ++pilot) {
    if (try_pilot(keys, pilot, is_taken)) return static_cast<uint16_t>(pilot);
  }
  return std::nullopt;
}

// Moves the keys at positions from `key_count` on to the free positions below it.
void remap_positions(uint32_t key_count, const std::vector<bool>& is_taken, PerfectHash& table) {
  uint32_t free_slot = 0;
  for (uint32_t position = key_count; position < table.position_count; ++position) {
    uint32_t& slot = table.remapped_slots.emplace_back(0);
    if (!is_taken[position]) continue;
    while (is_taken[free_slot]) ++free_slot;
    slot = free_slot++;
    table.key_indices[slot] = table.key_indices[position];
  }
  table.key_indices.resize(key_count);
}

class BucketedKeys {
 public:
  BucketedKeys(uint32_t key_count, const KeyHasher& hash_key, uint32_t seed,
               uint32_t bucket_count) {
    std::vector<uint32_t> buckets(key_count);
    std::vector<uint32_t> position_hashes(key_count);
    for (uint32_t index = 0; index < key_count; ++index) {
      const format::KeyHash hash = hash_key(index, seed);
      buckets[index] = format::reduce_to_range(hash.bucket, bucket_count);
      position_hashes[index] = hash.position;
    }
    Grouping by_bucket(buckets, bucket_count);
    starts_ = std::move(by_bucket.starts);
    keys_.reserve(key_count);
    for (const uint32_t index : by_bucket.order) keys_.push_back({position_hashes[index], index});
  }

  std::span<const BucketedKey> get_members(uint32_t bucket) const {
    return {keys_.data() + starts_[bucket], keys_.data() + starts_[bucket + 1]};
  }

  // Completes `table`, which has its seed and position count. `select_pilot(bucket, is_taken)`
  // is as find_pilot.
  template <typename SelectPilot>
  std::optional<PerfectHash> assign_positions(PerfectHash table,
                                              const SelectPilot& select_pilot) const {
    table.pilots.resize(starts_.size() - 1);
    table.key_indices.resize(table.position_count);
    std::vector<bool> is_taken(table.position_count);
    for (const uint32_t bucket : sort_buckets_by_size(starts_)) {
      const std::optional<uint16_t> pilot = select_pilot(bucket, is_taken);
      if (!pilot) return std::nullopt;
      table.pilots[bucket] = *pilot;
      for (const BucketedKey& key : get_members(bucket)) {
        table.key_indices[format::compute_position(key.position_hash, *pilot,
                                                   table.position_count)] = key.index;
      }
    }
    remap_positions(static_cast<uint32_t>(keys_.size()), is_taken, table);
    return table;
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<BucketedKey> keys_;
};

PerfectHash build_with_spare_positions(uint32_t key_count, const KeyHasher& hash_key,
                                       uint32_t spare_count) {
  for (uint32_t seed = 0; seed < kMaxSeedCount; ++seed) {
    const BucketedKeys keys(key_count, hash_key, seed, key_count / kKeysPerBucket + 1);
    std::optional<PerfectHash> table =
        keys.assign_positions({seed, std::max(key_count + spare_count, 1U), {}, {}, {}},
                              [&](uint32_t bucket, std::vector<bool>& is_taken) {
                                return find_pilot(keys.get_members(bucket), is_taken);
                              });
    if (table) return std::move(*table);
  }
  fail("none of {} seeds gives a perfect hash for a vocabulary of {} values", kMaxSeedCount,
       key_count);
}

// Keeps each deployed pilot whose positions are still free. Another bucket takes the pilot that
// displaces the fewest and smallest of the buckets that follow it.
class PilotReuse {
 public:
  PilotReuse(const BucketedKeys& keys, std::vector<uint16_t> pilots, uint32_t position_count)
      : keys_(keys), pilots_(std::move(pilots)), costs_(position_count) {
    for (uint32_t bucket = 0; bucket < pilots_.size(); ++bucket) add_claims(bucket, 1);
  }

  size_t count_claimed_positions() const { return costs_.size() - std::ranges::count(costs_, 0); }

  std::optional<uint16_t> select_pilot(uint32_t bucket, std::vector<bool>& is_taken) {
    const std::span<const BucketedKey> members = keys_.get_members(bucket);
    add_claims(bucket, -1);
    if (try_pilot(members, pilots_[bucket], is_taken)) return pilots_[bucket];
    std::optional<uint16_t> best;
    int64_t best_cost = INT64_MAX;
    for (uint32_t pilot = 0; pilot <= UINT16_MAX && best_cost != 0; ++pilot) {
      int64_t cost = 0;
      for (size_t i = 0; i < members.size() && cost < best_cost; ++i)
        cost += costs_[compute_key_position(members[i], pilot, costs_.size())];
      if (cost >= best_cost || !try_pilot(members, pilot, is_taken)) continue;
      release_positions(members, pilot, is_taken);
      best = static_cast<uint16_t>(pilot);
      best_cost = cost;
    }
    return best && try_pilot(members, *best, is_taken) ? best : std::nullopt;
  }

 private:
  void add_claims(uint32_t bucket, int64_t sign) {
    const std::span<const BucketedKey> members = keys_.get_members(bucket);
    for (const BucketedKey& key : members) {
      costs_[compute_key_position(key, pilots_[bucket], costs_.size())] +=
          sign * static_cast<int64_t>(members.size() * members.size());
    }
  }

  const BucketedKeys& keys_;
  std::vector<uint16_t> pilots_;
  // By position: the squared sizes of the later buckets whose deployed pilots select it.
  std::vector<int64_t> costs_;
};

std::optional<PerfectHash> try_deployed_pilots(uint32_t key_count, const KeyHasher& hash_key,
                                               const format::VocabularyHeader& header,
                                               const char* stored_pilots) {
  if (header.position_count() < key_count || header.position_count() / 2 > key_count)
    return std::nullopt;
  std::vector<uint16_t> pilots(header.bucket_count());
  std::memcpy(pilots.data(), stored_pilots, pilots.size() * sizeof(uint16_t));
  const BucketedKeys keys(key_count, hash_key, header.seed(), header.bucket_count());
  PilotReuse reuse(keys, std::move(pilots), header.position_count());
  // Other keys than the deployed ones collide so often that the search would take long.
  if (key_count - reuse.count_claimed_positions() > key_count / 5) return std::nullopt;
  return keys.assign_positions({header.seed(), header.position_count(), {}, {}, {}},
                               [&](uint32_t bucket, std::vector<bool>& is_taken) {
                                 return reuse.select_pilot(bucket, is_taken);
                               });
}

}  // namespace

PerfectHash build_perfect_hash(uint32_t key_count, const KeyHasher& hash_key) {
  return build_with_spare_positions(key_count, hash_key, key_count / kKeysPerSparePosition);
}

PerfectHash extend_perfect_hash(uint32_t key_count, const KeyHasher& hash_key,
                                std::string_view deployed) {
  if (deployed.empty()) return build_perfect_hash(key_count, hash_key);
  format::VocabularyHeader header;
  std::memcpy(&header, deployed.data(), sizeof(header));
  if (header.layout() != format::VocabularyLayout::IntegerRange) {
    if (auto table = try_deployed_pilots(key_count, hash_key, header, &deployed[sizeof(header)]))
      return std::move(*table);
  }
  return build_with_spare_positions(key_count, hash_key, key_count / kKeysPerGrowthPosition);
}

}  // namespace edgefm::serialize
