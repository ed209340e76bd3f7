#include "serialize/pack_fields.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "quantize/quantize_layer.h"

namespace edgefm::serialize {
namespace {

TableSource make_linear_source(const model::FloatModel& model, const TableFormats& formats,
                               uint32_t index) {
  const model::Field& field = model.fields[index];
  TableSource source;
  source.field = &field;
  source.linear = field.linear ? &model.tables[*field.linear] : nullptr;
  source.precision = formats.precisions[index];
  source.compact = formats.compact;
  return source;
}

// Packs each table once, however many fields use it.
class TablePacker {
 public:
  TablePacker(const model::FloatModel& model, const TableFormats& formats, WeightsLayout& layout)
      : model_(model), formats_(formats), layout_(layout) {}

  // A field's `rows` and `linear`.
  std::pair<format::Table, format::Table> pack(uint32_t index) {
    const model::Field& field = model_.fields[index];
    const TableSource source = make_linear_source(model_, formats_, index);
    if (!field.factors) return {pack_linear(field, source), {}};

    auto shared = with_factors_.find(*field.factors);
    if (shared == with_factors_.end()) {
      const Packed packed{pack_table(make_factor_source(model_, formats_, index), layout_),
                          field.linear};
      shared = with_factors_.emplace(*field.factors, packed).first;
    }
    const auto& [rows, linear] = shared->second;
    return {rows, linear == field.linear ? format::Table() : pack_linear(field, source)};
  }

 private:
  struct Packed {
    format::Table rows;
    std::optional<uint32_t> linear;
  };

  format::Table pack_linear(const model::Field& field, const TableSource& source) {
    if (!field.linear) return pack_table(source, layout_);
    const auto [packed, is_new] = linear_only_.try_emplace(*field.linear);
    if (is_new) packed->second = pack_table(source, layout_);
    return packed->second;
  }

  const model::FloatModel& model_;
  const TableFormats& formats_;
  WeightsLayout& layout_;
  std::map<uint32_t, Packed> with_factors_;
  std::map<uint32_t, format::Table> linear_only_;
};

}  // namespace

TableSource make_factor_source(const model::FloatModel& model, const TableFormats& formats,
                               uint32_t index) {
  TableSource source = make_linear_source(model, formats, index);
  source.table_index = *model.fields[index].factors;
  source.factors = &model.tables[source.table_index];
  source.ffm_fields = model.ffm_fields;
  source.factor_scale = std::sqrt(model.pair_scale);
  source.fold = formats.fold && source.precision != format::Precision::F32;
  source.fixed_point = formats.fixed_point;
  if (source.fixed_point && model.ffm_fields != 0 && model.id_space == format::IdSpace::PerField)
    source.zeroed_ffm_field = index;
  if (format::get_traits(source.precision).is_integer)
    source.calibration = formats.calibration.get();
  if (const auto widths = formats.row_widths->find(source.table_index);
      widths != formats.row_widths->end()) {
    source.row_widths = &widths->second;
  }
  return source;
}

std::vector<format::Field> pack_fields(const model::FloatModel& model, const TableFormats& formats,
                                       const quantize::LoweredMlp& mlp, WeightsLayout& layout) {
  TablePacker tables(model, formats, layout);
  const std::optional<quantize::ErrorFeedback> table_feedback =
      mlp.sampled_outputs.empty() || !formats.fixed_point ? std::nullopt
                                                          : quantize::make_table_feedback(mlp);
  std::map<uint32_t, uint32_t> group_positions;
  uint32_t sums_width = 0;
  uint32_t input_width = 0;
  std::vector<format::Field> packed;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const model::Field& field = model.fields[index];
    const auto [rows, linear] = tables.pack(index);

    format::Table first_layer;
    if (const auto table = mlp.first_layer_tables.find(index);
        table != mlp.first_layer_tables.end()) {
      const bool is_dense = field.kind == format::FieldKind::Dense;
      TableSource source{&field, &table->second, nullptr,
                         is_dense ? format::Precision::F32 : formats.mlp_precision};
      if (formats.fixed_point)
        source.fixed_point = quantize::FixedPointPlan{formats.fixed_point->units, INT16_MAX};
      source.feedback = table_feedback;
      first_layer = pack_table(source, layout);
    }
    uint32_t fm_position = format::kNone;
    if (field.fm_group && field.factors && model.ffm_fields == 0) {
      const auto [position, is_new] = group_positions.try_emplace(*field.fm_group, sums_width);
      if (is_new) sums_width += format::padded(rows.width());
      fm_position = position->second;
    }
    uint32_t mlp_position = format::kNone;
    if (std::binary_search(mlp.inputs.begin(), mlp.inputs.end(), index)) {
      mlp_position = std::exchange(input_width, input_width + rows.width());
    }
    const auto uncounted = static_cast<uint32_t>(field.uncounted_ids.size());
    packed.emplace_back(field.size, rows, linear, first_layer, fm_position, mlp_position,
                        field.unknown_id.value_or(format::kNone),
                        field.padding_id.value_or(format::kNone),
                        uncounted != 0 ? layout.add(field.uncounted_ids, 4) : 0, uncounted,
                        field.kind, field.pooling, field.linear_pooling, field.softmax_values);
  }
  return packed;
}

}  // namespace edgefm::serialize
