#include "features/vocabulary_values.h"

#include <algorithm>

#include "encoder_data.h"

namespace edgefm::features {
namespace {

io::Value read_slot_value(const format::Encoder& encoder, const format::VocabularyView& vocabulary,
                          uint32_t slot) {
  if (encoder.kind() == format::EncoderKind::Strings) {
    const format::ByteRange text = vocabulary.get_text(slot);
    return io::Value::from_text({reinterpret_cast<const char*>(text.bytes), text.size});
  }
  const int64_t key = vocabulary.get_integer(slot);
  if (encoder.kind() == format::EncoderKind::Integers) return io::Value::from_integer(key);
  const auto number = format::bit_cast<double>(key);
  return has_option(encoder, format::EncoderOption::RoundToFloat32)
             ? io::Value::from_float32(static_cast<float>(number))
             : io::Value::from_float64(number);
}

}  // namespace

std::optional<std::vector<VocabularyValue>> list_vocabulary_values(
    const inference::LoadedModel& model, uint32_t field) {
  const format::Model& root = *format::GetModel(model.image().data());
  if (root.encoders() == nullptr) return std::nullopt;
  const format::Encoder& encoder = *root.encoders()->fields()->Get(field);
  if (!format::has_vocabulary(encoder)) return std::nullopt;
  const format::VocabularyView vocabulary =
      format::make_vocabulary_view(root.encoders()->data()->data(), encoder);
  if (!vocabulary.has_keys()) {
    fail(
        "field {} stores fingerprints of its values, not their text; use the trained file, or "
        "convert that with --keep-vocabulary-text",
        quote_excerpt(root.field_names()->Get(field)->string_view()));
  }
  std::vector<VocabularyValue> values;
  for (uint32_t slot = 0; slot < vocabulary.header->count(); ++slot) {
    const uint32_t id = vocabulary.get_id(slot);
    if (id >= root.fields()->Get(field)->size()) continue;
    values.push_back({read_slot_value(encoder, vocabulary, slot), id});
  }
  std::ranges::stable_sort(values, {}, &VocabularyValue::id);
  return values;
}

}  // namespace edgefm::features
