// Generated ratings with a known cause: a user likes the films of the genre that goes with their
// job, and also has a bias of their own.
#pragma once

#include <cmath>
#include <format>
#include <string>

#include "serialize/pack.h"
#include "support/format_template.h"
#include "support/random_model.h"
#include "support/temp_dir.h"
#include "trainers/rfgf/rfgf.h"

namespace edgefm::testing {

struct SyntheticRatings {
  static constexpr uint32_t kUsers = 120;
  static constexpr uint32_t kItems = 60;

  // Without its noise, which has a deviation of 0.3.
  static double true_rating(uint32_t user, uint32_t item) {
    return (user % 2 == item % 2 ? 4 : 2) + (user % 3 - 1.0) * 0.3;
  }

  // `row` is a format for a user, an item and a rating, which is stretched by `scale`.
  static std::string ratings(const std::string& row = "{},{},{}\n", int scale = 1) {
    testing::Random random(1);
    std::string text;
    for (uint32_t user = 0; user < kUsers; ++user) {
      for (uint32_t item = 0; item < kItems; ++item) {
        const double rating = true_rating(user, item) + random.normal(0.3F);
        if (held_out(user, item)) continue;
        text += format_template(row, user, item, scale * std::round(2 * rating) / 2);
      }
    }
    return text;
  }
  static bool held_out(uint32_t user, uint32_t item) { return (user * 7 + item * 3) % 5 < 2; }

  static std::string users(const std::string& row = "{0},{1},{2},{3}\n") {
    std::string text;
    for (uint32_t user = 0; user < kUsers; ++user) {
      text += format_template(row, user, 15 + user * 7 % 45, user % 5 < 2 ? "F" : "M",
                              user % 2 == 0 ? "pilot" : "poet");
    }
    return text;
  }

  // The formats get the id, the genres, the year and u.item's 19 flags.
  static std::string items(const std::string& row = "{0},{1},{2}\n") {
    std::string text;
    for (uint32_t item = 0; item < kItems; ++item) {
      const bool war = item % 3 == 0;
      text += format_template(
          row, item, std::string(item % 2 == 0 ? "Action" : "Drama") + (war ? "|War" : ""),
          1960 + item % 37,
          std::format("0|{}|0|0|0|0|0|0|{}|0|0|0|0|0|0|0|0|{:d}|0", 1 - item % 2, item % 2, war));
    }
    return text;
  }

  rfgf::RfgfData<std::string> files() const {
    return {dir.write("ratings.csv", "user,item,rating\n" + ratings()),
            dir.write("users.csv", "user,age,gender,occupation\n" + users()),
            dir.write("items.csv", "item,genre,year\n" + items()),
            {}};
  }

  testing::TempDir dir;
};

inline rfgf::RfgfOptions make_small_options(uint32_t epochs = 20) {
  rfgf::RfgfOptions options;
  options.factors = 6;
  options.epochs = epochs;
  return options;
}

inline std::string serialize_model(const model::FloatModel& model) {
  const serialize::Image image = serialize::pack(model, {});
  return {reinterpret_cast<const char*>(image.data()), image.size};
}

}  // namespace edgefm::testing
