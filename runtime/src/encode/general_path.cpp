// Converts a field's values to entries, under its rules for lists and for unknown and missing
// values.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "edgefm/encode.h"
#include "encode/field_encoder.h"
#include "encode/general_path.h"
#include "encode/lookup.h"
#include "encode/omitted_fields.h"
#include "encode/skipped_fields.h"
#include "model/entries.h"

namespace edgefm::runtime {
namespace {

using format::EncoderKind;
using format::kNone;
using format::Rule;

// Writes after the caller's last entry. The new entries take effect only at commit().
class Appender {
 public:
  Appender(edgefm_entries& entries, uint32_t field)
      : entries_(&entries),
        count_(entries.count),
        limit_(get_entry_limit(entries)),
        field_(static_cast<uint16_t>(field)) {}

  edgefm_status append(uint32_t id, float value) {
    if (count_ >= limit_) return EDGEFM_ERROR_BUFFER_TOO_SMALL;
    entries_->ids[count_] = id;
    entries_->values[count_] = value;
    entries_->fields[count_++] = field_;
    return EDGEFM_OK;
  }
  void count_unknown() { ++unknown_; }
  void count_missing() { ++missing_; }

  void commit() const {
    entries_->count = count_;
    entries_->unknown_count += unknown_;
    entries_->missing_count += missing_;
    uint16_t& field_end = entries_->private_state.field_end;
    field_end = std::max<uint16_t>(field_end, field_ + 1);
  }

