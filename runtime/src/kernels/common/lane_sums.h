// Horizontal sums of one vector and of many. Both add halves, then quarters, and so on, so their
// results are bit-identical.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace edgefm::runtime::EDGEFM_ISA {

// Splits the concatenation of `a` and `b` into groups of kGroupSize lanes, and returns the even or
// the odd groups.
template <uint32_t kGroupSize, uint32_t kOdd, uint32_t... kLane>
EDGEFM_INLINE Floats deinterleave_groups(const Floats& a, const Floats& b,
                                         std::integer_sequence<uint32_t, kLane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (kLane + (kLane / kGroupSize + kOdd) * kGroupSize)...);
#else
  return __builtin_shuffle(a, b, UintVector{(kLane + (kLane / kGroupSize + kOdd) * kGroupSize)...});
#endif
}

template <uint32_t kGroupSize>
EDGEFM_INLINE Floats select_even_groups(const Floats& a, const Floats& b) {
  return deinterleave_groups<kGroupSize, 0>(a, b, std::make_integer_sequence<uint32_t, kLanes>());
}

template <uint32_t kGroupSize>
EDGEFM_INLINE Floats select_odd_groups(const Floats& a, const Floats& b) {
  return deinterleave_groups<kGroupSize, 1>(a, b, std::make_integer_sequence<uint32_t, kLanes>());
}

// For kCount = kLanes, lane i is the sum of the i-th vector at `vectors`.
template <uint32_t kCount = kLanes>
EDGEFM_INLINE Floats sum_each_vector(const float* vectors) {
  if constexpr (kCount == 1) {
    return load_floats(vectors);
  } else {
    const Floats a = sum_each_vector<kCount / 2>(vectors);
    const Floats b = sum_each_vector<kCount / 2>(vectors + size_t{kCount / 2} * kLanes);
    return add(select_even_groups<kLanes / kCount>(a, b), select_odd_groups<kLanes / kCount>(a, b));
  }
}

using FourFloats = float __attribute__((vector_size(16)));
using EightFloats = float __attribute__((vector_size(32)));

template <typename Half, typename Whole, size_t... kLane>
EDGEFM_INLINE Half add_halves(const Whole& x, std::index_sequence<kLane...> /*lanes*/) {
  return Half{x[kLane]...} + Half{x[sizeof...(kLane) + kLane]...};
}

template <typename Register>
EDGEFM_INLINE float sum_by_halves(const Register& x) {
  if constexpr (sizeof(x) == sizeof(FourFloats)) {
    const Register pairs = x + Register{x[2], x[3], x[2], x[3]};
    return pairs[0] + pairs[1];
  } else if constexpr (sizeof(x) == sizeof(EightFloats)) {
    return sum_by_halves(add_halves<FourFloats>(x, std::make_index_sequence<4>()));
  } else {
    return sum_by_halves(add_halves<EightFloats>(x, std::make_index_sequence<8>()));
  }
}

}  // namespace edgefm::runtime::EDGEFM_ISA
