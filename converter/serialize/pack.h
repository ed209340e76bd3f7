// Float model to .efm, and back.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/float_model.h"
#include "quantize/calibration.h"
#include "quantize/fixed_point_plan.h"
#include "serialize/image.h"

namespace edgefm::serialize {

// "f32", "f16", "int8" or "int4".
std::string_view get_precision_name(format::Precision precision);
std::optional<format::Precision> find_precision_by_name(std::string_view name);

// By index into FloatModel::tables, of factors: the format::WidthCode of each row.
using RowWidths = std::map<uint32_t, std::vector<uint8_t>>;

struct PackPlan {
  format::Precision precision = format::Precision::F32;
  // Overrides of `precision`, by field index. A shared table takes the widest precision of its
  // fields.
  std::map<uint32_t, format::Precision> field_precisions{};
  // Of the hidden layers; by default `precision`. They are never narrower than int8.
  std::optional<format::Precision> mlp_precision{};
  // Where it saves bytes, store a table's most frequent row once for all the ids that have it.
  // Accuracy is unchanged, but each look-up takes longer.
  bool compact_ids = false;
  // Integer tables are fixed-point where the model allows it, unless the inputs have real values.
  quantize::InputProfile inputs{};
  // If set, fixed-point rows have these units. Weights beyond their range are clipped.
  std::optional<format::FixedPointUnits> units{};
  // For rounding integer tables. If null, fixed-point rows use the weights alone.
  std::shared_ptr<const quantize::Calibration> calibration{};
  // The mixed-width tables of an int8 model for which select_mixed_formats has a result.
  RowWidths row_widths{};
};

// Checks the model, quantizes it and writes it. The same arguments give the same bytes.
Image pack(const model::FloatModel& model, const PackPlan& plan);

// Returns a copy of `image`, which has a two-stage catalogue, with another length that is not 0.
Image replace_shortlist_length(const Image& image, uint32_t length);

// Recomputes the score bounds, the self-test and the checksum of a file whose weights were changed.
void reseal_file(uint8_t* file, size_t size);

// The model that an image holds, with its weights as the runtime reads them. The runtime must
// have opened the image.
model::FloatModel unpack(const Image& image);

}  // namespace edgefm::serialize
