#include "features/timestamps.h"

#include <doctest/doctest.h>

#include <utility>
#include <vector>

#include "features/column_name.h"

namespace edgefm::testing {
namespace {

TEST_CASE("the unit of timestamps follows from their values") {
  // Units per second and per day; -1 if they are not timestamps.
  const auto detect_units = [](const std::vector<double>& sorted, bool is_named = false) {
    const features::TimestampFormat format =
        features::detect_timestamps(sorted, is_named).value_or(features::TimestampFormat{-1, -1});
    return std::pair(format.units_per_second, format.units_per_day);
  };
  using Units = std::pair<double, double>;
  CHECK(detect_units({1700000001, 1700099999}) == Units{1, 0});
  CHECK(detect_units({1700000001000, 1700099999123}) == Units{1e3, 0});
  CHECK(detect_units({1.7e18, 1.71e18}) == Units{1e9, 0});
  CHECK(detect_units({20240229, 20241231}) == Units{0, 1});
  CHECK(detect_units({2024022900, 2024123123}) == Units{0, 100});
  CHECK(detect_units({14102100, 14103023}, true) == Units{0, 100});
  CHECK(detect_units({202401, 202412}, true) == Units{0, 0.01});
  CHECK(detect_units({0, 1700000001}, true) == Units{1, 0});
  std::vector<double> batch_times;
  for (int batch = 0; batch < 20; ++batch) batch_times.resize(5 * batch + 5, 1.7e9 + 977 * batch);
  CHECK(detect_units(batch_times) == Units{1, 0});

  const Units none{-1, -1};
  CHECK(detect_units({20230229, 20231231}) == none);  // 2023 is not a leap year
  CHECK(detect_units({202401, 202412}) == none);
  CHECK(detect_units({15, 3600}, true) == none);
  CHECK(detect_units({1000000001, 1000000001, 1000000001, 1000000007, 1000000007, 1000000007}) ==
        none);
}

TEST_CASE("column names are compared by whole words") {
  for (const char* name : {"num_clicks", "orderCount", "n_items", "Page Views", "views_7d"}) {
    CHECK_MESSAGE(features::is_count_name(name), name);
  }
  for (const char* name : {"country", "account", "phone_number", "n", "orders_id"}) {
    CHECK_MESSAGE(!features::is_count_name(name), name);
  }
  for (const char* name : {"sample_weight", "SampleWeights", "sampleweight", "instance weight"}) {
    CHECK_MESSAGE(features::is_sample_weight_name(name), name);
  }
  for (const char* name : {"weight", "sample", "body_weight", "sample_weight_kg", ""}) {
    CHECK_MESSAGE(!features::is_sample_weight_name(name), name);
  }
}

}  // namespace
}  // namespace edgefm::testing
