#include "trainers/rfgf/neighbors.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <random>
#include <utility>

#include "base/parallel.h"
#include "base/progress.h"

namespace edgefm::rfgf {
namespace {

// In products of two ratings: a few seconds, and more than MovieLens 1M needs.
constexpr double kMaxExactSearchWork = 1.5e9;
constexpr uint32_t kSampleSize = 64;
constexpr uint32_t kShortlistFactor = 4;
constexpr double kDistanceSteps = 1e9;

// Samples at most `size` raters of each item, weighted by the inverse sampling rate.
SparseRows sample_raters(const SparseRows& by_item, uint32_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  SparseRows sample;
  for (uint32_t item = 0; item < by_item.row_count(); ++item) {
    const SparseRows::Row raters = by_item[item];
    std::sample(raters.begin(), raters.end(), std::back_inserter(sample.cells), size, random);
    const float weight = std::max(static_cast<float>(raters.size()) / size, 1.0F);
    for (size_t i = sample.starts.back(); i < sample.cells.size(); ++i) {
      sample.cells[i].value *= weight;
    }
    sample.end_row();
  }
  return sample;
}

// State that all tasks share.
struct NeighborJob {
  const SparseRows& by_user;
  const SparseRows& raters;  // by item; perhaps a sample
  uint32_t count;
  uint32_t shortlist;
  std::vector<double> inverse_norms;
  std::vector<std::vector<Neighbor>> found;
  Progress progress;
  uint32_t next_user = 0;
};

// Searches for one user at a time, in arrays of one number for each user and each item.
class NeighborTask : public PipelineTask {
 public:
  explicit NeighborTask(NeighborJob& job)
      : job_(&job),
        products_(job.by_user.row_count()),
        touched_(products_.size() + 1),
        own_ratings_(job.by_user.column_count) {}

  bool read() override {
    constexpr uint32_t kUsersPerChunk = 64;
    first_ = job_->next_user;
    last_ = job_->next_user = first_ + std::min(kUsersPerChunk, job_->by_user.row_count() - first_);
    return first_ != last_;
  }
  void process() override {
    for (uint32_t user = first_; user < last_; ++user) job_->found[user] = search(user);
  }
  void write() override { job_->progress.set(last_); }

 private:
  // Rounded, so that mathematically equal distances tie regardless of summation order.
  double squared_distance(uint32_t user, uint32_t other, double product) const {
    const double cosine = product * job_->inverse_norms[user] * job_->inverse_norms[other];
    return std::rint((2 - 2 * cosine) * kDistanceSteps) / kDistanceSteps;
  }

  // Fills `products_`, and returns how many users `touched_` lists.
  size_t accumulate(uint32_t user) {
    size_t touched = 0;
    for (const auto& [item, rating] : job_->by_user[user]) {
      for (const auto& [other, value] : job_->raters[item]) {
        const double before = products_[other];
        touched_[touched] = other;  // a branch here would be mispredicted
        touched += before > 0 ? 0 : 1;
        products_[other] = before + double{rating} * value;
      }
    }
    return touched;
  }

  // Leaves the nearest in `best_`, and `products_` zero again.
  void select_shortlist(uint32_t user, size_t touched) {
    best_.clear();
    double min_similarity = 0;  // of product / the other's norm
    const auto trim = [&] {
      const auto last = best_.begin() + job_->shortlist - 1;
      std::nth_element(best_.begin(), last, best_.end());
      min_similarity = (1 - last->first / 2 - 1 / kDistanceSteps) / job_->inverse_norms[user];
      best_.resize(job_->shortlist);
    };
    for (size_t i = 0; i < touched; ++i) {
      const uint32_t other = touched_[i];
      const double product = std::exchange(products_[other], 0);
      if (product * job_->inverse_norms[other] < min_similarity || other == user) continue;
      best_.emplace_back(squared_distance(user, other, product), other);
      if (best_.size() == 2 * job_->shortlist) trim();
    }
    if (best_.size() > job_->shortlist) trim();
  }

