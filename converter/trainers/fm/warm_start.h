// Continues from a trained model: its settings, and its weights in the form that training uses.
#pragma once

#include <string>

#include "trainers/fm/prior.h"
#include "trainers/fm/training_set.h"

namespace edgefm::fm {

// Loads `options.init_model`, if there is one, and takes the model's shape and label from it. Fails
// at an option that contradicts the model.
TrainOptions adopt_initial_model(TrainOptions options);

// Whether a model from this trainer takes libsvm or libffm rows, as opposed to a table.
bool takes_sparse_rows(const model::FloatModel& model);

// An empty set. In a warm start its outline has the initial model's weights, but no fields yet.
TrainingSet start_training_set(std::string name, const TrainOptions& options);

// The inverse of export_model, for a set whose outline has weights for all its ids.
Prior make_prior(const TrainingSet& set, const WeightLayout& layout,
                 const features::LabelScale& labels, const model::FloatModel& initial);

}  // namespace edgefm::fm
