#include "convert/trainer_settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <functional>
#include <iterator>
#include <set>

#include "base/error.h"
#include "evaluate/drift.h"
#include "model/reference_scorer.h"

namespace edgefm::convert {
namespace {

// As a fraction of the output range. It covers float32 sums, and weights and predictions printed
// with six digits. A wrong setting causes a hundred times that error.
constexpr double kParityTolerance = 2e-4;

constexpr size_t kSettingCount = 5;
constexpr size_t kClampIndex = 2;
constexpr std::array<const char*, kSettingCount> kSettingFlags = {"--task", "--link", "--clamp",
                                                                  "--normalize", "--pair-scale"};
constexpr std::array<const char*, kSettingCount> kSettingHints = {
    "--task classification or regression",
    "--link logistic (classification by SGD or SGDA) or probit (by ALS)",
    "--clamp LO,HI (for regression: the least and greatest training label)",
    "--normalize true, or false if it was trained with --no-norm",
    "--pair-scale 1 (libffm 1.12 to 1.14) or 2 (1.10 and 1.11)"};

// Each setting as its option's value; empty where absent.
std::array<std::string, kSettingCount> format_settings(const importers::TrainerSettings& settings) {
  std::array<std::string, kSettingCount> values;
  if (settings.task)
    values[0] = settings.task == format::Task::Regression ? "regression" : "classification";
  if (settings.link) {
    values[1] = std::array{"identity", "logistic", "probit"}[static_cast<size_t>(*settings.link)];
  }
  if (settings.clamp) {
    values[kClampIndex] = std::isinf(settings.clamp->low) && std::isinf(settings.clamp->high)
                              ? "none"
                              : std::format("{},{}", format_number(settings.clamp->low),
                                            format_number(settings.clamp->high));
  }
  if (settings.normalize) values[3] = *settings.normalize ? "true" : "false";
  if (settings.pair_scale) values[4] = std::to_string(*settings.pair_scale);
  return values;
}

// Whether setting `index` still differs between the possibilities, or is a clamp that one of them
// lacks.
bool is_undetermined(const std::vector<importers::TrainerSettings>& possibilities, size_t index) {
  std::set<std::string> values;
  for (const importers::TrainerSettings& settings : possibilities)
    values.insert(format_settings(settings)[index]);
  if (index == kClampIndex) return values.count("") != 0;
  values.erase("identity");  // implied by --task
  return values.size() > 1;
}

// The possibilities that agree with the flags.
std::vector<importers::TrainerSettings> filter_by_stated_settings(
    const importers::Source& source, std::vector<importers::TrainerSettings> possibilities,
    const importers::TrainerSettings& stated) {
  const auto is_regression = [](const importers::TrainerSettings& settings) {
    return settings.task == format::Task::Regression;
  };
  // No trainer clamps a classifier, so stating a clamp, even none, states the task.
  if (stated.clamp && !stated.task && !stated.link &&
      std::ranges::any_of(possibilities, is_regression)) {
    std::erase_if(possibilities, std::not_fn(is_regression));
  }
  const auto stated_values = format_settings(stated);
  for (size_t index = 0; index < kSettingCount; ++index) {
    if (stated_values[index].empty()) continue;
    const std::string actual = format_settings(possibilities.front())[index];
    const auto disagrees = [&](const importers::TrainerSettings& settings) {
      const std::string value = format_settings(settings)[index];
      return !value.empty() && value != stated_values[index];
    };
    possibilities.erase(std::remove_if(possibilities.begin(), possibilities.end(), disagrees),
                        possibilities.end());
    if (possibilities.empty()) {
      fail("{}: {} {} does not fit this model, for which it is {}", source.name,
           kSettingFlags[index], stated_values[index], actual);
    }
  }
  for (importers::TrainerSettings& settings : possibilities) {
    if (!settings.clamp) settings.clamp = stated.clamp;
  }
  return possibilities;
}

// Switches one model between possibilities.
class SettingsApplier {
 public:
  explicit SettingsApplier(model::FloatModel& model)
      : model_(&model), powers_{model.linear_norm_power, model.pair_norm_power} {}

