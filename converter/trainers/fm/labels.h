#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "features/label_scale.h"
#include "model/float_model.h"
#include "trainers/fm/examples.h"
#include "trainers/fm/options.h"

namespace edgefm::fm {

// Throws an Error that names the row's file and line.
using RowErrorHandler = std::function<void(size_t row, std::string_view cause)>;

// Classification if the labels are 0 and 1, or -1 and 1. If all but a few are, the task is
// ambiguous, and this fails at the first of those few.
format::Task infer_task(std::span<const float> labels, const RowErrorHandler& fail_at);

// The task of `options.initial_model`, or else `options.task`, or else that of infer_task.
format::Task choose_task(std::span<const float> labels, const TrainOptions& options,
                         const RowErrorHandler& fail_at);

// For the later rows of an inferred classification: fails at a label other than -1, 0 or 1.
void require_class_labels(std::span<const float> labels, const RowErrorHandler& fail_at);

// Turns classes into 0 and 1, and values into standard scores of the training rows.
// `source` names the data in messages.
features::LabelScale normalize_labels(Examples& examples, format::Task task,
                                      const std::string& source);

}  // namespace edgefm::fm
