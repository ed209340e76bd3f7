// A model as C source, for firmware.
#pragma once

#include <string>

namespace edgefm::report {

struct EmbedRequest {
  std::string model_path;
  std::string source_path;  // the header goes beside it, ending in .h
  std::string name{};       // starts every identifier; by default the source file's stem
  std::string section{};    // the linker section of the array; by default the compiler's choice
};

// Writes both files or neither, and returns the header's path.
std::string embed_model(const EmbedRequest& request);

}  // namespace edgefm::report
