// Compiled for this machine.
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "peers/peers.h"

namespace edgefm::benchmarks {
namespace {

constexpr size_t kCacheLine = 64;

#if defined(__AVX512F__)
constexpr size_t kLanes = 16;
#elif defined(__AVX__)
constexpr size_t kLanes = 8;
#else
constexpr size_t kLanes = 4;
#endif

// Each lane accumulates four int8 products: one dot-product instruction, or three others.
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__) || defined(__ARM_FEATURE_DOTPROD)
constexpr double kInt8ProductsPerInstruction = 4.0 * kLanes;
#else
constexpr double kInt8ProductsPerInstruction = 4.0 * kLanes / 3;
#endif

// Vector instructions at the highest rate, in enough chains to hide their latency.
float run_instructions(double count, float seed) {
  using Floats = float __attribute__((vector_size(kLanes * sizeof(float))));
  constexpr size_t kChains = 12;
  Floats chains[kChains] = {};
  for (Floats& chain : chains) chain += ++seed;
  for (auto steps = static_cast<size_t>(count / kChains); steps != 0; --steps) {
#pragma GCC unroll 12
    for (Floats& chain : chains) chain = chain * 0.999F + 1;
  }
  Floats sum = {};
  for (const Floats& chain : chains) sum += chain;
  float total = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) total += sum[lane];
  return total;
}

// Written to, since untouched pages all share one frame.
std::shared_ptr<AlignedBytes> allocate_resident_bytes(size_t size) {
  auto bytes = std::make_shared<AlignedBytes>(size);
  std::memset(bytes->data(), 1, size);
  return bytes;
}

// Reads a byte of each cache line.
inline uint32_t read_cache_lines(const uint8_t* bytes, size_t size) {
  uint32_t sum = bytes[size - 1];
  for (size_t i = 0; i < size; i += kCacheLine) sum += bytes[i];
  return sum;
}

}  // namespace

void add_arithmetic_limit(const Workload& workload, double multiply_adds, Contenders& contenders) {
  contenders.push_back(
      {&workload, "limit", "multiply-adds", 1024, [=](size_t first, size_t count, float* results) {
         *results = run_instructions(multiply_adds / kInt8ProductsPerInstruction * count, first);
       }});
}

void add_lookup_limit(const Workload& workload, size_t size, Contenders& contenders) {
  const testing::FieldSizes& sizes = workload.shape.sizes;
  const size_t row_size = size / std::accumulate(sizes.begin(), sizes.end(), size_t{0});
  std::vector<uint32_t> offsets = get_global_ids(workload);
  for (uint32_t& offset : offsets) offset *= row_size;
  contenders.push_back({&workload, "limit", "memory", 1024,
                        [=, table = allocate_resident_bytes(size), entries = workload.entries](
                            size_t first, size_t count, float* results) {
                          uint32_t sum = 0;
                          const uint32_t* next = &offsets[first * entries];
                          const uint8_t* bytes = table->data();
                          for (size_t i = 0; i < count * entries; ++i) {
                            sum += row_size <= kCacheLine
                                       ? bytes[next[i]] + bytes[next[i] + row_size - 1]
                                       : read_cache_lines(bytes + next[i], row_size);
                          }
                          *results = static_cast<float>(sum);
                        }});
}

void add_scan_limit(const Workload& workload, size_t size, Contenders& contenders) {
  contenders.push_back({&workload, "limit", "memory", workload.rows,
                        [bytes = allocate_resident_bytes(size)](size_t, size_t, float* results) {
                          *results =
                              static_cast<float>(read_cache_lines(bytes->data(), bytes->size()));
                        }});
}

}  // namespace edgefm::benchmarks
