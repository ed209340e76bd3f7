#pragma once

#include <format>
#include <string>
#include <string_view>

namespace edgefm::testing {

// std::format for a pattern that is not a constant.
template <typename... Args>
std::string format_template(std::string_view pattern, const Args&... args) {
  return std::vformat(pattern, std::make_format_args(args...));
}

}  // namespace edgefm::testing
