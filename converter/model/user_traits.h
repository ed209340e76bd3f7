// Removes what the side features reveal of single training users.
#pragma once

#include "model/recommender.h"

namespace edgefm::model {

// Removes each trait that fewer than kMinSharingUsers users have, a range joining its neighbor,
// and rounds any range bound that has more digits than the ranges need. `users.features.held` must
// list each user's traits, and is left empty for each user.
void drop_identifying_traits(RecommenderSide& users);

}  // namespace edgefm::model
