#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "model/validate.h"

#include <algorithm>

#include "base/build_config.h"
#include "layer_layout.h"
#include "model/mixed_tables.h"
#include "model/scratch_layout.h"
#include "model/sections.h"
#include "table_rows.h"

namespace edgefm::runtime {
namespace {

using format::kNone;
using format::Precision;

constexpr uint32_t kMaxScratchFloats = 1U << 22U;

constexpr uint32_t kFloatParts = EDGEFM_PART_F32 | EDGEFM_PART_F16;
constexpr uint32_t kIntegerParts = EDGEFM_PART_INT8 | EDGEFM_PART_INT4;

// Checks for a disabled part are omitted, because a model that needs the part is rejected.
class Validator {
 public:
  Validator(ModelState& state, uint32_t weights_size) : state_(state), size_(weights_size) {}

  bool check_fields() {
    const format::Table& first = state_.fields[0].rows();
    state_.uniform = true;
    for (uint32_t i = 0; i < state_.field_count; ++i) {
      const format::Field& field = state_.fields[i];
      if (!check_field(field)) return false;
      const format::Table& rows = field.rows();
      state_.uniform &= rows.precision() == first.precision() && rows.folded() == first.folded() &&
                        rows.fixed_point() == first.fixed_point() && rows.id_map() == 0;
      // A model that the FM kernels do not support uses the pooled kernels.
      const bool interacts = field.fm_position() == 0 || rows.width() == 0;
      has_irregular_fields_ |= rows.width() != first.width() || (!state_.is_ffm() && !interacts);
      folded_ |= rows.folded();
    }
    return true;
  }

  bool classify_model() {
    const bool has_lists = (state_.parts & EDGEFM_PART_LISTS) != 0;
    if (state_.is_ffm()) {
      state_.family = KernelFamily::kFfm;
      state_.parts |= EDGEFM_PART_FFM;
      return !is_part_enabled(EDGEFM_PART_FFM) || check_ffm();
    }
    if (!state_.has_mlp() && !has_irregular_fields_ && !has_lists) {
      state_.family = KernelFamily::kFm;
      state_.parts |= EDGEFM_PART_FM;
      return true;
    }
    state_.family = KernelFamily::kPooled;
    state_.parts |= state_.has_mlp() ? EDGEFM_PART_MLP : EDGEFM_PART_LISTS;
    return !is_part_enabled(EDGEFM_PART_MLP | EDGEFM_PART_LISTS) || check_pooled();
  }

 private:
  bool is_in_bounds(uint32_t offset, uint64_t size, uint32_t alignment) const {
    return (offset & (alignment - 1)) == 0 && offset + size <= size_;
  }

  // Returns 0 if a lookup could read outside the map. Unsorted ids cannot cause that.
  uint32_t count_sparse_rows(uint32_t offset, uint32_t field_size) const {
    if (!is_in_bounds(offset, format::kSparseBucketStarts * sizeof(uint32_t), 4)) return 0;
    const auto* const map = state_.at<uint32_t>(offset);
    const uint32_t shift = map[format::kSparseShift];
    const uint32_t ids_index = map[format::kSparseIdsIndex];
    if (shift > 31 || (field_size - 1) >> shift > format::kMaxFileSize ||
        ids_index != format::kSparseBucketStarts + format::count_bucket_starts(field_size, shift) ||
        !is_in_bounds(offset, uint64_t{ids_index} * sizeof(uint32_t), 4)) {
      return 0;
    }
    uint32_t id_count = 0;
    for (uint32_t i = format::kSparseBucketStarts; i < ids_index; ++i) {
      if (map[i] < id_count) return 0;
      id_count = map[i];
    }
    return is_in_bounds(offset, (uint64_t{ids_index} + id_count) * sizeof(uint32_t), 4)
               ? id_count + 1
               : 0;
  }

