// An open model's recommender data, as the calls in recommender.h see it.
// A vector is k factors, then a bias.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/float_arrays.h"
#include "edgefm/recommender.h"
#include "model/model_state.h"
#include "recommender_layout.h"
#include "table_rows.h"

namespace edgefm::runtime {

// Reads one table row of any precision in place, so that callers need no scratch.
class PackedVector {
 public:
  PackedVector(const uint8_t* weights, const format::Table& table, uint32_t id);

  float factor(uint32_t index) const;
  float bias() const;

  // sum += weight * this
  void add_to(float* sum, float weight = 1.0F) const;
  // The bias, plus the dot product with `factors`.
  float compute_score(const float* factors) const;

 private:
  format::Table table_;
  const uint8_t* row_;
  format::RowHeader header_;
};

// Distinct traits of one side: a caller's profile, or those that the file holds for an id.
struct TraitList {
  const uint32_t* profile_traits = nullptr;
  const uint16_t* stored = nullptr;
  uint32_t count = 0;

  uint32_t operator[](uint32_t index) const {
    return profile_traits != nullptr ? profile_traits[index] : stored[index];
  }
};

class RecommenderView {
 public:
  // The first check of every call. Nothing else may be used unless it succeeds.
  [[nodiscard]] edgefm_status open(const edgefm_model* model);

  const ModelState& model() const { return *model_; }
  const format::Recommender& section() const { return *section_; }
  const format::RecommenderSide& side(uint32_t side) const {
    return side == EDGEFM_USER ? *section_->users() : *section_->items();
  }
  uint32_t factor_count() const { return factor_count_; }
  uint32_t vector_size() const { return factor_count_ + 1; }
  uint32_t state_size() const { return EDGEFM_FOLD_IN_STATE_SIZE(factor_count_); }
  uint32_t scratch_size() const { return EDGEFM_RECOMMENDER_SCRATCH_SIZE(factor_count_); }
  bool can_explain() const { return section_->users()->held_ends() != nullptr; }

  // Turns an id past its field's end into the unknown id, under the rules of scoring.
  [[nodiscard]] edgefm_status resolve_side_id(uint32_t side, uint32_t& id) const;
  [[nodiscard]] edgefm_status check_vector(const float* vector, size_t size) const;
  [[nodiscard]] edgefm_status read_profile(const edgefm_profile* profile, TraitList& traits,
                                           uint32_t side = EDGEFM_USER) const;

  PackedVector row(uint32_t side, uint32_t id) const;
  PackedVector get_trait_vector(uint32_t side, uint32_t trait) const;
  // These two need can_explain().
  PackedVector get_feedback(uint32_t side, uint32_t id) const;
  TraitList get_stored_traits(uint32_t side, uint32_t id) const;

  // Calls visit(trait, weight) for each trait.
  template <typename Visit>
  void for_each_trait(uint32_t side, const TraitList& traits, Visit visit) const {
    float weight = 0;
    for (uint32_t i = 0; i < traits.count; ++i) {
      if (i == 0 || attribute(side, traits[i]) != attribute(side, traits[i - 1])) {
        weight = compute_trait_weight(side, traits, traits[i]);
      }
      visit(traits[i], weight);
    }
  }
  void add_traits(uint32_t side, const TraitList& traits, float* sum) const;

  // Writes the vector of a user with these traits and no ratings.
  void write_prior(const TraitList& traits, float* user) const;

 private:
  uint32_t attribute(uint32_t side, uint32_t trait) const;
  float compute_trait_weight(uint32_t side, const TraitList& traits, uint32_t trait) const;

  const ModelState* model_ = nullptr;
  const format::Recommender* section_ = nullptr;
  uint32_t factor_count_ = 0;
};

}  // namespace edgefm::runtime
