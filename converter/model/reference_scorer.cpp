#include "model/reference_scorer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace edgefm::model {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

void softmax(std::vector<double>& x) {
  const double maximum = *std::max_element(x.begin(), x.end());
  for (double& value : x) value = std::exp(value - maximum);
  const double total = std::accumulate(x.begin(), x.end(), 0.0);
  for (double& value : x) value /= total;
}

void activate(const Layer& layer, std::vector<double>& x) {
  if (layer.activation == format::Activation::Softmax) return softmax(x);
  const double mean = std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
  double squared_deviations = 0;
  for (const double value : x) squared_deviations += (value - mean) * (value - mean) + 1e-3;

  for (size_t unit = 0; unit < x.size(); ++unit) {
    double& value = x[unit];
    const auto gated = [&](double gate) {
      return value * (sigmoid(gate) + layer.slope[unit] * (1 - sigmoid(gate)));
    };
    switch (layer.activation) {
      case format::Activation::Relu:
        value = std::max(value, 0.0);
        break;
      case format::Activation::Leaky:
        value *= value > 0 ? 1 : layer.slope[unit];
        break;
      case format::Activation::Sigmoid:
        value = sigmoid(value);
        break;
      case format::Activation::Tanh:
        value = std::tanh(value);
        break;
      case format::Activation::Dice:
        value = gated(layer.gate_scale[unit] * value + layer.gate_bias[unit]);
        break;
      case format::Activation::LayerDice:
        value = gated((value - mean) / std::sqrt(squared_deviations));
        break;
      default:
        break;
    }
  }
}

double pool_values(format::Pooling pooling, const std::vector<double>& items, size_t counted) {
  if (pooling == format::Pooling::Max) return *std::max_element(items.begin(), items.end());
  const double total = std::accumulate(items.begin(), items.end(), 0.0);
  return pooling == format::Pooling::Mean
             ? total / static_cast<double>(std::max<size_t>(counted, 1))
             : total;
}

}  // namespace

ReferenceRow::ReferenceRow(const FloatModel& model, const edgefm_row& row) : model_(&model) {
  std::map<uint32_t, std::vector<Entry>> lists;
  double squares = 0;
  for (uint32_t i = 0; i < row.count; ++i) {
    Entry entry{row.fields != nullptr ? row.fields[i] : i, i, row.ids[i],
                row.values != nullptr ? row.values[i] : 1.0};
    squares += entry.value * entry.value;
    if (model.id_space == format::IdSpace::PerField && entry.field >= model.fields.size()) continue;
    const Field& field = get_field(entry.field);
    if (entry.id >= field.size) {
      if (!field.unknown_id) continue;
      entry.id = *field.unknown_id;
    }
    if (field.kind != format::FieldKind::List) {
      entries_.push_back(entry);
      terms_.push_back(make_term(entry));
    } else if (entry.id != field.padding_id) {
      lists[entry.field].push_back(entry);
    }
  }
  for (auto& list : lists) terms_.push_back(pool(std::move(list.second)));

  const double inverse_length = squares > 0 ? 1 / std::sqrt(squares) : 1;
  linear_scale_ = std::pow(inverse_length, model.linear_norm_power);
  pair_scale_ = model.pair_scale * std::pow(inverse_length, model.pair_norm_power);
}

const Field& ReferenceRow::get_field(uint32_t field) const {
  return model_->fields[model_->id_space == format::IdSpace::Global ? 0 : field];
}

Term ReferenceRow::make_term(const Entry& entry) const {
  const Field& field = get_field(entry.field);
  Term term{entry.field, entry.position, 0, {}};
  const uint32_t row = field.find_row(entry.id);
  if (field.linear) term.linear = entry.value * *model_->tables[*field.linear].row(row);
  if (field.factors) {
    const Matrix& table = model_->tables[*field.factors];
    term.factors.assign(table.row(row), table.row(row) + table.cols);
    for (double& factor : term.factors) factor *= entry.value;
  }
  return term;
}

Term ReferenceRow::pool(std::vector<Entry> items) const {
  const Field& field = get_field(items[0].field);
  std::vector<double> column(items.size());
  if (field.softmax_values) {
    for (size_t i = 0; i < items.size(); ++i) column[i] = items[i].value;
    softmax(column);
    for (size_t i = 0; i < items.size(); ++i) items[i].value = column[i];
  }
  std::vector<Term> terms;
  size_t counted = 0;
  for (const Entry& item : items) {
    terms.push_back(make_term(item));
    const auto& uncounted = field.uncounted_ids;
    if (!std::binary_search(uncounted.begin(), uncounted.end(), item.id)) ++counted;
  }
  Term result = terms[0];
  for (size_t i = 0; i < terms.size(); ++i) column[i] = terms[i].linear;
  result.linear = pool_values(field.linear_pooling, column, counted);
  for (size_t d = 0; d < result.factors.size(); ++d) {
    for (size_t i = 0; i < terms.size(); ++i) column[i] = terms[i].factors[d];
    result.factors[d] = pool_values(field.pooling, column, counted);
  }
  return result;
}

