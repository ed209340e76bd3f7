#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "base/float_arrays.h"

#include "table_rows.h"

namespace edgefm::runtime {

#ifdef EDGEFM_MICROCONTROLLER
void copy_floats(const float* from, uint32_t count, float* to) {
  for (const float* const end = from + count; from != end;)
    format::store<4>(to++, format::load<uint32_t, 4>(from++));
}

void zero_floats(float* values, uint32_t count) {
  for (const float* const end = values + count; values != end;) format::store<4>(values++, 0U);
}
#endif

bool are_all_finite(const float* values, uint32_t count) {
  // Adding 1 to an all-ones exponent carries into the sign bit. The first loop, over a multiple of
  // 16, vectorizes.
  uint32_t carries = 0;
  const auto add = [&](uint32_t i) {
    carries |= (format::load<uint32_t, 4>(values + i) & 0x7F800000U) + 0x00800000U;
  };
  const uint32_t whole = count & ~(format::kBlock - 1);
  for (uint32_t i = 0; i < whole; ++i) add(i);
  for (uint32_t i = whole; i < count; ++i) add(i);
  return carries >> 31U == 0;
}

}  // namespace edgefm::runtime
