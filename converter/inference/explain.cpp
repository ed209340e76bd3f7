#include "inference/explain.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "model/reference_scorer.h"

namespace edgefm::inference {
namespace {

// The raw value of each id for which the encoder stores one. A map, as a hashed field can have 2^32
// - 1 ids.
std::map<uint32_t, std::string> collect_id_names(const model::Field& field) {
  const model::Encoder& encoder = field.encoder;
  if (encoder.kind == format::EncoderKind::None || field.kind == format::FieldKind::Dense)
    return {};
  std::map<uint32_t, std::string> names;
  const auto name = [&](size_t id, const std::string& text) {
    if (id < field.size && !text.empty()) names.try_emplace(static_cast<uint32_t>(id), text);
  };
  if (encoder.on_unknown == format::Rule::Substitute && field.unknown_id) {
    name(*field.unknown_id, "(unknown)");
  }
  for (const auto& [text, id] : encoder.strings) name(id, text);
  for (const auto& [number, id] : encoder.integers) name(id, std::to_string(number));
  for (const auto& [number, id] : encoder.numbers) name(id, format_number(number));
  const std::vector<double>& edges = encoder.edges;
  for (size_t bucket = 0; !edges.empty() && bucket <= edges.size(); ++bucket) {
    name(encoder.first_id + bucket,
         std::format("[{:g}, {:g})", bucket == 0 ? -HUGE_VAL : edges[bucket - 1],
                     bucket == edges.size() ? HUGE_VAL : edges[bucket]));
  }
  if (encoder.on_missing == format::Rule::Substitute) name(encoder.missing_id, "(missing)");
  return names;
}

// Undoes the encoder's scaling. The value is a float, so digits below its precision are dropped.
std::string format_raw_number(const model::Encoder& encoder, uint32_t column, double value) {
  if (column >= encoder.scales.size() || encoder.scales[column] == 0) {
    return std::format("{:g}", value);
  }
  const double scale = encoder.scales[column];
  if (encoder.log_transform) {
    const double log = (value - encoder.offsets[column]) / scale;
    // Rounding to five digits of 1 + |x| drops the error of the float value.
    const double shifted = std::exp(std::abs(log));
    const double unit = std::pow(10, std::floor(std::log10(shifted)) - 4);
    const double magnitude = std::round(shifted / unit) * unit - 1;
    return std::format("{:g}", log < 0 && magnitude != 0 ? -magnitude : magnitude);
  }
  const double step = std::pow(10, std::floor(std::log10(1e-5 / std::abs(scale))));
  const double steps = std::round((value - encoder.offsets[column]) / scale / step);
  return std::format("{:.12g}", steps == 0 ? 0 : steps * step);
}

template <typename Item>
void sort_by_magnitude(std::vector<Item>& items) {
  std::stable_sort(items.begin(), items.end(), [](const Item& a, const Item& b) {
    return std::abs(a.contribution) > std::abs(b.contribution);
  });
}

struct TermPair {
  size_t first;
  size_t second;
  double contribution;
};

std::vector<TermPair> find_largest_pairs(const model::ReferenceRow& row, size_t count) {
  std::vector<TermPair> pairs;
  const auto trim = [&] {
    sort_by_magnitude(pairs);
    pairs.resize(std::min(pairs.size(), count));
  };
  const std::vector<model::Term>& terms = row.terms();
  for (size_t a = 0; count > 0 && a < terms.size(); ++a) {
    for (size_t b = a + 1; b < terms.size(); ++b) {
      const double contribution = row.pair(terms[a], terms[b]);
      if (contribution != 0) pairs.push_back({a, b, contribution});
    }
    if (pairs.size() / 2 > count) trim();
  }
  trim();
  return pairs;
}

}  // namespace

Explainer::Explainer(model::FloatModel model) : model_(std::move(model)) {
  for (const model::Field& field : model_.fields) names_.push_back(collect_id_names(field));
}

Input Explainer::describe(const edgefm_row& row, uint32_t entry,
                          std::span<const std::string> texts) const {
  const auto get_field = [&](uint32_t index) {
    return row.fields != nullptr ? row.fields[index] : index;
  };
  const auto get_value = [&](uint32_t index) {
    return row.values != nullptr ? row.values[index] : 1.0F;
  };
  const uint32_t number = get_field(entry);
  const bool global = model_.id_space == format::IdSpace::Global;
  const model::Field& field = model_.fields[global ? 0 : number];
  const std::map<uint32_t, std::string>& names = names_[global ? 0 : number];

  Input input;
  if (!global || model_.ffm_fields != 0) {
    input.field = global || field.name.empty() ? std::format("field {}", number) : field.name;
  }
  if (field.kind == format::FieldKind::Dense) {
    if (field.size > 1) input.field += std::format("[{}]", row.ids[entry]);
    input.value = format_raw_number(field.encoder, row.ids[entry], get_value(entry));
    return input;
  }
  const uint32_t end = field.kind == format::FieldKind::List ? row.count : entry + 1;
  for (uint32_t index = entry; index < end; ++index) {
    const uint32_t id = row.ids[index];
    if (get_field(index) != number || id == field.padding_id) continue;
    if (index != entry) input.value += '|';
    if (!texts.empty() && !texts[index].empty()) {
      input.value += texts[index];
    } else {
      input.value += names.contains(id) ? names.at(id) : std::format("#{}", id);
    }
    if (get_value(index) != 1) input.value += std::format(":{:g}", get_value(index));
  }
  return input;
}

Explanation Explainer::explain(const edgefm_row& row, size_t pair_count,
                               std::optional<float> runtime_raw,
                               std::span<const std::string> texts) const {
  const model::ReferenceRow reference(model_, row);
  model::ScoreParts parts = reference.parts();
  if (runtime_raw && !model_.mlp.layers.empty()) parts.mlp += *runtime_raw - parts.raw();
  Explanation result;
  result.raw = parts.raw();
  result.prediction = model::compute_reference_prediction(model_, result.raw);
  result.bias = parts.bias;
  result.mlp = parts.mlp;
  result.other_pairs = parts.pairs;
  for (const model::Term& term : reference.terms()) {
    result.linear.push_back({describe(row, term.entry, texts), reference.linear(term)});
  }
  for (const TermPair& pair : find_largest_pairs(reference, pair_count)) {
    result.pairs.push_back(
        {result.linear[pair.first].input, result.linear[pair.second].input, pair.contribution});
    result.other_pairs -= pair.contribution;
  }
  // If every pair is listed, the remainder is only rounding error.
  if (std::abs(result.other_pairs) < 1e-12 * std::abs(parts.pairs)) result.other_pairs = 0;
  sort_by_magnitude(result.linear);
  return result;
}

}  // namespace edgefm::inference
