#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "model/float_model.h"

namespace edgefm::importers {

constexpr model::Clamp kNoClamp{-INFINITY, INFINITY};

// Settings that affect scores but that a trainer's file may not record.
struct TrainerSettings {
  std::optional<format::Task> task;
  std::optional<format::Link> link;
  std::optional<model::Clamp> clamp;  // infinite bounds for none
  std::optional<bool> normalize;
  std::optional<int> pair_scale;
};

// The settings of a trainer that never clamps and whose classifiers use the logistic link.
inline TrainerSettings make_unclamped_settings(format::Task task, std::optional<bool> normalize,
                                               int pair_scale = 1) {
  return {task,
          task == format::Task::Classification ? format::Link::Logistic : format::Link::Identity,
          kNoClamp, normalize, pair_scale};
}

}  // namespace edgefm::importers
