#include "trainers/fm/ranking_fit.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "base/error.h"
#include "features/moments.h"
#include "trainers/fm/ranking_learner.h"
#include "trainers/fm/ranking_validation.h"
#include "trainers/fm/residual_mlp.h"
#include "trainers/fm/stopwatch.h"

namespace edgefm::fm {
namespace {

constexpr float kDefaultRankingRate = 0.5F;
constexpr float kDefaultTimedL2 = 10;
constexpr float kDefaultUntimedL2 = 12;
// Fewer held-out interactions give an NDCG that is mostly noise.
constexpr size_t kMinHeldOutInteractionCount = 200;
constexpr uint32_t kUnvalidatedEpochCount = 20;
// A warm start has no early stopping: without the users' earlier items, validation could not
// exclude them, and would reward ranking them low.
constexpr uint32_t kWarmRankingEpochCount = 5;
// For Prior::curvature; tuned on MovieLens 100K.
constexpr float kTimedCurvature = 1;
constexpr float kUntimedCurvature = 4;
// A smaller fraction of held-out interactions is not worth a second run.
constexpr double kMinRefitFraction = 0.01;
// The minimum relative gain in NDCG for which a further epoch, or another L2, is preferred.
constexpr double kMinEpochGain = 0.002;
constexpr double kMinL2Gain = 0.02;
constexpr float kL2Factor = 2;
constexpr int kMaxL2StepCount = 4;
// Limits in units of QuerySource::estimate_epoch_work, for one run with its refit, and for the
// search. Unlike time limits, they do not make the model depend on the machine's load.
constexpr double kRunWorkLimit = 1.5e11;
constexpr double kSearchWorkLimit = 2e11;

// One run with early stopping, at its best epoch.
struct RankingTrial {
  RankingSettings settings;
  double ndcg = -1;
  uint32_t epoch = 0;
  Weights weights{};
};

class RankingFitter {
 public:
  RankingFitter(const WeightLayout& layout, const InteractionSet& set, const TrainOptions& options)
      : layout_(&layout),
        set_(&set),
        options_(&options),
        validator_(layout, set, options.validation, options.seed) {}

  Weights fit(const Prior* prior) {
    const RankingSettings start{
        options_->learning_rate.value_or(kDefaultRankingRate),
        options_->l2.value_or(set_->is_timed ? kDefaultTimedL2 : kDefaultUntimedL2),
        options_->seed,
        options_->threads,
        prior,
        options_->init_weight.value_or(1)};
    if (prior != nullptr) {
      return train_on_all(start,
                          options_->validation == 0
                              ? options_->epochs
                              : std::min(options_->epochs, kWarmRankingEpochCount),
                          0);
    }
    if (options_->validation == 0) return train_on_all(start, options_->epochs, 1);
    if (validator_.get_held_out_count() < kMinHeldOutInteractionCount) {
      options_->log("there are too few interactions to validate on");
      return train_on_all(start, std::min(options_->epochs, kUnvalidatedEpochCount), 1);
    }
    RankingTrial best{start};
    uint32_t factor_epoch_count = 0;
    {
      const InteractionLog log = validator_.make_training_log();
      const QuerySource source(*set_, log);
      options_->log(std::format("holding out {} interactions; most popular: NDCG@10 {:.4f}; {}",
                                validator_.get_held_out_count(),
                                validator_.measure_most_popular_ndcg(source.item_counts()),
                                format_settings(start)));
      best = search_l2(source, start);
      factor_epoch_count = best.epoch;
      if (!layout_->layers.empty()) best = run_mlp_trial(source, std::move(best));
    }
    if (!should_refit()) return std::move(best.weights);
    best.weights = {};
    return train_on_all(best.settings, factor_epoch_count, best.epoch);
  }

 private:
  bool should_refit() const {
    return options_->refit && static_cast<double>(validator_.get_held_out_count()) >=
                                  kMinRefitFraction * static_cast<double>(set_->log.items.size());
  }

  static std::string format_settings(const RankingSettings& settings) {
    if (settings.prior != nullptr) return "init weight " + format_number(settings.init_weight);
    return std::format("learning rate {}, L2 {}", format_number(settings.learning_rate),
                       format_number(settings.l2));
  }

  [[noreturn]] static void fail_diverged(const RankingSettings& settings) {
    fail("training diverged with {}; lower the learning rate", format_settings(settings));
  }

  ResidualLearner make_mlp_learner(const QuerySource& source, Weights weights) const {
    return {*layout_,      *set_, source, std::move(weights), options_->dropout.value_or(0.2F),
            options_->seed};
  }

  // Returns the number of epochs that ran. `label` starts each one's log line; if it is null, there
  // are none.
  template <typename EpochLearner>
  uint32_t train_with_early_stopping(EpochLearner& learner, uint32_t max_epoch_count,
                                     const char* label, RankingTrial& trial) const {
    uint32_t epoch = 0;
    while (epoch < max_epoch_count && epoch - trial.epoch < options_->patience) {
      ++epoch;
      const Stopwatch stopwatch;
      const double loss = learner.run_epoch();
      const double ndcg = validator_.measure_ndcg(
          learner.weights(), std::is_same_v<EpochLearner, ResidualLearner>, options_->threads);
      if (std::isnan(ndcg)) fail_diverged(trial.settings);
      if (label != nullptr) {
        options_->log(
            std::format("{} {:3}  training loss {:.4f}  validation NDCG@10 {:.4f}  {:.3f} s", label,
                        epoch, loss, ndcg, stopwatch.seconds()));
      }
      if (ndcg <= trial.ndcg * (1 + kMinEpochGain)) continue;
      trial.ndcg = ndcg;
      trial.epoch = epoch;
      trial.weights = learner.weights();
    }
    return epoch;
  }

