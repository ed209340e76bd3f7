#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "fuzz/target.h"

namespace edgefm::fuzz {

// An in-memory file, for readers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents) : descriptor_(memfd_create("input", 0)) {
    const auto size = static_cast<ssize_t>(contents.size());
    require(write(descriptor_, contents.data(), contents.size()) == size, "the input is written");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

// Returns false if `work` throws an Error, which is a message for the user. Any other exception is
// a finding.
template <typename Work>
bool try_run(Work work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace edgefm::fuzz