 private:
  edgefm_entries* entries_;
  uint32_t count_;
  uint32_t limit_;
  uint32_t unknown_ = 0;
  uint32_t missing_ = 0;
  uint16_t field_;
};

edgefm_status encode_column(const FieldEncoder& encoder, uint32_t column, const edgefm_value& value,
                            Appender& out) {
  float encoded = 0;
  edgefm_status status = encode_dense_value(encoder, column, value, encoded);
  if (status == EDGEFM_ERROR_MISSING_VALUE && encoder.on_missing() != Rule::Refuse) {
    out.count_missing();
    if (encoder.on_missing() == Rule::Skip) return EDGEFM_OK;
    const edgefm_value substitute = edgefm_number(EncoderNumbers(
        encoder.data,
        *encoder.encoder)[format::compute_dense_index(column, format::kDenseDefault)]);
    // The default is NaN for a column that has none.
    if (encode_dense_value(encoder, column, substitute, encoded) != EDGEFM_OK) {
      return EDGEFM_ERROR_NOT_FINITE;
    }
    status = EDGEFM_OK;
  }
  return status == EDGEFM_OK ? out.append(column, encoded) : status;
}

edgefm_status encode_dense(const FieldEncoder& encoder, const edgefm_value* values, size_t count,
                           Appender& out) {
  const uint32_t columns = encoder.field->size();
  double ignored = 0;
  if (count != columns &&
      (count != 1 || convert_to_number(values[0], ignored) != EDGEFM_ERROR_MISSING_VALUE)) {
    return EDGEFM_ERROR_INVALID_ARGUMENT;
  }
  edgefm_status status = EDGEFM_OK;
  for (uint32_t column = 0; column < columns && status == EDGEFM_OK; ++column) {
    status = encode_column(encoder, column, values[count == 1 ? 0 : column], out);
  }
  return status;
}

// An out-of-range id is treated as in scoring, unless the encoder's rule is Refuse.
Rule get_unknown_rule(const FieldEncoder& encoder, const edgefm_value& value) {
  const Rule rule = encoder.has_encoder() ? encoder.encoder->on_unknown() : Rule::Skip;
  const bool is_id = encoder.kind() == EncoderKind::None || value.type == EDGEFM_VALUE_ENCODED;
  return is_id && rule == Rule::Skip ? Rule::Substitute : rule;
}

edgefm_status encode_item(const FieldEncoder& encoder, const edgefm_value& value, float weight,
                          bool refuse_unknown, Appender& out) {
  uint32_t id = kNone;
  const edgefm_status status = encode_id(encoder, value, id);
  if (status == EDGEFM_ERROR_UNKNOWN_VALUE) {
    const Rule rule = get_unknown_rule(encoder, value);
    if (rule == Rule::Refuse || refuse_unknown) return status;
    out.count_unknown();
    id = rule == Rule::Substitute ? encoder.field->unknown_id() : kNone;
  } else if (status == EDGEFM_ERROR_MISSING_VALUE && encoder.on_missing() != Rule::Refuse) {
    out.count_missing();
    id = encoder.on_missing() == Rule::Substitute ? encoder.encoder->missing_id() : kNone;
  } else if (status != EDGEFM_OK) {
    return status;
  }
  if (id == kNone || encoder.is_padding(id)) return EDGEFM_OK;
  if (!is_finite(weight)) return EDGEFM_ERROR_NOT_FINITE;
  return out.append(id, weight);
}

edgefm_status encode_items(const FieldEncoder& encoder, const edgefm_value* values,
                           const float* weights, size_t count, bool refuse_unknown, Appender& out) {
  const uint32_t limit = encoder.max_length();
  const size_t kept = limit != 0 && count > limit ? limit : count;
  const size_t first = kept < count && encoder.encoder->keep_last() ? count - kept : 0;
  edgefm_status status = EDGEFM_OK;
  for (size_t i = first; i < first + kept && status == EDGEFM_OK; ++i) {
    status = encode_item(encoder, values[i], weights != nullptr ? weights[i] : 1.0F, refuse_unknown,
                         out);
  }
  for (size_t i = kept; i < limit && encoder.encoder->fill_id() != kNone && status == EDGEFM_OK;
       ++i) {
    status = out.append(encoder.encoder->fill_id(), 1.0F);
  }
  return status;
}

// Weights all of the field's entries, so that a history may be encoded item by item.
void apply_history_rule(const FieldEncoder& encoder, uint32_t field, edgefm_entries& entries) {
  const format::HistoryRule* const rule = encoder.root->encoders()->history();
  if (rule == nullptr || rule->field() != field) return;
  format::assign_history_weights(*rule, entries.fields, std::min(entries.count, entries.capacity),
                                 entries.values);
}

edgefm_status append_field(const FieldEncoder& encoder, uint32_t field, const edgefm_value* values,
                           const float* weights, size_t count, bool refuse_unknown,
                           edgefm_entries& entries) {
  if (!has_arrays(entries) && entries.capacity != 0) return EDGEFM_ERROR_NULL_ARGUMENT;
  Appender out(entries, field);
  edgefm_status status = EDGEFM_ERROR_INVALID_ARGUMENT;
  if (!encoder.is_dense()) {
    status = encode_items(encoder, values, weights, count, refuse_unknown, out);
  } else if (weights == nullptr) {
    status = encode_dense(encoder, values, count, out);
  }
  if (status != EDGEFM_OK) return status;
  out.commit();
  if (EDGEFM_UNLIKELY(encoder.max_length() != 0) && weights == nullptr) {
    apply_history_rule(encoder, field, entries);
  }
  return EDGEFM_OK;
}

// Whether the field has entries already, and cannot take `count` more values.
bool is_duplicate(const FieldEncoder& encoder, uint32_t field, size_t count,
                  const edgefm_entries& entries) {
  const uint16_t* const fields = entries.fields;
  const size_t entry_count =
      fields != nullptr
          ? std::count(fields, fields + std::min(entries.count, entries.capacity), field)
          : 0;
  if (entry_count == 0) return false;
  if (encoder.field->kind() != format::FieldKind::List) return true;
  return encoder.max_length() != 0 &&
         (encoder.encoder->fill_id() != kNone || entry_count + count > encoder.max_length());
}

edgefm_status encode_field(const edgefm_model* model, uint32_t field, const edgefm_value* values,
                           const float* weights, size_t count, edgefm_entries& entries) {
  FieldEncoder encoder{};
  if (const edgefm_status status = find_encoder(model, field, encoder)) return status;
  if (values == nullptr && count != 0) return EDGEFM_ERROR_NULL_ARGUMENT;
  const ModelState& state = get_state(model);
  bind_entries(state, entries);
  if (EDGEFM_UNLIKELY(count != 1) && encoder.field->kind() == format::FieldKind::Category) {
    return count == 0 ? EDGEFM_OK : EDGEFM_ERROR_DUPLICATE_FIELD;
  }
  // Fields in ascending order need no search.
  if (EDGEFM_UNLIKELY(field < entries.private_state.field_end) &&
      is_duplicate(encoder, field, count, entries)) {
    return EDGEFM_ERROR_DUPLICATE_FIELD;
  }
  if (EDGEFM_UNLIKELY(entries.private_state.skipped_count != 0)) {
    remove_skipped_field(entries, field);
  }
  const uint32_t first = entries.count;
  const edgefm_status status =
      append_field(encoder, field, values, weights, count, state.refuse_unknown, entries);
  if (EDGEFM_UNLIKELY(entries.count == first) && status == EDGEFM_OK && is_required(encoder)) {
    push_skipped_field(entries, field);
  }
  return status;
}

}  // namespace

edgefm_status encode_with_rules(const edgefm_model* model, uint32_t field,
                                const edgefm_value* values, const float* weights, size_t count,
                                edgefm_entries* entries) {
  if (entries == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  const edgefm_status status = encode_field(model, field, values, weights, count, *entries);
  if (entries->status == EDGEFM_OK) entries->status = status;
  return status;
}

edgefm_status append_omitted_field(const FieldEncoder& encoder, uint32_t field,
                                   edgefm_entries& entries) {
  const edgefm_value missing = edgefm_missing();
  const bool is_empty_list =
      encoder.field->kind() == format::FieldKind::List && encoder.on_missing() == Rule::Refuse;
  return append_field(encoder, field, &missing, nullptr, is_empty_list ? 0 : 1, false, entries);
}

}  // namespace edgefm::runtime