  RankingTrial run_trial(const QuerySource& source, const RankingSettings& settings,
                         bool shows_epochs) {
    const double epoch_work = source.estimate_epoch_work(Towers(*layout_, *set_).width());
    const auto max_epoch_count = static_cast<uint32_t>(std::min<double>(
        options_->epochs, std::max(kRunWorkLimit / (should_refit() ? 2 : 1) / epoch_work, 3.0)));
    RankingLearner learner(*layout_, *set_, source, settings);
    RankingTrial trial{settings};
    trial_work_ = epoch_work * train_with_early_stopping(learner, max_epoch_count,
                                                         shows_epochs ? "epoch" : nullptr, trial);
    total_work_ += trial_work_;
    if (!shows_epochs) {
      options_->log(std::format("trying {}: epoch {}, validation NDCG@10 {:.4f}",
                                format_settings(settings), trial.epoch, trial.ndcg));
    }
    return trial;
  }

  // Repeatedly divides L2 by kL2Factor; if that gives no gain, multiplies instead.
  RankingTrial search_l2(const QuerySource& source, const RankingSettings& start) {
    RankingTrial best = run_trial(source, start, true);
    for (const float factor : {1 / kL2Factor, kL2Factor}) {
      if (options_->l2 || best.settings.l2 != start.l2) break;
      for (int step = 0; step < kMaxL2StepCount && total_work_ + trial_work_ <= kSearchWorkLimit;
           ++step) {
        RankingSettings settings = best.settings;
        settings.l2 *= factor;
        RankingTrial trial = run_trial(source, settings, false);
        if (trial.ndcg <= best.ndcg * (1 + kMinL2Gain)) break;
        best = std::move(trial);
      }
    }
    options_->log(std::format("best: {}, epoch {}: validation NDCG@10 {:.4f}",
                              format_settings(best.settings), best.epoch, best.ndcg));
    return best;
  }

  RankingTrial run_mlp_trial(const QuerySource& source, RankingTrial factors) const {
    ResidualLearner learner = make_mlp_learner(source, std::move(factors.weights));
    RankingTrial trial{factors.settings};
    train_with_early_stopping(learner, options_->epochs, "MLP epoch", trial);
    if (trial.ndcg <= factors.ndcg) {
      options_->log("the MLP does not improve the validation NDCG; an FM would rank faster");
    }
    return trial;
  }

  Weights train_on_all(const RankingSettings& settings, uint32_t epoch_count,
                       uint32_t mlp_epoch_count) const {
    options_->log(std::format("training on all {} interactions; {}", set_->log.items.size(),
                              format_settings(settings)));
    const auto run_epochs = [&](auto learner, uint32_t count, const char* label) {
      for (uint32_t epoch = 1; epoch <= count; ++epoch) {
        const Stopwatch stopwatch;
        const double loss = learner.run_epoch();
        if (!std::isfinite(loss)) fail_diverged(settings);
        options_->log(std::format("{} {:3}  training loss {:.4f}  {:.3f} s", label, epoch, loss,
                                  stopwatch.seconds()));
      }
      return learner.weights();
    };
    const QuerySource source(*set_, set_->log);
    Weights weights =
        run_epochs(RankingLearner(*layout_, *set_, source, settings), epoch_count, "epoch");
    if (layout_->layers.empty() || mlp_epoch_count == 0) return weights;
    return run_epochs(make_mlp_learner(source, std::move(weights)), mlp_epoch_count, "MLP epoch");
  }

  const WeightLayout* layout_;
  const InteractionSet* set_;
  const TrainOptions* options_;
  RankingValidator validator_;
  double trial_work_ = 0;  // of the last trial
  double total_work_ = 0;
};

// Sets the linear weight of each new item in the log to the logarithm of its count, plus the mean
// offset from that of the other items' weights.
void estimate_new_item_weights(const WeightLayout& layout, const InteractionSet& set,
                               Prior& prior) {
  const std::vector<uint32_t>& counts = set.features.feature_counts;
  features::Moments offsets;
  for (uint32_t item = 0; item < set.get_item_count(); ++item) {
    if (counts[item] == 0 || prior.counts[item] == 0) continue;
    offsets.add(prior.weights[layout.linear(item)] - std::log(counts[item]));
  }
  for (uint32_t item = 0; item < set.get_item_count(); ++item) {
    if (counts[item] == 0 || prior.counts[item] != 0) continue;
    prior.weights[layout.linear(item)] =
        static_cast<float>(offsets.mean() + std::log(counts[item]));
  }
}

}  // namespace

Weights fit_ranking_weights(const WeightLayout& layout, const InteractionSet& set,
                            const TrainOptions& options, std::optional<Prior> prior) {
  if (prior) {
    estimate_new_item_weights(layout, set, *prior);
    prior->curvature.factors = set.is_timed ? kTimedCurvature : kUntimedCurvature;
  }
  return RankingFitter(layout, set, options).fit(prior ? &*prior : nullptr);
}

}  // namespace edgefm::fm
