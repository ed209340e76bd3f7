#include "base/text.h"

#include <format>

namespace edgefm::inline base {

std::string quote_excerpt(std::string_view text) {
  constexpr size_t kMaxLength = 48;
  return std::format("{:?}{}", text.substr(0, kMaxLength), text.size() > kMaxLength ? "..." : "");
}

}  // namespace edgefm::inline base
