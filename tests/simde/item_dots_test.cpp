#include <doctest/doctest.h>

#include <array>
#include <random>

#include "rank/integer_query.h"

void edgefm_emulate_item_dots(const uint8_t* items, const edgefm::runtime::QueryQuad* run,
                              int32_t offset, float* sums);

namespace edgefm::runtime {

TEST_CASE("the VNNI dot product of a quantized query and an item is exact") {
  if (!__builtin_cpu_supports("avx2")) return;
  std::mt19937 random(1);
  std::array<float, 16> query{};
  std::array<uint8_t, 256> items{};
  for (float& x : query) x = std::normal_distribution<float>()(random);
  for (uint8_t& byte : items) byte = static_cast<uint8_t>(random());
  const QueryQuantization rounding =
      quantize_query(query.data(), kQueryRun, compute_query_scale(query.data(), kQueryRun));
  const auto* run = reinterpret_cast<const QueryQuad*>(query.data());
  std::array<float, 8> sums{};
  edgefm_emulate_item_dots(items.data(), run, rounding.offset, sums.data());
  for (uint32_t lane = 0; lane < sums.size(); ++lane) {
    int expected = 0;
    for (uint32_t i = 0; i < 16; ++i) {
      const int level = (i % 2 == 0 ? run[i / 4].even : run[i / 4].odd)[i % 4 / 2];
      expected +=
          level * (items[format::compute_item_value_index(format::Precision::Int8, lane, i)] - 128);
    }
    CHECK(sums[lane] == static_cast<float>(expected));
  }
}

}  // namespace edgefm::runtime
