#include "recommender/recommender_view.h"

#include "table_rows.h"

namespace edgefm::runtime {

PackedVector::PackedVector(const uint8_t* weights, const format::Table& table, uint32_t id)
    : table_(table),
      row_(weights + format::compute_row_offset(weights, table, id)),
      header_(format::load_row_header(weights, table, row_)) {}

float PackedVector::factor(uint32_t index) const {
  return header_.scale * format::load_stored_factor(table_.precision(), row_, index);
}

float PackedVector::bias() const {
  float squares = 0;
  for (uint32_t i = 0; table_.folded() && i < table_.width(); ++i) {
    const float value = factor(i);
    squares += value * value;
  }
  return header_.linear + squares / 2;
}

void PackedVector::add_to(float* sum, float weight) const {
  for (uint32_t i = 0; i < table_.width(); ++i) sum[i] += weight * factor(i);
  sum[table_.width()] += weight * bias();
}

float PackedVector::compute_score(const float* factors) const {
  float sum = bias();
  for (uint32_t i = 0; i < table_.width(); ++i) sum += factor(i) * factors[i];
  return sum;
}

edgefm_status RecommenderView::open(const edgefm_model* model) {
  if (const edgefm_status status = check_open(model); status != EDGEFM_OK) return status;
  model_ = &get_state(model);
  // Only a section that open has validated sets this bit.
  if ((model_->parts & EDGEFM_PART_RECOMMENDER) == 0) return EDGEFM_ERROR_NOT_IN_MODEL;
  section_ = model_->root->recommender();
  factor_count_ = section_->prior()->size() - 1;
  return EDGEFM_OK;
}

edgefm_status RecommenderView::resolve_side_id(uint32_t side, uint32_t& id) const {
  const format::Field& field = model_->fields[side];
  if (id < field.size()) return EDGEFM_OK;
  if (model_->refuse_unknown || field.unknown_id() == format::kNone) return EDGEFM_ERROR_UNKNOWN_ID;
  id = field.unknown_id();
  return EDGEFM_OK;
}

edgefm_status RecommenderView::check_vector(const float* vector, size_t size) const {
  if (vector == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  return size < vector_size() ? EDGEFM_ERROR_BUFFER_TOO_SMALL : EDGEFM_OK;
}

edgefm_status RecommenderView::read_profile(const edgefm_profile* profile, TraitList& traits,
                                            uint32_t side) const {
  traits = {};
  if (profile == nullptr || profile->count == 0) return EDGEFM_OK;
  if (profile->traits == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  for (uint32_t i = 0; i < profile->count; ++i) {
    if (profile->traits[i] >= this->side(side).traits()->size()) return EDGEFM_ERROR_UNKNOWN_ID;
    for (uint32_t j = 0; j < i; ++j) {
      if (profile->traits[j] == profile->traits[i]) return EDGEFM_ERROR_INVALID_ARGUMENT;
    }
  }
  traits = {profile->traits, nullptr, profile->count};
  return EDGEFM_OK;
}

PackedVector RecommenderView::row(uint32_t side, uint32_t id) const {
  return {model_->weights, model_->fields[side].rows(), id};
}

PackedVector RecommenderView::get_trait_vector(uint32_t side, uint32_t trait) const {
  const format::RecommenderSide& data = this->side(side);
  const auto precision = static_cast<format::Precision>(data.precision());
  return {data.vectors()->data(), format::make_side_vectors_table(precision, factor_count_), trait};
}

PackedVector RecommenderView::get_feedback(uint32_t side, uint32_t id) const {
  return get_trait_vector(side, this->side(side).traits()->size() + id);
}

TraitList RecommenderView::get_stored_traits(uint32_t side, uint32_t id) const {
  const format::RecommenderSide& data = this->side(side);
  const uint32_t begin = id == 0 ? 0 : data.held_ends()->Get(id - 1);
  return {nullptr, data.held()->data() + begin, data.held_ends()->Get(id) - begin};
}

uint32_t RecommenderView::attribute(uint32_t side, uint32_t trait) const {
  return this->side(side).traits()->Get(trait)->attribute();
}

float RecommenderView::compute_trait_weight(uint32_t side, const TraitList& traits,
                                            uint32_t trait) const {
  uint32_t same_attribute_count = 0;
  for (uint32_t i = 0; i < traits.count; ++i) {
    if (attribute(side, traits[i]) == attribute(side, trait)) ++same_attribute_count;
  }
  return 1.0F / __builtin_sqrtf(static_cast<float>(same_attribute_count));
}

void RecommenderView::add_traits(uint32_t side, const TraitList& traits, float* sum) const {
  for_each_trait(side, traits, [&](uint32_t trait, float weight) {
    get_trait_vector(side, trait).add_to(sum, weight);
  });
}

void RecommenderView::write_prior(const TraitList& traits, float* user) const {
  copy_floats(section_->prior()->data(), vector_size(), user);
  add_traits(EDGEFM_USER, traits, user);
}

}  // namespace edgefm::runtime
