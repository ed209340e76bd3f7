#include "trainers/rfgf/warm_ratings.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "features/initial_model.h"
#include "trainers/rfgf/rating_model.h"

namespace edgefm::rfgf {
namespace {

// Training's own penalty grows with the number of ratings, so each counts for more than its term in
// the normal equations. Tuned on MovieLens 100K.
constexpr float kEarlierRatingWeight = 3;

Eigen::VectorXd load_vector(const model::Matrix& vectors, uint32_t id) {
  return Eigen::VectorXf::Map(vectors.row(id), vectors.cols).cast<double>();
}

// A side's rows: k factors, then a bias.
model::Matrix join_side_tables(const model::FloatModel& model, uint32_t side) {
  const model::Matrix& factors = model.tables[model.fields[side].factors.value()];
  model::Matrix vectors(factors.rows, factors.cols + 1);
  for (uint32_t id = 0; id < vectors.rows; ++id) {
    *std::copy_n(factors.row(id), factors.cols, vectors.row(id)) =
        model.tables[model.fields[side].linear.value()].values[id];
  }
  return vectors;
}

// The mean of x x', where x is a vector with 1 in place of its bias: one rating's term in the
// normal equations of the other side.
Eigen::MatrixXd compute_mean_rating_term(const model::Matrix& vectors) {
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(vectors.cols, vectors.cols);
  for (uint32_t id = 0; id < vectors.rows; ++id) {
    Eigen::VectorXd input = load_vector(vectors, id);
    input[vectors.cols - 1] = 1;
    sum.noalias() += input * input.transpose();
  }
  return sum / vectors.rows;
}

}  // namespace

WarmFactorization::WarmFactorization(model::FloatModel& model, std::array<SparseRows, 2> ratings,
                                     std::array<uint32_t, 2> initial_sizes, float init_weight)
    : model_(&model) {
  for (uint32_t side = 0; side < sides_.size(); ++side) {
    sides_[side] = {std::move(ratings[side]), join_side_tables(model, side), {}};
    std::vector<float>& counts = sides_[side].initial_counts;
    counts.resize(model.fields[side].size);
    for (uint32_t id = 0; id < counts.size(); ++id) {
      const float assumed_count = id < initial_sizes[side] ? features::kAssumedTrainingCount : 0;
      counts[id] = init_weight * kEarlierRatingWeight *
                   features::find_training_count(model, side, id).value_or(assumed_count);
      features::add_training_count(model, side, id, sides_[side].ratings[id].size());
    }
  }
}

double WarmFactorization::fit_side(uint32_t side) {
  const Side& own = sides_[side];
  const model::Matrix others = join_side_tables(*model_, 1 - side);
  const model::Clamp range = model_->clamp.value();
  const model::Matrix stored_precision =
      compute_prior_precision(own.initial_vectors, {range.low, range.high});
  const uint32_t k = others.cols - 1;
  const Eigen::MatrixXd precision =
      Eigen::MatrixXf::Map(stored_precision.row(0), k + 1, k + 1).cast<double>();
  const Eigen::MatrixXd rating_term = compute_mean_rating_term(sides_[1 - side].initial_vectors);
  double squares = 0;
  for (uint32_t id = 0; id < own.ratings.row_count(); ++id) {
    const SparseRows::Row ratings = own.ratings[id];
    if (ratings.empty()) continue;
    Eigen::MatrixXd inputs(k + 1, ratings.size());
    Eigen::VectorXd targets(ratings.size());
    for (Eigen::Index index = 0; const auto& [other, rating] : ratings) {
      inputs.col(index) = load_vector(others, other);
      targets[index] = rating - model_->bias - std::exchange(inputs(k, index), 1);
      ++index;
    }
    Eigen::VectorXd vector = load_vector(own.initial_vectors, id);
    const Eigen::MatrixXd system =
        precision + own.initial_counts[id] * rating_term + inputs * inputs.transpose();
    const Eigen::VectorXd gradient = inputs * (targets - inputs.transpose() * vector);
    vector += system.llt().solve(gradient);
    squares += (targets - inputs.transpose() * vector).squaredNorm();
    const model::Field& field = model_->fields[side];
    Eigen::VectorXf::Map(model_->tables[field.factors.value()].row(id), k) =
        vector.head(k).cast<float>();
    model_->tables[field.linear.value()].values[id] = static_cast<float>(vector[k]);
  }
  return squares;
}

double WarmFactorization::run_epoch() {
  fit_side(0);
  return std::sqrt(fit_side(1) / static_cast<double>(sides_[1].ratings.cells.size()));
}

}  // namespace edgefm::rfgf
