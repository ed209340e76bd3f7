// Classifies columns by their names.
#pragma once

#include <string_view>

namespace edgefm::features {

// Names are compared word by word, in any letter case: "userId", "user_id" and "User ID" are
// equivalent.
bool is_category_name(std::string_view name);
// A name such as "item_id", "diag_code" or "version", whose values are ids even with a fraction.
bool is_code_name(std::string_view name);
bool is_user_or_item_id_name(std::string_view name);
bool is_quantity_name(std::string_view name);
bool is_count_name(std::string_view name);
bool is_time_name(std::string_view name);
bool is_sample_weight_name(std::string_view name);
// Whether it has a word such as "label" or "target", or contains the words of `label_name`.
bool is_label_name(std::string_view name, std::string_view label_name);

}  // namespace edgefm::features