  // Returns the number of rows that `table` stores, or 0 if its id map is invalid.
  uint32_t count_stored_rows(const format::Table& table, uint32_t ids) {
    if (table.id_map() == 0) return ids;
    state_.parts |= EDGEFM_PART_ID_MAPS;
    if (!is_part_enabled(EDGEFM_PART_ID_MAPS)) return 1;
    if (table.sparse()) return count_sparse_rows(table.id_map(), ids);
    const uint32_t words = (ids - 1) / format::kIdsPerMapWord + 1;
    if (!is_in_bounds(table.id_map(), uint64_t{words} * sizeof(format::IdMapWord), 4)) return 0;
    uint32_t rows = 1;
    for (uint32_t i = 0; i < words; ++i) {
      const format::IdMapWord& word = state_.at<format::IdMapWord>(table.id_map())[i];
      if (word.first_row != rows || rows > format::kMaxFileSize) return 0;
      rows += format::count_bits(word.has_row);
    }
    return rows;
  }

  bool check_table(const format::Table& table, uint32_t ids) {
    if (is_part_enabled(EDGEFM_PART_MIXED) && format::is_mixed(table)) {
      state_.parts |= EDGEFM_PART_MIXED | EDGEFM_PART_INT8;
      return validate_mixed_table(state_, table, count_stored_rows(table, ids));
    }
    const Precision precision = table.precision();
    const bool is_fixed_point = table.fixed_point();
    if (precision > Precision::MAX || table.width() > format::kMaxRowWidth ||
        (is_fixed_point && !format::get_traits(precision).is_integer) ||
        table.stride() != (is_fixed_point
                               ? format::compute_fixed_point_stride(precision, table.width())
                               : format::compute_row_stride(precision, table.width()))) {
      return false;
    }
    state_.parts |= get_part(precision);
    const uint32_t rows = count_stored_rows(table, ids);
    return rows != 0 && table.offset() >= format::kTableLeadingPadding &&
           is_in_bounds(table.offset(),
                        uint64_t{rows} * table.stride() + format::kTableTrailingPadding - 4,
                        is_fixed_point ? 4 : format::count_factor_bytes(precision, 1)) &&
           (!is_fixed_point ||
            format::get_fixed_point_units(state_.weights, table).max_entry_count != 0);
  }

  bool check_field(const format::Field& field) {
    if (field.size() == 0 || !check_table(field.rows(), field.size())) {
      return false;
    }
    for (const format::Table* table : {&field.linear(), &field.first_layer()}) {
      if (table->stride() != 0 && (table->folded() || !check_table(*table, field.size()))) {
        return false;
      }
    }
    if (field.kind() == format::FieldKind::List || field.linear().stride() != 0) {
      state_.parts |= EDGEFM_PART_LISTS;
    }
    const bool feeds_mlp = field.first_layer().stride() != 0 || field.mlp_position() != kNone;
    return field.kind() <= format::FieldKind::MAX && field.pooling() <= format::Pooling::MAX &&
           field.linear_pooling() <= format::Pooling::MAX &&
           (field.unknown_id() == kNone || field.unknown_id() < field.size()) &&
           is_in_bounds(field.uncounted_ids(), uint64_t{field.uncounted_count()} * 4, 4) &&
           (!feeds_mlp || state_.has_mlp());
  }

  bool check_ffm() {
    const uint32_t fields = state_.ffm_fields;
    const uint32_t k = state_.root->factor_count();
    const uint32_t precisions = state_.parts & (kFloatParts | kIntegerParts);
    const bool all_integer = (precisions & kFloatParts) == 0;
    if (has_irregular_fields_ || folded_ || state_.layer_count != 0 ||
        fields > format::kMaxFields || k == 0 || k > format::kMaxRowWidth ||
        (!all_integer && (precisions & (precisions - 1)) != 0) ||
        (state_.global_ids ? (state_.parts & EDGEFM_PART_LISTS) != 0
                           : fields != state_.field_count) ||
        state_.fields[0].rows().width() !=
            uint64_t{fields} * format::round_up(k, format::kFfmGroup)) {
      return false;
    }
    state_.scratch_size = state_.batch_scratch_size = FfmScratch(state_).size;
    return true;
  }

