#include "harness/timing.h"

#include <benchmark/benchmark.h>

#include <algorithm>

namespace edgefm::benchmarks {
namespace {

constexpr double kSecondsPerRound = 0.01;

double compute_quantile(std::vector<double> times, double fraction) {
  std::sort(times.begin(), times.end());
  return times[static_cast<size_t>(fraction * static_cast<double>(times.size()))];
}

// Keeps the seconds per iteration of the latest run.
class LatestRun : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds = runs[0].real_accumulated_time / static_cast<double>(runs[0].iterations);
  }

  double seconds = 0;
};

// A contender's next row index, and the time of each completed round.
class RoundTimer {
 public:
  explicit RoundTimer(const Contender& contender)
      : contender_(&contender), predictions_(get_rows_per_iteration(contender)) {}

  // The iteration count is derived from the previous round, so round 0 is only a calibration.
  void run_round() {
    benchmark::ClearRegisteredBenchmarks();
    benchmark::RegisterBenchmark("turn",
                                 [this](benchmark::State& state) {
                                   while (state.KeepRunning()) {
                                     if (first_ + predictions_.size() > contender_->workload->rows)
                                       first_ = 0;
                                     contender_->score(first_, predictions_.size(),
                                                       predictions_.data());
                                     first_ += predictions_.size();
                                   }
                                 })
        ->Iterations(
            seconds_.empty() ? 1 : 1 + static_cast<int64_t>(kSecondsPerRound / seconds_.back()));
    LatestRun run;
    benchmark::RunSpecifiedBenchmarks(&run);
    seconds_.push_back(run.seconds);
  }

  double get_nanoseconds_per_row() const {
    return compute_quantile({seconds_.begin() + 1, seconds_.end()}, 0.5) * 1e9 /
           static_cast<double>(predictions_.size());
  }

 private:
  const Contender* contender_;
  std::vector<float> predictions_;
  size_t first_ = 0;
  std::vector<double> seconds_;
};

}  // namespace

void time_interleaved(Contenders& contenders, int rounds) {
  std::vector<RoundTimer> all(contenders.begin(), contenders.end());
  for (int round = 0; round <= rounds; ++round) {
    for (RoundTimer& turns : all) turns.run_round();
  }
  for (size_t i = 0; i < all.size(); ++i) contenders[i].per_row = all[i].get_nanoseconds_per_row();
}

void time_single_calls(Contenders& contenders) {
  constexpr size_t kRounds = 4;
  constexpr size_t kCalls = 500;
  constexpr size_t kWarmUpCalls = 64;
  std::vector<double> idle(kCalls);
  for (double& time : idle) time = measure_nanoseconds([] {});
  const double clock_cost = compute_quantile(idle, 0.5);

  std::vector<std::vector<double>> times(contenders.size());
  std::vector<float> predictions(kWarmUpCalls);
  for (size_t turn = 0; turn < kRounds * contenders.size(); ++turn) {
    const size_t i = turn % contenders.size();
    const Contender& contender = contenders[i];
    if (contender.batch != 1) continue;
    contender.score(contender.workload->rows - kWarmUpCalls, kWarmUpCalls, predictions.data());
    for (size_t call = 0; call < kCalls; ++call) {
      const size_t row = times[i].size();
      times[i].push_back(measure_nanoseconds([&] { contender.score(row, 1, predictions.data()); }));
    }
  }
  for (size_t i = 0; i < contenders.size(); ++i) {
    if (times[i].empty()) continue;
    contenders[i].median = compute_quantile(times[i], 0.5) - clock_cost;
    contenders[i].percentile_99 = compute_quantile(times[i], 0.99) - clock_cost;
  }
}

}  // namespace edgefm::benchmarks
