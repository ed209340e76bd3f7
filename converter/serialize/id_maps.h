// Builds and reads back the two forms of `Table.id_map`.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "format.h"

namespace edgefm::serialize {

// `ids` ascend and are less than `field_size`. They take the table rows 1, 2, ...
std::vector<uint32_t> build_id_bitmap(std::span<const uint32_t> ids, uint32_t field_size);
std::vector<uint32_t> build_sparse_id_map(std::span<const uint32_t> ids, uint32_t field_size);

// The ids of a validated sparse table.
std::span<const uint32_t> get_sparse_ids(const uint8_t* weights, const format::Table& table);

struct IdMapSize {
  uint64_t row_count = 0;  // of the table
  uint64_t byte_count = 0;
};

// For any validated table. One without an id map has `field_size` rows.
IdMapSize measure_id_map(const uint8_t* weights, const format::Table& table, uint32_t field_size);

}  // namespace edgefm::serialize
