// Encodes points in time so that later ones never extrapolate.
#pragma once

#include <optional>
#include <span>

#include "features/dictionary_column.h"
#include "features/label_association.h"
#include "features/learned_field.h"

namespace edgefm::features {

// Chooses the encoding that best predicts `targets`, alone or within the groups of one of
// `contexts`: the phase of the day, week or year, or a trend that is constant outside the trained
// range. If none does significantly, returns nullopt unless `is_required`. Numbers in no known
// format count as seconds.
std::optional<LearnedField> learn_datetime(const DictionaryColumn& cells,
                                           std::span<const float> targets,
                                           std::span<const RowPartition> contexts,
                                           bool is_required);

// Whether most datetime cells are text that starts with a time, such as "09:30", and so has no
// date.
bool holds_times_of_day(const DictionaryColumn& cells);

}  // namespace edgefm::features
