#include "trainers/fm/kernels.h"

#include <Eigen/Core>
#include <cstring>

#ifndef EDGEFM_TRAINING_KERNELS
#define EDGEFM_TRAINING_KERNELS kBaselineTrainingKernels
#endif

namespace edgefm::fm {
namespace {

template <int kSize>
using Floats = Eigen::Array<float, kSize, 1>;

// Passes over a feature's factors: in one step if kWidth is known, or else block by block.
template <int kWidth>
struct Blocks {
  static constexpr int kSize = kWidth != 0 ? kWidth : kWidthMultiple;
  using Block = Floats<kSize>;

  static size_t width(const KernelShape& shape) { return kWidth != 0 ? kWidth : shape.width; }
  static Eigen::Map<Block> map(float* values) { return Eigen::Map<Block>(values); }
  static Eigen::Map<const Block> map(const float* values) {
    return Eigen::Map<const Block>(values);
  }
};

struct GatherResult {
  float linear;   // the linear term
  bool in_order;  // term i is in field i, for every field
};

template <typename B>
GatherResult gather_terms(const KernelShape& shape, const float* weights, RowPass& pass) {
  // Vector stores may alias `pass`, so its members are copied to locals.
  const edgefm_row row{pass.row.ids, pass.row.values, pass.row.fields, pass.row.count};
  TermView* terms = pass.terms;
  EntryStep* steps = pass.steps;
  const size_t width = B::width(shape);
  const bool pooled = shape.pooled;
  const float* linear_weights = weights + shape.linear_start;
  float linear = 0;
  size_t count = 0;
  size_t field_mismatch = 0;
  size_t last_field = ~size_t{0};
  for (size_t entry = 0; entry < row.count; ++entry) {
    const float value = row.values[entry];
    const size_t field = row.fields[entry];
    const float* factors = weights + row.ids[entry] * width;
    for (size_t d = 0; d < B::kSize; d += kFloatsPerLine) __builtin_prefetch(factors + d);
    linear += value * linear_weights[row.ids[entry]];
    if (field == last_field && pooled) {
      TermView& term = terms[count - 1];
      float* sum = pass.term_storage + (count - 1) * width;
      for (size_t d = 0; d < width; d += B::kSize) {
        B::map(sum + d) = B::map(term.factors + d) + value * B::map(factors + d);
      }
      term.factors = sum;
    } else if (value == 1) {
      terms[count++] = {factors, field};
    } else {
      float* scaled = pass.term_storage + count * width;
      for (size_t d = 0; d < width; d += B::kSize) B::map(scaled + d) = value * B::map(factors + d);
      terms[count++] = {scaled, field};
    }
    steps[entry].gradient = pass.gradients + (count - 1) * width;
    field_mismatch |= field ^ (count - 1);
    last_field = field;
  }
  pass.term_count = count;
  return {linear, field_mismatch == 0 && count == shape.fields};
}

// A term's gradient is the sum of the other terms. Each pair is counted twice.
template <typename B>
float compute_fm_pairs(const KernelShape& shape, const RowPass& pass) {
  const size_t width = B::width(shape);
  const size_t count = pass.term_count;
  const TermView* terms = pass.terms;
  float* gradients = pass.gradients;
  typename B::Block doubled_sum = B::Block::Zero();
  for (size_t d = 0; d < width; d += B::kSize) {
    typename B::Block sum = B::Block::Zero();
    for (size_t a = 0; a < count; ++a) sum += B::map(terms[a].factors + d);
    for (size_t a = 0; a < count; ++a) {
      const typename B::Block term = B::map(terms[a].factors + d);
      const typename B::Block others = sum - term;
      B::map(gradients + a * width + d) = others;
      doubled_sum += term * others;
    }
  }
  return doubled_sum.sum() / 2;
}

// The general case: a field may have any number of terms.
[[gnu::noinline, gnu::flatten]] float compute_ffm_pairs(const KernelShape& shape,
                                                        const RowPass& pass) {
  using B = Blocks<kFfmPartMultiple>;
  const size_t width = shape.width;
  const size_t part = shape.ffm_part;
  const size_t count = pass.term_count;
  const TermView* terms = pass.terms;
  float* gradients = pass.gradients;
  if (count > 0) std::memset(gradients, 0, count * width * sizeof(float));
  B::Block total = B::Block::Zero();
  for (size_t d = 0; d < part; d += B::kSize) {
    for (size_t a = 1; a < count; ++a) {
      const size_t for_a = terms[a].field * part + d;
      const float* own = terms[a].factors;
      for (size_t b = 0; b < a; ++b) {
        const size_t for_b = terms[b].field * part + d;
        const B::Block left = B::map(own + for_b);
        const B::Block right = B::map(terms[b].factors + for_a);
        total += left * right;
        B::map(gradients + a * width + for_b) += right;
        B::map(gradients + b * width + for_a) += left;
      }
    }
  }
  return total.sum();
}

// If term i is in field i, each part is in exactly one pair, so the gradients are the transposed
// terms. Two terms share each pass over the earlier ones.
template <int kPart>
[[gnu::noinline, gnu::flatten]] float compute_ordered_ffm_pairs(size_t width, const RowPass& pass) {
  using B = Blocks<kPart>;
  const size_t count = pass.term_count;
  const TermView* terms = pass.terms;
  float* gradients = pass.gradients;
  typename B::Block totals[2] = {B::Block::Zero(), B::Block::Zero()};
  const auto accumulate_pair = [](const float* left, const float* right, float* left_gradient,
                                  float* right_gradient, typename B::Block& total) {
    const typename B::Block x = B::map(left);
    const typename B::Block y = B::map(right);
    total += x * y;
    B::map(left_gradient) = y;
    B::map(right_gradient) = x;
  };
  B::map(gradients).setZero();
  for (size_t a = count % 2; a < count; a += 2) {
    const size_t for_a = a * kPart;
    const float* first = terms[a].factors;
    const float* second = terms[a + 1].factors;
    float* first_gradient = gradients + a * width;
    float* second_gradient = first_gradient + width;
    float* gradient = gradients + for_a;
    for (size_t b = 0; b < a; ++b, gradient += width) {
      const float* other = terms[b].factors + for_a;
      const size_t for_b = b * kPart;
      accumulate_pair(first + for_b, other, first_gradient + for_b, gradient, totals[0]);
      accumulate_pair(second + for_b, other + kPart, second_gradient + for_b, gradient + kPart,
                      totals[1]);
    }
    accumulate_pair(first + for_a + kPart, second + for_a, gradient + kPart, gradient + width,
                    totals[0]);
    B::map(gradient).setZero();
    B::map(gradient + width + kPart).setZero();
  }
  return (totals[0] + totals[1]).sum();
}

template <typename B>
[[gnu::flatten]] float score_blocks(const KernelShape& shape, const float* weights, RowPass& pass) {
  const auto [linear, in_order] = gather_terms<B>(shape, weights, pass);
  if (shape.ffm_part == 0) return linear + compute_fm_pairs<B>(shape, pass);
  if (in_order && shape.ffm_part == 4)
    return linear + compute_ordered_ffm_pairs<4>(shape.width, pass);
  if (in_order && shape.ffm_part == 8)
    return linear + compute_ordered_ffm_pairs<8>(shape.width, pass);
  return linear + compute_ffm_pairs(shape, pass);
}

// With r = sqrt(squares) / learning rate, a weight becomes (r * weight - gradient) / (r + decay).
// Unlike adding the penalty's gradient, this proximal step cannot overshoot. The loops are separate
// so that the square roots and divisions of consecutive entries overlap.
template <typename B>
[[gnu::flatten]] void step_blocks(const KernelShape& shape, const RowPass& pass,
                                  InverseLearningRates inverse_rates, FeatureState* states,
                                  float* weights) {
  const edgefm_row& row = pass.row;
  const size_t count = row.count;
  EntryStep* steps = pass.steps;
  const size_t width = B::width(shape);
  float* linear_weights = weights + shape.linear_start;
  for (size_t entry = 0; entry < count; ++entry) {
    const float* gradient = steps[entry].gradient;
    typename B::Block squares = B::map(gradient).square();
    for (size_t d = B::kSize; d < width; d += B::kSize) squares += B::map(gradient + d).square();
    steps[entry].gradient_scale = squares.sum();
  }
  for (size_t entry = 0; entry < count; ++entry) {
    EntryStep& step = steps[entry];
    FeatureState& state = states[row.ids[entry]];
    float& linear = linear_weights[row.ids[entry]];
    const float scale = pass.scale * row.values[entry];
    const float slope = pass.slope * row.values[entry];
    const float r = inverse_rates.factors *
                    __builtin_sqrtf(state.factor_squares += scale * scale * step.gradient_scale);
    const float linear_r =
        inverse_rates.linear * __builtin_sqrtf(state.linear_squares += slope * slope);
    const float inverse_denominator = 1 / (r + state.factor_decay);
    linear = (linear_r * linear - slope) / (linear_r + state.linear_decay);
    step.weight_scale = r * inverse_denominator;
    step.gradient_scale = scale * inverse_denominator;
  }
  for (size_t entry = 0; entry < count; ++entry) {
    const EntryStep step = steps[entry];
    float* factors = weights + row.ids[entry] * width;
    for (size_t d = 0; d < width; d += B::kSize) {
      B::map(factors + d) =
          step.weight_scale * B::map(factors + d) - step.gradient_scale * B::map(step.gradient + d);
    }
  }
}

// Follows step_blocks, and adds decay * prior / (r + decay) to each weight.
void add_prior_terms(const KernelShape& shape, const RowPass& pass,
                     InverseLearningRates inverse_rates, const FeatureState* states,
                     const float* prior_weights, float* weights) {
  using B = Blocks<0>;
  for (size_t entry = 0; entry < pass.row.count; ++entry) {
    const size_t feature = pass.row.ids[entry];
    const FeatureState& state = states[feature];
    const float linear_r = inverse_rates.linear * __builtin_sqrtf(state.linear_squares);
    const size_t linear = shape.linear_start + feature;
    weights[linear] += state.linear_decay / (linear_r + state.linear_decay) * prior_weights[linear];
    const float prior_scale = 1 - pass.steps[entry].weight_scale;
    for (size_t d = feature * shape.width; d < (feature + 1) * shape.width; d += B::kSize) {
      B::map(weights + d) += prior_scale * B::map(prior_weights + d);
    }
  }
}

template <int kWidth = kWidthMultiple, typename Work>
auto dispatch_block_width(const KernelShape& shape, const Work& work) {
  constexpr int kMaxUnrolledWidth = 48;
  if constexpr (kWidth > kMaxUnrolledWidth) {
    return work(Blocks<0>());
  } else {
    if (shape.width == kWidth) return work(Blocks<kWidth>());
    return dispatch_block_width<kWidth + kWidthMultiple>(shape, work);
  }
}

float score_row(const KernelShape& shape, const float* weights, RowPass& pass) {
  return dispatch_block_width(
      shape, [&](auto blocks) { return score_blocks<decltype(blocks)>(shape, weights, pass); });
}

void step_row(const KernelShape& shape, const RowPass& pass, InverseLearningRates inverse_rates,
              FeatureState* states, const float* prior_weights, float* weights) {
  dispatch_block_width(shape, [&](auto blocks) {
    step_blocks<decltype(blocks)>(shape, pass, inverse_rates, states, weights);
  });
  if (prior_weights != nullptr)
    add_prior_terms(shape, pass, inverse_rates, states, prior_weights, weights);
}

// These have a column for each row of the batch, or for each unit of the layer.
using Columns = Eigen::Map<Eigen::MatrixXf>;
using ConstColumns = Eigen::Map<const Eigen::MatrixXf>;

void forward_layer(const LayerView& layer) {
  const ConstColumns weights(layer.weights, layer.inputs, layer.outputs);
  Columns output(layer.output, layer.outputs, layer.rows);
  output.colwise() = ConstColumns(layer.weights + weights.size(), layer.outputs, 1).col(0);
  output.noalias() += weights.transpose() * ConstColumns(layer.input, layer.inputs, layer.rows);
}

void backward_layer(const LayerView& layer, float* weight_gradient, float* input_gradient) {
  const ConstColumns weights(layer.weights, layer.inputs, layer.outputs);
  const ConstColumns output(layer.output, layer.outputs, layer.rows);
  Columns(weight_gradient, layer.inputs, layer.outputs).noalias() =
      ConstColumns(layer.input, layer.inputs, layer.rows) * output.transpose();
  Columns(weight_gradient + weights.size(), layer.outputs, 1) = output.rowwise().sum();
  Columns(input_gradient, layer.inputs, layer.rows).noalias() = weights * output;
}

// Eigen's vector rsqrt is approximate, so an array's unaligned ends would round differently from
// its middle. Fixed-size blocks make the result independent of the address.
void step_dense(ptrdiff_t size, const float* gradient, float rate, float one_minus_decay,
                float* squares, float* weights) {
  using B = Blocks<kWidthMultiple>;
  for (ptrdiff_t offset = 0; offset < size; offset += B::kSize) {
    const B::Block slope = B::map(gradient + offset);
    const B::Block old = B::map(squares + offset);
    const B::Block mean = old + (slope.square() + 1e-10F - old) * one_minus_decay;
    B::map(squares + offset) = mean;
    B::map(weights + offset) -= rate * slope * mean.rsqrt();
  }
}

float gather_fields(const KernelShape& shape, const float* weights, const edgefm_row& row,
                    size_t field_stride, float* vectors) {
  using B = Blocks<0>;
  const size_t width = shape.width;
  float linear = 0;
  for (size_t entry = 0; entry < row.count; ++entry) {
    const float value = row.values[entry];
    const float* factors = weights + row.ids[entry] * width;
    float* sum = vectors + row.fields[entry] * field_stride;
    linear += value * weights[shape.linear_start + row.ids[entry]];
    for (size_t d = 0; d < width; d += B::kSize) B::map(sum + d) += value * B::map(factors + d);
  }
  return linear;
}

void scatter_fields(const KernelShape& shape, const float* vector_gradients, float linear_gradient,
                    const edgefm_row& row, size_t field_stride, float* gradient) {
  using B = Blocks<0>;
  const size_t width = shape.width;
  for (size_t entry = 0; entry < row.count; ++entry) {
    const float value = row.values[entry];
    const float* source = vector_gradients + row.fields[entry] * field_stride;
    float* target = gradient + row.ids[entry] * (width + kWidthMultiple);
    target[width] += value * linear_gradient;
    for (size_t d = 0; d < width; d += B::kSize) B::map(target + d) += value * B::map(source + d);
  }
}

// The lower bound on the exponent keeps the gradients out of the denormal range.
[[gnu::flatten]] float exponentiate(ptrdiff_t size, float* scores) {
  using B = Blocks<kWidthMultiple>;
  B::Block maxima = B::map(scores);
  for (ptrdiff_t offset = 0; offset < size; offset += B::kSize) {
    maxima = maxima.max(B::map(scores + offset));
  }
  const float maximum = maxima.maxCoeff();
  for (ptrdiff_t offset = 0; offset < size; offset += B::kSize) {
    B::map(scores + offset) = (B::map(scores + offset) - maximum).max(-30.0F).exp();
  }
  return maximum;
}

}  // namespace

const TrainingKernels EDGEFM_TRAINING_KERNELS{score_row,      step_row,    forward_layer,
                                              backward_layer, step_dense,  gather_fields,
                                              scatter_fields, exponentiate};

}  // namespace edgefm::fm
