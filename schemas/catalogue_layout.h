// The layout rules of a catalogue that writer and reader share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bits.h"
#include "format.h"

namespace edgefm::format {

constexpr uint32_t kMaxItems = 1U << 26U;
// Each takes 16 bytes of scratch.
constexpr uint32_t kMaxShortlistLength = 1U << 16U;
// Each takes a float of a prepared context.
constexpr uint32_t kMaxAttributes = 4096;
// Floats in a prepared context, which in an FFM grow with the square of the number of fields.
constexpr uint32_t kMaxContextFloats = 1U << 24U;

// The rows of floats at the start of a block, in order.
enum ItemTerm : uint32_t { kItemScale, kItemPairs, kItemLinear, kItemSquares };

constexpr uint32_t count_item_terms_bytes(bool is_normalized) {
  return (is_normalized ? kItemSquares + 1 : kItemLinear) * kBlock * 4;
}

// In int8 an item's numbers lie in quads, as instructions that multiply bytes take them, and each
// is stored as an unsigned byte, plus kItemZero.
constexpr uint32_t kItemQuad = 4;
constexpr uint32_t kItemZero = 128;

// Returns how many consecutive values belong to one item.
constexpr uint32_t get_item_group_size(Precision precision) {
  return precision == Precision::Int8 ? kItemQuad : 1;
}

// The index of one item's number among a block's stored numbers.
constexpr uint32_t compute_item_value_index(Precision precision, uint32_t lane, uint32_t number) {
  const uint32_t group = get_item_group_size(precision);
  return (number / group * kBlock + lane) * group + number % group;
}

constexpr uint32_t count_item_block_bytes(Precision precision, uint32_t width, bool is_normalized) {
  return count_item_terms_bytes(is_normalized) +
         round_up(width, get_item_group_size(precision)) * count_factor_bytes(precision, kBlock);
}

// Consecutive positions that share one score bound.
constexpr uint32_t kGroupItems = 32;

// The rows of `ScoreBounds.groups`, in order.
enum GroupMaximum : uint32_t {
  kMaxAtZeroQuery,
  kMaxAtMeanQuery,
  kMaxParallel,
  kMaxOrthogonal,
  kGroupMaximumCount
};

constexpr uint32_t compute_group_maximum_index(uint32_t group, uint32_t maximum) {
  return (group / kBlock * kGroupMaximumCount + maximum) * kBlock + group % kBlock;
}

constexpr uint32_t count_group_maxima(uint32_t item_count) {
  return padded((item_count + kGroupItems - 1) / kGroupItems) * kGroupMaximumCount;
}

// Exceeds the relative rounding error of a score or a bound, on every instruction set.
constexpr float compute_rounding_margin(uint32_t width) {
  return static_cast<float>(width + 64) * 0x1p-22F;
}

// The elements of `indices` or `positions` for each item.
constexpr uint32_t count_order_elements(uint32_t item_count) {
  return item_count > 1U << 16U ? 2 : 1;
}

// Reads `indices` or `positions`. An absent array is the identity.
class Permutation {
 public:
  Permutation(const flatbuffers::Vector<uint16_t>* array, uint32_t item_count)
      : elements_(array != nullptr ? array->data() : nullptr),
        is_wide_(count_order_elements(item_count) == 2) {}

  EDGEFM_INLINE uint32_t operator[](size_t i) const {
    if (elements_ == nullptr) return static_cast<uint32_t>(i);
    return is_wide_ ? elements_[2 * i] | uint32_t{elements_[2 * i + 1]} << 16U : elements_[i];
  }

 private:
  const uint16_t* elements_;
  bool is_wide_;
};

// The context's fields that an FFM item's vector has a part for.
constexpr uint32_t count_ffm_context_fields(uint32_t ffm_fields, uint32_t item_fields,
                                            bool global_ids) {
  return global_ids ? ffm_fields : ffm_fields - item_fields;
}

// Calls visit(context's field, item's field) for each part of an FFM item's vector, in order.
template <typename Fields, typename Visit>
void for_each_ffm_part(uint32_t ffm_fields, const Fields& item_fields, const Fields& vector_fields,
                       bool global_ids, const Visit& visit) {
  for (uint32_t pass = 0; pass < (global_ids ? 2 : 1); ++pass) {
    for (uint32_t field = 0, next = 0; field < ffm_fields; ++field) {
      const bool shared = next < item_fields.size() && item_fields[next] == field;
      next += shared ? 1 : 0;
      if (shared != (pass == 1)) continue;
      for (const uint32_t item_field : vector_fields) visit(field, item_field);
    }
  }
}

// The index in `item_attributes` of an item's attribute in one of `columns` fields.
constexpr size_t compute_attribute_index(uint32_t item, uint32_t column, uint32_t columns) {
  return (size_t{item / kBlock} * columns + column) * kBlock + item % kBlock;
}

// How many of a catalogue's fields are stored as attributes.
inline uint32_t attribute_columns(const Catalogue& catalogue) {
  if (catalogue.attributes() == nullptr) return 0;
  return catalogue.fields()->size() - catalogue.vector_fields()->size();
}

// Returns the width of an item's vector in a model other than an FFM.
inline uint32_t compute_fm_item_width(const Field* fields, uint32_t count) {
  uint32_t width = 0;
  for (const Field* field = fields; field != fields + count; ++field) {
    if (field->fm_position() == kNone || field->rows().width() == 0) continue;
    const uint32_t end = field->fm_position() + field->rows().width();
    width = end > width ? end : width;
  }
  return width;
}

// The id of each item in the field whose rows the catalogue shares.
class SharedRowIds {
 public:
  explicit SharedRowIds(const SharedRows& rows)
      : ids_(rows.ids() != nullptr ? rows.ids()->data() : nullptr), first_id_(rows.first_id()) {}

  EDGEFM_INLINE uint32_t operator[](uint32_t index) const {
    return ids_ != nullptr ? ids_[index] : first_id_ + index;
  }

 private:
  const uint32_t* ids_;
  uint32_t first_id_;
};

// The caller's id of each item.
class ItemIds {
 public:
  explicit ItemIds(const Catalogue& catalogue)
      : low_(catalogue.ids()), high_(catalogue.ids_high()) {}

  EDGEFM_INLINE int64_t operator[](uint32_t index) const {
    const int64_t low = low_ != nullptr ? low_->data()[index] : index;
    const int64_t high = high_ != nullptr ? high_->data()[index] : 0;
    return high * (int64_t{1} << 32U) + low;
  }

 private:
  const flatbuffers::Vector<uint32_t>* low_;
  const flatbuffers::Vector<int32_t>* high_;
};

inline int64_t item_id(const Catalogue& catalogue, uint32_t index) {
  return ItemIds(catalogue)[index];
}

// Null if items have no names.
inline const char* item_name(const Catalogue& catalogue, uint32_t index) {
  const auto* starts = catalogue.name_starts();
  return starts != nullptr ? catalogue.names()->c_str() + starts->Get(index) : nullptr;
}

}  // namespace edgefm::format
