#include "trainers/fm/learner.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace edgefm::fm {
namespace {

// An MLP's weights fluctuate from batch to batch, so their average needs several snapshots in an
// epoch.
constexpr size_t kMlpSnapshotsPerEpoch = 8;

// Clamping keeps the result strictly between 0 and 1, and a gradient's square out of the denormal
// range.
float compute_probability(float score) {
  return 1 / (1 + std::exp(-std::clamp(score, -15.0F, 15.0F)));
}

// Shuffled rows miss the cache at three levels: row offsets, entries and weights. This prefetches
// each some rows ahead. GCC deletes calls to a function that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetch_ahead(const model::RowBatch& all_rows,
                                                  const std::vector<uint32_t>& rows,
                                                  size_t position, const WeightLayout& layout,
                                                  const float* weights,
                                                  const FeatureState* states) {
  constexpr size_t kPrefetchDistance = 4;
  if (position + 3 * kPrefetchDistance >= rows.size()) return;
  const uint32_t far_row = rows[position + 3 * kPrefetchDistance];
  __builtin_prefetch(&all_rows.ends[far_row]);
  __builtin_prefetch(&all_rows.ends[far_row > 0 ? far_row - 1 : 0]);
  __builtin_prefetch(&all_rows.labels[far_row]);
  const edgefm_row middle_row = all_rows[rows[position + 2 * kPrefetchDistance]];
  for (const uint32_t entry : {0U, middle_row.count}) {
    __builtin_prefetch(middle_row.ids + entry);
    __builtin_prefetch(middle_row.values + entry);
    __builtin_prefetch(middle_row.fields + entry);
  }
  constexpr size_t kCachedWeights = 1U << 18U;
  if (layout.size < kCachedWeights) return;
  const edgefm_row near_row = all_rows[rows[position + kPrefetchDistance]];
  for (uint32_t entry = 0; entry < near_row.count; ++entry) {
    const float* factors = weights + layout.factors(near_row.ids[entry]);
    for (size_t d = 0; d < layout.width; d += kFloatsPerLine) __builtin_prefetch(factors + d);
    __builtin_prefetch(weights + layout.linear(near_row.ids[entry]));
    if (states != nullptr) __builtin_prefetch(states + near_row.ids[entry]);
  }
}

}  // namespace

std::vector<uint32_t> count_features(const Examples& examples, const std::vector<uint32_t>& rows) {
  std::vector<uint32_t> counts(examples.feature_count);
  for (const uint32_t row_index : rows) {
    const edgefm_row row = examples.rows[row_index];
    for (uint32_t entry = 0; entry < row.count; ++entry) ++counts[row.ids[entry]];
  }
  return counts;
}

double compute_loss(format::Task task, float prediction, float label) {
  const double error = double{prediction} - label;
  return task == format::Task::Classification ? -std::log1p(-std::abs(error)) : error * error;
}

Learner::Learner(const WeightLayout& layout, const Examples& examples, std::vector<uint32_t> rows,
                 const LearnerSettings& settings)
    : layout_(&layout),
      examples_(&examples),
      task_(settings.task),
      rows_(std::move(rows)),
      counts_(count_features(examples, rows_)),
      random_(settings.seed),
      current_(make_initial_weights(layout, counts_, random_)),
      average_(layout.size),
      network_(select_training_kernels(), layout, examples, settings.dropout, random_()),
      optimizer_(layout, counts_, settings.learning_rate, settings.l2) {
  if (const Prior* const prior = settings.prior) {
    apply_prior(layout, *prior, current_);
    optimizer_.set_prior(*prior, counts_, settings.l2, settings.init_weight);
    average_ = prior->weights;
  }
  if (settings.freezes_mlp) {
    optimizer_.freeze_mlp();
  } else if (!layout.layers.empty()) {
    snapshots_per_epoch_ =
        std::clamp<size_t>(rows_.size() / network_.batch_size(), 1, kMlpSnapshotsPerEpoch);
  }
  for (const uint32_t feature : examples.linear_only_features) {
    std::fill_n(&current_[layout.factors(feature)], layout.width, 0.0F);
    optimizer_.freeze_factors(feature);
  }
  double positives = 0;
  for (const uint32_t row : rows_) {
    total_weight_ += examples.get_sample_weight(row);
    positives += examples.get_sample_weight(row) * examples.rows.labels[row];
  }
  if (task_ != format::Task::Classification || settings.prior != nullptr) return;
  const double negatives = total_weight_ - positives;
  current_[layout.bias()] = static_cast<float>(std::log((positives + 1) / (negatives + 1)));
}

