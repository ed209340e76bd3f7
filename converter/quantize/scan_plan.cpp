#include "quantize/scan_plan.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

#include "catalogue_layout.h"

namespace edgefm::quantize {
namespace {

constexpr size_t kMinBoundedItemCount = 256;
// Above this, the rounding margin is no longer small.
constexpr uint32_t kMaxBoundedWidth = 1U << 16U;
// Bounds are stored if, for the first kTrialContextCount contexts, at most kMaxScannedFraction of
// the items have a bound that reaches the score at rank kTrialRank.
constexpr Eigen::Index kTrialContextCount = 16;
constexpr size_t kTrialRank = 10;
constexpr double kMaxScannedFraction = 0.6;
// After the first kLeadingItemCount positions, each range of kRangeItemCount is sorted again by
// `orthogonal`. A group's separate maxima then come from similar items, which halves the scan.
constexpr size_t kLeadingItemCount = 128;
constexpr size_t kRangeItemCount = size_t{8} * format::kGroupItems;

// A vector's components relative to the mean query.
struct Components {
  double parallel = 0;
  double orthogonal = 0;
};

class ScanPlanner {
 public:
  ScanPlanner(const model::FloatModel& model, ItemSummarizer& summarizer)
      : model_(model),
        items_(*model.catalogue),
        summarizer_(summarizer),
        is_normalized_((model.linear_norm_power | model.pair_norm_power) != 0) {}

  std::optional<ScanPlan> run() {
    if (!read_contexts() || !read_items()) return std::nullopt;
    if (!items_.forces_bounds && estimate_scanned_fraction() > kMaxScannedFraction)
      return std::nullopt;
    const auto narrow = [](double x) { return static_cast<float>(std::min(x, 1e38)); };
    return ScanPlan{order_items(),
                    {direction_.begin(), direction_.end()},
                    {narrow(mean_length_), narrow(2 * max_magnitude_), narrow(item_squares_),
                     linear_ratio_, narrow(max_linear_)}};
  }

 private:
  struct Item : Components {
    double own_term;
  };

  Eigen::Map<const Eigen::VectorXf> view_vector(const std::vector<float>& vector) const {
    return {vector.data(), static_cast<Eigen::Index>(summarizer_.width())};
  }

  Components decompose(const Eigen::Ref<const Eigen::VectorXf>& vector) const {
    const double parallel = vector.cast<double>().dot(direction_.cast<double>());
    const double squares = vector.cast<double>().squaredNorm();
    return {parallel, std::sqrt(std::max(squares - parallel * parallel, 0.0))};
  }

  // Returns false if a value is not finite.
  bool read_contexts() {
    const model::RowBatch& contexts = items_.sample_contexts;
    queries_.resize(summarizer_.width(), static_cast<Eigen::Index>(contexts.size()));
    for (Eigen::Index i = 0; i < queries_.cols(); ++i)
      queries_.col(i) = view_vector(summarizer_.compute_query(contexts[static_cast<size_t>(i)]));
    const Eigen::VectorXd mean = queries_.cast<double>().rowwise().mean();
    mean_length_ = mean.norm();
    direction_ = mean.normalized().cast<float>();
    if (is_normalized_) {
      item_squares_ = summarizer_.summarize(items_.rows[0], false).squares;
      double squares = 0;
      for (const double value : contexts.values) squares += value * value;
      const double length =
          std::sqrt(item_squares_ + squares / static_cast<double>(contexts.size()));
      linear_ratio_ =
          static_cast<float>(std::pow(length, model_.pair_norm_power - model_.linear_norm_power));
    }
    return std::isfinite(mean_length_) && std::isfinite(linear_ratio_);
  }

