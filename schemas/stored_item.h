// Reading one catalogue item, a number at a time. The kernels decode whole blocks instead.
#pragma once

#include <cstdint>

#include "catalogue_layout.h"
#include "table_rows.h"

namespace edgefm::format {

// An item in a block or in a shared row.
struct StoredItem {
  Precision precision;
  bool is_table_row;
  // As `Table.folded`: `pairs` lacks half of the vector's squared length.
  bool is_folded;
  float scale;
  float pairs;
  float linear;           // 0 unless the model is normalized
  const uint8_t* values;  // the first stored number

  // One stored number of the vector, before its scale.
  EDGEFM_INLINE float get_value(uint32_t number) const {
    if (has_quads())
      return static_cast<float>(get_quad_value(number - number % kItemQuad, number % kItemQuad));
    return load_stored_factor(precision, values, is_table_row ? number : number * kBlock);
  }

  EDGEFM_INLINE bool has_quads() const { return precision == Precision::Int8 && !is_table_row; }

  // Number `first` + `offset`, where `first` starts a quad. The last quad is padded with zeros.
  EDGEFM_INLINE int32_t get_quad_value(uint32_t first, uint32_t offset) const {
    return values[size_t{first} * kBlock + offset] - static_cast<int32_t>(kItemZero);
  }
};

class ItemReader {
 public:
  // The model is valid, and has a catalogue.
  explicit ItemReader(const Model& model)
      : model_(model),
        shared_rows_(model.catalogue()->shared_rows()),
        blocks_(model.catalogue()->blocks()->data()),
        positions_(model.catalogue()->positions(), model.catalogue()->count()),
        precision_(Precision{model.catalogue()->precision()}),
        is_normalized_((model.linear_norm_power() | model.pair_norm_power()) != 0),
        block_bytes_(
            count_item_block_bytes(precision_, model.catalogue()->width(), is_normalized_)) {}

  EDGEFM_INLINE StoredItem read(uint32_t index) const {
    return shared_rows_ != nullptr ? read_shared_row(index) : read_lane(positions_[index]);
  }

 private:
  EDGEFM_INLINE StoredItem read_lane(uint32_t position) const {
    const uint8_t* const block = blocks_ + size_t{position / kBlock} * block_bytes_;
    const uint32_t lane = position % kBlock;
    const auto load_term = [&](ItemTerm term) {
      return load<float, 4>(block + sizeof(float) * (kBlock * term + lane));
    };
    return {
        .precision = precision_,
        .is_table_row = false,
        .is_folded = false,
        .scale = load_term(kItemScale),
        .pairs = load_term(kItemPairs),
        .linear = is_normalized_ ? load_term(kItemLinear) : 0,
        .values = block + count_item_terms_bytes(is_normalized_) +
                  count_factor_bytes(precision_, compute_item_value_index(precision_, lane, 0))};
  }

  StoredItem read_shared_row(uint32_t index) const {
    const uint8_t* const weights = model_.weights()->data();
    const Table& table = model_.fields()->Get(shared_rows_->field())->rows();
    const uint8_t* const row =
        weights + compute_row_offset(weights, table, SharedRowIds(*shared_rows_)[index]);
    const RowHeader header = load_row_header(weights, table, row);
    return {.precision = table.precision(),
            .is_table_row = true,
            .is_folded = table.folded(),
            .scale = header.scale,
            .pairs = header.linear,
            .linear = 0,
            .values = row};
  }

  const Model& model_;
  const SharedRows* shared_rows_;
  const uint8_t* blocks_;
  Permutation positions_;
  Precision precision_;
  bool is_normalized_;
  uint32_t block_bytes_;
};

}  // namespace edgefm::format
