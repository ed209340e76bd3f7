#include "serialize/mixed_table.h"

namespace edgefm::serialize {

uint32_t count_mixed_leading_bytes(uint32_t row_count) {
  return 4 * format::count_mixed_blocks(row_count) + format::kTableLeadingPadding;
}

uint32_t count_directory_bytes(uint32_t row_count) { return format::round_up(row_count, 2); }

uint64_t count_mixed_rows_bytes(uint32_t width, std::span<const uint8_t> codes) {
  uint64_t byte_count = 0;
  for (const uint8_t code : codes) byte_count += format::count_mixed_row_bytes(width, code);
  return byte_count;
}

void write_mixed_directory(uint32_t width, std::span<const uint8_t> codes, uint8_t* directory) {
  // locate_mixed_row adds the earlier rows' headers.
  uint32_t base = count_directory_bytes(static_cast<uint32_t>(codes.size()));
  uint32_t slice_count = 0;
  for (size_t row = 0; row < codes.size(); ++row) {
    if (row % format::kMixedBlockRows == 0) {
      base += slice_count * format::count_slice_bytes(width);
      slice_count = 0;
      format::store(directory + format::compute_base_offset(row), base);
    }
    directory[row] = static_cast<uint8_t>(codes[row] << format::kWidthCodeShift | slice_count);
    slice_count += format::count_slices(codes[row]);
  }
}

std::vector<uint8_t> read_row_codes(const uint8_t* weights, const format::Table& table,
                                    uint32_t row_count) {
  std::vector<uint8_t> codes(row_count);
  for (uint32_t row = 0; row < row_count; ++row) {
    codes[row] = static_cast<uint8_t>(
        format::locate_mixed_row(weights + table.offset(), table.width(), row).code);
  }
  return codes;
}

}  // namespace edgefm::serialize
