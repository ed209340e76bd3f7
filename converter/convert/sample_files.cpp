#include "convert/sample_files.h"

#include <optional>
#include <utility>

#include "base/progress.h"
#include "features/row_reader.h"
#include "io/prediction_reader.h"

namespace edgefm::convert {
namespace {

constexpr size_t kMaxSampleEntryCount = 16000000;

// Keeps a row if a hash of its line is under a threshold, which halves whenever the sample is full.
class Subsampler {
 public:
  Subsampler(evaluate::Sample& sample, size_t max_row_count)
      : sample_(&sample), max_row_count_(max_row_count) {}

  // `label` and `expected` may be null.
  void add_row(const edgefm_row& row, uint64_t line, const float* label, const double* expected) {
    if (!is_selected(line)) return;
    sample_->rows.add_row(row);
    sample_->lines.push_back(line);
    if (label != nullptr) sample_->rows.labels.push_back(*label);
    if (expected != nullptr) sample_->expected.push_back(*expected);
  }

  void halve_if_full() {
    const model::RowBatch& rows = sample_->rows;
    if (rows.size() <= max_row_count_ &&
        (rows.ids.size() <= kMaxSampleEntryCount || rows.size() < 100)) {
      return;
    }
    threshold_ /= 2;
    const evaluate::Sample all = std::exchange(*sample_, {});
    for (size_t i = 0; i < all.rows.size(); ++i) {
      add_row(all.rows[i], all.lines[i], all.rows.labels.empty() ? nullptr : &all.rows.labels[i],
              all.expected.empty() ? nullptr : &all.expected[i]);
    }
  }

 private:
  // Fibonacci hashing: uniform, and does not alias with periodic patterns in the file.
  bool is_selected(uint64_t line) const { return line * 0x9E3779B97F4A7C15U <= threshold_; }

  evaluate::Sample* sample_;
  size_t max_row_count_;
  uint64_t threshold_ = UINT64_MAX;
};

}  // namespace

SampleFiles read_sample(const inference::LoadedModel& encoder_model, const ConvertOptions& options,
                        size_t max_row_count, model::IdCounts* counts) {
  features::RowReader reader(encoder_model, options.rows_path, options.row_options);
  const std::string& name = reader.lines().name();
  std::optional<io::PredictionReader> predictions;
  if (!options.expect_path.empty()) predictions.emplace(options.expect_path);

  SampleFiles files;
  evaluate::Sample& sample = files.sample;
  Subsampler subsampler(sample, max_row_count);
  Progress progress("reading " + name);
  uint64_t total = 0;
  for (features::RowChunk chunk; reader.next(chunk); progress.set(total)) {
    if (counts != nullptr) counts->add(chunk.rows);
    for (size_t i = 0; i < chunk.rows.size(); ++i, ++total) {
      const std::optional<double> expected = predictions ? predictions->next() : std::nullopt;
      if (predictions && !expected) {
        fail("{}: it ends after {} predictions, but {} has more rows", predictions->name(), total,
             name);
      }
      subsampler.add_row(chunk.rows[i], chunk.lines[i],
                         chunk.rows.labels.empty() ? nullptr : &chunk.rows.labels[i],
                         expected ? &*expected : nullptr);
    }
    subsampler.halve_if_full();
  }
  if (total == 0) fail("{}: the file has no rows", name);
  if (predictions && predictions->next()) {
    io::fail_at_line(predictions->name(), predictions->line_number(),
                     std::format("more predictions than the {} rows of {}", total, name));
  }

  sample.name = name;
  if (sample.rows.size() < total) {
    files.notes.push_back(std::format("Measured on {} rows drawn evenly from the {} of {}.",
                                      sample.rows.size(), total, name));
  }
  files.unknown_value_notes = reader.unknown().describe(encoder_model, name);
  return files;
}

}  // namespace edgefm::convert
