#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "encoder_data.h"
#include "serialize/sections.h"
#include "serialize/vocabulary.h"

namespace edgefm::serialize {
namespace {

constexpr std::array<std::pair<bool model::Encoder::*, format::EncoderOption>, 7> kEncoderFlags = {{
    {&model::Encoder::log_transform, format::EncoderOption::LogTransform},
    {&model::Encoder::takes_datetime, format::EncoderOption::Datetime},
    {&model::Encoder::empty_text_is_unknown, format::EncoderOption::EmptyTextIsUnknown},
    {&model::Encoder::nan_is_unknown, format::EncoderOption::NanIsUnknown},
    {&model::Encoder::none_is_unknown, format::EncoderOption::NoneIsUnknown},
    {&model::Encoder::wraps_to_int32, format::EncoderOption::WrapToInt32},
    {&model::Encoder::rounds_to_float32, format::EncoderOption::RoundToFloat32},
}};

format::EncoderOption pack_options(const model::Encoder& encoder) {
  using format::EncoderOption;
  EncoderOption options = EncoderOption::NONE;
  if (encoder.period != 0) options |= EncoderOption::Periodic;
  for (const auto& [flag, option] : kEncoderFlags) {
    if (encoder.*flag) options |= option;
  }
  return options;
}

// Omits a vector whose elements all have the default value.
flatbuffers::Offset<flatbuffers::Vector<uint32_t>> create_optional_vector(
    Builder& builder, const std::vector<uint32_t>& elements, uint32_t default_value) {
  const auto is_default = [&](uint32_t element) { return element == default_value; };
  if (std::ranges::all_of(elements, is_default)) return {};
  return builder.CreateVector(elements);
}

class EncodersWriter {
 public:
  void add(const model::Field& field) {
    const model::Encoder& encoder = field.encoder;
    const uint32_t data = add_mapping(field);
    const uint32_t weight_column = add_name(encoder.weight_column);
    const uint32_t length_column = add_name(encoder.length_column);
    if (encoder.history) {
      history_.emplace(static_cast<uint32_t>(encoders_.size()), encoder.history->decay,
                       encoder.history->min_weight);
    }
    encoders_.emplace_back(
        data, static_cast<uint32_t>(encoder.edges.size()), encoder.first_id, encoder.missing_id,
        encoder.max_length, encoder.fill_id.value_or(format::kNone), weight_column, length_column,
        encoder.kind, encoder.on_unknown, encoder.on_missing, encoder.keep_last,
        encoder.hash_masks_zero, encoder.hash_takes_integers, pack_options(encoder));
    nan_ids_.push_back(encoder.nan_id.value_or(format::kNone));
    list_separators_.push_back(add_name(encoder.list_separator));
  }

  flatbuffers::Offset<format::Encoders> finish(Builder& builder) {
    data_.push_back('\0');
    if (data_.size() + builder.GetSize() > format::kMaxFileSize) {
      fail("the vocabularies take the file past its limit of 2 GiB");
    }
    const auto fields = builder.CreateVectorOfStructs(encoders_);
    const auto data =
        builder.CreateVector(reinterpret_cast<const uint8_t*>(data_.data()), data_.size());
    const auto nan_ids = create_optional_vector(builder, nan_ids_, format::kNone);
    const auto list_separators = create_optional_vector(builder, list_separators_, 0);
    return format::CreateEncoders(builder, fields, data, nan_ids, list_separators,
                                  history_ ? &*history_ : nullptr);
  }

 private:
  uint32_t add_mapping(const model::Field& field) {
    const model::Encoder& encoder = field.encoder;
    if (encoder.kind == format::EncoderKind::Strings) {
      return add_vocabulary(encoder.fingerprint_vocabulary.empty()
                                ? pack_text_vocabulary(encoder.strings, encoder.deployed_vocabulary)
                                : encoder.fingerprint_vocabulary);
    }
    if (encoder.kind == format::EncoderKind::Integers) {
      return add_vocabulary(pack_integer_vocabulary(encoder.integers, encoder.deployed_vocabulary));
    }
    if (encoder.kind == format::EncoderKind::Numbers) {
      IntegerVocabulary keys;
      for (const auto& [number, id] : encoder.numbers) {
        keys.emplace_back(format::compute_number_key(number), id);
      }
      return add_vocabulary(pack_integer_vocabulary(keys, encoder.deployed_vocabulary));
    }
    if (encoder.kind == format::EncoderKind::Buckets) {
      const uint32_t edges_offset = add_numbers(encoder.edges);
      if (encoder.period != 0) add_numbers({encoder.period});
      return edges_offset;
    }
    const bool scales = encoder.kind == format::EncoderKind::Scale;
    const bool defaults = encoder.on_missing == format::Rule::Substitute;
    if (field.kind != format::FieldKind::Dense || !(scales || defaults)) return 0;
    const auto [low, high] = encoder.clip.value_or(model::Encoder::kNoClip);
    std::vector<double> numbers{low, high};
    for (uint32_t column = 0; column < field.size; ++column) {
      numbers.push_back(scales ? encoder.scales[column] : 1);
      numbers.push_back(scales ? encoder.offsets[column] : 0);
      numbers.push_back(defaults ? encoder.missing_values[column] : 0);
    }
    return add_numbers(numbers);
  }

