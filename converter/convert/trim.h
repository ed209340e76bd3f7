// Removes parts of an RFGF model. The scores of the remaining ids do not change.
// Each throws an Error if the model has no Recommender, so drop that last.
#pragma once

#include <string>

#include "io/training_table.h"
#include "model/float_model.h"

namespace edgefm::convert {

// Every user becomes the unknown user, and the traits that could identify one are removed. For a
// device that serves only its own, new user.
void drop_training_users(model::FloatModel& model);

// The one column of `items` has raw ids; one that the model lacks is an Error.
// Items are renumbered, so encode rows afterwards.
void keep_items(model::FloatModel& model, const io::Table& items);

// A file's item column, or its only or first column. A file of side features is accepted.
io::Table read_item_list(const std::string& path);

// Keeps cold start and fold-in.
void drop_explanations(model::FloatModel& model);

// Leaves a plain FM.
void drop_recommender(model::FloatModel& model);

}  // namespace edgefm::convert
