#include "model/encoder.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/error.h"
#include "encoder_data.h"
#include "model/float_model.h"

namespace edgefm::model {
namespace {

// Numbers take 8 bytes, and a sequence follows its length, so no two inputs give the same bytes.
class CanonicalWriter {
 public:
  template <typename Number>
  void put(Number number) {
    using Wide = std::conditional_t<std::is_floating_point_v<Number>, double, uint64_t>;
    const auto wide = static_cast<Wide>(number);
    bytes.append(reinterpret_cast<const char*>(&wide), sizeof(wide));
  }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  template <typename First, typename Second>
  void put(const std::pair<First, Second>& pair) {
    put(pair.first);
    put(pair.second);
  }
  template <typename Element>
  void put(const std::vector<Element>& elements) {
    put(elements.size());
    for (const Element& element : elements) put(element);
  }

  std::string bytes;
};

template <typename Key>
std::vector<std::pair<Key, uint32_t>> sort_by_key(std::vector<std::pair<Key, uint32_t>> pairs) {
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

template <typename Key>
void check_vocabulary(const std::vector<std::pair<Key, uint32_t>>& pairs, uint32_t size) {
  const auto sorted = sort_by_key(pairs);
  for (size_t i = 0; i < sorted.size(); ++i) {
    const auto format_key = [&] { return quote_excerpt(std::format("{}", sorted[i].first)); };
    if (sorted[i].second >= size) {
      fail("{} has the id {}, but there are only {} ids", format_key(), sorted[i].second, size);
    }
    if (i > 0 && sorted[i].first == sorted[i - 1].first) {
      fail("{} is in the vocabulary twice", format_key());
    }
  }
}

void check_column_numbers(const std::vector<double>& numbers, uint32_t size, const char* what) {
  const auto finite = [](double number) { return std::isfinite(number); };
  if (numbers.size() != size || !std::all_of(numbers.begin(), numbers.end(), finite)) {
    fail("it needs one finite {} for each of its {} columns", what, size);
  }
}

void check_dense_encoder(const Encoder& encoder, uint32_t size) {
  if (encoder.kind == format::EncoderKind::Scale) {
    check_column_numbers(encoder.scales, size, "scale");
    check_column_numbers(encoder.offsets, size, "offset");
    if (encoder.clip && !(encoder.clip->first <= encoder.clip->second)) {
      fail("clip minimum {} exceeds clip maximum {}", encoder.clip->first, encoder.clip->second);
    }
  } else if (encoder.kind != format::EncoderKind::None) {
    fail("a dense field can be scaled, but has no ids to look up");
  }
  if (encoder.on_missing == format::Rule::Substitute) {
    std::vector<double> defaults = encoder.missing_values;
    const auto is_nan = [](double number) { return std::isnan(number); };
    if (!std::ranges::all_of(defaults, is_nan)) std::ranges::replace_if(defaults, is_nan, 0.0);
    check_column_numbers(defaults, size, "default");
  }
}

void check_id_encoder(const Field& field) {
  const Encoder& encoder = field.encoder;
  const std::vector<double>& edges = encoder.edges;
  if (encoder.kind == format::EncoderKind::Scale) fail("only a dense field can be scaled");
  if (encoder.kind == format::EncoderKind::Strings) check_vocabulary(encoder.strings, field.size);
  if (encoder.kind == format::EncoderKind::Integers) check_vocabulary(encoder.integers, field.size);
  if (encoder.kind == format::EncoderKind::Numbers) {
    const auto is_nan = [](const auto& pair) { return std::isnan(pair.first); };
    if (std::ranges::any_of(encoder.numbers, is_nan)) fail("NaN cannot be a vocabulary key");
    check_vocabulary(encoder.numbers, field.size);
  }
  if (encoder.kind == format::EncoderKind::Buckets) {
    if (std::any_of(edges.begin(), edges.end(), [](double edge) { return std::isnan(edge); }) ||
        !std::is_sorted(edges.begin(), edges.end())) {
      fail("its bucket edges are not in ascending order");
    }
    if (uint64_t{encoder.first_id} + edges.size() >= field.size) {
      fail("{} buckets from id {} do not fit its {} ids", edges.size() + 1, encoder.first_id,
           field.size);
    }
  }
  if (encoder.kind == format::EncoderKind::Hash &&
      field.size <= (encoder.hash_masks_zero ? 1U : 0U)) {
    fail("it has no ids to hash into");
  }
  if (encoder.on_unknown == format::Rule::Substitute && !field.unknown_id) {
    fail("on_unknown substitutes the unknown id, but the field has none");
  }
  if (encoder.on_missing == format::Rule::Substitute && encoder.missing_id >= field.size) {
    fail("its id for missing values is past its {} ids", field.size);
  }
}

}  // namespace

void check_encoder(const Field& field) {
  const Encoder& encoder = field.encoder;
  try {
    if (encoder.max_length > format::kMaxListLength) {
      fail("a list's maximum length may be at most {}", format::kMaxListLength);
    }
    const bool is_bucketed = encoder.kind == format::EncoderKind::Buckets;
    const bool is_scaled = encoder.kind == format::EncoderKind::Scale;
    if (encoder.period != 0 &&
        !(is_bucketed && encoder.period > 0 && std::isfinite(encoder.period))) {
      fail("period {} requires buckets, and must be positive and finite", encoder.period);
    }
    if (encoder.log_transform && !is_scaled) fail("log_transform requires scaling");
    if (encoder.takes_datetime && !is_bucketed && !is_scaled) {
      fail("takes_datetime requires buckets or scaling");
    }
    if (encoder.nan_id && *encoder.nan_id >= field.size) {
      fail("its id for NaN is past its {} ids", field.size);
    }
    if (encoder.list_separator.find('\0') != std::string::npos) {
      fail("its list separator contains a zero byte");
    }
    if (encoder.fill_id && *encoder.fill_id >= field.size) {
      fail("the id that fills its lists is past its {} ids", field.size);
    }
    field.kind == format::FieldKind::Dense ? check_dense_encoder(encoder, field.size)
                                           : check_id_encoder(field);
  } catch (const Error& error) {
    fail("the encoder of field {}: {}", quote_excerpt(field.name), error.what());
  }
}

void strip_encoders(FloatModel& model) {
  for (Field& field : model.fields) field.encoder = {};
}

// Serializes only the members that the encoder's kind and rules use, because a file stores only
// those.
std::string serialize_canonical(const Encoder& encoder) {
  CanonicalWriter out;
  out.put(encoder.kind);
  switch (encoder.kind) {
    case format::EncoderKind::None:
      break;
    case format::EncoderKind::Strings:
      out.put(sort_by_key(encoder.strings));
      if (!encoder.fingerprint_vocabulary.empty()) out.put(encoder.fingerprint_vocabulary);
      break;
    case format::EncoderKind::Integers:
      out.put(sort_by_key(encoder.integers));
      break;
    case format::EncoderKind::Numbers:
      out.put(std::pair(sort_by_key(encoder.numbers), encoder.rounds_to_float32));
      break;
    case format::EncoderKind::Buckets:
      out.put(std::pair(encoder.edges, encoder.first_id));
      break;
    case format::EncoderKind::Hash:
      out.put(std::pair(encoder.hash_masks_zero, encoder.hash_takes_integers));
      break;
    case format::EncoderKind::Scale:
      out.put(std::pair(encoder.scales, encoder.offsets));
      out.put(encoder.clip.value_or(Encoder::kNoClip));
      break;
  }
  out.put(std::pair(encoder.on_unknown, encoder.on_missing));
  if (encoder.on_missing == format::Rule::Substitute) {
    out.put(std::pair(encoder.missing_id, encoder.missing_values));
  }
  out.put(std::pair(encoder.max_length, encoder.keep_last));
  out.put(encoder.fill_id.value_or(format::kNone));
  out.put(std::pair(encoder.weight_column, encoder.length_column));
  // Omitted at their defaults, so that an encoder of format version 1 keeps its bytes.
  if (encoder.period != 0 || encoder.log_transform) {
    out.put(std::pair(encoder.period, encoder.log_transform));
  }
  if (encoder.nan_id || encoder.nan_is_unknown || encoder.empty_text_is_unknown ||
      encoder.wraps_to_int32) {
    out.put(std::pair(encoder.nan_id.value_or(format::kNone), encoder.nan_is_unknown));
    out.put(std::pair(encoder.empty_text_is_unknown, encoder.wraps_to_int32));
  }
  if (encoder.history) out.put(std::pair(encoder.history->decay, encoder.history->min_weight));
  return out.bytes;
}

}  // namespace edgefm::model
