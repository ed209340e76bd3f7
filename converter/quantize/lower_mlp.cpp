#include "quantize/lower_mlp.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "format.h"

namespace edgefm::quantize {
namespace {

// Below this many factors, the products cost no more than the row that would replace them.
constexpr uint32_t kMinTabulatedWidth = 6;

// By field: the first layer's columns for that field's vector.
std::map<uint32_t, model::Matrix> split_first_layer(const model::FloatModel& model) {
  const model::Matrix& weights = model.mlp.layers[0].weights;
  std::map<uint32_t, model::Matrix> columns;
  uint32_t start = 0;
  for (const uint32_t field : model.mlp.inputs) {
    const uint32_t width = model::get_vector_width(model, model.fields[field]);
    if (width == 0) continue;
    model::Matrix& block = columns.try_emplace(field, weights.rows, width).first->second;
    for (uint32_t unit = 0; unit < weights.rows; ++unit) {
      for (uint32_t d = 0; d < width; ++d) block.row(unit)[d] += weights.row(unit)[start + d];
    }
    start += width;
  }
  return columns;
}

std::set<uint32_t> select_small_fields(const model::FloatModel& model,
                                       const std::map<uint32_t, model::Matrix>& columns) {
  std::multimap<uint32_t, uint32_t> by_size;
  for (const auto& [index, block] : columns) {
    const model::Field& field = model.fields[index];
    if (field.kind == format::FieldKind::Category && block.cols >= kMinTabulatedWidth) {
      by_size.emplace(field.get_row_count(), index);
    }
  }
  std::set<uint32_t> chosen;
  int64_t bytes_saved = 0;
  for (const auto& [size, index] : by_size) {
    const model::Matrix& block = columns.at(index);
    bytes_saved += static_cast<int64_t>(block.values.size()) -
                   int64_t{size} * format::compute_row_stride(format::Precision::Int8, block.rows);
    if (bytes_saved < 0) break;
    chosen.insert(index);
  }
  return chosen;
}

void tabulate(const model::FloatModel& model, const model::Field& field, const model::Matrix& block,
              model::Matrix& table) {
  for (uint32_t id = 0; id < table.rows; ++id) {
    for (uint32_t unit = 0; unit < block.rows; ++unit) {
      const float* weights = block.row(unit);
      table.row(id)[unit] +=
          field.factors
              ? static_cast<float>(std::inner_product(weights, weights + block.cols,
                                                      model.tables[*field.factors].row(id), 0.0))
              : weights[id];
    }
  }
}

model::Matrix join_columns(const std::map<uint32_t, model::Matrix>& columns,
                           const std::vector<uint32_t>& fields, uint32_t units) {
  uint32_t width = 0;
  for (const uint32_t field : fields) width += columns.at(field).cols;
  model::Matrix joined(units, width);
  float* next = joined.values.data();
  for (uint32_t unit = 0; unit < units; ++unit) {
    for (const uint32_t field : fields) {
      next = std::copy_n(columns.at(field).row(unit), columns.at(field).cols, next);
    }
  }
  return joined;
}

}  // namespace

LoweredMlp lower_mlp(const model::FloatModel& model, bool tabulate_small_fields) {
  LoweredMlp mlp;
  mlp.hidden = model.mlp.layers;
  mlp.head = {1};  // a lone output layer becomes a hidden layer of one unit
  if (mlp.hidden.size() > 1) {
    mlp.head = mlp.hidden.back().weights.values;
    mlp.head_bias = mlp.hidden.back().bias[0];
    mlp.hidden.pop_back();
  }
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    if (const auto table = model.fields[index].first_layer) {
      mlp.first_layer_tables[index] = model.tables[*table];
    }
  }

  const uint32_t units = mlp.hidden[0].weights.rows;
  const std::map<uint32_t, model::Matrix> columns = split_first_layer(model);
  const auto small =
      tabulate_small_fields ? select_small_fields(model, columns) : std::set<uint32_t>();
  mlp.tabulated_peaks.resize(units);
  for (uint32_t unit = 0; unit < units; ++unit) mlp.first_layer_sources.push_back({unit, 1});
  for (const auto& [index, block] : columns) {
    const model::Field& field = model.fields[index];
    const bool is_small = small.contains(index);
    if (field.kind != format::FieldKind::Dense && !is_small) {
      mlp.inputs.push_back(index);
      continue;
    }
    tabulate(model, field, block,
             mlp.first_layer_tables.try_emplace(index, field.get_row_count(), units).first->second);
    for (size_t i = 0; is_small && i < block.values.size(); ++i) {
      float& peak = mlp.tabulated_peaks[i / block.cols];
      peak = std::max(peak, std::abs(block.values[i]));
    }
  }
  mlp.hidden[0].weights = join_columns(columns, mlp.inputs, units);
  return mlp;
}

void replace_units(LoweredMlp& mlp, size_t layer, const std::vector<UnitSource>& sources) {
  // `values` is [outer][unit][inner_count].
  const auto transform = [&](std::vector<float>& values, size_t inner_count, bool divides) {
    const std::vector<float> original = values;
    const size_t outer_stride = sources.size() * inner_count;
    for (size_t i = 0; i < values.size(); ++i) {
      const UnitSource& source = sources[i % outer_stride / inner_count];
      const float value =
          original[i - i % outer_stride + source.index * inner_count + i % inner_count];
      values[i] = divides ? value / source.gain : value * source.gain;
    }
  };
  transform(mlp.hidden[layer].weights.values, mlp.hidden[layer].weights.cols, false);
  transform(mlp.hidden[layer].bias, 1, false);
  transform(layer + 1 < mlp.hidden.size() ? mlp.hidden[layer + 1].weights.values : mlp.head, 1,
            true);
  if (layer < mlp.sampled_outputs.size()) transform(mlp.sampled_outputs[layer].values, 1, false);
  if (layer != 0) return;
  transform(mlp.tabulated_peaks, 1, false);
  for (auto& [field, table] : mlp.first_layer_tables) transform(table.values, 1, false);
  const std::vector<UnitSource> earlier = mlp.first_layer_sources;
  for (size_t unit = 0; unit < sources.size(); ++unit) {
    mlp.first_layer_sources[unit] = earlier[sources[unit].index];
    mlp.first_layer_sources[unit].gain *= sources[unit].gain;
  }
}

}  // namespace edgefm::quantize
