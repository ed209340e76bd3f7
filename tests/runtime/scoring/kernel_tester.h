#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "model/reference_scorer.h"
#include "support/path_tester.h"
#include "support/random_model.h"

namespace edgefm::testing {

constexpr format::Precision kAllPrecisions[] = {format::Precision::F32, format::Precision::F16,
                                                format::Precision::Int8, format::Precision::Int4};

// A plan whose integer tables are not fixed-point.
inline serialize::PackPlan make_float_scale_plan(format::Precision precision) {
  return {.precision = precision, .inputs = {quantize::InputProfile::Values::kReal, 0}};
}

inline const format::Model& get_root(const serialize::Image& image) {
  return *format::GetModel(image.data());
}

inline bool is_fixed_point(const serialize::Image& image) {
  return get_root(image).fields()->Get(0)->rows().fixed_point();
}

// Holds a model and rows, and checks every instruction set against the oracle.
class KernelTester {
 public:
  explicit KernelTester(model::FloatModel model) : model_(std::move(model)) {}

  // Adds each row as is, and again without `fields` and `values` where it can omit them.
  KernelTester& add(model::RowBatch rows) {
    const model::RowBatch& kept = batches_.emplace_back(std::move(rows));
    const size_t positional =
        model_.id_space == format::IdSpace::Global ? model_.ffm_fields : model_.fields.size();
    for (size_t i = 0; i < kept.size(); ++i) {
      edgefm_row row = kept[i];
      rows_.push_back(row);
      bool in_order = row.count == positional;
      for (uint32_t e = 0; e < row.count; ++e) in_order &= row.fields[e] == e;
      if (!in_order && positional != 0) continue;
      row.fields = nullptr;
      rows_.push_back(row);
      row.values = nullptr;
      rows_.push_back(row);
    }
    return *this;
  }

  // The oracle scores the weights as stored, so that `tolerance` is for arithmetic alone.
  void check(const serialize::PackPlan& plan, double tolerance = 2e-5) const {
    const serialize::Image image = serialize::pack(model_, plan);
    const std::vector<inference::LoadedModel> isa_models = load_on_every_path(image);
    const model::FloatModel stored =
        plan.precision == format::Precision::F32 ? model_ : serialize::unpack(image);
    std::vector<model::ScoreParts> expected;
    for (const edgefm_row& row : rows_)
      expected.push_back(model::ReferenceRow(stored, row).parts());

    for (const inference::LoadedModel& isa_model : isa_models) {
      const std::string configuration =
          std::string(edgefm_path_name(edgefm_get_path(isa_model.get()))) + " " +
          std::string(serialize::get_precision_name(plan.precision));
      CAPTURE(configuration);
      std::vector<float> raw(rows_.size());
      std::vector<float> linked(rows_.size());
      inference::BatchScorer(isa_model).score(rows_.data(), rows_.size(), inference::Output::kRaw,
                                              raw.data());
      inference::BatchScorer(isa_model).score(rows_.data(), rows_.size(),
                                              inference::Output::kPrediction, linked.data());
      for (size_t i = 0; i < rows_.size(); ++i) {
        CAPTURE(i);
        const model::ScoreParts& parts = expected[i];
        const double size =
            1 + std::abs(parts.linear) + std::abs(parts.pairs) + std::abs(parts.mlp);
        REQUIRE(std::abs(raw[i] - parts.raw()) <= tolerance * size);
        REQUIRE(score_raw(isa_model, rows_[i]) == raw[i]);
        float alone = 0;
        REQUIRE(edgefm_predict_from_raw(isa_model.get(), raw[i], &alone) == EDGEFM_OK);
        REQUIRE(alone == linked[i]);
        REQUIRE(std::abs(alone - model::compute_reference_prediction(model_, raw[i])) <= 4e-7);
      }
    }
  }

  void check_every_precision() const {
    for (const format::Precision precision : kAllPrecisions) {
      check({precision});
      if (format::get_traits(precision).is_integer) check(make_float_scale_plan(precision));
    }
  }

 private:
  model::FloatModel model_;
  std::vector<model::RowBatch> batches_;
  std::vector<edgefm_row> rows_;
};

// One-hot rows with real values.
inline model::RowBatch randomize_values(model::RowBatch rows, Random& random) {
  for (float& value : rows.values) value = random.uniform(-2, 2);
  return rows;
}

inline KernelTester make_tester_with_all_rows(const model::FloatModel& model,
                                              const FieldSizes& sizes, Random& random) {
  KernelTester tester(model);
  tester.add(randomize_values(generate_one_hot_rows(sizes, model.id_space, 3, random), random));
  tester.add(
      generate_edge_case_rows(model, 8, 2 * static_cast<uint32_t>(sizes.size()) + 3, random));
  return tester;
}

}  // namespace edgefm::testing
