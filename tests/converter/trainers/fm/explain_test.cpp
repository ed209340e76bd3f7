#include "inference/explain.h"

#include <doctest/doctest.h>

namespace edgefm::testing {
namespace {

TEST_CASE("an FM's explanation lists its terms by descending magnitude") {
  model::Matrix linear(3, 1);
  linear.values = {0.5F, -2, 1};
  model::Matrix factors(3, 2);
  factors.values = {1, 0, 1, 2, 0.25F, -1};
  model::FloatModel model = model::make_global_model(linear, factors);
  model.bias = 3;
  const std::vector<uint32_t> ids{0, 1, 2, 99};
  const std::vector<float> values{1, 1, 2, 1};

  // The pairs are 1, 0.5 and -3.5. Id 99 is unknown.
  const inference::Explanation explanation =
      inference::Explainer(model).explain({ids.data(), values.data(), nullptr, 4}, 2);
  CHECK(inference::format_explanation(explanation) ==
        "prediction 1.5, raw score 1.5\n"
        "    +3.00000  bias\n"
        "    -2.00000  #1\n"
        "    +2.00000  #2:2\n"
        "    +0.50000  #0\n"
        "    -3.50000  #1  x  #2:2\n"
        "    +1.00000  #0  x  #1\n"
        "    +0.50000  other pairs\n");
}

}  // namespace
}  // namespace edgefm::testing
