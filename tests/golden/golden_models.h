// The models of the golden files. Between them they have every required feature of the format.
#pragma once

#include <string>
#include <vector>

#include "model/float_model.h"
#include "serialize/pack.h"

namespace edgefm::testing {

struct GoldenModel {
  std::string name;
  model::FloatModel model;
  serialize::PackPlan plan{};  // its row widths apply to int8 only
  // Lines of the form that fixtures/golden-v2/README.md describes, with their expected results.
  struct Encoding {
    std::string result_kind;
    double expected;
    std::string arguments;
  };
  std::vector<Encoding> encodings{};
};

std::vector<GoldenModel> make_golden_models();

}  // namespace edgefm::testing
