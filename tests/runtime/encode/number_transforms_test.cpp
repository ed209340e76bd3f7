// The log transform of counts, and periodic buckets for times.
#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "one_field.h"

namespace edgefm::testing {

TEST_CASE("the log transform matches std::log1p over the range of float64") {
  model::Field field =
      make_encoded_field("clicks", format::FieldKind::Dense, 1, format::EncoderKind::Scale);
  field.encoder.log_transform = true;
  field.encoder.scales = {1};
  field.encoder.offsets = {0};
  const OneField encode(field);
  CHECK(encode(edgefm_integer(0)).values[0] == 0);

  std::mt19937 random(5);
  double max_error = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const double exponent =
        std::uniform_real_distribution(-9.0, trial < 1900 ? 9.0 : 308.0)(random);
    const double number = std::pow(10, exponent) * (trial % 2 == 0 ? 1 : -1);
    const double expected = std::copysign(std::log1p(std::abs(number)), number);
    const double error = std::abs(encode(edgefm_number(number)).values[0] - expected);
    max_error = std::max(max_error, error / std::max(1.0, std::abs(expected)));
  }
  CHECK(max_error < 2e-7);
  CHECK(serialize::unpack(encode.model.image()).fields[0].encoder.log_transform);
}

TEST_CASE("periodic buckets repeat, also before the epoch") {
  constexpr int64_t kHour = 3600;
  constexpr int64_t kDay = 24 * kHour;
  model::Field field =
      make_encoded_field("time", format::FieldKind::Category, 3, format::EncoderKind::Buckets);
  field.encoder.edges = {6 * kHour, 18 * kHour};
  field.encoder.period = kDay;
  field.encoder.takes_datetime = true;
  const OneField encode(field);
  for (const int64_t day : {-20000, -1, 0, 1, 20454}) {
    CHECK(encode(edgefm_integer(day * kDay)).ids == Ids{0});
    CHECK(encode(edgefm_integer(day * kDay + 6 * kHour - 1)).ids == Ids{0});
    CHECK(encode(edgefm_integer(day * kDay + 6 * kHour)).ids == Ids{1});
    CHECK(encode(edgefm_integer(day * kDay + kDay - 1)).ids == Ids{2});
  }
  CHECK(encode(edgefm_number(1e300)).ids == Ids{0});

  edgefm_encoder_info info{};
  REQUIRE(edgefm_get_encoder(encode.model.get(), 0, &info) == EDGEFM_OK);
  CHECK(info.takes_datetime == 1);
  CHECK(serialize::unpack(encode.model.image()).fields[0].encoder.period == kDay);
}

}  // namespace edgefm::testing
