#pragma once

#include "model/float_model.h"
#include "trainers/fm/interaction_set.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

// The model has a catalogue of all items. Unless `drops_users`, each training user has a row that
// ranks as their history does.
model::FloatModel export_ranking_model(const InteractionSet& set, const WeightLayout& layout,
                                       Weights weights, bool drops_users);

}  // namespace edgefm::fm
