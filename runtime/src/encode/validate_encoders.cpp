#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "edgefm/model.h"
#include "encoder_data.h"
#include "model/model_state.h"
#include "model/sections.h"

namespace edgefm::runtime {
namespace {

using format::EncoderKind;
using format::Rule;
using format::VocabularyLayout;

// Checks the extent of each array, but reads none: lookups check every index that they load.
bool is_vocabulary_valid(const format::VocabularyHeader& header, EncoderKind kind,
                         uint32_t field_size) {
  const uint32_t count = header.count();
  const uint32_t slot_size = header.slot_size();
  const uint32_t key_size = header.key_size();
  const bool holds_strings = header.layout() >= VocabularyLayout::Text;
  if (header.layout() > VocabularyLayout::MAX || holds_strings != (kind == EncoderKind::Strings) ||
      (holds_strings ? key_size != sizeof(uint32_t) : key_size > sizeof(uint64_t)) ||
      (slot_size | key_size) % 2 != 0 || header.slots() % sizeof(uint32_t) != 0 ||
      header.slots() + uint64_t{count} * slot_size + format::kVocabularyPadding > header.size()) {
    return false;
  }
  const bool is_range = header.layout() == VocabularyLayout::IntegerRange;
  if (slot_size <= key_size) {
    return is_range && slot_size == 0 && uint64_t{header.first_id()} + count <= field_size;
  }
  return is_range || (header.bucket_count() != 0 && header.position_count() >= count &&
                      header.position_count() != 0 &&
                      sizeof(header) + uint64_t{header.bucket_count()} * sizeof(uint16_t) +
                              uint64_t{header.position_count() - count} * sizeof(uint32_t) <=
                          header.slots());
}

bool is_data_valid(const format::Encoders& section, const format::Encoder& encoder,
                   const format::Field& field) {
  const uint32_t size = section.data()->size();
  if (encoder.data() % format::kEncoderDataAlignment != 0 || encoder.data() > size) return false;
  const uint32_t available = size - encoder.data();
  if (!format::has_vocabulary(encoder)) {
    return format::count_encoder_numbers(encoder, field) <= available / sizeof(double);
  }
  if (available < sizeof(format::VocabularyHeader)) return false;
  const format::VocabularyHeader& header =
      *format::make_vocabulary_view(section.data()->data(), encoder).header;
  return header.size() <= available && is_vocabulary_valid(header, encoder.kind(), field.size());
}

bool is_compatible_with_field(const format::Encoder& encoder, const format::Field& field) {
  const uint32_t size = field.size();
  if (field.kind() == format::FieldKind::Dense) {
    return encoder.kind() == EncoderKind::None || encoder.kind() == EncoderKind::Scale;
  }
  if (encoder.on_missing() == Rule::Substitute && encoder.missing_id() >= size) return false;
  if (encoder.on_unknown() == Rule::Substitute && field.unknown_id() >= size) return false;
  if (encoder.kind() == EncoderKind::Buckets) {
    return uint64_t{encoder.first_id()} + encoder.edge_count() < size;
  }
  if (encoder.kind() == EncoderKind::Hash) return size > (encoder.hash_masks_zero() ? 1U : 0U);
  return encoder.kind() == EncoderKind::None || format::has_vocabulary(encoder);
}

// An optional vector has one element for each field.
bool has_valid_size(const flatbuffers::Vector<uint32_t>* optional, uint32_t field_count) {
  return optional == nullptr || optional->size() == field_count;
}

bool has_valid_optional_entries(const format::Encoders& section, uint32_t index,
                                uint32_t field_size) {
  const uint32_t nan_id = format::get_nan_id(section, index);
  return (nan_id == format::kNone || nan_id < field_size) &&
         (section.list_separators() == nullptr ||
          section.list_separators()->Get(index) < section.data()->size());
}

bool is_history_valid(const format::Model& model) {
  const format::HistoryRule* const rule = model.encoders()->history();
  if (rule == nullptr) return true;
  // As integers, the floats from 0 to 1 are below all others, including NaN.
  constexpr uint32_t kOneBits = 0x3F800000;
  return rule->field() < model.fields()->size() &&
         model.fields()->Get(rule->field())->kind() == format::FieldKind::List &&
         model.encoders()->fields()->Get(rule->field())->max_length() != 0 &&
         format::bit_cast<uint32_t>(rule->decay()) <= kOneBits &&
         format::bit_cast<uint32_t>(rule->min_weight()) <= kOneBits;
}

}  // namespace

bool validate_encoders(const format::Model& model, uint32_t& parts) {
  const format::Encoders& section = *model.encoders();
  const uint32_t size = section.data()->size();
  if (model.id_space() != format::IdSpace::PerField ||
      section.fields()->size() != model.fields()->size() || size == 0 ||
      section.data()->Get(size - 1) != 0 ||
      !has_valid_size(section.nan_ids(), section.fields()->size()) ||
      !has_valid_size(section.list_separators(), section.fields()->size())) {
    return false;
  }
  for (uint32_t i = 0; i < section.fields()->size(); ++i) {
    const format::Encoder& encoder = *section.fields()->Get(i);
    const format::Field& field = *model.fields()->Get(i);
    if (encoder.on_unknown() > Rule::MAX || encoder.on_missing() > Rule::MAX ||
        encoder.max_length() > format::kMaxListLength || encoder.weight_column() >= size ||
        encoder.length_column() >= size ||
        (encoder.fill_id() != format::kNone && encoder.fill_id() >= field.size()) ||
        !has_valid_optional_entries(section, i, field.size()) ||
        !is_compatible_with_field(encoder, field) || !is_data_valid(section, encoder, field)) {
      return false;
    }
    if (encoder.kind() == EncoderKind::Hash) parts |= EDGEFM_PART_HASHING;
  }
  return is_history_valid(model);
}

void locate_encoders(ModelState& state) {
  const format::Encoders* const section = state.root->encoders();
  if (section == nullptr) return;
  state.encoders = static_cast<uint32_t>(section->fields()->Data() - state.bytes);
  state.encoder_data = static_cast<uint32_t>(section->data()->data() - state.bytes);
}

}  // namespace edgefm::runtime
