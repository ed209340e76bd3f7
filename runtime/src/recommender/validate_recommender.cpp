#include "model/sections.h"
#include "recommender_layout.h"

namespace edgefm::runtime {
namespace {

// An FM whose score is the two rows' biases plus their dot product.
bool has_rating_shape(const format::Model& model, uint32_t factor_count) {
  if (model.id_space() != format::IdSpace::PerField || model.fields()->size() != 2 ||
      model.ffm_fields() != 0 || model.link() != format::Link::Identity ||
      (model.layers() != nullptr && model.layers()->size() != 0)) {
    return false;
  }
  for (const format::Field* field : *model.fields()) {
    if (field->kind() != format::FieldKind::Category || field->rows().stride() == 0 ||
        field->rows().width() != factor_count || field->linear().stride() != 0 ||
        field->fm_position() != 0) {
      return false;
    }
  }
  return true;
}

bool validate_trait_lists(const format::RecommenderSide& side, uint32_t id_count) {
  if (side.held_ends()->size() != id_count) return false;
  uint32_t previous = 0;
  for (const uint32_t end : *side.held_ends()) {
    if (end < previous || end > side.held()->size()) return false;
    for (uint32_t i = previous; i < end; ++i) {
      const uint32_t trait = side.held()->Get(i);
      if (trait >= side.traits()->size()) return false;
      if (i != previous && trait <= side.held()->Get(i - 1)) return false;
    }
    previous = end;
  }
  return true;
}

bool validate_side(const format::RecommenderSide& side, const format::Field& field,
                   uint32_t text_size) {
  if (side.traits()->size() > format::kMaxTraits ||
      side.precision() > static_cast<uint8_t>(format::Precision::MAX)) {
    return false;
  }
  for (const format::Trait* trait : *side.traits()) {
    if (trait->attribute() >= text_size || trait->value() >= text_size) return false;
  }
  uint64_t rows = side.traits()->size();
  if (side.held_ends() != nullptr) {
    if (!validate_trait_lists(side, field.size())) return false;
    rows += field.size();
  }
  const uint32_t stride = format::compute_row_stride(
      static_cast<format::Precision>(side.precision()), field.rows().width());
  return side.vectors()->size() == format::kSideVectorsPadding + rows * stride;
}

}  // namespace

bool validate_recommender(const format::Model& model) {
  const format::Recommender& section = *model.recommender();
  const uint32_t size = section.prior()->size();
  return size >= 2 && size <= format::kMaxRecommenderFactors + 1 &&
         section.prior_precision()->size() == format::count_triangle_elements(size) &&
         has_rating_shape(model, size - 1) &&
         (section.users()->held_ends() == nullptr) == (section.items()->held_ends() == nullptr) &&
         validate_side(*section.users(), *model.fields()->Get(0), section.text()->size()) &&
         validate_side(*section.items(), *model.fields()->Get(1), section.text()->size());
}

}  // namespace edgefm::runtime
