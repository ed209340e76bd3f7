// Writes small models of many shapes, with rows and the portable path's results, for sweep.c.

#include <cmath>
#include <cstdio>
#include <format>
#include <numeric>

#include "base/output_file.h"
#include "inference/loaded_model.h"
#include "records.h"
#include "serialize/pack.h"
#include "support/mixed_plan.h"
#include "support/random_model.h"
#include "sweep_score.h"

namespace edgefm::testing {
namespace {

constexpr format::Precision kPrecisions[] = {format::Precision::F32, format::Precision::F16,
                                             format::Precision::Int8, format::Precision::Int4};
constexpr float kFloatTolerance = 5e-5F;
// A rounding difference can change an int8 layer's input by one quantization step.
constexpr float kQuantizedTolerance = 0.01F;

class Sweep {
 public:
  std::string write() {
    sweep_fm();
    sweep_ffm();
    sweep_deepfm();
    sweep_integer_layers();
    sweep_extremes();
    sweep_ranking();
    sweep_mixed_widths();
    append(std::vector<SweepCase>(1).data(), 1);
    return bytes_;
  }

 private:
  template <typename T>
  void append(const T* items, size_t count) {
    bytes_ += make_bytes_view(items, count * sizeof(T));
    bytes_.append(-bytes_.size() % SWEEP_ALIGNMENT, '\0');
  }

  void add(const std::string& name, const model::FloatModel& source,
           const serialize::PackPlan& plan, const std::vector<edgefm_row>& rows, float tolerance) {
    inference::LoadedModel model(serialize::pack(source, plan), name);
    if (edgefm_set_path(model.get(), EDGEFM_PATH_PORTABLE) != EDGEFM_OK ||
        get_sweep_scratch_size(model.get()) > SWEEP_SCRATCH_SIZE) {
      fail("{} has no portable path, or needs more than SWEEP_SCRATCH_SIZE bytes", name);
    }
    SweepCase sweep_case{static_cast<uint32_t>(model.image().size),
                         static_cast<uint32_t>(rows.size()),
                         tolerance,
                         {}};
    (name + " " + std::string(serialize::get_precision_name(plan.precision)))
        .copy(sweep_case.name, sizeof(sweep_case.name) - 1);
    append(&sweep_case, 1);
    append(model.image().data(), model.image().size);
    AlignedBytes scratch(SWEEP_SCRATCH_SIZE);
    for (const edgefm_row& row : rows) {
      SweepRow expected{static_cast<uint16_t>(row.count),
                        row.values != nullptr,
                        row.fields != nullptr,
                        EDGEFM_OK,
                        0,
                        0};
      expected.status = sweep_score(model.get(), &row, scratch.data(), &expected.raw);
      if (source.catalogue && expected.status != EDGEFM_OK) fail("{} does not rank", name);
      if (expected.status == EDGEFM_OK)
        expected.status = edgefm_predict_from_raw(model.get(), expected.raw, &expected.prediction);
      append(&expected, 1);
      append(row.ids, row.count);
      if (row.values != nullptr) append(row.values, row.count);
      if (row.fields != nullptr) append(row.fields, row.count);
    }
  }

  // One-hot rows, edge-case rows, and one whose value is not finite.
  void add_with_rows(const std::string& name, const model::FloatModel& model,
                     const FieldSizes& sizes, const serialize::PackPlan& plan,
                     float tolerance = kFloatTolerance) {
    model::RowBatch one_hot = generate_one_hot_rows(sizes, model.id_space, 4, random_);
    one_hot.values.back() = random_.below(2) == 0 ? std::nanf("") : -HUGE_VALF;
    const model::RowBatch edge_cases = generate_edge_case_rows(model, 3, 12, random_);
    std::vector<edgefm_row> rows = {one_hot[3], edge_cases[0], edge_cases[1], edge_cases[2]};
    for (size_t i = 0; i < 3; ++i)
      rows.push_back({one_hot[i].ids, nullptr, nullptr, one_hot[i].count});
    add(name, model, plan, rows, tolerance);
  }

  void sweep_fm() {
    const FieldSizes sizes = {4, 2, 3};
    uint32_t case_index = 0;
    for (const uint32_t k : {0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 33}) {
      for (const format::Precision precision : kPrecisions) {
        const format::IdSpace ids =
            ++case_index % 3 == 0 ? format::IdSpace::PerField : format::IdSpace::Global;
        model::FloatModel model = make_random_fm(sizes, k, ids, random_);
        if (ids == format::IdSpace::Global && case_index % 5 == 0) model.pair_norm_power = 2;
        if (case_index % 7 == 0) model.link = format::Link::Probit;
        add_with_rows(std::format("fm k={}", k), model, sizes, {precision});
      }
    }
  }