double Learner::run_epoch() {
  std::shuffle(rows_.begin(), rows_.end(), random_);
  std::vector<float> slopes(network_.batch_size());
  double loss = 0;
  double likelihood = 1;  // of recent labels, which share one logarithm
  const bool is_weighted = !examples_->sample_weights.empty();
  size_t snapshot_index = 1;
  for (size_t first = 0; first < rows_.size(); first += slopes.size()) {
    const size_t count = std::min(slopes.size(), rows_.size() - first);
    network_.forward(current_.data(), &rows_[first], count, slopes.data());
    for (size_t index = 0; index < count; ++index) {
      prefetch_ahead(examples_->rows, rows_, first + index, *layout_, current_.data(),
                     optimizer_.states());
      const float label = examples_->rows.labels[rows_[first + index]];
      float& slope = slopes[index];
      if (is_weighted) {
        const float weight = examples_->sample_weights[rows_[first + index]];
        const float prediction =
            task_ == format::Task::Classification ? compute_probability(slope) : slope;
        loss += weight * compute_loss(task_, prediction, label);
        slope = weight * (prediction - label);
      } else if (task_ == format::Task::Classification) {
        slope = compute_probability(slope) - label;
        likelihood *= 1 - std::abs(slope);
        if (likelihood < 1e-200) loss -= std::log(std::exchange(likelihood, 1));
      } else {
        slope -= label;
        loss += slope * slope;
      }
    }
    network_.backward(current_.data(), slopes.data());
    optimizer_.step(network_, current_.data());
    if ((first + count) * snapshots_per_epoch_ >= snapshot_index * rows_.size()) {
      add_snapshot();
      ++snapshot_index;
    }
  }
  return (loss - std::log(likelihood)) / total_weight_;
}

// The average spans the last two epochs, or the last third of a shorter run.
void Learner::add_snapshot() {
  const auto per_epoch = static_cast<float>(snapshots_per_epoch_);
  const auto earlier_count = static_cast<float>(snapshot_count_++);
  const float blend_factor =
      snapshots_per_epoch_ == 1 ? 1 / (1 + earlier_count) : 3 / (3 + earlier_count);
  update_average(std::max(blend_factor, 0.5F / per_epoch), current_, average_);
}

void Learner::fill_unknown_features() {
  for (const auto [first, unknown] : examples_->unknown_features) {
    if (counts_[unknown] != 0 || first == unknown) continue;
    const auto fill_mean = [&](size_t start, Eigen::Index width) {
      const Eigen::Index count = unknown - first;
      Eigen::Map<Eigen::MatrixXf> columns(&average_[start], width, count + 1);
      Eigen::VectorXd sum = Eigen::VectorXd::Zero(width);
      for (Eigen::Index i = 0; i < count; ++i) sum += columns.col(i).cast<double>();
      columns.col(count) = (sum / static_cast<double>(count)).cast<float>();
    };
    fill_mean(layout_->factors(first), layout_->width);
    fill_mean(layout_->linear(first), 1);
  }
}

std::vector<float> Learner::predict(const std::vector<uint32_t>& rows) const {
  Network network(network_.kernels(), *layout_, *examples_);
  std::vector<float> scores(rows.size());
  for (size_t first = 0; first < rows.size(); first += network.batch_size()) {
    const size_t count = std::min(network.batch_size(), rows.size() - first);
    for (size_t position = first; position < first + count; ++position) {
      prefetch_ahead(examples_->rows, rows, position, *layout_, average_.data(), nullptr);
    }
    network.forward(average_.data(), &rows[first], count, &scores[first]);
  }
  if (task_ == format::Task::Classification) {
    std::transform(scores.begin(), scores.end(), scores.begin(), compute_probability);
  }
  return scores;
}

}  // namespace edgefm::fm