  // `own_ratings_` holds the user's row.
  Neighbor compare(uint32_t user, uint32_t other) const {
    const SparseRows::Row own_rows = job_->by_user[user];
    const SparseRows::Row other_rows = job_->by_user[other];
    double product = 0;
    double sum = 0;
    uint32_t shared = 0;
    const auto add = [&](float own, double value) {
      const auto both = static_cast<uint32_t>(own > 0);
      product += own * value;
      sum += both * value;
      shared += both;
    };
    // Binary search, because scanning a long row once for each short row would be quadratic.
    if (other_rows.size() > 32 * own_rows.size()) {
      const SparseRows::Cell* cell = other_rows.begin();
      for (const SparseRows::Cell& own : own_rows) {
        cell = std::partition_point(cell, other_rows.end(), [&](const SparseRows::Cell& c) {
          return c.column < own.column;
        });
        if (cell != other_rows.end() && cell->column == own.column) add(own.value, cell->value);
      }
    } else {
      for (const auto& [item, value] : other_rows) add(own_ratings_[item], value);
    }
    return {other, squared_distance(user, other, product), shared, sum,
            shared / static_cast<double>(own_rows.size() + other_rows.size() - shared)};
  }

  std::vector<Neighbor> search(uint32_t user) {
    select_shortlist(user, accumulate(user));
    ranked_.clear();
    for (const auto& [item, rating] : job_->by_user[user]) own_ratings_[item] = rating;
    for (const auto& candidate : best_) ranked_.push_back(compare(user, candidate.second));
    for (const SparseRows::Cell& cell : job_->by_user[user]) own_ratings_[cell.column] = 0;
    std::sort(ranked_.begin(), ranked_.end(), [](const Neighbor& a, const Neighbor& b) {
      return std::pair(a.squared_distance, a.user) < std::pair(b.squared_distance, b.user);
    });
    ranked_.resize(std::min<size_t>(ranked_.size(), job_->count));
    return ranked_;
  }

  NeighborJob* job_;
  uint32_t first_ = 0;
  uint32_t last_ = 0;
  std::vector<double> products_;
  std::vector<uint32_t> touched_;
  std::vector<float> own_ratings_;
  std::vector<std::pair<double, uint32_t>> best_;  // squared distance and user
  std::vector<Neighbor> ranked_;
};

}  // namespace

uint32_t choose_sample_size(const SparseRows& by_item) {
  double work = 0;
  for (uint32_t item = 0; item < by_item.row_count(); ++item) {
    work += std::pow(static_cast<double>(by_item[item].size()), 2);
  }
  return work <= kMaxExactSearchWork ? 0 : kSampleSize;
}

std::vector<std::vector<Neighbor>> find_neighbors(const SparseRows& by_user,
                                                  const SparseRows& by_item,
                                                  const NeighborSearch& search) {
  const bool exact = search.sample_size == 0;
  const SparseRows sample =
      exact ? SparseRows() : sample_raters(by_item, search.sample_size, search.seed);
  const uint32_t users = by_user.row_count();
  NeighborJob job{by_user,
                  exact ? by_item : sample,
                  search.count,
                  exact ? search.count : kShortlistFactor * search.count,
                  std::vector<double>(users),
                  std::vector<std::vector<Neighbor>>(users),
                  Progress("finding neighbors", users)};
  for (uint32_t user = 0; user < users; ++user) {
    double squares = 0;
    for (const SparseRows::Cell& cell : by_user[user]) squares += double{cell.value} * cell.value;
    job.inverse_norms[user] = 1 / std::sqrt(squares);
  }
  run_ordered_pipeline(search.threads, [&] { return std::make_unique<NeighborTask>(job); });
  return std::move(job.found);
}

// A component holds jaccard * rating for each item that a neighbor shares, and 0 elsewhere. The
// feature sums the standardized cells that are present; their deviation cancels in scaling.
SparseRows compute_explicit_features(const SparseRows& by_user,
                                     const std::vector<std::vector<Neighbor>>& neighbors) {
  SparseRows features;
  features.column_count = by_user.row_count();
  for (uint32_t user = 0; user < by_user.row_count(); ++user) {
    const std::vector<Neighbor>& nearest = neighbors[user];
    const auto count = static_cast<Eigen::Index>(nearest.size());
    Eigen::VectorXd sums(count);
    Eigen::VectorXd present(count);
    for (Eigen::Index t = 0; t < count; ++t) {
      sums[t] = nearest[t].jaccard * nearest[t].shared_sum;
      present[t] = nearest[t].shared_items;
    }
    if (count > 0) sums -= sums.mean() / static_cast<double>(by_user[user].size()) * present;
    const double norm = sums.norm();
    for (Eigen::Index t = 0; norm > 1e-9 && t < count; ++t) {
      features.cells.push_back({nearest[t].user, static_cast<float>(sums[t] / norm)});
    }
    features.end_row();
  }
  return features;
}

}  // namespace edgefm::rfgf
