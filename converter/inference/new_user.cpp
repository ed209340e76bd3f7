#include "inference/new_user.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/line_reader.h"
#include "io/list_cell.h"
#include "io/numbers.h"

namespace edgefm::inference {

NewUser::NewUser(LoadedModel model) : model_(std::move(model)) {
  if (edgefm_get_recommender_info(model_.get(), &info_) != EDGEFM_OK) {
    fail("new users need a model from `edgefm train rfgf`, with its extras");
  }
  state_ = AlignedBytes(info_.state_size);
  require_success(edgefm_fold_in_begin(model_.get(), state_.data(), state_.size()));
}

uint32_t NewUser::find_trait(const std::string& attribute, const std::string& value) const {
  const std::optional<float> number =
      io::parse_number(value) ? io::parse_label(value) : std::nullopt;
  std::optional<int64_t> integer = io::parse_integer(value);
  if (io::is_any_of(value, {"true", "false"}))
    integer = io::equal_ignoring_case(value, "true") ? 1 : 0;
  uint32_t trait = 0;
  edgefm_status status = edgefm_find_trait(model_.get(), attribute.c_str(), value.c_str(), &trait);
  if (status == EDGEFM_ERROR_UNKNOWN_VALUE && integer) {
    const std::string digits = std::to_string(*integer);
    status = edgefm_find_trait(model_.get(), attribute.c_str(), digits.c_str(), &trait);
  } else if (status == EDGEFM_ERROR_WRONG_TYPE) {
    if (!number) fail("{} takes a number, not {}", quote_excerpt(attribute), quote_excerpt(value));
    status = edgefm_find_trait_by_number(model_.get(), attribute.c_str(), *number, &trait);
  }
  if (status == EDGEFM_OK) return trait;

  std::vector<std::string> attributes;
  std::vector<std::string> values;
  for (uint32_t index = 0; index < info_.trait_counts[EDGEFM_USER]; ++index) {
    edgefm_trait_info trait_info{};
    require_success(edgefm_get_trait(model_.get(), EDGEFM_USER, index, &trait_info));
    if (attributes.empty() || attributes.back() != trait_info.attribute) {
      attributes.emplace_back(trait_info.attribute);
    }
    if (attribute == trait_info.attribute) values.emplace_back(trait_info.value);
  }
  if (values.empty()) {
    fail("users have no attribute {}; they have {}", quote_excerpt(attribute),
         io::format_name_list(attributes));
  }
  fail("{} has no value {}; it has {}", quote_excerpt(attribute), quote_excerpt(value),
       io::format_name_list(values));
}

void NewUser::add_trait(const std::string& attribute, const std::string& value) {
  std::vector<std::string_view> values;
  io::split_list(value, values);
  std::vector<uint32_t> traits = traits_;
  for (const std::string_view list_item : values)
    traits.push_back(find_trait(attribute, std::string(list_item)));
  std::sort(traits.begin(), traits.end());
  traits.erase(std::unique(traits.begin(), traits.end()), traits.end());
  traits_ = std::move(traits);
}

std::optional<uint32_t> NewUser::find_item(const std::string& item, io::Decimal decimal) const {
  edgefm_encoder_info encoder{};
  require_success(edgefm_get_encoder(model_.get(), EDGEFM_ITEM, &encoder));
  const std::optional<int64_t> integer = io::parse_integer(item, decimal);
  const edgefm_value value = encoder.value_type != EDGEFM_VALUE_TEXT && integer
                                 ? edgefm_integer(*integer)
                                 : edgefm_text(item.c_str());
  uint32_t id = 0;
  if (edgefm_find_id(model_.get(), EDGEFM_ITEM, &value, &id) != EDGEFM_OK) return std::nullopt;
  return id;
}

bool NewUser::add_rating(const std::string& item, float rating) {
  if (!(rating >= info_.lowest_rating && rating <= info_.highest_rating)) {
    fail("the rating {} is outside the model's range of {} to {}", rating, info_.lowest_rating,
         info_.highest_rating);
  }
  const edgefm_status status = edgefm_fold_in_add(model_.get(), state_.data(), state_.size(),
                                                  find_item(item).value_or(UINT32_MAX), rating);
  if (status != EDGEFM_ERROR_UNKNOWN_ID) require_success(status);
  mark_rated(item);
  return status == EDGEFM_OK;
}

std::vector<uint32_t> NewUser::find_rated_items(const Ranker& ranker) const {
  // Items with entries may have ids of the caller's own, so their item field identifies them.
  std::vector<uint32_t> indices;
  std::vector<uint32_t> encoded_ids;
  for (const std::string& item : rated_items_) {
    const std::optional<uint32_t> id = ranker.has_item_entries() ? find_item(item) : std::nullopt;
    if (id) {
      encoded_ids.push_back(*id);
    } else if (const std::optional<uint32_t> index = ranker.find_item(item)) {
      indices.push_back(*index);
    }
  }
  if (encoded_ids.empty()) return indices;
  std::ranges::sort(encoded_ids);
  indices.append_range(ranker.find_items_with_entry(EDGEFM_ITEM, encoded_ids));
  return indices;
}

uint32_t NewUser::rating_count() const {
  uint32_t count = 0;
  require_success(edgefm_fold_in_count(model_.get(), state_.data(), state_.size(), &count));
  return count;
}

std::string_view NewUser::state() const {
  return {reinterpret_cast<const char*>(state_.data()), state_.size()};
}

void NewUser::restore(std::string_view state) {
  AlignedBytes bytes(state.size());
  std::copy(state.begin(), state.end(), bytes.data());
  uint32_t count = 0;
  require_success(edgefm_fold_in_count(model_.get(), bytes.data(), bytes.size(), &count));
  if (state != this->state()) rated_items_.clear();
  std::memcpy(state_.data(), bytes.data(), state_.size());
}

std::vector<float> NewUser::vector() const {
  std::vector<float> user(info_.vector_size);
  AlignedBytes scratch(info_.scratch_size);
  const edgefm_profile traits = profile();
  require_success(edgefm_fold_in_solve(model_.get(), state_.data(), state_.size(), &traits,
                                       scratch.data(), scratch.size(), user.data(), user.size()));
  return user;
}

std::vector<float> NewUser::predict(const std::vector<std::string>& items) const {
  const std::vector<float> user = vector();
  std::vector<float> predictions(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    require_success(edgefm_score_new_user(model_.get(), user.data(), user.size(),
                                          find_item(items[i]).value_or(UINT32_MAX),
                                          &predictions[i]));
  }
  return predictions;
}

RatingExplanation NewUser::explain(const std::string& item) const {
  const std::vector<float> user = vector();
  const edgefm_profile traits = profile();
  return collect_explanation(model_, [&](AlignedBytes& scratch, edgefm_explanation& terms) {
    return edgefm_explain_new_user(model_.get(), user.data(), user.size(), &traits,
                                   find_item(item).value_or(UINT32_MAX), scratch.data(),
                                   scratch.size(), &terms);
  });
}

}  // namespace edgefm::inference
