#include "trainers/rfgf/factorization.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace edgefm::rfgf {
namespace {

constexpr float kInitialDeviation = 0.02F;

// The layout of a user's or item's row: its own vector, its two penalties and its shared part.
struct RowLayout {
  uint32_t factors;

  uint32_t bias() const { return factors; }
  uint32_t factor_penalty() const { return factors + 1; }
  uint32_t bias_penalty() const { return factors + 2; }
  uint32_t shared() const { return (factors + 6) / 4 * 4; }
  uint32_t width() const { return 2 * shared(); }
};

template <int kSize>
using Floats = Eigen::Array<float, kSize, 1>;

template <int kSize = Eigen::Dynamic>
Eigen::Map<Floats<kSize>> map_floats(float* first, uint32_t count) {
  return {first, count};
}

template <int kSize = Eigen::Dynamic>
Eigen::Map<const Floats<kSize>> map_floats(const float* first, uint32_t count) {
  return {first, count};
}

// sum += the feedback rows that `features` names, weighted by their values.
template <int kFactors = Eigen::Dynamic>
void project(SparseRows::Row features, const model::Matrix& feedback, float* sum) {
  const uint32_t k = feedback.cols - 1;
  for (const auto& [row, value] : features) {
    map_floats<kFactors>(sum, k) += value * map_floats<kFactors>(feedback.row(row), k);
    sum[k] += value * feedback.row(row)[k];
  }
}

void prefetch_row(const float* row, uint32_t width) {
  for (uint32_t i = 0; i < width; i += 16) __builtin_prefetch(row + i);
}

// Runs SGD over one user's or item's ratings. `gradient` receives the summed gradient of its shared
// part. Returns the sum of squared errors.
template <int kFactors>
__attribute__((flatten)) double fit_ratings(RowLayout layout, float rate, SparseRows::Row ratings,
                                            float* row_data, model::Matrix& others,
                                            float* gradient) {
  constexpr ptrdiff_t kLookAhead = 4;
  const uint32_t k = layout.factors;
  Floats<kFactors> own = map_floats<kFactors>(row_data, k);
  const Floats<kFactors> shared = map_floats<kFactors>(row_data + layout.shared(), k);
  Floats<kFactors> sum = Floats<kFactors>::Zero(k);
  Floats<kFactors> total(k);
  Floats<kFactors> other_total(k);
  const float retention = 1 - rate * row_data[layout.factor_penalty()];
  const float bias_retention = 1 - rate * row_data[layout.bias_penalty()];
  const float shared_bias = row_data[layout.shared() + k];
  float bias = row_data[layout.bias()];
  float error_sum = 0;
  double squares = 0;

  for (const SparseRows::Cell* cell = ratings.begin(); cell != ratings.end(); ++cell) {
    if (ratings.end() - cell > kLookAhead) {
      prefetch_row(others.row(cell[kLookAhead].column), layout.width());
    }
    float* other_data = others.row(cell->column);
    auto other_own = map_floats<kFactors>(other_data, k);
    total = own + shared;
    other_total = other_own + map_floats<kFactors>(other_data + layout.shared(), k);
    const float biases =
        bias + shared_bias + other_data[layout.bias()] + other_data[layout.shared() + k];
    const float error = cell->value - biases - (total * other_total).sum();
    const float step = rate * error;
    sum += error * other_total;
    own = retention * own + step * other_total;
    other_own = (1 - rate * other_data[layout.factor_penalty()]) * other_own + step * total;
    bias = bias_retention * bias + step;
    other_data[layout.bias()] =
        (1 - rate * other_data[layout.bias_penalty()]) * other_data[layout.bias()] + step;
    error_sum += error;
    squares += error * error;
  }
  map_floats<kFactors>(row_data, k) = own;
  row_data[layout.bias()] = bias;
  map_floats<kFactors>(gradient, k) = sum;
  gradient[k] = error_sum;
  return squares;
}

}  // namespace

Factorization::Factorization(std::array<SideInput, 2> sides, const FactorizationSettings& settings)
    : settings_(settings), random_(settings.seed) {
  double sum = 0;
  for (const SparseRows::Cell& cell : sides[0].ratings.cells) sum += cell.value;
  mean_ = static_cast<float>(sum / static_cast<double>(sides[0].ratings.cells.size()));
  for (size_t side = 0; side < 2; ++side) initialize_side(std::move(sides[side]), sides_[side]);
}

