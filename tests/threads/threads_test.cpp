#include <doctest/doctest.h>

#include <array>
#include <functional>
#include <thread>

#include "support/api_coverage.h"
#include "support/path_tester.h"
#include "support/sample_models.h"

namespace edgefm::testing {
namespace {

constexpr size_t kThreadCount = 8;

void run_on_threads(const std::function<void(size_t)>& work) {
  std::array<std::thread, kThreadCount> threads;
  for (size_t i = 0; i < kThreadCount; ++i) threads.at(i) = std::thread(work, i);
  for (std::thread& thread : threads) thread.join();
}

inference::LoadedModel load_with_portable_path(const SampleModel& sample,
                                               format::Precision precision) {
  return load_on_every_path(sample.packed(precision)).front();
}

TEST_CASE("eight threads that share a model match the single-threaded results") {
  for (const SampleModel& sample : get_sample_models()) {
    for (const format::Precision precision : kAllPrecisions) {
      const inference::LoadedModel model = load_with_portable_path(sample, precision);
      std::array<uint32_t, kThreadCount + 1> digests{};
      const auto work = [&](size_t i) {
        HeapMemory memory;
        digests.at(i) = call_all_api_functions(*model.get(), memory).digest;
      };
      run_on_threads(work);
      work(kThreadCount);
      for (const uint32_t digest : digests) CHECK(digest == digests.back());
    }
  }
}

TEST_CASE("threads can share a prepared context") {
  const inference::LoadedModel model =
      load_with_portable_path(get_sample_model("deepfm"), format::Precision::Int8);
  const size_t size = edgefm_rank_scratch_size(model.get());
  AlignedBytes context(edgefm_context_size(model.get()));
  const edgefm_row row{};
  REQUIRE(edgefm_prepare(model.get(), &row, AlignedBytes(size).data(), size, context.data(),
                         context.size()) == EDGEFM_OK);
  std::array<edgefm_ranked, kThreadCount> best{};
  run_on_threads([&](size_t i) {
    edgefm_ranking ranking{};
    ranking.best = &best.at(i);
    ranking.capacity = 1;
    static_cast<void>(edgefm_rank(model.get(), context.data(), context.size(),
                                  AlignedBytes(size).data(), size, &ranking));
  });
  for (const edgefm_ranked& item : best) CHECK((item.score > 0 && item.score == best[0].score));
}

TEST_CASE("threads that use the same scratch race" * doctest::skip()) {
  const inference::LoadedModel model =
      load_with_portable_path(get_sample_model("deepfm"), format::Precision::Int8);
  AlignedBytes scratch(edgefm_scratch_size(model.get()));
  run_on_threads([&](size_t) {
    static_cast<void>(edgefm_self_test(model.get(), scratch.data(), scratch.size()));
  });
}

}  // namespace
}  // namespace edgefm::testing