  bool check_integer_layer(const format::Layer& layer) const {
    const uint32_t width = format::padded(layer.outputs());
    if (layer.precision() != Precision::Int8 || layer.activation() != format::Activation::Relu ||
        !is_in_bounds(layer.units(),
                      4 * (format::kUnitA + 1) * width + sizeof(format::IntegerLayer), 16)) {
      return false;
    }
    const uint32_t live_count = format::get_integer_layer(state_.weights, layer).live_unit_count;
    return live_count % format::kBlock == 0 && live_count - 1 < width;
  }

  bool check_layers(uint32_t inputs) {
    for (uint32_t i = 0; i < state_.layer_count; ++i) {
      const format::Layer& layer = state_.layers[i];
      if (layer.inputs() != inputs || layer.outputs() == 0 ||
          std::max(inputs, layer.outputs()) > format::kMaxLayerWidth ||
          !is_byte_precision(layer.precision()) || layer.activation() > format::Activation::MAX) {
        return false;
      }
      const uint32_t width = format::padded(layer.outputs());
      const uint64_t weights_size =
          uint64_t{width} * format::count_factor_bytes(layer.precision(), format::padded(inputs));
      const uint64_t units_size =
          uint64_t{width} * 4 * format::count_unit_arrays(layer.activation());
      if (!is_in_bounds(layer.weights(), weights_size, 16) ||
          !is_in_bounds(layer.units(), units_size, 16)) {
        return false;
      }
      if (state_.fields->rows().fixed_point() && !check_integer_layer(layer)) return false;
      state_.parts |= get_part(layer.precision());
      if (layer.activation() > format::Activation::Leaky) state_.parts |= EDGEFM_PART_ACTIVATIONS;
      // The quantized copy of a layer's input is as long as `input`, whichever vector holds it.
      // The first layer's integer products go to `input` too.
      if (i % 2 == 0) state_.hidden_width = std::max(state_.hidden_width, width);
      if (i == 0 || i % 2 == 1 || i + 1 < state_.layer_count) {
        state_.input_width = std::max(state_.input_width, width);
      }
      inputs = layer.outputs();
    }
    return is_in_bounds(state_.head, uint64_t{format::padded(inputs)} * 4, 16);
  }

  bool check_pooled() {
    uint32_t inputs = 0;
    for (uint32_t i = 0; i < state_.field_count; ++i) {
      const format::Field& field = state_.fields[i];
      const uint32_t width = format::padded(field.rows().width());
      if (const uint32_t position = field.fm_position(); position != kNone) {
        if (position % format::kBlock != 0 || position > kMaxScratchFloats) return false;
        state_.sums_width = std::max(state_.sums_width, position + width);
      }
      if (field.mlp_position() != kNone) {
        if (field.mlp_position() != inputs || inputs > format::kMaxLayerWidth) return false;
        // A field writes whole vectors, and so may write past its own range of the input.
        state_.input_width = std::max(state_.input_width, format::padded(inputs + width));
        inputs += field.rows().width();
      }
      if (field.first_layer().stride() != 0 &&
          (field.first_layer().width() != state_.layers[0].outputs() ||
           field.kind() == format::FieldKind::List)) {
        return false;
      }
    }
    // The integer MLP lists each field's table rows in `input`.
    if (state_.has_mlp())
      state_.input_width = std::max(state_.input_width, format::padded(4 * state_.field_count));
    if ((folded_ && (state_.parts & EDGEFM_PART_LISTS) != 0) || state_.global_ids ||
        (is_part_enabled(EDGEFM_PART_MLP) && state_.has_mlp() && !check_layers(inputs))) {
      return false;
    }
    const PooledScratch scratch(state_);
    state_.scratch_size = scratch.compute_size(1);
    state_.batch_scratch_size =
        scratch.compute_size(state_.has_mlp() ? PooledScratch::kBatchRows : 1);
    return true;
  }