void Factorization::initialize_side(SideInput input, Side& side) {
  const RowLayout layout{settings_.factors};
  side.ratings = std::move(input.ratings);
  for (SparseRows::Cell& cell : side.ratings.cells) cell.value -= mean_;
  side.rows = model::Matrix(side.ratings.row_count(), layout.width());
  std::normal_distribution<float> normal(0, kInitialDeviation);
  for (uint32_t id = 0; id < side.rows.rows; ++id) {
    if (side.ratings[id].empty()) continue;
    side.rated.push_back(id);
    float* row = side.rows.row(id);
    std::generate_n(row, layout.factors, [&] { return normal(random_); });
    const auto count = static_cast<float>(side.ratings[id].size());
    row[layout.factor_penalty()] = settings_.penalty + settings_.count_penalty / count;
    row[layout.bias_penalty()] = settings_.bias_penalty / count;
  }
  for (FeatureGroup& features : input.groups) {
    const uint32_t rows = features.values.column_count;
    std::vector<uint32_t> use_counts(rows);
    for (const uint32_t id : side.rated) {
      for (const auto& [row, value] : features.values[id]) use_counts[row] += value != 0 ? 1 : 0;
    }
    std::vector<float> penalties(rows);
    for (uint32_t row = 0; row < rows; ++row) {
      penalties[row] = features.penalty / static_cast<float>(std::max(use_counts[row], 1U));
    }
    side.groups.push_back(
        {std::move(features), model::Matrix(rows, layout.factors + 1), std::move(penalties)});
  }
}

template <int kFactors>
__attribute__((flatten)) double Factorization::run_pass(Side& side, Side& other, float decay) {
  const RowLayout layout{settings_.factors};
  const uint32_t k = layout.factors;
  const auto reconstruct = [&side, k, offset = layout.shared()](uint32_t id) {
    float* shared = side.rows.row(id) + offset;
    std::fill_n(shared, k + 1, 0.0F);
    for (const Group& group : side.groups) {
      project<kFactors>(group.values[id], group.feedback, shared);
    }
  };

  std::vector<float> gradient(k + 1);
  double squares = 0;
  std::shuffle(side.rated.begin(), side.rated.end(), random_);
  for (const uint32_t id : side.rated) {
    SparseRows::Cell* cells = side.ratings.cells.data();
    std::shuffle(cells + side.ratings.starts[id], cells + side.ratings.starts[id + 1], random_);
    reconstruct(id);
    squares += fit_ratings<kFactors>(layout, settings_.rate * decay, side.ratings[id],
                                     side.rows.row(id), other.rows, gradient.data());
    for (Group& group : side.groups) {
      // The gradient is a sum over all the ratings, so a long row needs a smaller step.
      const auto count = static_cast<float>(side.ratings[id].size());
      const float rate = group.rate * decay / (1 + group.rate * decay * count);
      for (const auto& [row, value] : group.values[id]) {
        if (value == 0) continue;
        const float retention = 1 / (1 + rate * group.penalties[row]);
        const float step = retention * rate * value;
        float* feedback = group.feedback.row(row);
        auto factors = map_floats<kFactors>(feedback, k);
        factors = retention * factors + step * map_floats<kFactors>(gradient.data(), k);
        feedback[k] = retention * feedback[k] + step * gradient[k];
      }
    }
  }
  for (uint32_t id = 0; id < side.rows.rows; ++id) reconstruct(id);
  return squares;
}

double Factorization::run_epoch(uint32_t epoch) {
  auto pass = &Factorization::run_pass<Eigen::Dynamic>;
  if (settings_.factors == 16) pass = &Factorization::run_pass<16>;
  if (settings_.factors == 32) pass = &Factorization::run_pass<32>;
  const float decay = 1 - static_cast<float>(epoch) / static_cast<float>(settings_.epochs);
  double squares = (this->*pass)(sides_[0], sides_[1], decay);
  squares += (this->*pass)(sides_[1], sides_[0], decay);
  return std::sqrt(squares / static_cast<double>(2 * sides_[0].ratings.cells.size()));
}

model::Matrix Factorization::vectors(uint32_t side) const {
  const RowLayout layout{settings_.factors};
  const model::Matrix& rows = sides_[side].rows;
  model::Matrix result(rows.rows, layout.factors + 1);
  for (uint32_t id = 0; id < rows.rows; ++id) {
    map_floats(result.row(id), result.cols) =
        map_floats(rows.row(id), result.cols) +
        map_floats(rows.row(id) + layout.shared(), result.cols);
  }
  return result;
}

model::Matrix Factorization::group_vectors(uint32_t side, size_t group) const {
  const Group& features = sides_[side].groups[group];
  model::Matrix result(features.values.row_count(), settings_.factors + 1);
  for (uint32_t id = 0; id < result.rows; ++id) {
    project(features.values[id], features.feedback, result.row(id));
  }
  return result;
}

}  // namespace edgefm::rfgf