  void apply(const importers::TrainerSettings& settings) const {
    model_->task = settings.task.value_or(model_->task);
    model_->link = settings.link.value_or(model_->link);
    model_->clamp = settings.clamp;
    if (format_settings(settings)[kClampIndex] == "none") model_->clamp.reset();
    const bool normalize = settings.normalize.value_or(true);
    model_->linear_norm_power = normalize ? powers_[0] : 0;
    model_->pair_norm_power = normalize ? powers_[1] : 0;
    if (settings.pair_scale) model_->pair_scale = static_cast<float>(*settings.pair_scale);
  }

 private:
  model::FloatModel* model_;
  std::array<uint8_t, 2> powers_;
};

importers::TrainerSettings get_recorded_settings(const model::FloatModel& model) {
  return {model.task, model.link, model.clamp.value_or(importers::kNoClamp),
          model.linear_norm_power != 0 || model.pair_norm_power != 0,
          model.pair_scale == 1 ? std::optional(1) : std::nullopt};
}

struct Mismatch {
  double excess = 0;  // the error over its tolerance: up to 1 is a match
  double error = 0;
  size_t row = 0;
  double score = 0;
};

// Compares a possibility's raw scores with what the trainer printed.
class ExpectedScores {
 public:
  explicit ExpectedScores(const evaluate::Sample& sample) : expected_(&sample.expected) {
    for (const double value : sample.expected) {
      if (std::isnan(value)) continue;  // the trainers' score for an all-zero row
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
      only_signs_ &= value == 0 || value == 1;
      ++count_;
    }
    if (count_ == 0) fail("{}: no row has an expected prediction that is a number", sample.name);
  }

  uint64_t count() const { return count_; }

  Mismatch compare(const importers::Source& source, const std::vector<double>& raw) const {
    Mismatch best = find_worst_row(
        raw, [&](double s) { return model::compute_reference_prediction(source.model, s); });
    const auto consider = [&](Mismatch other) { best = other.excess < best.excess ? other : best; };
    if (source.prints_raw_scores && source.model.task == format::Task::Classification) {
      consider(find_worst_row(raw, [](double s) { return s; }));
      if (only_signs_) consider(find_worst_row(raw, [](double s) { return s > 0 ? 1.0 : 0.0; }));
    }
    return best;
  }

  // The tightest clamp that the predictions allow. It is certain only if rows go past both ends.
  model::Clamp get_range() const { return {static_cast<float>(low_), static_cast<float>(high_)}; }
  bool determines_clamp(const std::vector<double>& raw) const {
    const auto [minimum, maximum] = std::minmax_element(raw.begin(), raw.end());
    return *minimum < low_ - compute_tolerance(low_) && *maximum > high_ + compute_tolerance(high_);
  }

 private:
  double compute_tolerance(double expected) const {
    return kParityTolerance * std::max({high_ - low_, std::abs(expected), 0.05});
  }

  template <typename Output>
  Mismatch find_worst_row(const std::vector<double>& raw, Output output) const {
    Mismatch worst;
    for (size_t row = 0; row < raw.size(); ++row) {
      const double expected = (*expected_)[row];
      const double score = output(raw[row]);
      const double error = std::abs(score - expected);
      const double excess = error / compute_tolerance(expected);
      if (excess > worst.excess) worst = {excess, worst.error, row, score};
      if (error > worst.error) worst.error = error;
    }
    return worst;
  }