  // Returns false if a value is not finite, or if items differ in their normalization.
  bool read_items() {
    best_scores_.resize(static_cast<size_t>(std::min(queries_.cols(), kTrialContextCount)));
    for (size_t index = 0; index < items_.rows.size(); ++index) {
      const ItemSummary& summary = summarizer_.summarize_item(index, false);
      const auto vector = view_vector(summary.vector);
      const Item item{decompose(vector),
                      summary.pairs + (is_normalized_ ? linear_ratio_ : 1) * summary.linear};
      const double magnitude = std::abs(summary.pairs) + std::abs(summary.linear) +
                               std::abs(item.own_term) + std::abs(item.parallel) + item.orthogonal;
      if (!std::isfinite(magnitude)) return false;
      if (is_normalized_) {
        if (static_cast<float>(summary.squares) != static_cast<float>(item_squares_)) return false;
        max_linear_ = std::max(max_linear_, std::abs(summary.linear));
      }
      max_magnitude_ = std::max(max_magnitude_, magnitude);
      decomposed_items_.push_back(item);
      for (size_t trial = 0; trial < best_scores_.size(); ++trial) {
        const float product = vector.dot(queries_.col(static_cast<Eigen::Index>(trial)));
        MinHeap& best = best_scores_[trial];
        if (best.size() == kTrialRank && !(item.own_term + product > best.top())) continue;
        best.push(item.own_term + product);
        if (best.size() > kTrialRank) best.pop();
      }
    }
    return true;
  }

  static double compute_bound(const Item& item, const Components& query) {
    return item.own_term + query.parallel * item.parallel + query.orthogonal * item.orthogonal;
  }

  double estimate_scanned_fraction() const {
    double scanned_count = 0;
    for (size_t trial = 0; trial < best_scores_.size(); ++trial) {
      const Components query = decompose(queries_.col(static_cast<Eigen::Index>(trial)));
      for (const Item& item : decomposed_items_)
        scanned_count += compute_bound(item, query) >= best_scores_[trial].top() ? 1 : 0;
    }
    return scanned_count / static_cast<double>(best_scores_.size() * decomposed_items_.size());
  }

  std::vector<uint32_t> order_items() const {
    Components typical_query{mean_length_, 0};
    for (Eigen::Index i = 0; i < queries_.cols(); ++i)
      typical_query.orthogonal += decompose(queries_.col(i)).orthogonal;
    typical_query.orthogonal /= static_cast<double>(queries_.cols());

    const size_t count = decomposed_items_.size();
    std::vector<std::pair<double, uint32_t>> keys;  // negated, so that ties keep the index order
    keys.reserve(count);
    for (uint32_t index = 0; index < count; ++index)
      keys.emplace_back(-compute_bound(decomposed_items_[index], typical_query), index);
    std::sort(keys.begin(), keys.end());
    for (size_t first = kLeadingItemCount; first < count; first += kRangeItemCount) {
      const size_t end = std::min(first + kRangeItemCount, count);
      for (size_t i = first; i < end; ++i)
        keys[i].first = -decomposed_items_[keys[i].second].orthogonal;
      std::sort(keys.begin() + static_cast<ptrdiff_t>(first),
                keys.begin() + static_cast<ptrdiff_t>(end));
    }
    std::vector<uint32_t> indices(count);
    for (size_t i = 0; i < count; ++i) indices[i] = keys[i].second;
    return indices;
  }

  using MinHeap = std::priority_queue<double, std::vector<double>, std::greater<>>;

  const model::FloatModel& model_;
  const model::Catalogue& items_;
  ItemSummarizer& summarizer_;
  bool is_normalized_;

  Eigen::MatrixXf queries_;  // a column for each sample context
  Eigen::VectorXf direction_;
  double mean_length_ = 0;
  double item_squares_ = 0;
  float linear_ratio_ = 0;

  std::vector<Item> decomposed_items_;
  std::vector<MinHeap> best_scores_;  // for each trial context
  double max_magnitude_ = 0;
  double max_linear_ = 0;
};

}  // namespace

std::optional<ScanPlan> plan_scan(const model::FloatModel& model, ItemSummarizer& summarizer) {
  const model::Catalogue& items = *model.catalogue;
  if (items.sample_contexts.empty() || (!model.mlp.layers.empty() && items.shortlist_length == 0) ||
      summarizer.width() > kMaxBoundedWidth ||
      (items.rows.size() < kMinBoundedItemCount && !items.forces_bounds)) {
    return std::nullopt;
  }
  return ScanPlanner(model, summarizer).run();
}

}  // namespace edgefm::quantize
