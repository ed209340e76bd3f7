// Copies table rows and catalogue items from a deployed file into a newly packed one.
#pragma once

#include <cstdint>
#include <vector>

#include "model/float_model.h"
#include "serialize/image.h"
#include "table_rows.h"

namespace edgefm::serialize {

// The largest multiplier with which `units.max_entry_count` rows sum in 16 bits.
int32_t compute_multiplier_limit(format::Precision precision, const format::FixedPointUnits& units,
                                 bool has_mixed_tables);

bool has_mixed_tables(const Image& image);

// Whether the fields' rows are stored alike in both files, apart from their units.
bool have_equal_row_formats(const Image& a, const Image& b);

// For each item of `items`, its index in the catalogue of `deployed`, or format::kNone.
std::vector<uint32_t> match_items(const model::Catalogue& items, const format::Catalogue& deployed);

class RowReuse {
 public:
  // A row of a field's `rows` that belongs to one id. Offsets are from compute_row_offset.
  struct Row {
    uint32_t field;  // the first that has this table
    uint32_t id;
    uint32_t offset;
    uint32_t
        deployed_offset;  // format::kNone if the deployed file has no row of this size for the id
  };

  // `packed` holds `model`, with the row formats and the units of `deployed`.
  RowReuse(const model::FloatModel& model, Image packed, Image deployed);

  // In the order of the file.
  const std::vector<Row>& get_rows() const { return rows_; }
  // Whether a fixed-point row's header is at the end of its range, so that it may be clipped.
  bool is_saturated(const Row& row) const;
  // Whether keep_item is possible for the catalogue's item `index`.
  bool has_deployed_item(uint32_t index) const;

  // `file` is a copy of `packed`, which needs reseal_file afterward. A row with a float scale
  // depends on the bytes before it, so write rows in order.
  void keep_row(const Row& row, uint8_t* file) const;
  void renew_row(const Row& row, uint8_t* file) const;
  void keep_item(uint32_t index, uint8_t* file) const;

 private:
  const format::Table& get_table(const Row& row) const;
  uint8_t* locate_row(const Row& row, uint8_t* file) const;
  void add_rows(uint32_t field);
  // Quantizes the values that `source` has for `row`.
  void requantize_row(const Row& row, const Image& source, uint8_t* file) const;

  Image packed_;
  Image deployed_;
  bool has_mixed_tables_;
  Image unquantized_;  // only for rows with float scales
  std::vector<Row> rows_;
  std::vector<uint32_t> deployed_indices_;  // by item; empty if no item can be kept
};

}  // namespace edgefm::serialize
