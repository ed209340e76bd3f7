#include "evaluate/score_file.h"

#include <format>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/parallel.h"
#include "base/platform.h"
#include "base/progress.h"
#include "evaluate/metrics.h"

namespace edgefm::evaluate {
namespace {

struct ScoredBlock {
  features::RowChunk chunk;
  std::vector<float> scores;
  std::string text;  // the scores, if the job prints them
};

struct ScoringJob {
  features::RowReader* reader;
  inference::Output output;
  bool formats_scores;
  std::function<void(const ScoredBlock&)> consume_block;
  Progress* progress = nullptr;
  features::UnknownCounts unknown{};
};

void format_scores(const std::vector<float>& scores, std::string& text) {
  text.resize(scores.size() * (kMaxNumberLength + 1));
  char* end = text.data();
  for (const float score : scores) {
    end = write_number(end, score);
    *end++ = '\n';
  }
  text.resize(static_cast<size_t>(end - text.data()));
}

class ScoringTask final : public PipelineTask {
 public:
  explicit ScoringTask(ScoringJob& job)
      : job_(&job), parse_(job.reader->make_parser()), scorer_(job.reader->model()) {}

  bool would_block() const override { return job_->reader->lines().would_block(); }

  bool read() override {
    const bool has_block = job_->reader->next_block(block_);
    const io::LineReader& lines = job_->reader->lines();
    input_position_ = lines.file().size() ? lines.file().position() : lines.line_number();
    return has_block;
  }

  void process() override {
    parse_(block_, scored_.chunk);
    scored_.scores = job_->reader->score(scorer_, scored_.chunk, job_->output);
    if (job_->formats_scores) format_scores(scored_.scores, scored_.text);
  }

  void write() override {
    job_->unknown.add(scored_.chunk.unknown);
    job_->consume_block(scored_);
    if (job_->progress != nullptr) job_->progress->set(input_position_);
  }

 private:
  ScoringJob* job_;
  features::RowReader::Parser parse_;
  inference::BatchScorer scorer_;
  io::TextBlock block_;
  ScoredBlock scored_;
  uint64_t input_position_ = 0;
};

features::UnknownCounts run_scoring(ScoringJob job, unsigned threads, bool shows_progress) {
  Progress progress("Scoring", job.reader->lines().file().size().value_or(0), "lines");
  if (shows_progress) job.progress = &progress;
  run_ordered_pipeline(threads, [&job] { return std::make_unique<ScoringTask>(job); });
  return std::move(job.unknown);
}

}  // namespace

features::UnknownCounts score_rows(features::RowReader& rows, inference::Output output,
                                   unsigned threads,
                                   const std::function<void(std::string_view)>& write) {
  const auto consume_block = [&write](const ScoredBlock& scored) { write(scored.text); };
  // No progress indicator is shown if the scores go to the terminal.
  return run_scoring({&rows, output, true, consume_block}, threads, !platform::is_terminal(stdout));
}

Evaluation evaluate_rows(features::RowReader& rows, unsigned threads) {
  const edgefm_info& info = rows.model().info();
  Evaluation result;
  result.classification = info.task == EDGEFM_TASK_CLASSIFICATION;
  ClassificationMetrics classes;
  RegressionMetrics errors;
  const auto consume_block = [&](const ScoredBlock& scored) {
    const float* const labels = scored.chunk.rows.labels.data();
    if (result.classification) {
      classes.add(scored.scores.data(), labels, scored.scores.size());
    } else {
      errors.add(scored.scores.data(), labels, scored.scores.size());
    }
    result.row_count += scored.scores.size();
  };
  result.unknown =
      run_scoring({&rows, inference::Output::kPrediction, false, consume_block}, threads, true);
  if (result.row_count == 0) fail("{}: there are no rows to evaluate", rows.lines().name());
  if (result.classification) {
    result.auc = classes.auc();
    if (info.link != EDGEFM_LINK_IDENTITY) result.log_loss = classes.log_loss();
  } else {
    result.rmse = errors.rmse();
    result.mae = errors.mae();
  }
  return result;
}

std::string Evaluation::text() const {
  std::string lines = std::format("rows      {}\n", row_count);
  const auto add = [&lines](const char* name, std::optional<double> value) {
    if (value) lines += std::format("{:<10}{:.6g}\n", name, *value);
  };
  if (classification && !auc) lines += "AUC       undefined: all labels are of one class\n";
  add("AUC", auc);
  add("log loss", log_loss);
  add("RMSE", rmse);
  add("MAE", mae);
  return lines;
}

std::string Evaluation::json() const {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const Json object =
      classification
          ? Json{{"rows", row_count}, {"auc", or_null(auc)}, {"logloss", or_null(log_loss)}}
          : Json{{"rows", row_count}, {"rmse", or_null(rmse)}, {"mae", or_null(mae)}};
  return object.dump() + '\n';
}

}  // namespace edgefm::evaluate
