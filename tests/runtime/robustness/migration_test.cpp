// The migration of version 1's encoders, and of malformed files.
#include <doctest/doctest.h>

#include <cstring>
#include <string>

#include "checksum.h"
#include "inference/loaded_model.h"
#include "serialize/migrate.h"
#include "serialize/pack.h"
#include "support/temp_dir.h"

namespace edgefm::testing {
namespace {

std::string read_golden_file(const std::string& name) {
  return read_file(EDGEFM_FIXTURES "/golden-v1/" + name + ".efm");
}

// With a checksum that is valid for `file`.
serialize::Image make_version_1_image(const std::string& file) {
  const auto bytes = std::make_shared<AlignedBytes>(file.size());
  std::memcpy(bytes->data(), file.data(), file.size());
  const uint32_t checksum = format::compute_file_checksum(bytes->data(), file.size());
  std::memcpy(bytes->data() + format::kChecksumOffset, &checksum, sizeof(checksum));
  return {{bytes, bytes->data()}, file.size()};
}

TEST_CASE("a migrated vocabulary has its text, and the file has no second copy of it") {
  const inference::LoadedModel model(make_version_1_image(read_golden_file("deepfm-int8")),
                                     "model");
  const std::string file(model.image().data(), model.image().data() + model.image().size);
  for (uint32_t id = 0; id < 4; ++id) {
    const std::string expected = "user" + std::to_string(id);
    edgefm_value value{};
    REQUIRE(edgefm_find_value(model.get(), 0, id, &value) == EDGEFM_OK);
    CHECK(std::string(value.as.text, value.length) == expected);
    CHECK(file.find(expected) == file.rfind(expected));
  }
}

// Under the sanitizers this also shows that nothing is read outside the file.
TEST_CASE("a corrupt version 1 file with a valid checksum is rejected or opens") {
  for (const char* name : {"deepfm-int4", "deepfm_lists-int4", "rfgf-int4"}) {
    CAPTURE(name);
    const std::string original = read_golden_file(name);
    const format::Model& root = *format::GetModel(original.data());
    const auto weights_start = static_cast<size_t>(
        reinterpret_cast<const char*>(root.weights()->data()) - original.data());
    size_t rejected_count = 0;
    size_t opened_count = 0;
    for (size_t offset = 0; offset < original.size(); ++offset) {
      if (offset == weights_start) offset += root.weights()->size();
      std::string file = original;
      file[offset] = static_cast<char>(file[offset] ^ 1U << offset * 5 / 4 % 8);
      try {
        const inference::LoadedModel model(make_version_1_image(file), name);
        ++opened_count;
      } catch (const Error&) {
        ++rejected_count;
      }
    }
    CHECK(rejected_count > 100);
    CHECK(opened_count > 100);
  }
}

}  // namespace
}  // namespace edgefm::testing
