// The fast-path kernel of a uniform FFM: one-hot rows of up to 16 fields and 8 factors. The tiles
// are unrolled, and read table rows in place. Integer rows must be fixed-point.
#pragma once

#include "kernels/common/fast_path.h"
#include "kernels/ffm/ffm_tiles.h"
#include "kernels/ffm/row_headers.h"

namespace edgefm::runtime::EDGEFM_ISA {

static_assert(kQuads <= 2, "rows are taken in twos");

constexpr uint32_t kMaxUnrolledFields = 16;

// Pads an odd number of fields.
struct alignas(16) ZeroRow {
  uint8_t head[16];
  uint8_t factors[sizeof(float) * 8 * kMaxUnrolledFields];
};
constexpr ZeroRow kZeroRow = {};

// The row accessor for ffm_tiles.h. Each row is resolved just before its first tile, to minimize
// register pressure. If kGlobal is false, ids may be global or per-field.
template <Precision kPrecision, uint32_t kPlanes, bool kGlobal>
class UnrolledRows : public RowHeaders<kPrecision, kMaxUnrolledFields> {
 public:
  using RowHeaders<kPrecision, kMaxUnrolledFields>::rows;
  static constexpr bool kScaled = kPrecision != Precision::F32;

  EDGEFM_INLINE UnrolledRows(const ModelState& model, const edgefm_row& row)
      : fields(model.ffm_fields),
        descriptor_(model.fields),
        stride_(descriptor_->rows().stride()),
        base_(model.weights + (kGlobal ? descriptor_->rows().offset() : 0)),
        ids_(row.ids),
        field_step_(kGlobal || model.global_ids ? 0 : 1) {}

  static EDGEFM_INLINE FixedField<kMaxUnrolledFields> get_max_fields() { return {}; }

  EDGEFM_INLINE bool resolve_row_pair(size_t first) {
    rows[first + 1] = kZeroRow.factors;
    all_ids_known =
        resolve_row(first) && (EDGEFM_UNLIKELY(first + 1 == fields) || resolve_row(first + 1));
    return all_ids_known;
  }

  template <typename Body>
  EDGEFM_INLINE void for_each_plane(const Body& body) const {
    body(0);
    if constexpr (kPlanes == 2) body(format::kFfmGroup * fields);
  }

  EDGEFM_INLINE Ints load_factors(size_t first, size_t position) const {
#ifdef EDGEFM_UNROLLS_EVERY_PRECISION
    if constexpr (kPrecision == Precision::Int4) return gather_nibbles(rows + first, position / 2);
#endif
    return gather_bytes(rows + first, position);
  }

  const size_t fields;
  bool all_ids_known = true;

 private:
  EDGEFM_INLINE bool resolve_row(size_t index) {
    const format::Field& field = *descriptor_;
    descriptor_ += field_step_;
    if (EDGEFM_UNLIKELY(ids_[index] >= field.size())) return false;
    const uint8_t* row = base_ + size_t{ids_[index]} * stride_;
    if constexpr (!kGlobal) row += field.rows().offset();
    rows[index] = row;
    this->add_header(index, row);
    return true;
  }

  const format::Field* descriptor_;
  size_t stride_;
  const uint8_t* base_;
  const uint32_t* ids_;
  size_t field_step_;
};

template <Precision kPrecision, uint32_t kPlanes, bool kGlobal>
EDGEFM_INLINE bool compute_ffm_unrolled(const ModelState& model, const edgefm_row& row,
                                        Floats& lanes) {
  if (!is_one_hot(row) || !is_in_order(row, model.ffm_fields)) return false;
  UnrolledRows<kPrecision, kPlanes, kGlobal> rows(model, row);
  const Floats pairs = sum_all_tiles<kPrecision>(rows);
  if (!rows.all_ids_known) return false;
  lanes = mul_add(pairs, splat(model.kernels.pair_gain),
                  rows.compute_linear_lanes(model.kernels.linear_gain, model.bias));
  return true;
}

}  // namespace edgefm::runtime::EDGEFM_ISA
