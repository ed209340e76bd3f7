#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "format.h"
#include "model/float_model.h"
#include "quantize/calibration.h"
#include "quantize/fixed_point_plan.h"
#include "serialize/weights_layout.h"

namespace edgefm::serialize {

// The objects that it points to must live until the layout is written.
struct TableSource {
  const model::Field* field = nullptr;     // for its ids
  const model::Matrix* factors = nullptr;  // null for none
  const model::Matrix* linear = nullptr;   // null for zeros
  format::Precision precision = format::Precision::F32;
  uint32_t ffm_fields = 0;
  float factor_scale = 1;
  bool fold = false;
  bool compact = false;
  std::optional<quantize::FixedPointPlan> fixed_point{};
  std::optional<uint32_t> zeroed_ffm_field{};  // whose part of each row is stored as zeros
  const quantize::Calibration* calibration = nullptr;
  std::optional<quantize::ErrorFeedback> feedback{};  // for all rows, without `calibration`
  uint32_t table_index = 0;                           // of `factors`, for `calibration`
  const std::vector<uint8_t>* row_widths = nullptr;   // if the table is mixed-width
};

// Throws an Error unless each weight times `factor` is finite. For values derived during packing,
// which check_model() does not cover.
void require_finite_weights(const std::vector<float>& weights, float factor = 1);

// By width code: the expected square of the error that source row `row` adds to a raw score.
// `source` is from select_mixed_formats.
std::array<float, format::kWidthCodeCount> measure_width_errors(const TableSource& source,
                                                                uint32_t row);

format::Table pack_table(const TableSource& source, WeightsLayout& layout);

}  // namespace edgefm::serialize
