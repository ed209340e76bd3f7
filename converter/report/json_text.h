#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace edgefm::report {

// Indented, or on one line; with a last newline. Names need not be valid UTF-8.
std::string format_json(const nlohmann::ordered_json& value);
std::string format_json_line(const nlohmann::ordered_json& value);

}  // namespace edgefm::report
