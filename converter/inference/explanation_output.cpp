#include <format>
#include <nlohmann/json.hpp>

#include "inference/explain.h"

namespace edgefm::inference {
namespace {

std::string input_text(const Input& input) {
  return input.field.empty() ? input.value : input.field + " = " + input.value;
}

nlohmann::ordered_json input_json(const Input& input) {
  return {{"field", input.field}, {"value", input.value}};
}

}  // namespace

std::string format_explanation(const Explanation& explanation) {
  std::string text =
      std::format("prediction {:.6g}, raw score {:.6g}\n", explanation.prediction, explanation.raw);
  const auto add = [&](double contribution, std::string_view what) {
    text += std::format("{:+12.5f}  {}\n", contribution, what);
  };
  add(explanation.bias, "bias");
  for (const Explanation::Linear& term : explanation.linear) {
    add(term.contribution, input_text(term.input));
  }
  for (const Explanation::Pair& pair : explanation.pairs) {
    add(pair.contribution, input_text(pair.first) + "  x  " + input_text(pair.second));
  }
  if (explanation.other_pairs != 0) add(explanation.other_pairs, "other pairs");
  if (explanation.mlp != 0) add(explanation.mlp, "MLP");
  return text;
}

nlohmann::ordered_json make_explanation_json(const Explanation& explanation) {
  using Json = nlohmann::ordered_json;
  Json linear = Json::array();
  for (const Explanation::Linear& term : explanation.linear) {
    linear.push_back({{"input", input_json(term.input)}, {"contribution", term.contribution}});
  }
  Json pairs = Json::array();
  for (const Explanation::Pair& pair : explanation.pairs) {
    pairs.push_back({{"first", input_json(pair.first)},
                     {"second", input_json(pair.second)},
                     {"contribution", pair.contribution}});
  }
  return {{"prediction", explanation.prediction},
          {"raw", explanation.raw},
          {"bias", explanation.bias},
          {"linear", linear},
          {"pairs", pairs},
          {"other_pairs", explanation.other_pairs},
          {"mlp", explanation.mlp}};
}

}  // namespace edgefm::inference
