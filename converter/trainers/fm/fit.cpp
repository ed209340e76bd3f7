#include "trainers/fm/fit.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/progress.h"
#include "evaluate/metrics.h"
#include "features/moments.h"
#include "trainers/fm/learner.h"
#include "trainers/fm/splits.h"
#include "trainers/fm/stopwatch.h"

namespace edgefm::fm {
namespace {

// The minimum relative decrease in validation loss that counts as an improvement.
constexpr double kMinImprovement = 5e-4;
// Training has diverged at this loss. Predicting the mean has a loss of at most 1.
constexpr double kDivergedLoss = 5;
// Fine tuning starts no trial that would take the search past this much work. Unlike a time limit,
// this does not make the model depend on the machine's load.
constexpr double kTuningBudget = 2e10;
// A warm start updates the MLP, which changes the scores of all ids, only for this relative
// decrease in validation loss.
constexpr double kMinMlpImprovement = 0.01;
constexpr int kMaxInitWeightStepCount = 5;
// The standard errors by which a warm start's validation loss must fall for a setting to change. A
// prior that is too strong costs less than one that is too weak, so the first step toward it needs
// less evidence.
constexpr double kMinZScore = 2;
constexpr double kMinZScoreOfFirstStrongerPrior = 1;
// The file does not record its L2, which for a DeepFM is typically above the default. In a warm
// start, too high a value costs little, and too low a value overfits the rare ids.
constexpr float kWarmDeepFmL2 = 16;
// A warm start's prior limits overfitting, so it stops sooner only on significant evidence.
constexpr uint32_t kWarmEpochCount = 5;
constexpr double kNoLoss = std::numeric_limits<double>::infinity();

struct Validation {
  double loss = kNoLoss;
  std::string text = "diverged";
  std::vector<double> row_losses{};  // weighted; only in a warm start
};

bool is_better(const Validation& candidate, const Validation& best) {
  return candidate.loss < best.loss * (1 - kMinImprovement);
}

// Whether the loss is lower by at least `min_z_score` standard errors of the rows' differences.
bool is_significantly_better(const Validation& candidate, const Validation& best,
                             double min_z_score = kMinZScore) {
  if (!is_better(candidate, best)) return false;
  if (best.loss == kNoLoss) return true;
  features::Moments gains;
  for (const auto [loss, best_loss] : std::views::zip(candidate.row_losses, best.row_losses)) {
    gains.add(best_loss - loss);
  }
  return gains.mean() * std::sqrt(best.row_losses.size()) >= min_z_score * gains.deviation();
}

// One run with early stopping, at its best epoch.
struct Trial {
  LearnerSettings settings;
  Validation validation{};
  uint32_t epoch = 0;
  Weights weights{};  // only if there will be no refit
};

// The loss of a warm start has no such bound, as the new labels may vary less than the errors of
// the initial model do.
bool has_diverged(double loss, const LearnerSettings& settings) {
  return !(loss < (settings.prior != nullptr ? kNoLoss : kDivergedLoss));
}

class Fitter {
 public:
  Fitter(const WeightLayout& layout, const Examples& examples, const features::LabelScale& labels,
         const TrainOptions& options)
      : layout_(layout),
        examples_(examples),
        labels_(labels),
        options_(options),
        splits_(make_splits(examples, options.validation, options.seed)),
        refits_(options.refit && examples.validation_row_count == 0) {}

  Weights fit(const Prior* prior) {
    const bool is_classification = labels_.task == format::Task::Classification;
    const bool freezes_mlp = prior != nullptr && !layout_.layers.empty();
    const float default_l2 = freezes_mlp ? kWarmDeepFmL2 : is_classification ? 2 : 8;
    const LearnerSettings start{labels_.task,
                                options_.learning_rate.value_or(is_classification ? 1 : 0.5F),
                                options_.l2.value_or(default_l2),
                                options_.dropout.value_or(0.2F),
                                options_.seed,
                                prior,
                                options_.init_weight.value_or(1),
                                freezes_mlp};
    if (splits_.empty()) {
      const bool is_epoch_count_exact = prior == nullptr || options_.validation == 0;
      return train_on_all(start, is_epoch_count_exact ? options_.epochs
                                                      : std::min(options_.epochs, kWarmEpochCount));
    }

    log_message("{} {} rows{}; {}",
                examples_.validation_row_count > 0 ? "validating on" : "holding out",
                splits_[0].held_out.size(),
                splits_.size() > 1 ? std::format(" in each of {} splits", splits_.size()) : "",
                format_settings(start));
    if (prior != nullptr)
      log_message("initial model: validation {}", validate(make_learners(start)).text);
    best_ = run_trial(start, true);
    if (prior != nullptr) {
      search_warm_start_settings();
    } else {
      search_cold_start_settings();
    }
    if (best_.epoch == 0) fail_diverged(start);
    log_message("best: {}, epoch {}: validation {}", format_settings(best_.settings), best_.epoch,
                best_.validation.text);
    return refits_ ? train_on_all(best_.settings, best_.epoch) : std::move(best_.weights);
  }

