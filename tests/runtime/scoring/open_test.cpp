#include "checksum.h"
#include "kernel_tester.h"

namespace edgefm::testing {
namespace {

AlignedBytes copy_image(const serialize::Image& image, size_t size, size_t shift = 0) {
  AlignedBytes bytes(size + shift);
  std::memset(bytes.data(), 0xFF, bytes.size());
  std::memcpy(bytes.data() + shift, image.data(), std::min(size, image.size));
  return bytes;
}

edgefm_status try_open_bytes(const AlignedBytes& bytes) {
  edgefm_model model;
  return edgefm_open(&model, bytes.data(), bytes.size());
}

serialize::Image pack_small_fm() {
  Random random(20);
  return serialize::pack(make_random_fm({4, 3}, 3, format::IdSpace::PerField, random),
                         {format::Precision::Int8});
}

}  // namespace

TEST_CASE("the checksum is xxHash32") {
  const auto hash = [](const std::string& text) {
    return format::xxhash32(reinterpret_cast<const uint8_t*>(text.data()), text.size(), 0);
  };
  CHECK(hash("") == 0x02CC5D05U);
  CHECK(hash("abc") == 0x32D153FFU);
  CHECK(hash("the checksum of a factorization model") == 0x56CA47C7U);
}

TEST_CASE("open returns the specific error, and leaves the model closed") {
  const serialize::Image image = pack_small_fm();
  CHECK(try_open_bytes(copy_image(image, image.size + 4096)) ==
        EDGEFM_OK);  // the rest of a flash slot
  CHECK(try_open_bytes(copy_image(image, image.size - 1)) == EDGEFM_ERROR_TRUNCATED);
  CHECK(try_open_bytes(copy_image({image.bytes, 0}, 4096)) == EDGEFM_ERROR_NOT_A_MODEL);

  AlignedBytes newer = copy_image(image, image.size);
  ++newer.data()[format::kHeaderOffset];
  CHECK(try_open_bytes(newer) == EDGEFM_ERROR_FORMAT_VERSION);

  edgefm_model model;
  AlignedBytes damaged = copy_image(image, image.size);
  ++damaged.data()[format::GetModel(image.data())->weights()->data() - image.data() + 32];
  CHECK(edgefm_open_verified(&model, damaged.data(), damaged.size()) == EDGEFM_OK);
  CHECK(edgefm_open(&model, damaged.data(), damaged.size()) == EDGEFM_ERROR_CHECKSUM);
  const edgefm_row row{};
  float score = 0;
  CHECK(edgefm_score(&model, &row, nullptr, 0, &score) == EDGEFM_ERROR_NOT_OPEN);

  CHECK(edgefm_open(&model, copy_image(image, image.size, 4).data() + 4, image.size) ==
        EDGEFM_ERROR_MISALIGNED);
  CHECK(edgefm_open(&model, nullptr, 0) == EDGEFM_ERROR_NULL_ARGUMENT);
  CHECK(edgefm_open(nullptr, image.data(), image.size) == EDGEFM_ERROR_NULL_ARGUMENT);
}

TEST_CASE("every truncation and every flipped bit is rejected") {
  const serialize::Image image = pack_small_fm();
  size_t accepted = 0;
  for (size_t size = 0; size < image.size; ++size)
    accepted += try_open_bytes(copy_image(image, size)) == EDGEFM_OK ? 1 : 0;
  AlignedBytes bytes = copy_image(image, image.size);
  for (size_t bit = 0; bit < 8 * image.size; ++bit) {
    bytes.data()[bit / 8] ^= 1U << (bit % 8);
    accepted += try_open_bytes(bytes) == EDGEFM_OK ? 1 : 0;
    bytes.data()[bit / 8] ^= 1U << (bit % 8);
  }
  CHECK(accepted == 0);
}

// The sanitizers check the accesses; without them this shows only that nothing crashes.
TEST_CASE("a corrupt model is rejected, or scores without out-of-bounds access") {
  Random random(21);
  const model::FloatModel models[] = {
      make_random_fm({40}, 5, format::IdSpace::Global, random),
      make_random_ffm({3, 4, 5}, 3, format::IdSpace::PerField, random),
      make_random_mixed_model(3, format::Activation::Dice, random)};
  size_t rejected_count = 0;
  size_t scored = 0;
  for (const model::FloatModel& original : models) {
    const model::RowBatch rows = generate_edge_case_rows(original, 3, 12, random);
    for (const format::Precision precision : {format::Precision::F32, format::Precision::Int4}) {
      const serialize::Image image = serialize::pack(original, {precision});
      const auto* weights = format::GetModel(image.data())->weights();
      const auto before = static_cast<uint32_t>(weights->data() - image.data());
      for (int trial = 0; trial < 1500; ++trial) {
        AlignedBytes bytes = copy_image(image, image.size);
        uint32_t byte_offset = random.below(static_cast<uint32_t>(image.size) - weights->size());
        if (byte_offset >= before) byte_offset += weights->size();
        bytes.data()[byte_offset] += trial % 2 == 0 ? 1U << random.below(8) : 0xFF;
        edgefm_model model;
        if (edgefm_open_verified(&model, bytes.data(), bytes.size()) != EDGEFM_OK) {
          ++rejected_count;
          continue;
        }
        AlignedBytes scratch(edgefm_scratch_size(&model));
        for (size_t i = 0; i < rows.size(); ++i) {
          const edgefm_row row = rows[i];
          float score = 0;
          if (edgefm_score(&model, &row, scratch.data(), scratch.size(), &score) == EDGEFM_OK)
            ++scored;
        }
      }
    }
  }
  CHECK(rejected_count > 1000);
  CHECK(scored > 1000);
}

}  // namespace edgefm::testing
