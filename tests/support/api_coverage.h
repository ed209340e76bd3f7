// Calls the whole C API on an arbitrary model, for fuzzers and memory tests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/aligned_bytes.h"
#include "edgefm/edgefm.h"

namespace edgefm::testing {

// Allocates every buffer that is passed to the runtime, at exactly the stated size.
class CallerMemory {
 public:
  CallerMemory() = default;
  CallerMemory(const CallerMemory&) = delete;
  CallerMemory& operator=(const CallerMemory&) = delete;
  virtual ~CallerMemory() = default;

  // `alignment` is at most EDGEFM_ALIGNMENT.
  virtual void* take(size_t size, size_t alignment) = 0;
  // Declares that the runtime may only read this buffer from now on.
  virtual void freeze(void* /*buffer*/) {}
};

// Relies on AddressSanitizer to detect out-of-bounds accesses.
class HeapMemory final : public CallerMemory {
 public:
  void* take(size_t size, size_t alignment) override;

 private:
  std::vector<AlignedBytes> blocks_;
};

// How many calls of each family succeeded.
struct ApiCallSummary {
  uint32_t scores = 0;
  uint32_t rankings = 0;
  uint32_t encodings = 0;
  uint32_t new_users = 0;
  uint32_t explanations = 0;
  uint32_t self_tests = 0;
  uint32_t digest = 0;  // of every status and result
};

// Uses typical and edge-case inputs that depend only on the model. Throws std::logic_error if a
// result violates the API's contract.
ApiCallSummary call_all_api_functions(const edgefm_model& model, CallerMemory& memory);

}  // namespace edgefm::testing
