#pragma once

#include <span>
#include <string>
#include <string_view>

#include "features/dictionary_column.h"
#include "features/role.h"
#include "model/float_model.h"

namespace edgefm::features {

struct RoleChoice {
  Role role;
  std::string reason;  // empty if the choice is obvious
};

// Treating ids as a quantity loses most of the accuracy, while the reverse loses little, so
// integers are categories unless there is evidence against it. `targets` are the standardized
// labels, or empty.
RoleChoice choose_role(const DictionaryColumn& cells, std::span<const float> targets = {});

// "category", "number", "buckets", "list", "ignore", "datetime" or "log_count".
std::string_view get_role_name(Role role);

}  // namespace edgefm::features
