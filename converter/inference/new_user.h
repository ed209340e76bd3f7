// Cold start and fold-in on the host, by the runtime's code and from raw values.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "inference/loaded_model.h"
#include "inference/ranker.h"
#include "inference/rating_explanation.h"
#include "io/numbers.h"

namespace edgefm::inference {

// Failures are Errors that name the cause.
class NewUser {
 public:
  explicit NewUser(LoadedModel model);

  const LoadedModel& model() const { return model_; }

  // Such as ("age", "24") or ("genre", "Comedy|Drama").
  void add_trait(const std::string& attribute, const std::string& value);

  // Returns false, and leaves the fold-in state unchanged, if the model lacks the item.
  bool add_rating(const std::string& item, float rating);
  uint32_t rating_count() const;

  // Records a rated item without learning from it; add_rating() does both.
  void mark_rated(const std::string& item) { rated_items_.insert(item); }
  // The indices in `ranker` of the items rated since the last restore().
  std::vector<uint32_t> find_rated_items(const Ranker& ranker) const;

  // The ratings' state, byte for byte as a device saves it. It has neither the traits nor the
  // ids of the rated items.
  std::string_view state() const;
  void restore(std::string_view state);

  // k factors, then a bias.
  std::vector<float> vector() const;

  std::optional<uint32_t> find_item(const std::string& item,
                                    io::Decimal decimal = io::Decimal::kPoint) const;
  bool knows(const std::string& item) const { return find_item(item).has_value(); }

  // An item that the model lacks counts as the unknown item.
  std::vector<float> predict(const std::vector<std::string>& items) const;
  RatingExplanation explain(const std::string& item) const;

 private:
  uint32_t find_trait(const std::string& attribute, const std::string& value) const;
  edgefm_profile profile() const { return {traits_.data(), static_cast<uint32_t>(traits_.size())}; }

  LoadedModel model_;
  edgefm_recommender_info info_{};
  AlignedBytes state_;
  std::vector<uint32_t> traits_;
  std::set<std::string> rated_items_;
};

}  // namespace edgefm::inference
