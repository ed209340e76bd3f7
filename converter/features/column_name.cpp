#include "features/column_name.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <vector>

#include "io/rating_columns.h"
#include "io/table_layout.h"
#include "io/words.h"

namespace edgefm::features {
namespace {

constexpr std::string_view kIdWords = "id ids uid key code zip zipcode postcode sku";
constexpr std::string_view kEntityWords = "user item customer product movie";
constexpr std::string_view kQuantityWords =
    "age amount count distance duration height income length num price quantity qty salary "
    "speed temp temperature time timestamp total weight width years";
// As the first word, as in "num_clicks", and as the last, as in "page_views".
constexpr std::string_view kCountPrefixes = "num n nb number count cnt total";
constexpr std::string_view kCountSuffixes =
    "count counts cnt frequency freq clicks views pageviews visits impressions purchases orders "
    "plays likes shares comments followers friends downloads installs reviews votes sessions "
    "logins transactions";
constexpr std::string_view kTimeWords =
    "time timestamp ts date datetime dt epoch unix unixtime created updated modified at day hour "
    "month ms millis seen";
constexpr std::string_view kSampleWords =
    "sample instance example row observation importance class";

// Returns at least one word, which may be empty.
std::vector<std::string> split_name(std::string_view name) {
  std::vector<std::string> words = io::split_name_words(io::remove_type_suffix(name));
  if (words.empty()) words.emplace_back();
  return words;
}

bool is_listed(std::string_view word, std::string_view list) {
  return std::ranges::any_of(list | std::views::split(' '),
                             [&](const auto& listed) { return std::string_view(listed) == word; });
}

bool has_listed_word(std::string_view name, std::string_view list) {
  return std::ranges::any_of(split_name(name),
                             [&](const std::string& word) { return is_listed(word, list); });
}

bool has_count_word(std::string_view name) {
  const std::vector<std::string> words = split_name(name);
  // "views_7d" and "click_count_last_week" name a period after the count.
  return (words.size() > 1 && is_listed(words.front(), kCountPrefixes)) ||
         has_listed_word(name, kCountSuffixes);
}

// Whether the name ends with the grouping key of a quantity, as "spend_per_user",
// "count_by_item_id" and "num_clicks_user" do.
bool is_aggregate_name(std::string_view name) {
  const std::vector<std::string> words = split_name(name);
  if (words.size() > 2 && has_listed_word(name, "per")) return true;
  return has_count_word(name) &&
         (is_listed(words.back(), kEntityWords) || has_listed_word(name, "by"));
}

}  // namespace

bool is_category_name(std::string_view name) {
  const std::string last_word = split_name(name).back();
  return !is_aggregate_name(name) &&
         (io::is_id_name(name) || is_listed(last_word, kIdWords) ||
          is_listed(last_word, kEntityWords) || is_listed(last_word, "index idx"));
}

bool is_code_name(std::string_view name) {
  const std::vector<std::string> words = split_name(name);
  // "price_index" and "mean_rating_item" are quantities if they have fractions.
  return !is_aggregate_name(name) &&
         (io::is_id_name(name) || is_listed(words.back(), kIdWords) ||
          is_listed(words.back(), "version ver") || words.front() == "id" ||
          (words.size() == 1 && is_user_or_item_id_name(name)));
}

bool is_user_or_item_id_name(std::string_view name) {
  constexpr std::string_view kOtherEntityWords =
      "uid iid sku asin isbn member reviewer visitor film book song track";
  std::string stem = split_name(name) | std::views::join | std::ranges::to<std::string>();
  if (stem.size() > 3 && stem.ends_with("id")) stem.resize(stem.size() - 2);
  return std::ranges::any_of(
      std::array{kEntityWords, kOtherEntityWords}, [&](std::string_view list) {
        return is_listed(stem, list) || (is_category_name(name) && has_listed_word(name, list));
      });
}

bool is_quantity_name(std::string_view name) {
  return is_listed(split_name(name).back(), kQuantityWords);
}

bool is_count_name(std::string_view name) {
  return !is_category_name(name) && has_count_word(name);
}

bool is_time_name(std::string_view name) {
  return !is_category_name(name) && has_listed_word(name, kTimeWords);
}

bool is_sample_weight_name(std::string_view name) {
  const std::string letters = split_name(name) | std::views::join | std::ranges::to<std::string>();
  const size_t position = std::min(letters.find("weight"), letters.size());
  return is_listed(letters.substr(0, position), kSampleWords) &&
         is_listed(letters.substr(position), "weight weights");
}

bool is_label_name(std::string_view name, std::string_view label_name) {
  const std::vector<std::string> label_words = split_name(label_name);
  // "3" and "column_3" are positions, whose words every column of the table has.
  const bool is_position = label_words.front().empty() || label_words.front() == "column";
  return has_listed_word(name, "label labels target y") ||
         (!is_position && std::ranges::contains_subrange(split_name(name), label_words));
}

}  // namespace edgefm::features
