#include "convert/mlp_estimate.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "inference/ranker.h"
#include "quantize/item_summary.h"

namespace edgefm::convert {
namespace {

// The least L2 penalty, relative to the mean variance of a query's components.
constexpr double kMinRidge = 0.01;

serialize::Image pack_without_catalogue(model::FloatModel model, bool keeps_mlp) {
  model.catalogue.reset();
  model.deployment.test_rows = {};
  if (!keeps_mlp) {
    model.mlp = {};
    for (model::Field& field : model.fields) field.first_layer.reset();
  }
  return serialize::pack(model, {});
}

// Returns a column for each context.
Eigen::MatrixXd compute_queries(const model::FloatModel& model, const serialize::Image& image,
                                const model::RowBatch& contexts) {
  std::vector<format::Field> fields;
  for (const format::Field* field : *format::GetModel(image.data())->fields())
    fields.push_back(*field);
  quantize::ItemSummarizer summarizer(model, fields, {});
  Eigen::MatrixXd queries(summarizer.width(), contexts.size());
  for (Eigen::Index i = 0; i < queries.cols(); ++i) {
    const std::vector<float> query = summarizer.compute_query(contexts[static_cast<size_t>(i)]);
    std::ranges::copy(query, queries.col(i).data());
  }
  return queries;
}

// Returns the matrix that maps a target for each context to the regression's slopes.
Eigen::MatrixXd compute_ridge_projection(const Eigen::MatrixXd& centered_queries) {
  const auto width = static_cast<double>(centered_queries.rows());
  Eigen::MatrixXd gram = centered_queries.lazyProduct(centered_queries.transpose());
  if (!(gram.trace() > 0)) return 0 * centered_queries;
  // Few contexts for each slope need a larger penalty.
  const double slopes_per_context = width / static_cast<double>(centered_queries.cols());
  gram.diagonal().array() +=
      (kMinRidge + slopes_per_context * slopes_per_context) * gram.trace() / width;
  return gram.ldlt().solve(centered_queries);
}

}  // namespace

void fit_mlp_estimate(model::FloatModel& model, const model::RowBatch& contexts,
                      const ConvertOptions& options) {
  model::Catalogue& items = *model.catalogue;
  const serialize::Image image = pack_without_catalogue(model, true);
  const Eigen::MatrixXd queries = compute_queries(model, image, contexts);
  const Eigen::VectorXd mean_query = queries.rowwise().mean();
  const Eigen::MatrixXf projection =
      compute_ridge_projection(queries.colwise() - mean_query).cast<float>();

  const inference::LoadedModel with_mlp(image, "the float model");
  const inference::LoadedModel without_mlp(pack_without_catalogue(model, false), "the float model");
  inference::Ranker with_mlp_ranker(with_mlp, &items);
  inference::Ranker without_mlp_ranker(without_mlp, &items);
  const uint32_t item_count = with_mlp_ranker.item_count();
  items.mlp_intercepts.assign(item_count, 0);
  items.mlp_slopes = model::Matrix(item_count, static_cast<uint32_t>(queries.rows()));
  Eigen::Map<Eigen::VectorXf> intercepts(items.mlp_intercepts.data(), item_count);
  Eigen::Map<Eigen::MatrixXf> slopes(items.mlp_slopes.values.data(), queries.rows(), item_count);
  Eigen::VectorXf terms(item_count);
  for (Eigen::Index i = 0; i < queries.cols(); ++i) {
    options.check_interrupt();
    terms.setZero();
    const auto add_scores = [&](inference::Ranker& ranker, float sign) {
      for (const edgefm_ranked& item :
           ranker.rank(contexts[static_cast<size_t>(i)], item_count, inference::Output::kRaw)) {
        terms[item.index] += sign * item.score;
      }
    };
    add_scores(with_mlp_ranker, 1);
    add_scores(without_mlp_ranker, -1);
    // What all items share changes no ranking, and would loosen the bounds.
    terms.array() -= terms.mean();
    intercepts += terms / static_cast<float>(queries.cols());
    for (uint32_t item = 0; item < item_count; ++item)
      slopes.col(item) += terms[item] * projection.col(i);
  }
  const Eigen::VectorXf center = mean_query.cast<float>();
  for (uint32_t item = 0; item < item_count; ++item)
    intercepts[item] -= slopes.col(item).dot(center);
}

}  // namespace edgefm::convert
