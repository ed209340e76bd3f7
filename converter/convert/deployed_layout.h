// Gives a model the layout of the deployed one, so that most of its bytes can stay the same.
#pragma once

#include "inference/loaded_model.h"
#include "model/float_model.h"
#include "serialize/pack.h"

namespace edgefm::convert {

// Sets `base_numbering_fingerprint` if the encoders of `model` show that it only appends ids.
void record_appended_ids(model::FloatModel& model, const inference::LoadedModel& deployed);

// Sets each encoder's `deployed_vocabulary`.
void adopt_vocabulary_slots(model::FloatModel& model, const inference::LoadedModel& deployed);

// Keeps each item at its deployed position. New items take the positions that are left.
void adopt_item_order(model::FloatModel& model, const inference::LoadedModel& deployed);

// The plan that gives a model with the same fields the row formats and the units of `image`.
serialize::PackPlan infer_pack_plan(const serialize::Image& image);

// The deployed width of each row of a mixed-width table. A new id takes its width in `fallback`, or
// else 8 bits.
serialize::RowWidths infer_row_widths(const model::FloatModel& model,
                                      const serialize::Image& deployed,
                                      const serialize::RowWidths& fallback);

}  // namespace edgefm::convert