  const std::vector<double>* expected_;
  double low_ = INFINITY;
  double high_ = -INFINITY;
  bool only_signs_ = true;
  uint64_t count_ = 0;
};

// A classifier's raw scores look like a regression's predictions, but its labels are 0, 1 or -1.
void infer_task_from_labels(const std::vector<float>& labels,
                            std::vector<importers::TrainerSettings>& matching) {
  const auto is_class = [](float label) { return label == 0 || std::abs(label) == 1; };
  if (std::all_of(labels.begin(), labels.end(), is_class)) return;
  std::vector<importers::TrainerSettings> regressions;
  std::copy_if(matching.begin(), matching.end(), std::back_inserter(regressions),
               [](const importers::TrainerSettings& settings) {
                 return settings.task == format::Task::Regression;
               });
  if (!regressions.empty()) matching = regressions;
}

// Keeps the possibilities that give the expected predictions.
Parity filter_by_predictions(importers::Source& source, const SettingsApplier& applier,
                             const evaluate::Sample& sample,
                             std::vector<importers::TrainerSettings>& possibilities) {
  const ExpectedScores expected(sample);
  Parity parity{expected.count(), 0, ""};
  std::vector<importers::TrainerSettings> matching;
  Mismatch nearest{INFINITY};
  for (const importers::TrainerSettings& settings : possibilities) {
    importers::TrainerSettings trial = settings;
    if (!trial.clamp) trial.clamp = expected.get_range();
    applier.apply(trial);
    const std::vector<double> raw = evaluate::compute_reference_scores(source.model, sample.rows);
    const Mismatch mismatch = expected.compare(source, raw);
    if (mismatch.excess < nearest.excess) nearest = mismatch;
    if (mismatch.excess > 1) continue;
    matching.push_back(expected.determines_clamp(raw) ? trial : settings);
    parity.worst_error = mismatch.error;
  }
  if (matching.empty()) {
    fail(
        "{}: the trainer predicted {:.6g}, but {} gives {:.6g}{}. Check that the model, the rows "
        "and the predictions belong together{}",
        sample.format_location(nearest.row), sample.expected[nearest.row], source.name,
        nearest.score, possibilities.size() > 1 ? " under the settings that come nearest" : "",
        source.ambiguity.empty() ? "" : ". " + source.ambiguity);
  }
  infer_task_from_labels(sample.rows.labels, matching);
  for (size_t index = 0; index < kSettingCount; ++index) {
    const std::string value = format_settings(matching.front())[index];
    if (!is_undetermined(possibilities, index) || value == "identity" || value == "none") continue;
    parity.inferred +=
        std::format("{}{} {}", parity.inferred.empty() ? "" : " ", kSettingFlags[index], value);
  }
  possibilities = matching;
  return parity;
}

// Fails if the file may be incomplete. Expected predictions would determine that instead.
void require_complete_file(const importers::Source& source,
                           const importers::TrainerSettings& stated,
                           const evaluate::Sample& sample) {
  if (source.may_lack_factors && stated.normalize) {
    fail(
        "{}: the file has no factors, but --normalize applies only to an FM or FFM, so it is cut "
        "short. If the model is linear, omit --normalize",
        source.name);
  }
  if (!source.ambiguity.empty()) {
    fail("{}: {}, or verify this one with --rows FILE --expect FILE", source.name,
         source.ambiguity);
  }
  if (!source.may_lack_features || sample.rows.ids.empty()) return;
  const uint64_t feature_count = source.model.fields.front().size;
  if (const uint32_t max_id = std::ranges::max(sample.rows.ids); max_id >= feature_count) {
    fail(
        "{}: the file ends after {} features, but {} uses feature {}, so it may be cut short. If "
        "it is complete, give only rows that libFM was trained or tested on",
        source.name, feature_count, sample.name, max_id);
  }
}

}  // namespace

std::optional<Parity> infer_trainer_settings(importers::Source& source,
                                             const importers::TrainerSettings& stated,
                                             const evaluate::Sample& sample) {
  if (sample.expected.empty()) require_complete_file(source, stated, sample);
  const bool is_complete = source.possibilities.empty();
  std::vector<importers::TrainerSettings> possibilities = filter_by_stated_settings(
      source, is_complete ? std::vector{get_recorded_settings(source.model)} : source.possibilities,
      stated);
  const SettingsApplier applier(source.model);
  std::optional<Parity> parity;
  if (!sample.expected.empty())
    parity = filter_by_predictions(source, applier, sample, possibilities);

  std::vector<const char*> missing_hints;
  for (size_t index = 0; index < kSettingCount; ++index) {
    if (is_undetermined(possibilities, index)) missing_hints.push_back(kSettingHints[index]);
  }
  if (!missing_hints.empty()) {
    fail("{}: {}'s file does not record all that a score depends on{}. Give\n  {}{}", source.name,
         source.model.source, parity ? ", and the expected predictions do not determine it" : "",
         join(missing_hints, "\n  "),
         parity ? "" : "\nor the trainer's predictions for some rows: --rows FILE --expect FILE");
  }
  applier.apply(possibilities.front());
  return parity;
}

}  // namespace edgefm::convert
