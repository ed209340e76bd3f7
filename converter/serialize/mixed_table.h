// The layout of a mixed-width table, which mixed_rows.h defines.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "format.h"
#include "mixed_rows.h"

namespace edgefm::serialize {

// The bytes of a table that precede `Table.offset`.
uint32_t count_mixed_leading_bytes(uint32_t row_count);

// The bytes from `Table.offset` to the first row.
uint32_t count_directory_bytes(uint32_t row_count);

// The bytes of a table's rows, whose width codes are `codes`.
uint64_t count_mixed_rows_bytes(uint32_t width, std::span<const uint8_t> codes);

// Writes the directory at `directory`, and the bases that precede its units.
void write_mixed_directory(uint32_t width, std::span<const uint8_t> codes, uint8_t* directory);

// The width code of each stored row of a validated table.
std::vector<uint8_t> read_row_codes(const uint8_t* weights, const format::Table& table,
                                    uint32_t row_count);

}  // namespace edgefm::serialize
