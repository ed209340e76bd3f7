#include "base/parallel.h"

#include <doctest/doctest.h>

#include <chrono>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

namespace edgefm::testing {
namespace {

struct CountingJob {
  int failing_step = -1;  // of item 40: 0 read, 1 process, 2 write
  bool input_is_slow = false;
  int read_count = 0;
  std::vector<int> written{};
  bool read_before_write = false;
};

class CountingTask final : public PipelineTask {
 public:
  explicit CountingTask(CountingJob& job) : job_(&job) {}
  bool would_block() const override { return job_->input_is_slow; }
  bool read() override {
    item_ = job_->read_count++;
    if (job_->input_is_slow && job_->written.size() != static_cast<size_t>(item_)) {
      job_->read_before_write = true;
    }
    throw_if_failing(0);
    return item_ < 100;
  }
  void process() override {
    if (item_ % 5 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    throw_if_failing(1);
  }
  void write() override {
    throw_if_failing(2);
    job_->written.push_back(item_);
  }

 private:
  void throw_if_failing(int number) const {
    if (number == job_->failing_step && item_ >= 40)
      throw std::runtime_error(std::to_string(item_));
  }
  CountingJob* job_;
  int item_ = 0;
};

std::vector<int> make_sequence(size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_CASE("pipeline results are written in order, up to the first exception") {
  for (const unsigned threads : {1U, 2U, 5U}) {
    const auto run = [threads](CountingJob& job) {
      run_ordered_pipeline(threads, [&job] { return std::make_unique<CountingTask>(job); });
    };
    for (const bool slow : {false, true}) {
      CountingJob job{-1, slow};
      run(job);
      CHECK(job.written == make_sequence(100));
      CHECK_FALSE(job.read_before_write);
    }
    for (const int step : {0, 1, 2}) {
      CountingJob job{step};
      CHECK_THROWS_WITH(run(job), "40");
      CHECK(job.written == make_sequence(40));
    }
    std::vector<int> filled(103);
    parallel_for(threads, filled.size(), 10, [&](size_t first, size_t count) {
      for (size_t i = first; i < first + count; ++i) filled[i] += static_cast<int>(i);
    });
    CHECK(filled == make_sequence(103));
  }
}

}  // namespace
}  // namespace edgefm::testing
