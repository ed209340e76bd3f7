#include <cstring>
#include <filesystem>

#include "base/aligned_bytes.h"
#include "checksum.h"
#include "fuzz/target.h"
#include "support/temp_dir.h"

namespace edgefm::fuzz {

serialize::Image repair_header(std::string_view input) {
  const auto bytes = std::make_shared<AlignedBytes>(input.size());
  uint8_t* const file = bytes->data();
  std::copy(input.begin(), input.end(), file);
  if (input.size() >= format::kHeaderEnd) {
    const auto size = static_cast<uint32_t>(input.size());
    std::memcpy(file + format::kChecksumOffset - sizeof(size), &size, sizeof(size));
    const uint32_t checksum = format::compute_file_checksum(file, size);
    std::memcpy(file + format::kChecksumOffset, &checksum, sizeof(checksum));
  }
  return {{bytes, file}, input.size()};
}

std::vector<std::string> read_golden_seeds(uint32_t version) {
  std::vector<std::string> seeds;
  for (const auto& entry :
       std::filesystem::directory_iterator(EDGEFM_FIXTURES "/golden-v" + std::to_string(version))) {
    if (entry.path().extension() == ".efm") seeds.push_back(testing::read_file(entry.path()));
  }
  return seeds;
}

std::vector<std::string> make_model_seeds() { return read_golden_seeds(format::kVersion); }

}  // namespace edgefm::fuzz
