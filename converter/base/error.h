#pragma once

#include <format>
#include <stdexcept>
#include <utility>

#include "base/text.h"

namespace edgefm::inline base {

// A failure that the user can correct. Its message names the file, the location and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(std::format_string<Args...> message, Args&&... args) {
  throw Error(std::format(message, std::forward<Args>(args)...));
}

}  // namespace edgefm::inline base
