// Gives each table row the bit width that minimizes the expected drift within a number of bytes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "mixed_rows.h"
#include "model/float_model.h"
#include "serialize/pack.h"

namespace edgefm::convert {

class WidthPlanner {
 public:
  // Quantizes every row at every width. `plan` is for int8, and has a calibration with importances.
  WidthPlanner(const model::FloatModel& model, const serialize::PackPlan& plan);

  // Whether the model allows mixed widths, and has a table that they make smaller.
  bool is_applicable() const { return !select_widths(0).empty(); }

  // The widths whose tables take at most `extra_bytes` more than those for 0. Leaves out the tables
  // that would be nearly as large as in plain int8, which is faster.
  serialize::RowWidths select_widths(uint64_t extra_bytes) const;

  // Spends up to `extra_bytes` on widening those rows of `widths` whose error falls most for each
  // byte of a patch.
  serialize::RowWidths widen_rows(serialize::RowWidths widths, uint64_t extra_bytes) const;

 private:
  struct TableErrors {
    uint32_t width = 0;
    std::vector<std::array<float, format::kWidthCodeCount>> rows;  // times their importances
  };

  // Minimizes the error plus `byte_cost` for each byte, and returns the tables' size.
  uint64_t allocate_widths(double byte_cost, serialize::RowWidths& widths) const;

  std::map<uint32_t, TableErrors> tables_;
};

}  // namespace edgefm::convert
