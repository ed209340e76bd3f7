#include "serialize/table_formats.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "quantize/precision.h"
#include "serialize/row_reuse.h"

namespace edgefm::serialize {
namespace {

// The precision of each field's rows.
std::vector<format::Precision> resolve_field_precisions(const model::FloatModel& model,
                                                        const PackPlan& plan) {
  std::vector<format::Precision> precisions(model.fields.size(), plan.precision);
  for (const auto& [field, precision] : plan.field_precisions) {
    if (field >= precisions.size()) fail("the model has no field {}", field);
    precisions[field] = precision;
  }
  // An FFM multiplies rows of different fields, so all must be integers or have the same precision.
  const format::Precision widest = std::ranges::max(
      precisions, {},
      [](format::Precision precision) { return format::get_traits(precision).bits; });
  if (model.ffm_fields != 0 && !format::get_traits(widest).is_integer)
    precisions.assign(precisions.size(), widest);

  std::map<uint32_t, format::Precision> by_table;
  for (size_t i = 0; i < precisions.size(); ++i) {
    if (const auto table = model.fields[i].factors) {
      format::Precision& shared = by_table.try_emplace(*table, precisions[i]).first->second;
      shared = quantize::select_wider_precision(shared, precisions[i]);
    }
  }
  for (size_t i = 0; i < precisions.size(); ++i) {
    if (const auto table = model.fields[i].factors) precisions[i] = by_table[*table];
  }
  return precisions;
}

// Whether all fields are in one FM group, without lists, and share factors only with linear
// weights.
bool has_plain_fm_fields(const model::FloatModel& model) {
  std::map<uint32_t, std::optional<uint32_t>> linear_of_table;
  const auto is_plain = [&](const model::Field& field) {
    return field.kind != format::FieldKind::List && field.factors && field.fm_group &&
           field.fm_group == model.fields[0].fm_group &&
           linear_of_table.try_emplace(*field.factors, field.linear).first->second == field.linear;
  };
  return model.ffm_fields == 0 && std::ranges::all_of(model.fields, is_plain);
}

// A folded linear weight has 16 bits of precision relative to its row's squared norm. That is too
// few for very large factors, which trainers give to features with very small values.
bool can_fold(const model::FloatModel& model) {
  constexpr float kMaxSquaredNorm = 128;
  if (!has_plain_fm_fields(model) || model.linear_norm_power != 0 || model.pair_norm_power != 0)
    return false;
  return std::ranges::all_of(model.fields, [&](const model::Field& field) {
    const model::Matrix& table = model.tables[*field.factors];
    const Eigen::Map<const Eigen::MatrixXf> rows(table.values.data(), table.cols, table.rows);
    return rows.colwise().squaredNorm().maxCoeff() * model.pair_scale <= kMaxSquaredNorm;
  });
}

// Whether the runtime has integer kernels for the model's structure.
bool supports_fixed_point(const model::FloatModel& model, const TableFormats& formats) {
  const format::Precision precision = formats.precisions[0];
  std::set<uint32_t> tables;
  for (size_t i = 0; i < model.fields.size(); ++i) {
    const model::Field& field = model.fields[i];
    // An FFM's rows have the part for their own field zeroed, so fields cannot share them.
    if (field.kind != format::FieldKind::Category || !field.factors ||
        formats.precisions[i] != precision ||
        (!tables.insert(*field.factors).second && model.ffm_fields != 0) ||
        model.tables[*field.factors].cols != model.tables[*model.fields[0].factors].cols) {
      return false;
    }
  }
  if (!format::get_traits(precision).is_integer || (model.ffm_fields == 0 && !formats.fold))
    return false;
  return model.mlp.layers.empty() ||
         (is_relu_network(model.mlp) && precision == format::Precision::Int8 &&
          formats.mlp_precision == format::Precision::Int8);
}

bool does_padding_add_bytes(const model::FloatModel& model, format::Precision precision) {
  const uint32_t width = model.tables[*model.fields[0].factors].cols;
  return model.ffm_fields == 0 && format::compute_fixed_point_stride(precision, width) >
                                      format::compute_row_stride(precision, width);
}

// The formats if all rows had float scales, and were folded wherever that is possible.
TableFormats select_precisions(const model::FloatModel& model, const PackPlan& plan) {
  TableFormats formats;
  formats.precisions = resolve_field_precisions(model, plan);
  formats.mlp_precision = quantize::select_wider_precision(
      plan.mlp_precision.value_or(plan.precision), format::Precision::Int8);
  formats.compact = plan.compact_ids;
  formats.fold = can_fold(model);
  formats.row_widths = &plan.row_widths;
  return formats;
}

}  // namespace

bool is_relu_network(const model::Mlp& mlp) {
  return mlp.layers.size() > 1 &&
         std::all_of(mlp.layers.begin(), mlp.layers.end() - 1, [](const model::Layer& layer) {
           return layer.activation == format::Activation::Relu;
         });
}

std::optional<TableFormats> select_mixed_formats(const model::FloatModel& model,
                                                 const PackPlan& plan) {
  TableFormats formats = select_precisions(model, plan);
  // A narrow row has no level of 0 for an FFM's padding factors.
  if (!supports_fixed_point(model, formats) || formats.precisions[0] != format::Precision::Int8 ||
      model.recommender || model.tables[*model.fields[0].factors].cols > format::kMaxMixedWidth ||
      (model.ffm_fields != 0 && model::factor_count(model) % format::kFfmGroup != 0)) {
    return std::nullopt;
  }
  formats.fixed_point = quantize::plan_mixed_rows(model, plan.inputs);
  if (!formats.fixed_point) return std::nullopt;
  formats.calibration = plan.calibration;
  return formats;
}

TableFormats select_table_formats(const model::FloatModel& model, const PackPlan& plan) {
  TableFormats formats = select_precisions(model, plan);
  if (!plan.row_widths.empty()) {
    const std::optional<TableFormats> mixed = select_mixed_formats(model, plan);
    if (!mixed) fail("the plan has row_widths, but this model cannot have mixed-width tables");
    formats = *mixed;
  } else if (supports_fixed_point(model, formats) &&
             // A plan that compacts ids puts size before speed.
             !(plan.compact_ids && does_padding_add_bytes(model, formats.precisions[0]))) {
    formats.fixed_point = quantize::plan_fixed_point(model, formats.precisions[0], plan.inputs);
  }
  if (formats.fixed_point && plan.units) {
    formats.fixed_point->units = *plan.units;
    formats.fixed_point->max_multiplier =
        compute_multiplier_limit(formats.precisions[0], *plan.units, !plan.row_widths.empty());
  }
  // Inputs with real values make the weights alone a poor guide, and those have float scales.
  if (formats.fixed_point || (plan.calibration && plan.calibration->has_mean_gradients())) {
    formats.calibration =
        plan.calibration ? plan.calibration : std::make_shared<quantize::Calibration>(model);
  }
  // The float kernels of a uniform DeepFM read rows that are not folded.
  formats.fold &= model.mlp.layers.empty() || formats.fixed_point;
  return formats;
}

}  // namespace edgefm::serialize