double ReferenceRow::pair(const Term& a, const Term& b) const {
  if (a.factors.empty() || b.factors.empty()) return 0;
  const double* left = a.factors.data();
  const double* right = b.factors.data();
  size_t k = a.factors.size();
  if (const uint32_t parts = model_->ffm_fields; parts != 0) {
    if (a.field >= parts || b.field >= parts) return 0;
    if (a.field == b.field && model_->id_space == format::IdSpace::PerField) return 0;
    k /= parts;
    left += b.field * k;
    right += a.field * k;
  } else if (const auto group = get_field(a.field).fm_group;
             !group || group != get_field(b.field).fm_group) {
    return 0;
  }
  return pair_scale_ * std::inner_product(left, left + k, right, 0.0);
}

double ReferenceRow::mlp() const {
  if (model_->mlp.layers.empty()) return 0;
  std::vector<std::vector<double>> field_vectors(model_->fields.size());
  for (const uint32_t index : model_->mlp.inputs) {
    field_vectors[index].resize(get_vector_width(*model_, model_->fields[index]));
  }
  for (const Term& term : terms_) {
    if (term.field >= field_vectors.size() || field_vectors[term.field].empty()) continue;
    for (size_t d = 0; d < term.factors.size(); ++d)
      field_vectors[term.field][d] += term.factors[d];
  }
  for (const Entry& entry : entries_) {
    if (entry.field >= field_vectors.size() || field_vectors[entry.field].empty()) continue;
    if (!get_field(entry.field).factors) field_vectors[entry.field][entry.id] += entry.value;
  }
  std::vector<double> x;
  for (const uint32_t index : model_->mlp.inputs) {
    x.insert(x.end(), field_vectors[index].begin(), field_vectors[index].end());
  }
  for (const Layer& layer : model_->mlp.layers) {
    std::vector<double> y(layer.bias.begin(), layer.bias.end());
    for (size_t unit = 0; unit < y.size(); ++unit) {
      y[unit] += std::inner_product(x.begin(), x.end(), layer.weights.row(unit), 0.0);
    }
    for (const Entry& entry : entries_) {
      const auto table = get_field(entry.field).first_layer;
      if (!table || &layer != &model_->mlp.layers.front()) continue;
      const float* direct = model_->tables[*table].row(get_field(entry.field).find_row(entry.id));
      for (size_t unit = 0; unit < y.size(); ++unit) y[unit] += entry.value * direct[unit];
    }
    activate(layer, y);
    x = std::move(y);
  }
  return x[0];
}

ScoreParts ReferenceRow::parts() const {
  ScoreParts parts{model_->bias, 0, 0, mlp()};
  for (const Term& term : terms_) parts.linear += linear(term);
  if (model_->ffm_fields != 0) {
    for (size_t b = 0; b < terms_.size(); ++b) {
      for (size_t a = 0; a < b; ++a) parts.pairs += pair(terms_[a], terms_[b]);
    }
    return parts;
  }
  // Multiplies each term by the sum of the earlier terms of its group, which takes linear time.
  std::map<uint32_t, Term> earlier;
  for (const Term& term : terms_) {
    const auto group = get_field(term.field).fm_group;
    if (!group) continue;
    const auto [sum, first] = earlier.try_emplace(*group, term);
    if (first) continue;
    parts.pairs += pair(sum->second, term);
    for (size_t d = 0; d < term.factors.size(); ++d) sum->second.factors[d] += term.factors[d];
  }
  return parts;
}

double compute_reference_raw(const FloatModel& model, const edgefm_row& row) {
  return ReferenceRow(model, row).parts().raw();
}

double compute_reference_prediction(const FloatModel& model, double raw) {
  double linked = raw;
  if (model.link == format::Link::Logistic) linked = sigmoid(raw);
  if (model.link == format::Link::Probit) linked = 0.5 * std::erfc(-raw / std::sqrt(2.0));
  return model.clamp ? std::clamp<double>(linked, model.clamp->low, model.clamp->high) : linked;
}

}  // namespace edgefm::model
