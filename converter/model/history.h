// Models whose user is a list of items. Their first three fields are the user, the item and the
// history; a training user's row is their pooled history.
#pragma once

#include <cstdint>
#include <optional>

#include "model/float_model.h"

namespace edgefm::model {

constexpr uint32_t kUserField = 0;
constexpr uint32_t kItemField = 1;
constexpr uint32_t kHistoryField = 2;

bool has_history(const FloatModel& model);

// The history field for the user field, and the reverse. A row needs only one of the two.
std::optional<uint32_t> find_alternative_field(uint32_t field);

// Sets the values of the history entries in the last row of `rows`, as the runtime's encoder does.
void weight_last_history(const Encoder& encoder, RowBatch& rows);

// Leaves the user field with no vocabulary and one row of zeros.
void drop_history_users(FloatModel& model);

}  // namespace edgefm::model
