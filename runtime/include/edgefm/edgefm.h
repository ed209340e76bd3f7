/* edgefm: factorization models on a device. This header includes the whole C API. The runtime
 * reads a model in place, works in scratch memory that the caller supplies, and has no heap, I/O
 * or mutable globals. Any number of threads may share an open model, each with its own scratch. */
#ifndef EDGEFM_EDGEFM_H_
#define EDGEFM_EDGEFM_H_

#include "edgefm/deployment.h"
#include "edgefm/encode.h"
#include "edgefm/external.h"
#include "edgefm/history.h"
#include "edgefm/model.h"
#include "edgefm/patch.h"
#include "edgefm/rank.h"
#include "edgefm/recommender.h"
#include "edgefm/score.h"
#include "edgefm/status.h"
#include "edgefm/storage.h"
#include "edgefm/swap.h"

#endif /* EDGEFM_EDGEFM_H_ */