  void sweep_ffm() {
    const FieldSizes sizes = {3, 2, 2};
    for (const uint32_t k : {3, 9}) {
      const model::FloatModel model = make_random_ffm(
          sizes, k, k == 3 ? format::IdSpace::Global : format::IdSpace::PerField, random_);
      for (const format::Precision precision : kPrecisions)
        add_with_rows(std::format("ffm k={}", k), model, sizes, {precision});
    }
  }

  void sweep_deepfm() {
    const FieldSizes sizes = {24, 2, 3};
    const std::pair<uint32_t, std::vector<uint32_t>> shapes[] = {
        {1, {1}}, {5, {15, 17}}, {8, {32, 16}}, {17, {7, 3, 5}}};
    for (const auto& [k, hidden] : shapes) {
      const model::FloatModel model = make_random_deepfm(sizes, k, hidden, random_);
      const std::string name = std::format("deepfm k={}", k);
      add_with_rows(name, model, sizes,
                    {k % 2 == 0 ? format::Precision::F32 : format::Precision::F16});
      add_with_rows(name, model, sizes, {format::Precision::Int8}, kQuantizedTolerance);
      if (k == 5)
        add_with_rows(name, model, sizes, {format::Precision::Int4, {}, format::Precision::F32});
    }
    for (uint32_t index = 0; index <= static_cast<uint32_t>(format::Activation::LayerDice);
         ++index) {
      const model::FloatModel model =
          make_random_mixed_model(3, static_cast<format::Activation>(index), random_);
      FieldSizes mixed_sizes;
      for (const model::Field& field : model.fields) mixed_sizes.push_back(field.size);
      add_with_rows(std::format("activation {}", index), model, mixed_sizes,
                    {kPrecisions[index % 4], {}, format::Precision::F16});
    }
  }

  void sweep_mixed_widths() {
    const FieldSizes sizes = {24, 6, 3};
    for (const format::IdSpace ids : {format::IdSpace::Global, format::IdSpace::PerField}) {
      for (const uint32_t k : {6, 16, 21}) {
        const model::FloatModel model = make_random_fm(sizes, k, ids, random_);
        add_with_rows(std::format("mixed fm k={}", k), model, sizes, make_mixed_plan(model));
      }
      const model::FloatModel model = make_random_ffm(sizes, 4, ids, random_);
      add_with_rows("mixed ffm", model, sizes, make_mixed_plan(model));
    }
    const model::FloatModel model = make_random_deepfm(sizes, 10, {15, 7}, random_);
    add_with_rows("mixed deepfm", model, sizes, make_mixed_plan(model), kQuantizedTolerance);
  }

  // Inputs are the integers 0 to 255 and weights are integers, so that every float step is exact
  // and the score is one unit's dot product. Units 0 and 1 reach the largest sums.
  void sweep_integer_layers() {
    constexpr uint32_t kUnits = 7;
    const std::pair<uint32_t, uint32_t> inputs_and_unit[] = {{4, 6},  {15, 2},  {16, 3}, {17, 4},
                                                             {48, 5}, {100, 0}, {100, 1}};
    for (const auto& [inputs, output_unit] : inputs_and_unit) {
      model::Matrix table(4, inputs);
      for (size_t i = 0; i < table.values.size(); ++i) {
        const bool is_peak = i < inputs || i % inputs == 0;
        table.values[i] = is_peak ? 255 : static_cast<float>(random_.below(256));
      }
      model::FloatModel model;
      model.id_space = format::IdSpace::PerField;
      model.fields.resize(1);
      model.fields[0].size = table.rows;
      model.fields[0].kind = format::FieldKind::List;  // which never becomes a first-layer table
      model.fields[0].factors = model.add_table(table);
      add_random_mlp(model, {0}, {kUnits}, format::Activation::Identity, random_);
      model::Layer& layer = model.mlp.layers[0];
      layer.bias.assign(kUnits, 0);
      for (uint32_t i = 0; i < kUnits * inputs; ++i) {
        const uint32_t unit = i / inputs;
        const uint32_t input = i % inputs;
        const auto magnitude =
            static_cast<int32_t>(unit < 2 || input < 2 ? 64 - input % 2 : random_.below(127) - 63);
        layer.weights.values[i] = static_cast<float>(unit % 2 == 0 ? magnitude : -magnitude);
      }
      model::Layer& head = model.mlp.layers[1];
      head.bias = {0};
      head.weights = model::Matrix(1, kUnits);
      head.weights.values[output_unit] = 1;
      const uint32_t ids[] = {0, 1, 2, 3};
      std::vector<edgefm_row> rows;
      for (const uint32_t& id : ids) rows.push_back({&id, nullptr, nullptr, 1});
      add(std::format("exact layer of {}", inputs), model,
          {format::Precision::F32, {}, format::Precision::Int8}, rows, 0);
    }
  }

