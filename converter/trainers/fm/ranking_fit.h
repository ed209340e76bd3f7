// Early stopping and the search for L2, on the NDCG of held-out interactions.
#pragma once

#include <optional>

#include "trainers/fm/interaction_set.h"
#include "trainers/fm/options.h"
#include "trainers/fm/prior.h"
#include "trainers/fm/weights.h"

namespace edgefm::fm {

// Only a warm start has a `prior`. Throws an Error if training diverges.
Weights fit_ranking_weights(const WeightLayout& layout, const InteractionSet& set,
                            const TrainOptions& options, std::optional<Prior> prior);

}  // namespace edgefm::fm
