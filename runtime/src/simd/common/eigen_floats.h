// The float vector type for every instruction set that Eigen supports.
// The including file defines kLanes first.
#pragma once

// Each instruction set is compiled with different options, so they must not share Eigen's symbols.
#define EDGEFM_JOIN_(a, b) a##b
#define EDGEFM_JOIN(a, b) EDGEFM_JOIN_(a, b)
#define Eigen EDGEFM_JOIN(edgefm_eigen_, EDGEFM_ISA)  // NOLINT(readability-identifier-naming)
#define EIGEN_NO_DEBUG
#define EIGEN_NO_IO
#define EIGEN_NO_MALLOC
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "table_rows.h"

namespace edgefm::runtime::EDGEFM_ISA {

using format::bit_cast;
using format::load;

// Kernels pass lanes as a register, and Eigen works on them as a fixed-size array.
using Floats = float __attribute__((vector_size(4 * kLanes)));
using UintVector = uint32_t __attribute__((vector_size(4 * kLanes)));
using UnalignedFloats __attribute__((aligned(1), may_alias)) = Floats;
using FloatArray = Eigen::Array<float, kLanes, 1, Eigen::DontAlign>;

EDGEFM_INLINE Floats load_floats(const void* from) {
  return *static_cast<const UnalignedFloats*>(from);
}
EDGEFM_INLINE void store_floats(float* to, const Floats& x) {
  *reinterpret_cast<UnalignedFloats*>(to) = x;
}

inline FloatArray as_array(Floats x) {
  FloatArray array;
  store_floats(array.data(), x);
  return array;
}
inline Floats as_floats(const FloatArray& x) { return load_floats(x.data()); }

// Each expression is reduced once, to an instruction that is then inlined. With always_inline, GCC
// would reduce it anew in every caller, and take several times as long.
#define EDGEFM_OVER_EIGEN inline __attribute__((flatten, const))

#if defined(__arm__) && defined(EIGEN_VECTORIZE_NEON)
// On armv7, GCC would pass each array through the stack, so these call Eigen's packet functions.
using Eigen::internal::Packet4f;
EDGEFM_INLINE Floats splat(float x) { return Eigen::internal::pset1<Packet4f>(x); }
EDGEFM_INLINE Floats add(Floats a, Floats b) { return Eigen::internal::padd<Packet4f>(a, b); }
EDGEFM_INLINE Floats sub(Floats a, Floats b) { return Eigen::internal::psub<Packet4f>(a, b); }
EDGEFM_INLINE Floats mul(Floats a, Floats b) { return Eigen::internal::pmul<Packet4f>(a, b); }
EDGEFM_INLINE Floats min(Floats a, Floats b) { return Eigen::internal::pmin<Packet4f>(a, b); }
EDGEFM_INLINE Floats max(Floats a, Floats b) { return Eigen::internal::pmax<Packet4f>(a, b); }
EDGEFM_INLINE float sum(Floats x) { return Eigen::internal::predux<Packet4f>(x); }
EDGEFM_INLINE float reduce_max(Floats x) { return Eigen::internal::predux_max<Packet4f>(x); }
#else
EDGEFM_OVER_EIGEN Floats splat(float x) { return as_floats(FloatArray::Constant(x)); }
EDGEFM_OVER_EIGEN Floats add(Floats a, Floats b) { return as_floats(as_array(a) + as_array(b)); }
EDGEFM_OVER_EIGEN Floats sub(Floats a, Floats b) { return as_floats(as_array(a) - as_array(b)); }
EDGEFM_OVER_EIGEN Floats mul(Floats a, Floats b) { return as_floats(as_array(a) * as_array(b)); }
EDGEFM_OVER_EIGEN Floats min(Floats a, Floats b) { return as_floats(as_array(a).min(as_array(b))); }
EDGEFM_OVER_EIGEN Floats max(Floats a, Floats b) { return as_floats(as_array(a).max(as_array(b))); }
EDGEFM_OVER_EIGEN float sum(Floats x) { return as_array(x).sum(); }

// Eigen 3.4's minCoeff and maxCoeff go through memory, a lane at a time.
EDGEFM_OVER_EIGEN float reduce_max(Floats x) {
#ifdef EIGEN_VECTORIZE
  using Packet = Eigen::internal::find_best_packet<float, kLanes>::type;
  static_assert(sizeof(Packet) == sizeof(Floats));
  return Eigen::internal::predux_max(Eigen::internal::ploadu<Packet>(as_array(x).data()));
#else
  return as_array(x).maxCoeff();
#endif
}
#endif

EDGEFM_OVER_EIGEN Floats div(Floats a, Floats b) { return as_floats(as_array(a) / as_array(b)); }
EDGEFM_INLINE float reduce_min(const Floats& x) { return -reduce_max(-x); }

EDGEFM_INLINE UintVector to_bits(const Floats& x) { return reinterpret_cast<UintVector>(x); }
EDGEFM_INLINE Floats from_bits(UintVector x) { return reinterpret_cast<Floats>(x); }

// Ones in the first `count` lanes, which is at most kLanes.
EDGEFM_INLINE UintVector make_lane_mask(uint32_t count) {
  static constexpr int32_t kWindow[32] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                          -1, -1, -1, -1, -1, -1, -1, -1};
  return to_bits(load_floats(kWindow + 16 - count));
}

// These mask bitwise, and so also clear NaN.
EDGEFM_INLINE Floats keep_first_lanes(const Floats& x, uint32_t count) {
  return from_bits(to_bits(x) & make_lane_mask(count));
}
EDGEFM_INLINE Floats clear_first_lanes(const Floats& x, uint32_t count) {
  return from_bits(to_bits(x) & ~make_lane_mask(count));
}

// x times 2 to the integer that the low bits of `power` hold.
EDGEFM_INLINE Floats add_to_exponent(const Floats& x, const Floats& power) {
  return from_bits(to_bits(x) + (to_bits(power) << 23U));
}

// Widens sign-extended f16 numbers without hardware for it. Stored numbers are never subnormal.
EDGEFM_INLINE Floats from_half_bits(UintVector halves) {
  return mul(from_bits(halves << 13U & 0x8FFFE000U), splat(0x1p112F));
}

}  // namespace edgefm::runtime::EDGEFM_ISA
