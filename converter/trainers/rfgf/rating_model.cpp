#include "trainers/rfgf/rating_model.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "edgefm/recommender.h"

namespace edgefm::rfgf {
namespace {

// Fold-in's prior precision is kNoiseVariance * (covariance + kMinVariance * I)^-1.
constexpr double kNoiseVariance = 0.5;
constexpr double kMinVariance = 1e-4;

using VectorRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<VectorRows> map_rows(model::Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

// The per-element factors that convert a vector from the training scale to the rating scale.
Eigen::RowVectorXd compute_unit_scales(const RatingScale& scale, Eigen::Index size) {
  Eigen::RowVectorXd unit = Eigen::RowVectorXd::Constant(size, std::sqrt(scale.stretch()));
  unit[size - 1] = scale.stretch();
  return unit;
}

model::Matrix rescale_vectors(model::Matrix vectors, const RatingScale& scale) {
  map_rows(vectors).array().rowwise() *=
      compute_unit_scales(scale, vectors.cols).cast<float>().array();
  return vectors;
}

// The vectors minus their trait contributions. The statistics cover the ids that have ratings.
class Residuals {
 public:
  Residuals(const Factorization& trained, uint32_t side) : values_(trained.vectors(side)) {
    model::Matrix traits = trained.group_vectors(side, kTraitGroup);
    map_rows(values_) -= map_rows(traits);
    mean_.setZero(values_.cols);
    for (uint32_t id = 0; id < values_.rows; ++id) {
      if (!trained.has_ratings(side, id)) continue;
      rated_.push_back(id);
      mean_ += map_rows(values_).row(id).cast<double>();
    }
    mean_ /= static_cast<double>(rated_.size());
  }

  const Eigen::RowVectorXd& mean() const { return mean_; }

  // The rows of the ids that have ratings.
  model::Matrix select_rated() const {
    model::Matrix rated(static_cast<uint32_t>(rated_.size()), values_.cols);
    for (uint32_t row = 0; row < rated.rows; ++row) {
      std::copy_n(values_.row(rated_[row]), rated.cols, rated.row(row));
    }
    return rated;
  }

 private:
  model::Matrix values_;
  std::vector<uint32_t> rated_;
  Eigen::RowVectorXd mean_;
};

void set_prior(const Factorization& trained, const RatingScale& scale,
               model::Recommender& recommender) {
  const Residuals users(trained, EDGEFM_USER);
  const Eigen::RowVectorXd unit = compute_unit_scales(scale, users.mean().size());
  const model::Matrix precision =
      compute_prior_precision(rescale_vectors(users.select_rated(), scale), scale);
  for (uint32_t i = 0; i < precision.rows; ++i) {
    recommender.prior.push_back(static_cast<float>(users.mean()[i] * unit[i]));
    recommender.prior_precision.append_range(std::span(precision.row(i), i + 1));
  }
}

}  // namespace

model::Matrix compute_prior_precision(model::Matrix vectors, const RatingScale& scale) {
  const Eigen::RowVectorXd mean = map_rows(vectors).cast<double>().colwise().mean();
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(vectors.cols, vectors.cols);
  for (uint32_t id = 0; id < vectors.rows; ++id) {
    const Eigen::RowVectorXd centered = map_rows(vectors).row(id).cast<double>() - mean;
    covariance.noalias() += centered.transpose() * centered;
  }
  covariance /= vectors.rows;
  covariance.diagonal() +=
      kMinVariance * compute_unit_scales(scale, vectors.cols).cwiseAbs2().transpose();
  const Eigen::LLT<Eigen::MatrixXd> factorized(covariance);
  const double noise = kNoiseVariance * scale.stretch() * scale.stretch();
  model::Matrix precision(vectors.cols, vectors.cols);
  for (uint32_t i = 0; i < precision.rows; ++i) {
    const Eigen::VectorXd inverse = factorized.solve(Eigen::VectorXd::Unit(precision.cols, i));
    map_rows(precision).row(i) = (noise * inverse).transpose().cast<float>();
  }
  return precision;
}

model::FloatModel make_rating_model(const Factorization& trained, const RatingScale& scale,
                                    std::array<model::Field, 2> fields) {
  model::FloatModel model;
  model.id_space = format::IdSpace::PerField;
  model.bias = scale.from_training(trained.mean());
  model.clamp = model::Clamp{scale.low, scale.high};
  model.source = "RFGF";
  model.label_name = "rating";
  for (uint32_t side = 0; side < fields.size(); ++side) {
    model::Matrix vectors = trained.vectors(side);
    const Eigen::RowVectorXf mean = Residuals(trained, side).mean().cast<float>();
    for (uint32_t id = 0; id < vectors.rows; ++id) {
      if (!trained.has_ratings(side, id)) map_rows(vectors).row(id) += mean;
    }
    vectors = rescale_vectors(std::move(vectors), scale);
    model::Matrix factors(vectors.rows, vectors.cols - 1);
    model::Matrix biases(vectors.rows, 1);
    map_rows(factors) = map_rows(vectors).leftCols(factors.cols);
    map_rows(biases) = map_rows(vectors).rightCols(1);
    model::Field& field = model.fields.emplace_back(std::move(fields[side]));
    field.factors = model.add_table(std::move(factors));
    field.linear = model.add_table(std::move(biases));
    field.fm_group = 0;
  }
  return model;
}

model::Recommender make_recommender(const Factorization& trained, const RatingScale& scale,
                                    std::array<model::SideFeatures, 2> features, bool rated_set) {
  model::Recommender recommender;
  for (uint32_t side = 0; side < features.size(); ++side) {
    model::Matrix feedback = trained.group_vectors(side, kNeighborGroup);
    if (rated_set) {
      model::Matrix rated_set_vectors = trained.group_vectors(side, kRatedSetGroup);
      map_rows(feedback) += map_rows(rated_set_vectors);
    }
    recommender.sides[side] = {std::move(features[side]),
                               rescale_vectors(trained.feedback(side, kTraitGroup), scale),
                               rescale_vectors(std::move(feedback), scale)};
  }
  set_prior(trained, scale, recommender);
  return recommender;
}

}  // namespace edgefm::rfgf
