#include "quantize/item_summary.h"

#include <Eigen/Core>
#include <cmath>

#include "base/error.h"
#include "catalogue_layout.h"

namespace edgefm::quantize {
namespace {

void add_scaled(const float* from, double weight, std::vector<float>& to) {
  const auto size = static_cast<Eigen::Index>(to.size());
  Eigen::Map<Eigen::VectorXf>(to.data(), size) +=
      static_cast<float>(weight) * Eigen::Map<const Eigen::VectorXf>(from, size);
}

}  // namespace

std::vector<uint16_t> collect_item_fields(const model::Catalogue& items, uint32_t field_count) {
  std::vector<bool> used(field_count);
  for (const uint16_t field : items.rows.fields) {
    if (field < field_count) used[field] = true;
  }
  std::vector<uint16_t> fields;
  for (uint32_t field = 0; field < field_count; ++field) {
    if (used[field]) fields.push_back(static_cast<uint16_t>(field));
  }
  return fields;
}

ItemSummarizer::ItemSummarizer(const model::FloatModel& model,
                               const std::vector<format::Field>& fields,
                               const std::vector<uint16_t>& vector_fields)
    : model_(model), fields_(fields) {
  const bool global_ids = model.id_space == format::IdSpace::Global;
  const auto field_count = global_ids ? model.ffm_fields : static_cast<uint32_t>(fields.size());
  item_fields_ = collect_item_fields(*model.catalogue, field_count);

  if (model.ffm_fields == 0) {
    width_ = format::compute_fm_item_width(fields.data(), static_cast<uint32_t>(fields.size()));
  } else {
    const uint32_t part = format::round_up(model::factor_count(model), format::kFfmGroup);
    if (uint64_t{field_count} * (field_count + vector_fields.size()) * part >=
        format::kMaxContextFloats - format::kMaxAttributes - 2 * format::kBlock) {
      fail("an FFM of {} fields cannot rank, as a context would exceed 64 MB", field_count);
    }
    ffm_offsets_.resize(field_count);
    for (const uint16_t field : item_fields_)
      ffm_offsets_[field].assign(field_count, format::kNone);
    format::for_each_ffm_part(field_count, item_fields_, vector_fields, global_ids,
                              [&](uint32_t context_field, uint32_t item_field) {
                                ffm_offsets_[item_field][context_field] = width_;
                                width_ += part;
                              });
  }

  if (model.mlp.layers.empty()) return;
  input_starts_.resize(field_count);
  uint32_t start = 0;
  for (const uint32_t field : model.mlp.inputs) {
    input_starts_[field].push_back(start);
    start += model::get_vector_width(model, model.fields[field]);
  }
  const model::Matrix& weights = model.mlp.layers[0].weights;
  input_weights_ = model::Matrix(weights.cols, weights.rows);
  for (uint32_t unit = 0; unit < weights.rows; ++unit) {
    for (uint32_t i = 0; i < weights.cols; ++i) input_weights_.row(i)[unit] = weights.row(unit)[i];
  }
}

const ItemSummary& ItemSummarizer::summarize(const edgefm_row& row, bool with_first_layer) {
  const model::ReferenceRow terms(model_, row);
  summary_.linear = summary_.pairs = summary_.squares = 0;
  for (uint32_t i = 0; i < row.count; ++i)
    summary_.squares += double{row.values[i]} * row.values[i];
  for (const model::Term& term : terms.terms()) summary_.linear += term.linear;
  summary_.vector.assign(width_, 0);
  model_.ffm_fields != 0 ? add_ffm(terms) : add_fm(terms);
  summary_.first_layer.assign(with_first_layer ? input_weights_.cols : 0, 0);
  if (with_first_layer) add_first_layer(row, terms);
  return summary_;
}

const ItemSummary& ItemSummarizer::summarize_item(size_t index, bool with_first_layer) {
  const model::Catalogue& items = *model_.catalogue;
  summarize(items.rows[index], with_first_layer);
  if (items.shortlist_length != 0) {
    summary_.pairs += items.mlp_intercepts.at(index);
    if (!items.mlp_slopes.values.empty())
      add_scaled(items.mlp_slopes.row(index), 1, summary_.vector);
  }
  return summary_;
}

std::vector<float> ItemSummarizer::compute_query(const edgefm_row& context) {
  if (model_.ffm_fields == 0) return summarize(context, false).vector;
  std::vector<float> query(width_);
  const double scale = std::sqrt(double{model_.pair_scale});
  const model::ReferenceRow terms(model_, context);
  for (const model::Term& term : terms.terms()) {
    if (term.field >= model_.ffm_fields) continue;
    const size_t k = term.factors.size() / model_.ffm_fields;
    for (const uint16_t item_field : item_fields_) {
      const uint32_t offset = ffm_offsets_[item_field][term.field];
      for (size_t d = 0; offset != format::kNone && d < k; ++d)
        query[offset + d] += static_cast<float>(scale * term.factors[item_field * k + d]);
    }
  }
  return query;
}

// The stored factors are multiplied by sqrt(`pair_scale`), so item vectors must be too.
void ItemSummarizer::add_fm(const model::ReferenceRow& terms) {
  const double scale = std::sqrt(double{model_.pair_scale});
  for (const model::Term& term : terms.terms()) {
    const uint32_t position =
        fields_[model_.id_space == format::IdSpace::Global ? 0 : term.field].fm_position();
    for (size_t d = 0; position != format::kNone && d < term.factors.size(); ++d) {
      float& sum = summary_.vector[position + d];
      summary_.pairs += scale * term.factors[d] * sum;
      sum += static_cast<float>(scale * term.factors[d]);
    }
  }
}

void ItemSummarizer::add_ffm(const model::ReferenceRow& terms) {
  const double scale = std::sqrt(double{model_.pair_scale});
  const double length = summary_.squares > 0 ? std::sqrt(summary_.squares) : 1;
  const double inverse_normalization = std::pow(length, model_.pair_norm_power);
  for (const model::Term& term : terms.terms()) {
    if (term.field >= model_.ffm_fields) continue;
    for (const model::Term* earlier = terms.terms().data(); earlier != &term; ++earlier) {
      summary_.pairs += inverse_normalization * terms.pair(*earlier, term);
    }
    const size_t k = term.factors.size() / model_.ffm_fields;
    for (uint32_t other = 0; other < model_.ffm_fields; ++other) {
      const uint32_t offset = ffm_offsets_[term.field][other];
      for (size_t d = 0; offset != format::kNone && d < k; ++d) {
        summary_.vector[offset + d] += static_cast<float>(scale * term.factors[other * k + d]);
      }
    }
  }
}

void ItemSummarizer::add_input(uint32_t field, uint32_t position, double value) {
  for (const uint32_t start : input_starts_[field]) {
    add_scaled(input_weights_.row(start + position), value, summary_.first_layer);
  }
}

void ItemSummarizer::add_first_layer(const edgefm_row& row, const model::ReferenceRow& terms) {
  for (const model::Term& term : terms.terms()) {
    for (uint32_t d = 0; d < term.factors.size(); ++d) add_input(term.field, d, term.factors[d]);
    const model::Field& field = model_.fields[term.field];
    if (field.kind == format::FieldKind::List) continue;
    const uint32_t id = row.ids[term.entry] < field.size ? row.ids[term.entry] : *field.unknown_id;
    const float value = row.values[term.entry];
    if (field.kind == format::FieldKind::Dense && !field.factors) add_input(term.field, id, value);
    if (field.first_layer) {
      add_scaled(model_.tables[*field.first_layer].row(field.find_row(id)), value,
                 summary_.first_layer);
    }
  }
}

}  // namespace edgefm::quantize
