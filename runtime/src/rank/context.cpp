#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include <algorithm>

#include "base/float_arrays.h"
#include "kernels/ranking/ranking_kernel_table.h"
#include "rank/bound_weights.h"
#include "rank/context.h"
#include "rank/request_hash.h"
#include "recommender/recommender_view.h"

namespace edgefm::runtime {
namespace {

using format::kFfmGroup;

bool is_ffm(const ModelState& model) {
  return is_part_enabled(EDGEFM_PART_FFM) && model.family == KernelFamily::kFfm;
}

uint32_t count_attributes(const format::Catalogue& catalogue) {
  const format::Entries* attributes =
      is_part_enabled(EDGEFM_PART_FFM) ? catalogue.attributes() : nullptr;
  return attributes != nullptr ? attributes->ends()->size() : 0;
}

// A power of two, so that a retrained model with a few more attributes seldom needs more memory.
uint32_t compute_attribute_capacity(uint32_t count) {
  uint32_t capacity = count == 0 ? 0 : format::kBlock;
  while (capacity < count) capacity *= 2;
  return capacity;
}

edgefm_status check_buffer_size(const ContextLayout& layout, const void* bytes, size_t size) {
  if (bytes == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (layout.size == 0 || size / 4 < layout.size) return EDGEFM_ERROR_BUFFER_TOO_SMALL;
  return is_aligned(bytes) ? EDGEFM_OK : EDGEFM_ERROR_MISALIGNED;
}

Context view_context(const ContextLayout& layout, const float* words) {
  return {reinterpret_cast<const ContextHeader*>(words),
          words + ContextLayout::kSums,
          words + layout.query,
          words + layout.attributes,
          words + layout.hidden,
          reinterpret_cast<const uint32_t*>(words + layout.fields)};
}

// The bytes of a context, while it is being prepared.
class ContextWriter {
 public:
  ContextWriter(const ModelState& model, void* bytes)
      : model_(model), layout_(model), words_(static_cast<float*>(bytes)) {}

  // Invalidates the context until finalize() succeeds.
  edgefm_status clear(size_t size) const {
    if (const edgefm_status status = check_buffer_size(layout_, words_, size)) return status;
    zero_floats(words_, layout_.size);
    return EDGEFM_OK;
  }

  ContextHeader& header() const { return *reinterpret_cast<ContextHeader*>(words_); }
  float* sums() const { return words_ + ContextLayout::kSums; }

  void mark_field(uint32_t field) const {
    if (model_.global_ids || field >= model_.field_count) return;
    reinterpret_cast<uint32_t*>(words_ + layout_.fields)[field / 32] |= 1U << (field % 32);
  }

  edgefm_status add_row(const edgefm_row& row, void* scratch) const {
    for (uint32_t i = 0; !model_.global_ids && i < row.count; ++i)
      mark_field(get_entry_field(row, i));
    header().input_hash = hash_row(row);
    if (is_part_enabled(EDGEFM_PART_MLP | EDGEFM_PART_LISTS) &&
        model_.family == KernelFamily::kPooled) {
      header().partial_score.pairs = get_ranking_kernels(model_).look_up_context_embeddings(
          model_, row, scratch, sums(), words_ + layout_.hidden);
      return EDGEFM_OK;
    }
    return get_ranking_kernels(model_).prepare_sparse_context(model_, row, scratch, sums(),
                                                              header().partial_score);
  }

  // Returns false if any value is not finite.
  bool finalize() const {
    if (!are_all_finite(sums(), layout_.query - ContextLayout::kSums) ||
        (model_.has_mlp() &&
         !are_all_finite(words_ + layout_.hidden, layout_.fields - layout_.hidden)) ||
        !is_finite(header().partial_score.pairs)) {
      return false;
    }
    if (const format::Catalogue* catalogue = find_catalogue(model_)) write_query(*catalogue);
    header().magic = ContextHeader::kPrepared;
    header().checksum = model_.header().checksum();
    header().file_size = model_.header().file_size();
    return true;
  }

 private:
  void write_query(const format::Catalogue& catalogue) const {
    float* const query = words_ + layout_.query;
    uint32_t width = catalogue.width();
    if (is_ffm(model_)) {
      width = gather_ffm_query(catalogue, query);
      compute_attribute_interactions(catalogue);
    } else {
      copy_floats(sums(), width, query);
    }
    header().query_width = width;
    const bool is_int8 = is_part_enabled(EDGEFM_PART_INT8) &&
                         format::Precision{catalogue.precision()} == format::Precision::Int8;
    const float scale = is_int8 ? compute_query_scale(query, count_query_quads(width)) : 0;
    if (const format::ScoreBounds* bounds = catalogue.bounds()) {
      header().bound_weights =
          compute_bound_weights(model_, *bounds, view_context(layout_, words_), scale);
    }
    if (is_int8) header().quantization = quantize_query(query, count_query_quads(width), scale);
  }

  void compute_attribute_interactions(const format::Catalogue& catalogue) const {
    const auto compute_cross_pairs = get_ranking_kernels(model_).compute_cross_pairs;
    for (uint32_t i = 0, count = count_attributes(catalogue); i < count; ++i)
      words_[layout_.attributes + i] =
          compute_cross_pairs(model_, sums(), get_stored_row(*catalogue.attributes(), i));
  }

  // Returns the width without the zeros at the end, which a scan then never loads.
  uint32_t gather_ffm_query(const format::Catalogue& catalogue, float* query) const {
    const uint32_t row_width = model_.fields->rows().width();
    uint32_t width = 0;
    format::for_each_ffm_part(model_.ffm_fields, *catalogue.fields(), *catalogue.vector_fields(),
                              model_.global_ids, [&](uint32_t own_field, uint32_t item_field) {
                                for (uint32_t d = kFfmGroup * own_field; d < row_width;
                                     d += kFfmGroup * model_.ffm_fields) {
                                  copy_floats(sums() + size_t{item_field} * row_width + d,
                                              kFfmGroup, query + width);
                                  width += kFfmGroup;
                                }
                              });
    while (width != 0 && query[width - 1] == 0) --width;
    return width;
  }

  const ModelState& model_;
  ContextLayout layout_;
  float* words_;
};

}  // namespace

ContextLayout::ContextLayout(const ModelState& model) {
  const uint32_t width = model.fields->rows().width();
  uint64_t end =
      kSums + (model.family == KernelFamily::kFm ? format::padded(width) : model.sums_width);
  // A block more, as a vector may be loaded from the last floats of the last row.
  if (is_ffm(model)) end = kSums + uint64_t{model.ffm_fields} * width + format::kBlock;
  query = static_cast<uint32_t>(end);
  if (const format::Catalogue* catalogue = find_catalogue(model)) {
    end += format::round_up(catalogue->width(), format::kItemQuad);
    attributes = static_cast<uint32_t>(end);
    end += compute_attribute_capacity(count_attributes(*catalogue));
  }
  if (end > format::kMaxContextFloats) return;
  hidden = static_cast<uint32_t>(end);
  fields = hidden + (model.has_mlp() ? format::padded(model.layers->outputs()) : 0);
  size = format::round_up(fields + EDGEFM_MASK_WORDS(model.field_count), EDGEFM_ALIGNMENT / 4);
}

edgefm_status open_context(const ModelState& model, const void* bytes, size_t size,
                           Context& context) {
  const ContextLayout layout(model);
  const auto* const header = static_cast<const ContextHeader*>(bytes);
  // Reports EDGEFM_ERROR_OTHER_MODEL in preference to a size mismatch.
  if (header != nullptr && is_aligned(bytes) && size >= sizeof(ContextHeader)) {
    if (header->magic != ContextHeader::kPrepared) return EDGEFM_ERROR_BAD_STATE;
    if (header->checksum != model.header().checksum() ||
        header->file_size != model.header().file_size()) {
      return EDGEFM_ERROR_OTHER_MODEL;
    }
  }
  if (const edgefm_status status = check_buffer_size(layout, bytes, size)) return status;
  const format::Catalogue* catalogue = find_catalogue(model);
  if (catalogue != nullptr && header->query_width > catalogue->width()) {
    return EDGEFM_ERROR_BAD_STATE;
  }
  context = view_context(layout, static_cast<const float*>(bytes));
  return EDGEFM_OK;
}

edgefm_status check_partial_row(const ModelState& model, const edgefm_row& row) {
  if (get_tag(row) == RowTag::kFailed) return get_tag_status(row);
  if (row.count == 0) return EDGEFM_OK;
  edgefm_status status = check_row(model, replace_tag(row, RowTag::kNone));
  uint32_t unknown = 0;
  if (status == EDGEFM_OK && model.refuse_unknown) {
    status = edgefm_count_unknown(reinterpret_cast<const edgefm_model*>(&model), &row, &unknown);
  }
  if (unknown != 0) return EDGEFM_ERROR_UNKNOWN_ID;
  return status;
}

float compute_list_length(const ModelState& model, const edgefm_row& row, uint32_t field) {
  uint32_t counted = 0;
  for (uint32_t i = 0; i < row.count; ++i) {
    if (get_entry_field(row, i) != field) continue;
    const uint32_t id = resolve_non_padding_id(model.fields[field], row.ids[i]);
    counted += id != format::kNone && is_counted(model, model.fields[field], id) ? 1 : 0;
  }
  return static_cast<float>(std::max<uint32_t>(counted, 1));
}

}  // namespace edgefm::runtime

using namespace edgefm::runtime;

size_t edgefm_context_size(const edgefm_model* model) {
  return check_open(model) == EDGEFM_OK ? size_t{4} * ContextLayout(get_state(model)).size : 0;
}

edgefm_status edgefm_prepare(const edgefm_model* model, const edgefm_row* row, void* scratch,
                             size_t scratch_size, void* context, size_t context_size) {
  if (const edgefm_status status = check_open(model)) return status;
  const ModelState& state = get_state(model);
  const ContextWriter writer(state, context);
  edgefm_status status = writer.clear(context_size);
  if (status == EDGEFM_OK && row == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (status == EDGEFM_OK) status = check_scratch(scratch, scratch_size, state.scratch_size);
  if (status == EDGEFM_OK) status = check_partial_row(state, *row);
  if (status != EDGEFM_OK) return status;
  writer.header().has_omitted_fields = get_tag(*row) == RowTag::kPartial ? 1 : 0;
  const edgefm_row untagged = ensure_fields_array(replace_tag(*row, RowTag::kNone));
  status = writer.add_row(untagged, scratch);
  if (status != EDGEFM_OK) return status;
  if (!writer.finalize()) return diagnose_row(untagged);
  return EDGEFM_OK;
}

edgefm_status edgefm_prepare_new_user(const edgefm_model* model, const float* user,
                                      size_t user_size, void* context, size_t context_size) {
  RecommenderView view;
  if (const edgefm_status status = view.open(model)) return status;
  const ContextWriter writer(view.model(), context);
  if (const edgefm_status status = writer.clear(context_size)) return status;
  if (const edgefm_status status = view.check_vector(user, user_size)) return status;
  if (view.model().family != KernelFamily::kFm) return EDGEFM_ERROR_NOT_IN_MODEL;
  writer.mark_field(EDGEFM_USER);
  copy_floats(user, view.factor_count(), writer.sums());
  writer.header().partial_score.pairs = user[view.factor_count()];
  writer.header().input_hash = hash_array(user, view.factor_count() + 1, 1);
  return writer.finalize() ? EDGEFM_OK : EDGEFM_ERROR_NOT_FINITE;
}