  ModelState& state_;
  uint32_t size_;
  bool has_irregular_fields_ = false;
  bool folded_ = false;
};

bool read_root(const format::Model& root, ModelState& state) {
  state.root = &root;
  state.weights = root.weights()->data();
  state.fields = reinterpret_cast<const format::Field*>(root.fields()->Data());
  state.field_count = root.fields()->size();
  if (const auto* layers = root.layers()) {
    state.layers = reinterpret_cast<const format::Layer*>(layers->Data());
    state.layer_count = layers->size();
  }
  state.head = root.head();
  state.ffm_fields = root.ffm_fields();
  state.kind = state.ffm_fields != 0      ? ModelKind::kFfm
               : state.layer_count != 0   ? ModelKind::kDeepFm
               : root.factor_count() != 0 ? ModelKind::kFm
                                          : ModelKind::kLinear;
  state.bias = root.bias();
  state.clamp_low = root.clamp_low();
  state.clamp_high = root.clamp_high();
  state.link = root.link();
  state.is_unclamped_logistic =
      state.link == format::Link::Logistic && state.clamp_low <= 0 && state.clamp_high >= 1;
  state.linear_norm_power = root.linear_norm_power();
  state.pair_norm_power = root.pair_norm_power();
  state.global_ids = root.id_space() == format::IdSpace::Global;
  state.positional_field_count = state.global_ids ? state.ffm_fields : state.field_count;

  const auto* names = root.field_names();
  const bool fields_fit_ids =
      state.global_ids
          ? state.field_count == 1
          : names != nullptr && names->size() == state.field_count && !state.is_normalized();
  return fields_fit_ids && is_aligned(state.weights) && state.field_count != 0 &&
         state.field_count <= format::kMaxFields && state.layer_count <= format::kMaxLayers &&
         root.id_space() <= format::IdSpace::MAX && root.task() <= format::Task::MAX &&
         state.link <= format::Link::MAX && state.clamp_low <= state.clamp_high &&
         std::max(state.linear_norm_power, state.pair_norm_power) <= format::kMaxNormPower;
}

bool check_sections(const format::Model& root, uint32_t& parts) {
  if (root.encoders() != nullptr) {
    parts |= EDGEFM_PART_ENCODERS;
    if constexpr (is_part_enabled(EDGEFM_PART_ENCODERS)) {
      if (!validate_encoders(root, parts)) return false;
    }
  }
  if (root.recommender() != nullptr) {
    parts |= EDGEFM_PART_RECOMMENDER;
    if constexpr (is_part_enabled(EDGEFM_PART_RECOMMENDER)) {
      if (!validate_recommender(root)) return false;
    }
  }
  if (root.catalogue() != nullptr) {
    parts |= EDGEFM_PART_CATALOGUE;
    if constexpr (is_part_enabled(EDGEFM_PART_CATALOGUE)) {
      if (!validate_catalogue(root, parts)) return false;
    }
  }
  return root.deployment() == nullptr || validate_deployment(root);
}

}  // namespace

edgefm_status validate_model(const format::Model& root, ModelState& state) {
  // Without the part, the stride of a mixed-width table would be reported as malformed.
  constexpr auto kMixedFeature = static_cast<uint32_t>(format::Feature::MixedWidthRows);
  if (!is_part_enabled(EDGEFM_PART_MIXED) &&
      (state.header().required_features() & kMixedFeature) != 0)
    return EDGEFM_ERROR_NEEDS_MIXED;
  Validator validator(state, root.weights()->size());
  if (!read_root(root, state) || !validator.check_fields() || !validator.classify_model()) {
    return EDGEFM_ERROR_MALFORMED;
  }
  if (is_part_enabled(EDGEFM_PART_MIXED) && (state.parts & EDGEFM_PART_MIXED) != 0 &&
      !validate_mixed_model(state)) {
    return EDGEFM_ERROR_MALFORMED;
  }
  // The sections' checks may rely on everything else having been checked.
  if ((state.parts & ~kEnabledParts) == 0 && !check_sections(root, state.parts)) {
    return EDGEFM_ERROR_MALFORMED;
  }
  const uint32_t absent = state.parts & ~kEnabledParts;
  if constexpr (is_part_enabled(EDGEFM_PART_CATALOGUE) && is_part_enabled(EDGEFM_PART_MLP)) {
    if (absent == 0 && root.catalogue() != nullptr) reserve_shortlist_scratch(state);
  }
  return absent == 0 ? EDGEFM_OK : EDGEFM_ERROR_NEEDS_FM + __builtin_ctz(absent);
}

}  // namespace edgefm::runtime