 private:
  template <typename... Args>
  void log_message(std::format_string<Args...> line, Args&&... args) const {
    options_.log(std::format(line, std::forward<Args>(args)...));
  }

  void search_cold_start_settings() {
    // A bad `l2` can be worse than predicting the mean, so its coarse search has no budget. An
    // early best epoch indicates that `l2` is too small.
    if (!options_.l2)
      search_hyperparameter(&LearnerSettings::l2, best_.epoch <= 2 ? 4 : 0.25F, 5, HUGE_VAL);
    if (!options_.learning_rate)
      search_hyperparameter(&LearnerSettings::learning_rate, 0.5F, 3, kTuningBudget);
    if (!options_.l2) search_hyperparameter(&LearnerSettings::l2, 0.5F, 1, kTuningBudget);
  }

  // There may be few new rows, so a setting changes only on significant evidence.
  void search_warm_start_settings() {
    if (!options_.init_weight && !search_init_weight(0.25F)) search_init_weight(4);
    if (layout_.layers.empty()) return;
    LearnerSettings settings = best_.settings;
    settings.freezes_mlp = false;
    Trial trial = run_trial(settings, false);
    if (is_significantly_better(trial.validation, best_.validation) &&
        trial.validation.loss <= best_.validation.loss * (1 - kMinMlpImprovement)) {
      best_ = std::move(trial);
    }
  }

  // Repeatedly multiplies the init weight by `factor`, and returns whether it changed. A stronger
  // prior also raises a default L2, which dominates the penalty of rare ids.
  bool search_init_weight(float factor) {
    for (int step = 0; step < kMaxInitWeightStepCount; ++step) {
      LearnerSettings settings = best_.settings;
      settings.init_weight *= factor;
      if (!options_.l2 && factor > 1) settings.l2 *= factor;
      Trial trial = run_trial(settings, false);
      const double min_z_score =
          factor > 1 && step == 0 ? kMinZScoreOfFirstStrongerPrior : kMinZScore;
      if (!is_significantly_better(trial.validation, best_.validation, min_z_score))
        return step > 0;
      best_ = std::move(trial);
    }
    return true;
  }

  bool trains_mlp(const LearnerSettings& settings) const {
    return !layout_.layers.empty() && !settings.freezes_mlp;
  }

  std::string format_settings(const LearnerSettings& settings) const {
    if (settings.prior != nullptr) {
      return std::format("init weight {}, L2 {}{}", format_number(settings.init_weight),
                         format_number(settings.l2), trains_mlp(settings) ? ", with the MLP" : "");
    }
    return std::format("learning rate {}, L2 {}", format_number(settings.learning_rate),
                       format_number(settings.l2));
  }

  [[noreturn]] void fail_diverged(const LearnerSettings& settings) const {
    fail("training diverged with {}; lower the learning rate", format_settings(settings));
  }

  std::string format_loss(double loss) const {
    if (labels_.task == format::Task::Classification) return std::format("log loss {:.4f}", loss);
    return std::format("RMSE {:#.5g}", std::sqrt(loss) * labels_.scale);
  }

  // The cost of one epoch over all rows, in approximate nanoseconds.
  double estimate_epoch_work() const {
    const auto entries = static_cast<double>(examples_.rows.ids.size());
    const auto rows = static_cast<double>(examples_.rows.size());
    return entries * (30 + 0.7 * layout_.width) + static_cast<double>(layout_.size) +
           0.15 * rows * static_cast<double>(layout_.size - layout_.mlp());
  }

  // Applies the exported model's clamp, in the scale of the normalized labels.
  float apply_clamp(float prediction) const {
    if (!labels_.clamp) return prediction;
    return std::clamp(prediction, labels_.normalize_label(labels_.clamp->low),
                      labels_.normalize_label(labels_.clamp->high));
  }

  Validation validate(const std::vector<Learner>& learners) const {
    const bool has_auc =
        labels_.task == format::Task::Classification && examples_.sample_weights.empty();
    evaluate::ClassificationMetrics classes;
    features::Moments losses;
    std::vector<double> row_losses;
    for (size_t index = 0; index < splits_.size(); ++index) {
      const std::vector<uint32_t>& rows = splits_[index].held_out;
      const std::vector<float> predictions = learners[index].predict(rows);
      for (size_t row = 0; row < rows.size(); ++row) {
        if (!std::isfinite(predictions[row])) return {};
        const float label = examples_.rows.labels[rows[row]];
        if (const float weight = examples_.get_sample_weight(rows[row]); weight > 0) {
          const double loss = compute_loss(labels_.task, apply_clamp(predictions[row]), label);
          losses.add(loss, weight);
          if (options_.initial_model) row_losses.push_back(weight * loss);
        }
        if (has_auc) classes.add(predictions[row], label);
      }
    }
    const std::optional<double> auc = classes.auc();
    return {losses.mean(),
            format_loss(losses.mean()) + (auc ? std::format(", AUC {:.4f}", *auc) : ""),
            std::move(row_losses)};
  }

