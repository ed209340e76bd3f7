#pragma once

#include <optional>

#include "model/float_model.h"

namespace edgefm::features {

// The label normalization of training: label = offset + scale * target.
struct LabelScale {
  format::Task task = format::Task::Regression;
  double offset = 0;
  double scale = 1;
  std::optional<model::Clamp> clamp;  // set for ratings and other bounded scales

  float normalize_label(float label) const {
    if (task == format::Task::Classification) return label > 0 ? 1 : 0;
    return static_cast<float>((label - offset) / scale);
  }
};

}  // namespace edgefm::features
