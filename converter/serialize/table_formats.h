// Decides how a model's tables are stored under a plan.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "serialize/pack.h"

namespace edgefm::serialize {

struct TableFormats {
  std::vector<format::Precision> precisions;  // of each field's rows
  format::Precision mlp_precision = format::Precision::F32;
  bool compact = false;
  bool fold = false;  // rows other than f32
  // If present, all tables are fixed-point, and an MLP has integer layers.
  std::optional<quantize::FixedPointPlan> fixed_point;
  std::shared_ptr<const quantize::Calibration> calibration;  // null rounds to nearest
  const RowWidths* row_widths = nullptr;                     // the plan's
};

TableFormats select_table_formats(const model::FloatModel& model, const PackPlan& plan);

// The formats if `plan` had mixed-width tables, or nothing if the model or the plan excludes them.
std::optional<TableFormats> select_mixed_formats(const model::FloatModel& model,
                                                 const PackPlan& plan);

// Whether the model has hidden layers, and ReLU follows each.
bool is_relu_network(const model::Mlp& mlp);

}  // namespace edgefm::serialize
