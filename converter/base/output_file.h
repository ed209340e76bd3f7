// Atomic output: a failure never loses an existing file or leaves a partial one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace edgefm::inline base {

struct OutputFile {
  std::string path;
  std::string_view contents;
};

inline std::string_view make_bytes_view(const void* data, size_t size) {
  return {static_cast<const char*>(data), size};
}

// Throws an Error if an output cannot be written, or is the same file as an input or another
// output. Call it before long work. Empty paths stand for options not given, and are ignored.
void check_outputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

// Calls check_outputs(), writes every file to a temporary, and then renames them all. Termination
// signals are blocked meanwhile. A device or pipe is written directly.
void write_outputs(const std::vector<OutputFile>& files, const std::vector<std::string>& inputs);

// Writes to standard output and flushes it. Throws an Error if that fails, as on a full disk.
void write_stdout(std::string_view text);

}  // namespace edgefm::inline base
