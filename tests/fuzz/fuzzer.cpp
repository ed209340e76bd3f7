// libFuzzer's entry: fuzzer --target=NAME CORPUS [libFuzzer's options]. It adds seeds to CORPUS.
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "fuzz/target.h"

namespace {

edgefm::fuzz::Target selected_target;

void write_seeds(const std::filesystem::path& corpus) {
  if (!std::filesystem::is_directory(corpus)) return;
  size_t number = 0;
  for (const std::string& seed : selected_target.seeds()) {
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  std::string names;
  for (const edgefm::fuzz::Target& target : edgefm::fuzz::get_all_targets()) {
    names.append(" ").append(target.name);
    if (*argc < 3 || (*argv)[1] != "--target=" + std::string(target.name)) continue;
    selected_target = target;
    write_seeds((*argv)[2]);
    return 0;
  }
  std::fprintf(stderr, "usage: fuzzer --target=NAME CORPUS|FILE\ntargets:%s\n", names.c_str());
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  selected_target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
