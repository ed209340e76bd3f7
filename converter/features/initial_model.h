// The model from which a warm start continues.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "model/float_model.h"
#include "serialize/image.h"

namespace edgefm::features {

// For a trained id of a model that records no counts.
constexpr float kAssumedTrainingCount = 30;

// The path or the bytes of an .efm file.
using ModelSource = std::variant<std::string, serialize::Image>;

// Fails if `init_weight` is out of range, or has no model to apply to.
void check_warm_start_options(const std::optional<ModelSource>& init_model,
                              std::optional<float> init_weight);

// Fails unless the model is f32, has its vocabularies' text, and has `expected_source` as its
// source. Each field of the result has a linear table, and there is no deployment data.
model::FloatModel load_initial_model(const ModelSource& source, std::string_view expected_source);

// How often training read the table row `row` of `field`, if the model records that.
std::optional<float> find_training_count(const model::FloatModel& model, uint32_t field,
                                         uint32_t row);

// Adds to that count, if the model records it. Call it before overwriting the row's factors, which
// seed the rounding to the file's precision.
void add_training_count(model::FloatModel& model, uint32_t field, uint32_t row, size_t count);

// Gives the tables a row for each id that the fields have gained since `initial_fields`. Such an id
// keeps its score: its row is a copy of the one that it resolved to before, or else zero. Its
// training count is 0.
void extend_tables(std::span<const model::Field> initial_fields, model::FloatModel& model);

}  // namespace edgefm::features
