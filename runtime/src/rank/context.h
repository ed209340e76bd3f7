// A prepared context: the precomputed contribution of the context's entries to every candidate's
// score.
#pragma once

#include <cstdint>

#include "catalogue_layout.h"
#include "model/entries.h"
#include "model/model_state.h"
#include "rank/integer_query.h"

namespace edgefm::runtime {

// The terms of a partial row, before normalization and without the bias or the MLP.
struct PartialScore {
  float pairs;  // includes the linear term, unless the model is normalized
  float linear;
  float squares;
};

// No item of a group scores more than `offset` plus the weighted sum of the group's maxima.
struct BoundWeights {
  float offset;
  float weights[format::kGroupMaximumCount];

  // False if the catalogue has no bounds, or they do not hold for this context.
  EDGEFM_INLINE bool is_valid() const { return weights[format::kMaxOrthogonal] > 0; }
};

struct __attribute__((may_alias)) ContextHeader {
  static constexpr uint32_t kPrepared = 0x43'4D'46'45;  // "EFMC"

  uint32_t magic;
  uint32_t checksum;
  uint32_t file_size;
  uint32_t query_width;  // an FFM's query is zero past this
  PartialScore partial_score;
  QueryQuantization quantization;  // for an int8 catalogue
  uint32_t input_hash;             // of the row or user vector; tells one request from another
  uint32_t has_omitted_fields;     // the row had RowTag::kPartial
  BoundWeights bound_weights;
};

// The offsets of a context's arrays, in 32-bit words.
struct ContextLayout {
  // The sums of the context's vectors, by FM group. An FFM has a row for each field instead, laid
  // out so that a candidate's entry in that field needs one dot product with it.
  static constexpr uint32_t kSums = sizeof(ContextHeader) / 4;
  // The query vector for the catalogue: the sums, rearranged for an FFM, and as QueryQuads for
  // int8.
  uint32_t query = 0;
  uint32_t attributes = 0;  // each catalogue attribute's pair terms with the context
  uint32_t hidden = 0;      // the first layer before its activation
  uint32_t fields = 0;      // with per-field ids, a bit for each field that has an entry
  uint32_t size = 0;        // 0 if past the limit

  explicit ContextLayout(const ModelState& model);
};

// A context that has been checked against its model.
struct Context {
  const ContextHeader* header;
  const float* sums;
  const float* query;
  const float* attributes;
  const float* hidden;
  const uint32_t* fields;
};

edgefm_status open_context(const ModelState& model, const void* bytes, size_t size,
                           Context& context);

// Whether the context has an entry in `field`.
EDGEFM_INLINE bool context_has_field(const ModelState& model, const Context& context,
                                     uint32_t field) {
  return !model.global_ids && field < model.field_count &&
         (context.fields[field / 32] >> (field % 32) & 1U) != 0;
}

// The checks that scoring makes of a row, other than of its values. The row may be tagged.
edgefm_status check_partial_row(const ModelState& model, const edgefm_row& row);

// An empty row may lack `fields`, which the kernels would take for one entry in each field.
EDGEFM_INLINE edgefm_row ensure_fields_array(const edgefm_row& row) {
  static constexpr uint16_t kNoFields = 0;
  return {row.ids, row.values, row.count == 0 ? &kNoFields : row.fields, row.count};
}

// The number that a mean over an FFM's list divides by.
float compute_list_length(const ModelState& model, const edgefm_row& row, uint32_t field);

// Calls body(field number, table, stored row, weight) for each entry of an FM's or FFM's row that
// takes part in pairs. The weight includes the stored row's scale.
template <typename Body>
EDGEFM_INLINE void for_each_vector(const ModelState& model, const edgefm_row& row,
                                   const Body& body) {
  uint32_t measured = format::kNone;
  float length = 1;
  for (uint32_t i = 0; i < row.count; ++i) {
    const uint32_t index = get_entry_field(row, i);
    const format::Field* field = find_field_descriptor(model, index);
    const uint32_t id =
        field != nullptr ? resolve_non_padding_id(*field, row.ids[i]) : format::kNone;
    if (id == format::kNone || (model.is_ffm() && index >= model.ffm_fields)) continue;
    const uint8_t* stored = get_table_row(model, field->rows(), id);
    float weight = get_entry_value(row, i) * get_row_header(model, field->rows(), stored).scale;
    if (is_list(*field) && field->pooling() == format::Pooling::Mean) {
      if (measured != index) length = compute_list_length(model, row, index);
      measured = index;
      weight /= length;
    }
    body(index, field->rows(), stored, weight);
  }
}

}  // namespace edgefm::runtime