  // Equal vocabularies, such as those of an item field and a history field, are stored once.
  uint32_t add_vocabulary(std::string bytes) {
    const auto [entry, is_new] = vocabulary_offsets_.try_emplace(std::move(bytes));
    if (is_new) entry->second = add_aligned(entry->first.data(), entry->first.size());
    return entry->second;
  }

  uint32_t add_bytes(const void* bytes, size_t size) {
    const auto offset = static_cast<uint32_t>(data_.size());
    if (size != 0) data_.append(static_cast<const char*>(bytes), size);
    return offset;
  }
  uint32_t add_aligned(const void* bytes, size_t size) {
    data_.append((0 - data_.size()) % format::kEncoderDataAlignment, '\0');
    return add_bytes(bytes, size);
  }
  uint32_t add_numbers(const std::vector<double>& numbers) {
    return add_aligned(numbers.data(), numbers.size() * sizeof(double));
  }
  uint32_t add_name(const std::string& name) {
    return name.empty() ? 0 : add_bytes(name.c_str(), name.size() + 1);
  }

  std::string data_ = std::string(1, '\0');  // offset 0 is the empty name
  std::vector<format::Encoder> encoders_;
  std::vector<uint32_t> nan_ids_;
  std::vector<uint32_t> list_separators_;
  std::optional<format::HistoryRule> history_;
  std::map<std::string, uint32_t> vocabulary_offsets_;  // by the vocabulary's bytes
};

void unpack_dense_numbers(const uint8_t* data, const format::Encoder& stored, model::Field& field) {
  model::Encoder& encoder = field.encoder;
  const auto number = [&](uint32_t position) {
    return format::load_encoder_number(data, stored, position);
  };
  const std::pair bounds(number(format::kDenseLow), number(format::kDenseHigh));
  if (bounds != model::Encoder::kNoClip) encoder.clip = bounds;
  for (uint32_t column = 0; column < field.size; ++column) {
    if (encoder.kind == format::EncoderKind::Scale) {
      encoder.scales.push_back(number(format::compute_dense_index(column, format::kDenseScale)));
      encoder.offsets.push_back(number(format::compute_dense_index(column, format::kDenseOffset)));
    }
    if (encoder.on_missing == format::Rule::Substitute) {
      encoder.missing_values.push_back(
          number(format::compute_dense_index(column, format::kDenseDefault)));
    }
  }
}

}  // namespace

flatbuffers::Offset<format::Encoders> pack_encoders(Builder& builder,
                                                    const model::FloatModel& model) {
  const std::string default_bytes = model::serialize_canonical({});
  const auto is_default_encoder = [&](const model::Field& field) {
    return field.encoder.kind == format::EncoderKind::None &&
           field.encoder.list_separator.empty() &&
           model::serialize_canonical(field.encoder) == default_bytes;
  };
  if (std::all_of(model.fields.begin(), model.fields.end(), is_default_encoder)) return {};
  if (model.id_space != format::IdSpace::PerField)
    fail("only a model with per-field ids has encoders");
  EncodersWriter writer;
  for (const model::Field& field : model.fields) {
    model::check_encoder(field);
    writer.add(field);
  }
  return writer.finish(builder);
}

void unpack_encoder_settings(const uint8_t* data, const format::Encoder& stored,
                             model::Field& field) {
  model::Encoder& encoder = field.encoder;
  encoder.kind = stored.kind();
  encoder.first_id = stored.first_id();
  encoder.hash_masks_zero = stored.hash_masks_zero();
  encoder.hash_takes_integers = stored.hash_takes_integers();
  for (const auto& [flag, option] : kEncoderFlags) encoder.*flag = has_option(stored, option);
  encoder.on_unknown = stored.on_unknown();
  encoder.on_missing = stored.on_missing();
  encoder.missing_id = stored.missing_id();
  encoder.max_length = stored.max_length();
  encoder.keep_last = stored.keep_last();
  if (stored.fill_id() != format::kNone) encoder.fill_id = stored.fill_id();
  encoder.weight_column = reinterpret_cast<const char*>(data + stored.weight_column());
  encoder.length_column = reinterpret_cast<const char*>(data + stored.length_column());

  if (encoder.kind == format::EncoderKind::Buckets) {
    for (uint32_t edge = 0; edge < stored.edge_count(); ++edge) {
      encoder.edges.push_back(format::load_encoder_number(data, stored, edge));
    }
    if (has_option(stored, format::EncoderOption::Periodic)) {
      encoder.period = format::load_encoder_number(data, stored, stored.edge_count());
    }
  } else if (field.kind == format::FieldKind::Dense && format::has_dense_numbers(stored)) {
    unpack_dense_numbers(data, stored, field);
  }
}

void unpack_encoders(const format::Encoders& section, model::FloatModel& model) {
  const uint8_t* const data = section.data()->data();
  for (uint32_t i = 0; i < section.fields()->size(); ++i) {
    const format::Encoder& stored = *section.fields()->Get(i);
    model::Field& field = model.fields[i];
    unpack_encoder_settings(data, stored, field);
    if (const uint32_t id = format::get_nan_id(section, i); id != format::kNone) {
      field.encoder.nan_id = id;
    }
    field.encoder.list_separator = format::get_list_separator(section, i);
    if (format::has_vocabulary(stored)) {
      unpack_vocabulary(format::make_vocabulary_view(data, stored), field);
    }
  }
  if (const format::HistoryRule* rule = section.history()) {
    model.fields[rule->field()].encoder.history = {rule->decay(), rule->min_weight()};
  }
}

}  // namespace edgefm::serialize