  // One for each split.
  std::vector<Learner> make_learners(const LearnerSettings& settings) const {
    std::vector<Learner> learners;
    learners.reserve(splits_.size());
    for (const Split& split : splits_) {
      learners.emplace_back(layout_, examples_, split.training, settings);
    }
    return learners;
  }

  Trial run_trial(const LearnerSettings& settings, bool shows_epochs) {
    std::vector<Learner> learners = make_learners(settings);
    // The prior does not cover an MLP.
    const bool is_regularized = settings.prior != nullptr && !trains_mlp(settings);
    Trial trial{settings};
    Progress progress(format_settings(settings), 0, "epochs");
    last_trial_work_ = 0;
    for (uint32_t epoch = 1; epoch <= options_.epochs && epoch - trial.epoch <= options_.patience;
         ++epoch) {
      const Stopwatch stopwatch;
      double loss = 0;
      for (Learner& learner : learners) loss += learner.run_epoch();
      loss /= static_cast<double>(learners.size());
      last_trial_work_ += estimate_epoch_work() * static_cast<double>(learners.size());
      if (!refits_) learners[0].fill_unknown_features();
      Validation validation = !has_diverged(loss, settings) ? validate(learners) : Validation{};
      if (shows_epochs) {
        log_message("epoch {:3}  training {}  validation {}  {:.3f} s", epoch, format_loss(loss),
                    validation.text, stopwatch.seconds());
      } else {
        progress.set(epoch);
      }
      const bool prefers_later_epoch = is_regularized && epoch <= kWarmEpochCount;
      const bool is_new_best =
          prefers_later_epoch
              ? validation.loss != kNoLoss && !is_significantly_better(trial.validation, validation)
              : is_better(validation, trial.validation);
      if (!is_new_best) continue;
      trial.validation = std::move(validation);
      trial.epoch = epoch;
      if (!refits_) trial.weights = learners[0].weights();
    }
    work_ += last_trial_work_;
    progress.erase();
    if (!shows_epochs) {
      log_message("trying {}: epoch {}, validation {}", format_settings(settings), trial.epoch,
                  trial.validation.text);
    }
    return trial;
  }

  // Repeatedly multiplies `setting` by `factor`; if that gives no improvement, divides instead.
  // Continues while the validation loss is within `4 * kMinImprovement` of the best, to cross
  // plateaus from a large `l2`.
  void search_hyperparameter(float LearnerSettings::* setting, float factor, int max_steps,
                             double budget) {
    const LearnerSettings start = best_.settings;
    const double start_loss = best_.validation.loss;
    for (const float step : {factor, 1 / factor}) {
      LearnerSettings settings = start;
      for (int steps = 0; steps < max_steps; ++steps) {
        if (work_ + last_trial_work_ > budget) return;
        settings.*setting *= step;
        Trial trial = run_trial(settings, false);
        const double loss = trial.validation.loss;
        if (loss > best_.validation.loss * (1 + 4 * kMinImprovement)) break;
        if (loss < best_.validation.loss * (1 - kMinImprovement)) best_ = std::move(trial);
      }
      if (best_.validation.loss < start_loss) return;
    }
  }

  Weights train_on_all(const LearnerSettings& settings, uint32_t epochs) const {
    std::vector<uint32_t> rows(examples_.rows.size());
    std::iota(rows.begin(), rows.end(), 0U);
    log_message("training on all {} rows; {}", rows.size(), format_settings(settings));
    Learner learner(layout_, examples_, std::move(rows), settings);
    double loss = 0;
    for (uint32_t epoch = 0; epoch < epochs && std::isfinite(loss); ++epoch) {
      const Stopwatch stopwatch;
      loss = learner.run_epoch();
      log_message("epoch {:3}  training {}  {:.3f} s", epoch + 1, format_loss(loss),
                  stopwatch.seconds());
    }
    learner.fill_unknown_features();
    const Weights& weights = learner.weights();
    const auto finite = [](float weight) { return std::isfinite(weight); };
    if (!has_diverged(loss, settings) && std::all_of(weights.begin(), weights.end(), finite))
      return weights;
    fail_diverged(settings);
  }

  const WeightLayout& layout_;
  const Examples& examples_;
  const features::LabelScale& labels_;
  const TrainOptions& options_;
  std::vector<Split> splits_;
  bool refits_;
  Trial best_{};
  double work_ = 0;
  double last_trial_work_ = 0;
};

}  // namespace

Weights fit_weights(const WeightLayout& layout, const Examples& examples,
                    const features::LabelScale& labels, const TrainOptions& options,
                    const Prior* prior) {
  return Fitter(layout, examples, labels, options).fit(prior);
}

}  // namespace edgefm::fm
