// Writes each golden model in every precision, and its expected outputs. No expected value comes
// from the runtime: all are computed in double precision from the weights as the file stores them.

#include <Eigen/Cholesky>
#include <algorithm>
#include <format>
#include <functional>

#include "base/output_file.h"
#include "golden/golden_models.h"
#include "model/reference_scorer.h"
#include "support/random_model.h"
#include "support/sample_models.h"

namespace edgefm::testing {
namespace {

using Vector = Eigen::VectorXd;

std::string format_entries(const edgefm_row& row) {
  std::string text;
  for (uint32_t i = 0; i < row.count; ++i) {
    text += std::format(" {}:{}:{}", row.fields[i], row.ids[i], row.values[i]);
  }
  return text;
}

// An entry of value 1 in each field but those of `skipped`.
model::RowBatch make_one_hot_row(const model::FloatModel& model, const edgefm_row& skipped,
                                 Random& random) {
  const bool global = model.id_space == format::IdSpace::Global;
  const size_t fields = global ? std::max(model.ffm_fields, 4U) : model.fields.size();
  model::RowBatch row;
  for (size_t field = 0; field < fields; ++field) {
    if (std::count(skipped.fields, skipped.fields + skipped.count, field) != 0) continue;
    row.add_entry(field, random.below(model.fields[global ? 0 : field].size), 1);
  }
  row.end_row();
  return row;
}

// `context` has one row.
double compute_joined_score(const model::FloatModel& model, model::RowBatch context,
                            const edgefm_row& item) {
  context.ends.clear();
  context.add_row(item);
  return model::compute_reference_raw(model, context[0]);
}

double compute_best_score(const model::FloatModel& model, const model::RowBatch& context,
                          const model::RowBatch& items) {
  double best = -HUGE_VAL;
  for (size_t item = 0; item < items.size(); ++item)
    best = std::max(best, compute_joined_score(model, context, items[item]));
  return best;
}

Vector get_row_vector(const model::Matrix& matrix, uint32_t row) {
  return Eigen::Map<const Eigen::VectorXf>(matrix.row(row), matrix.cols).cast<double>();
}

// An RFGF user's or item's factors, then its bias.
Vector get_side_vector(const model::FloatModel& model, uint32_t side, uint32_t id) {
  const model::Field& field = model.fields[side];
  Vector vector(model::factor_count(model) + 1);
  vector << get_row_vector(model.tables[field.factors.value_or(0)], id),
      get_row_vector(model.tables[field.linear.value_or(0)], id);
  return vector;
}

Vector sum_trait_vectors(const model::RecommenderSide& side, const std::vector<uint32_t>& traits) {
  Vector sum = Vector::Zero(side.trait_vectors.cols);
  for (const uint32_t trait : traits) {
    const auto same_attribute_count =
        std::count_if(traits.begin(), traits.end(), [&](uint32_t other) {
          return side.features.traits[other].attribute == side.features.traits[trait].attribute;
        });
    sum += get_row_vector(side.trait_vectors, trait) / std::sqrt(same_attribute_count);
  }
  return sum;
}

double compute_latent_term(const model::FloatModel& model, uint32_t user, uint32_t item) {
  const auto get_id_factors = [&](uint32_t number, uint32_t id) -> Vector {
    const model::RecommenderSide& side = model.recommender->sides.at(number);
    return (get_side_vector(model, number, id) - get_row_vector(side.feedback, id) -
            sum_trait_vectors(side, side.features.held[id]))
        .head(model::factor_count(model));
  };
  return get_id_factors(0, user).dot(get_id_factors(1, item));
}

// Ridge regression from one rating, towards the prior of a user with one trait.
double compute_new_user_score(const model::FloatModel& model, uint32_t trait, uint32_t rated,
                              double rating, uint32_t item) {
  const model::Recommender& extras = *model.recommender;
  const uint32_t k = model::factor_count(model);
  const Vector prior =
      Eigen::Map<const Eigen::VectorXf>(extras.prior.data(), k + 1).cast<double>() +
      sum_trait_vectors(extras.sides[0], {trait});
  Eigen::MatrixXd precision(k + 1, k + 1);
  for (uint32_t row = 0, at = 0; row <= k; ++row) {
    for (uint32_t column = 0; column <= row; ++column) {
      precision(row, column) = precision(column, row) = extras.prior_precision[at++];
    }
  }
  const auto score = [&](const Vector& user, uint32_t id) {
    const Vector other = get_side_vector(model, 1, id);
    return model.bias + user[k] + other[k] + user.head(k).dot(other.head(k));
  };
  Vector z = get_side_vector(model, 1, rated);
  z[k] = 1;
  precision += z * z.transpose();
  return score(prior + precision.llt().solve(z * (rating - score(prior, rated))), item);
}

void write_golden(const GoldenModel& sample, const std::string& directory) {
  std::vector<model::FloatModel> stored;
  for (const format::Precision precision : kAllPrecisions) {
    serialize::PackPlan plan = sample.plan;
    plan.precision = precision;
    if (precision != format::Precision::Int8) plan.row_widths.clear();
    const serialize::Image image = serialize::pack(sample.model, plan);
    write_outputs({{std::format("{}/{}-{}.efm", directory, sample.name,
                                serialize::get_precision_name(precision)),
                    make_bytes_view(image.data(), image.size)}},
                  {});
    stored.push_back(precision == format::Precision::F32 ? sample.model : serialize::unpack(image));
  }
  std::string text;
  const auto add = [&](const char* what, const std::string& arguments,
                       const std::function<double(const model::FloatModel&)>& oracle) {
    text += what;
    for (const model::FloatModel& model : stored) text += std::format(" {:.8g}", oracle(model));
    text += arguments + "\n";
  };

  Random random(1);
  model::RowBatch rows = generate_edge_case_rows(sample.model, 5, 9, random);
  for (float& value : rows.values) value = std::round(value * 8) / 8;
  for (int i = 0; i < 3; ++i) rows.add_row(make_one_hot_row(sample.model, {}, random)[0]);
  for (size_t i = 0; i < rows.size(); ++i) {
    add("raw", format_entries(rows[i]),
        [&](auto& model) { return model::compute_reference_raw(model, rows[i]); });
    if (i % 2 == 0) continue;
    add("prediction", format_entries(rows[i]), [&](auto& model) {
      return model::compute_reference_prediction(model,
                                                 model::compute_reference_raw(model, rows[i]));
    });
  }
  // A catalogue is computed from the trained weights, from which narrow rows differ by far more.
  const bool checks_items = sample.model.catalogue && sample.plan.row_widths.empty();
  for (const size_t item : {0, 7, 16}) {
    if (!checks_items) break;
    const model::Catalogue& items = *sample.model.catalogue;
    const model::RowBatch context = make_one_hot_row(sample.model, items.rows[item], random);
    add("item", " " + items.ids[item] + format_entries(context[0]),
        [&](auto& model) { return compute_joined_score(model, context, items.rows[item]); });
  }
  for (int i = 0; checks_items && sample.model.catalogue->forces_bounds && i < 6; ++i) {
    const model::RowBatch& items = sample.model.catalogue->rows;
    const model::RowBatch context = make_one_hot_row(sample.model, items[0], random);
    add("best", format_entries(context[0]),
        [&](auto& model) { return compute_best_score(model, context, items); });
  }
  for (const GoldenModel::Encoding& encoding : sample.encodings) {
    add(encoding.result_kind.c_str(), encoding.arguments, [&](auto&) { return encoding.expected; });
  }
  if (sample.model.recommender) {
    add("latent", " 2 5", [](auto& model) { return compute_latent_term(model, 2, 5); });
    add("new_user", " 1 3 5 6",
        [](auto& model) { return compute_new_user_score(model, 1, 3, 5, 6); });
  }
  write_outputs({{std::format("{}/{}.txt", directory, sample.name), text}}, {});
}

}  // namespace
}  // namespace edgefm::testing

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: write_golden DIRECTORY");
  for (const auto& sample : edgefm::testing::make_golden_models()) {
    edgefm::testing::write_golden(sample, argv[1]);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
