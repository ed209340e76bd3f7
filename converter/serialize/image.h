#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace edgefm::serialize {

// The bytes of an .efm, aligned for the runtime. Copies share them.
struct Image {
  std::shared_ptr<const uint8_t> bytes;
  size_t size = 0;

  const uint8_t* data() const { return bytes.get(); }
};

}  // namespace edgefm::serialize
