#include <doctest/doctest.h>

#include <numeric>

#include "features/initial_model.h"
#include "serialize/pack.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

TEST_CASE("stored counts accumulate increments that are below their precision") {
  constexpr uint32_t kIdCount = 400;
  Random random(1);
  model::FloatModel model = make_random_fm({kIdCount}, 4, format::IdSpace::Global, random);
  model.training_statistics.row_counts = {std::vector<float>(kIdCount, 1024)};
  for (int day = 0; day < 10; ++day) {
    for (uint32_t id = 0; id < kIdCount; ++id) features::add_training_count(model, 0, id, 20);
    for (float& factor : model.tables[model.fields[0].factors.value_or(0)].values)
      factor += random.normal(1e-3F);
    model = serialize::unpack(serialize::pack(model, {}));
  }
  const std::vector<float>& counts = model.training_statistics.row_counts.at(0);
  CHECK(std::reduce(counts.begin(), counts.end()) / kIdCount ==
        doctest::Approx(1224).epsilon(0.02));
}

}  // namespace
}  // namespace edgefm::testing
