// No call accesses memory outside its buffers, and edgefm_open rejects every corrupt model.
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "guarded_memory.h"
#include "support/mixed_plan.h"
#include "support/random_model.h"
#include "support/sample_models.h"

namespace edgefm::testing {
namespace {

using GuardSide = GuardedMemory::GuardSide;

uint8_t* copy_to_guarded_memory(const serialize::Image& image, GuardedMemory& memory) {
  void* const bytes = memory.take(image.size, EDGEFM_ALIGNMENT);
  return static_cast<uint8_t*>(std::memcpy(bytes, image.data(), image.size));
}

ApiCallSummary call_api_with_guard_pages(const serialize::Image& image, edgefm_path path,
                                         GuardSide guard_side) {
  static GuardedMemory memory;
  memory.restart(guard_side, guard_side == GuardSide::kEnd ? 0xFF : 0);
  uint8_t* const bytes = copy_to_guarded_memory(image, memory);
  memory.freeze(bytes);
  edgefm_model model;
  REQUIRE(edgefm_open(&model, bytes, image.size) == EDGEFM_OK);
  return edgefm_set_path(&model, path) == EDGEFM_OK ? call_all_api_functions(model, memory)
                                                    : ApiCallSummary();
}

void check_guarded(const SampleModel& sample) {
  for (const format::Precision precision : kAllPrecisions) {
    const serialize::Image image = sample.packed(precision);
    for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
      INFO(sample.name, " ", std::string(serialize::get_precision_name(precision)), " ",
           std::string(edgefm_path_name(path)));
      const ApiCallSummary done = call_api_with_guard_pages(image, path, GuardSide::kEnd);
      if (path != EDGEFM_PATH_PORTABLE && done.digest == 0) continue;
      // The buffers' initial contents differ between the two runs too.
      CHECK(call_api_with_guard_pages(image, path, GuardSide::kStart).digest == done.digest);
      const model::FloatModel& model = sample.model;
      CHECK(done.scores >= 6);
      CHECK(done.rankings >= (model.catalogue ? 4 : 1));
      CHECK((done.encodings != 0) == (model.id_space == format::IdSpace::PerField));
      CHECK((done.self_tests != 0) == !model.deployment.test_rows.empty());
      CHECK((done.new_users != 0) == model.recommender.has_value());
      CHECK(done.explanations == (model.recommender ? 2 : 0));
    }
  }
}

// Whether a store to `address` terminates a forked child process.
bool does_store_fault(void* address) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    close(STDERR_FILENO);
    std::signal(SIGSEGV, SIG_DFL);
    *static_cast<volatile uint8_t*>(address) = 0;
    _exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status != 0;
}

}  // namespace

TEST_CASE("guard pages detect a one-byte overrun") {
  GuardedMemory memory;
  auto* const high = static_cast<uint8_t*>(memory.take(32, 16));
  CHECK(!does_store_fault(high + 31));
  CHECK(does_store_fault(high + 32));
  memory.restart(GuardSide::kStart, 0);
  auto* const low = static_cast<uint8_t*>(memory.take(32, 16));
  CHECK(does_store_fault(low - 1));
  memory.freeze(low);
  CHECK(does_store_fault(low));
}

TEST_CASE("sample models make no access outside buffers between guard pages") {
  for (const SampleModel& sample : get_sample_models()) check_guarded(sample);
}

TEST_CASE("mixed-width models make no access outside their buffers") {
  for (const auto& [name, model] : make_mixed_sample_models()) {
    const serialize::Image image = serialize::pack(model, make_mixed_plan(model));
    for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
      const ApiCallSummary done = call_api_with_guard_pages(image, path, GuardSide::kEnd);
      if (path != EDGEFM_PATH_PORTABLE && done.digest == 0) continue;
      CHECK(call_api_with_guard_pages(image, path, GuardSide::kStart).digest == done.digest);
      CHECK(done.scores >= 6);
      CHECK(done.rankings >= 4);
    }
  }
}

TEST_CASE("kernels for other model sizes make no access outside their buffers") {
  Random random(2);
  for (const uint32_t k : {1, 8, 33, 64, 70}) {
    check_guarded(
        {"fm " + std::to_string(k), make_random_fm({3, 2}, k, format::IdSpace::Global, random)});
  }
  check_guarded(
      {"wide ffm", make_random_ffm(FieldSizes(9, 2), 8, format::IdSpace::PerField, random)});
  check_guarded({"wide deepfm", make_random_deepfm({40, 2, 30}, 16, {70, 33}, random)});
}

TEST_CASE("every truncation and every flipped bit of every section is rejected") {
  GuardedMemory memory;
  for (const char* name : {"fm", "deepfm", "rfgf"}) {
    const serialize::Image image = get_sample_model(name).packed(format::Precision::Int4);
    edgefm_model model;
    size_t accepted = 0;
    const auto try_open = [&](const uint8_t* bytes, size_t size) {
      accepted += edgefm_open(&model, bytes, size) == EDGEFM_OK ? 1 : 0;
    };
    for (size_t size = 0; size < image.size; ++size) {
      memory.restart(GuardSide::kEnd, 0);
      try_open(copy_to_guarded_memory({image.bytes, size}, memory), size);
    }
    uint8_t* const bytes = copy_to_guarded_memory(image, memory);
    for (size_t bit = 0; bit < 8 * image.size; ++bit) {
      bytes[bit / 8] ^= 1U << (bit % 8);
      try_open(bytes, image.size);
      bytes[bit / 8] ^= 1U << (bit % 8);
    }
    CHECK(accepted == 0);
    CHECK(edgefm_open(&model, bytes, image.size) == EDGEFM_OK);
  }
}

}  // namespace edgefm::testing