  void sweep_extremes() {
    // Rows that repeat one id fill the fixed-point sums, and increasing scales force a rescaling
    // shift.
    model::Matrix factors(4, 9);
    for (size_t i = 0; i < factors.values.size(); ++i) {
      const size_t id = i / 9;
      factors.values[i] =
          std::pow(40.0F, static_cast<float>(id) - 3) * (i % 2 == 0 ? 3.9F : -3.9F) / 2;
    }
    const model::FloatModel steep = model::make_global_model(model::Matrix(4, 1), factors);
    std::vector<uint32_t> ids(300, 3);
    std::iota(ids.begin(), ids.begin() + 3, 0);
    std::vector<edgefm_row> rows;
    for (const uint32_t count : {0, 1, 4, 16, 17, 33, 300})
      rows.push_back({ids.data(), nullptr, nullptr, count});
    for (const uint32_t count : {16, 32}) rows.push_back({ids.data() + 3, nullptr, nullptr, count});
    const float huge[] = {1e30F, 1e30F};
    const float wide_range[] = {1e-20F, 1e20F};
    rows.push_back({ids.data() + 3, huge, nullptr, 2});
    // Over 300 entries integer sums keep 14 bits of a scale, and squaring doubles the error.
    for (const format::Precision precision : kPrecisions)
      add("steep fm", steep, {precision}, rows,
          precision >= format::Precision::Int8 ? 0x1p-13F : kFloatTolerance);
    add("values far apart", steep, {}, {{ids.data() + 3, wide_range, nullptr, 2}}, kFloatTolerance);

    // A field of tiny weights and huge values beside ordinary ones, then values that overflow.
    const FieldSizes sizes = {24, 3, 1};
    model::FloatModel deep = make_random_deepfm(sizes, 6, {18, 5}, random_);
    deep.fields[2].kind = format::FieldKind::Dense;
    for (const uint32_t table : {*deep.fields[2].factors, *deep.fields[2].linear}) {
      for (float& weight : deep.tables[table].values) weight *= 1e-6F;
    }
    const uint32_t deep_ids[] = {5, 1, 0};
    const float unscaled[] = {1, 1, 7e5F};
    const float overflowing[] = {1e30F, 1e30F, 1};
    rows = {{deep_ids, unscaled, nullptr, 3}, {deep_ids, overflowing, nullptr, 3}};
    add("unscaled input", deep, {format::Precision::F32}, rows, kFloatTolerance);
    add("unscaled input", deep, {format::Precision::Int8}, rows, kQuantizedTolerance);

    // Only the MLP reads these values, and must not turn their overflow into a score.
    model::FloatModel mlp = make_random_deepfm({24, 24}, 4, {5, 5}, random_);
    for (model::Field& field : mlp.fields) field.fm_group = field.linear = {};
    for (model::Matrix& table : mlp.tables) {
      for (float& weight : table.values) weight *= 100;
    }
    const float largest[] = {3e38F, -3e38F};
    for (const format::Precision precision : {format::Precision::F32, format::Precision::Int8})
      add("overflowing mlp", mlp, {precision}, {{deep_ids, largest, nullptr, 2}}, 0);
  }

  // Items have an id of their own, and an attribute.
  void sweep_ranking() {
    const FieldSizes sizes = {3, 2, SWEEP_ITEM_COUNT, 2};
    model::Catalogue items;
    for (uint32_t id = 0; id < SWEEP_ITEM_COUNT; ++id) {
      items.ids.push_back(std::to_string(id));
      items.rows.add_entry(2, id, 1);
      items.rows.add_entry(3, id % 3 % 2, 1);
      items.rows.end_row();
    }
    const uint32_t ids[] = {2, 1};
    const float values[] = {0.5F, -2};
    const uint16_t fields[] = {0, 1};
    const std::vector<edgefm_row> contexts = {{ids, nullptr, fields, 2}, {ids, values, fields, 2}};
    const std::pair<std::string, model::FloatModel> models[] = {
        {"ranking fm", make_random_fm(sizes, 9, format::IdSpace::PerField, random_)},
        {"ranking ffm", make_random_ffm(sizes, 3, format::IdSpace::PerField, random_)},
        {"ranking deepfm", make_random_deepfm(sizes, 3, {9, 5}, random_)}};
    for (auto [name, model] : models) {
      model.catalogue = items;
      for (const format::Precision precision : kPrecisions) {
        const bool rounds = !model.mlp.layers.empty() && precision >= format::Precision::Int8;
        add(name, model, {precision}, contexts, rounds ? kQuantizedTolerance : kFloatTolerance);
      }
    }
  }

  Random random_{1};
  std::string bytes_;
};

}  // namespace
}  // namespace edgefm::testing

int main(int argc, char** argv) try {
  if (argc != 2) edgefm::base::fail("usage: write_firmware_sweep FILE");
  const std::string bytes = edgefm::testing::Sweep().write();
  edgefm::write_outputs({{argv[1], bytes}}, {});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
