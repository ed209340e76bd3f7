#include "evaluate/benchmark.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "base/text_table.h"

namespace edgefm::evaluate {
namespace {

using BenchClock = std::chrono::steady_clock;

template <typename Work>
double measure_nanoseconds(const Work& work) {
  const BenchClock::time_point start = BenchClock::now();
  work();
  return std::chrono::duration<double, std::nano>(BenchClock::now() - start).count();
}

double compute_quantile(std::vector<double> times, double fraction) {
  const auto position =
      times.begin() + static_cast<ptrdiff_t>(fraction * static_cast<double>(times.size()));
  std::nth_element(times.begin(), position, times.end());
  return *position;
}

// The median is less sensitive than the mean to other processes.
template <typename Work>
double measure_median_nanoseconds(double seconds, const Work& work) {
  std::vector<double> times;
  for (double total = 0; times.size() < 3 || total < seconds * 1e9; total += times.back()) {
    times.push_back(measure_nanoseconds(work));
  }
  return compute_quantile(times, 0.5);
}

BenchmarkReport::Timing time_path(const inference::LoadedModel& model,
                                  const std::vector<edgefm_row>& rows, double seconds) {
  AlignedBytes scratch(edgefm_scratch_size(model.get()));
  std::vector<float> scores(rows.size());
  const auto score_one = [&](size_t i) {
    inference::require_success(
        edgefm_score(model.get(), &rows[i], scratch.data(), scratch.size(), &scores[i]));
  };
  const auto score_each = [&] {
    for (size_t i = 0; i < rows.size(); ++i) score_one(i);
  };
  inference::BatchScorer scorer(model);
  const auto score_batch = [&] {
    scorer.score(rows.data(), rows.size(), inference::Output::kPrediction, scores.data());
  };
  const auto count = static_cast<double>(rows.size());
  BenchmarkReport::Timing timing{edgefm_path_name(edgefm_get_path(model.get()))};
  inference::require_success(edgefm_get_kernels(model.get(), &timing.kernels));
  timing.in_batch = measure_median_nanoseconds(seconds / 2, score_batch) / count;
  timing.one_row = measure_median_nanoseconds(seconds / 2, score_each) / count;

  const double clock_cost = measure_median_nanoseconds(1e-4, [] {});
  std::vector<double> times(std::max(rows.size(), kBenchmarkRowCount));
  for (size_t i = 0; i < times.size(); ++i) {
    const size_t row = i % rows.size();
    times[i] = std::max(measure_nanoseconds([&] { score_one(row); }) - clock_cost, 0.0);
  }
  timing.median = compute_quantile(times, 0.5);
  timing.percentile_99 = compute_quantile(times, 0.99);
  return timing;
}

}  // namespace

model::RowBatch read_benchmark_rows(features::RowReader& reader) {
  model::RowBatch rows;
  inference::BatchScorer scorer(reader.model());
  for (features::RowChunk chunk; rows.size() < kBenchmarkRowCount && reader.next(chunk);) {
    // Scoring here reports an invalid row with its line number.
    reader.score(scorer, chunk, inference::Output::kRaw);
    for (size_t i = 0; i < chunk.rows.size() && rows.size() < kBenchmarkRowCount; ++i) {
      rows.add_row(chunk.rows[i]);
    }
  }
  if (rows.empty()) fail("{}: there are no rows to time", reader.lines().name());
  return rows;
}

model::RowBatch generate_benchmark_rows(const inference::LoadedModel& model, uint32_t entries) {
  constexpr uint32_t kListItems = 3;
  const edgefm_info& info = model.info();
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs must be comparable
  model::RowBatch rows;
  for (size_t row = 0; row < kBenchmarkRowCount; ++row) {
    for (uint32_t i = 0; i < (info.field_count != 0 ? info.field_count : entries); ++i) {
      edgefm_field_info field{"", EDGEFM_FIELD_CATEGORY, info.feature_count};
      if (info.id_space == EDGEFM_IDS_PER_FIELD)
        inference::require_success(edgefm_get_field(model.get(), i, &field));
      const bool dense = field.kind == EDGEFM_FIELD_DENSE;
      const uint32_t items = field.kind == EDGEFM_FIELD_LIST ? kListItems : 1;
      for (uint32_t n = 0; n < (dense ? field.size : std::min(items, field.size)); ++n) {
        rows.add_entry(static_cast<uint16_t>(i), dense ? n : random() % field.size,
                       dense ? std::generate_canonical<float, 24>(random) : 1.0F);
      }
    }
    rows.end_row();
  }
  return rows;
}

BenchmarkReport run_benchmark(const inference::LoadedModel& model, const model::RowBatch& rows,
                              bool all_paths, double seconds) {
  BenchmarkReport report;
  report.row_count = rows.size();
  report.entries_per_row = static_cast<double>(rows.ids.size()) / static_cast<double>(rows.size());
  const auto open = [&model] {
    edgefm_model opened;
    inference::require_success(edgefm_open(&opened, model.image().data(), model.image().size));
  };
  report.open_microseconds = measure_median_nanoseconds(seconds / 10, open) / 1e3;

  std::vector<edgefm_row> views(rows.size());
  for (size_t i = 0; i < views.size(); ++i)
    views[i] = inference::omit_default_arrays(rows[i], model.info().field_count);
  inference::LoadedModel forced = model;
  for (edgefm_path path = 0; path < EDGEFM_PATH_COUNT; ++path) {
    if ((all_paths || path == edgefm_get_path(model.get())) &&
        edgefm_set_path(forced.get(), path) == EDGEFM_OK) {
      report.timings.push_back(time_path(forced, views, seconds));
    }
  }
  return report;
}

std::string BenchmarkReport::format_text() const {
  std::string lines = std::format(
      "Opening takes {:.1f} us. Nanoseconds a row, over {} rows of {:.1f} entries:\n"
      "{:<14}{:>10}{:>10}{:>10}{:>12}\n",
      open_microseconds, row_count, entries_per_row, "path", "one row", "median", "99th",
      "in a batch");
  for (const Timing& timing : timings) {
    lines += std::format("{:<14}{:>10.1f}{:>10.0f}{:>10.0f}{:>12.1f}\n", timing.path,
                         timing.one_row, timing.median, timing.percentile_99, timing.in_batch);
  }
  TextTable kernels = {{"path", "compiled for", "row kernel", "fast row kernel", "batch kernel"}};
  const auto format_name = [](std::string_view name) {
    return std::string(name.empty() ? "-" : name);
  };
  for (const Timing& timing : timings) {
    kernels.push_back({timing.path, edgefm_path_name(timing.kernels.path), timing.kernels.row,
                       format_name(timing.kernels.fast_row), format_name(timing.kernels.batch)});
  }
  return lines + '\n' + format_text_table(kernels, "<<<<<");
}

std::string BenchmarkReport::format_json() const {
  nlohmann::ordered_json object{
      {"rows", row_count}, {"entries_per_row", entries_per_row}, {"open_us", open_microseconds}};
  for (const Timing& timing : timings) {
    object["paths"].push_back({{"path", timing.path},
                               {"one_row_ns", timing.one_row},
                               {"median_ns", timing.median},
                               {"p99_ns", timing.percentile_99},
                               {"batch_ns", timing.in_batch},
                               {"kernels",
                                {{"path", edgefm_path_name(timing.kernels.path)},
                                 {"row", timing.kernels.row},
                                 {"fast_row", timing.kernels.fast_row},
                                 {"batch", timing.kernels.batch}}}});
  }
  return object.dump() + '\n';
}

}  // namespace edgefm::evaluate
