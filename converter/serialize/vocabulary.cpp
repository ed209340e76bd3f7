#include "serialize/vocabulary.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "encoder_data.h"
#include "serialize/perfect_hash.h"

namespace edgefm::serialize {
namespace {

using format::VocabularyLayout;

// The members of a VocabularyHeader that do not follow from its perfect hash.
struct SlotFormat {
  VocabularyLayout layout;
  uint32_t key_size = 0;
  uint32_t id_size = 0;
  uint64_t base = 0;
  uint32_t first_id = 0;

  uint32_t get_slot_size() const { return key_size + id_size; }
};

// The largest number of that size marks an empty slot.
template <typename Pairs>
uint32_t select_id_size(const Pairs& pairs) {
  const auto is_short = [](const auto& pair) { return pair.second < UINT16_MAX; };
  return std::ranges::all_of(pairs, is_short) ? sizeof(uint16_t) : sizeof(uint32_t);
}

class VocabularyWriter {
 public:
  // Writes the header, the pilots and the remapping. `hash` is empty for an IntegerRange.
  VocabularyWriter(const SlotFormat& slot_format, uint64_t count, const PerfectHash& hash,
                   uint64_t text_size = 0)
      : format_(slot_format) {
    const auto align = [](uint64_t size) {
      return size + (0 - size) % format::kEncoderDataAlignment;
    };
    const size_t pilots_size = hash.pilots.size() * sizeof(uint16_t);
    slots_ = align(sizeof(format::VocabularyHeader) + pilots_size) +
             hash.remapped_slots.size() * sizeof(uint32_t);
    text_end_ = slots_ + count * format_.get_slot_size();
    const uint64_t size = align(text_end_ + text_size + format::kVocabularyPadding);
    if (size > format::kMaxFileSize) {
      fail("a vocabulary of {} values takes the file past its limit of 2 GiB", count);
    }
    bytes_.resize(static_cast<size_t>(size));

    const format::VocabularyHeader header(
        static_cast<uint32_t>(size), static_cast<uint32_t>(count),
        static_cast<uint32_t>(hash.pilots.size()), hash.position_count, hash.seed,
        static_cast<uint32_t>(slots_),
        format_.id_size == sizeof(uint16_t) ? UINT16_MAX : UINT32_MAX, format_.first_id,
        format::get_low_word(format_.base), format::get_high_word(format_.base),
        static_cast<uint8_t>(format_.get_slot_size()), static_cast<uint8_t>(format_.key_size),
        format_.layout);
    write(0, &header, sizeof(header));
    write(sizeof(header), hash.pilots.data(), pilots_size);
    const size_t remapping_size = hash.remapped_slots.size() * sizeof(uint32_t);
    write(slots_ - remapping_size, hash.remapped_slots.data(), remapping_size);
  }

  void write_slot(uint64_t slot, uint64_t key, uint32_t id) {
    const uint64_t offset = slots_ + slot * format_.get_slot_size();
    write(offset, &key, format_.key_size);
    write(offset + format_.key_size, &id, format_.id_size);
  }

  // Returns the offset of the text's end.
  uint64_t append_text(const std::string& text) {
    write(text_end_, text.data(), text.size());
    return text_end_ += text.size();
  }

  std::string release_bytes() { return std::move(bytes_); }

 private:
  void write(uint64_t offset, const void* source, size_t size) {
    if (size != 0) std::memcpy(bytes_.data() + offset, source, size);
  }

  SlotFormat format_;
  uint64_t slots_;
  uint64_t text_end_;
  std::string bytes_;
};

format::KeyHash hash_string(const std::string& text, uint32_t seed) {
  return format::hash_text(
      {reinterpret_cast<const uint8_t*>(text.data()), static_cast<uint32_t>(text.size())}, seed);
}

std::string pack_strings(const StringVocabulary& pairs, VocabularyLayout layout,
                         std::string_view deployed) {
  const auto count = static_cast<uint32_t>(pairs.size());
  const PerfectHash hash = extend_perfect_hash(
      count, [&](uint32_t index, uint32_t seed) { return hash_string(pairs[index].first, seed); },
      deployed);
  const bool stores_text = layout == VocabularyLayout::Text;
  uint64_t text_size = 0;
  for (const auto& [text, id] : pairs) text_size += stores_text ? text.size() : 0;
  VocabularyWriter writer({layout, sizeof(uint32_t), select_id_size(pairs)}, count, hash,
                          text_size);
  for (uint32_t slot = 0; slot < count; ++slot) {
    const auto& [text, id] = pairs[hash.key_indices[slot]];
    writer.write_slot(
        slot, stores_text ? writer.append_text(text) : hash_string(text, hash.seed).fingerprint,
        id);
  }
  return writer.release_bytes();
}

// `count` slots span the integers from `base`.
std::string pack_integer_range(const IntegerVocabulary& pairs, uint64_t base, uint64_t count) {
  const auto get_slot = [base](const auto& pair) {
    return static_cast<uint64_t>(pair.first) - base;
  };
  const uint64_t first_id = pairs.empty() ? 0 : pairs.front().second - get_slot(pairs.front());
  const auto has_consecutive_id = [&](const auto& pair) {
    return pair.second == first_id + get_slot(pair);
  };
  if (count == pairs.size() && std::ranges::all_of(pairs, has_consecutive_id)) {
    const SlotFormat implicit_ids{VocabularyLayout::IntegerRange, 0, 0, base,
                                  static_cast<uint32_t>(first_id)};
    return VocabularyWriter(implicit_ids, count, {}).release_bytes();
  }
  VocabularyWriter writer({VocabularyLayout::IntegerRange, 0, select_id_size(pairs), base}, count,
                          {});
  for (uint64_t slot = 0; slot < count; ++slot) writer.write_slot(slot, 0, format::kNone);
  for (const auto& pair : pairs) writer.write_slot(get_slot(pair), 0, pair.second);
  return writer.release_bytes();
}

}  // namespace

std::string pack_text_vocabulary(const StringVocabulary& pairs, std::string_view deployed) {
  return pack_strings(pairs, VocabularyLayout::Text, deployed);
}

std::string pack_fingerprint_vocabulary(const StringVocabulary& pairs, std::string_view deployed) {
  return pack_strings(pairs, VocabularyLayout::Fingerprints, deployed);
}

std::string pack_integer_vocabulary(const IntegerVocabulary& pairs, std::string_view deployed) {
  if (pairs.empty()) return pack_integer_range(pairs, 0, 0);
  const auto [minimum, maximum] = std::minmax_element(pairs.begin(), pairs.end());
  const auto base = static_cast<uint64_t>(minimum->first);
  const uint64_t span = static_cast<uint64_t>(maximum->first) - base;
  const auto count = static_cast<uint32_t>(pairs.size());
  // Up to this sparsity, a slot for each integer in the range is about as small as keys and pilots.
  if (span < uint64_t{count} * 5 / 2) return pack_integer_range(pairs, base, span + 1);

  const auto get_distance = [&](uint32_t index) {
    return static_cast<uint64_t>(pairs[index].first) - base;
  };
  const PerfectHash hash = extend_perfect_hash(
      count,
      [&](uint32_t index, uint32_t seed) {
        return format::hash_integer(get_distance(index), seed);
      },
      deployed);
  const uint32_t key_size = format::round_up(static_cast<uint32_t>(std::bit_width(span)), 16) / 8;
  VocabularyWriter writer({VocabularyLayout::IntegerKeys, key_size, select_id_size(pairs), base},
                          count, hash);
  for (uint32_t slot = 0; slot < count; ++slot) {
    const uint32_t index = hash.key_indices[slot];
    writer.write_slot(slot, get_distance(index), pairs[index].second);
  }
  return writer.release_bytes();
}

void unpack_vocabulary(const format::VocabularyView& vocabulary, model::Field& field) {
  model::Encoder& encoder = field.encoder;
  if (!vocabulary.has_keys()) {
    encoder.fingerprint_vocabulary.assign(reinterpret_cast<const char*>(vocabulary.header),
                                          vocabulary.header->size());
    return;
  }
  for (uint32_t slot = 0; slot < vocabulary.header->count(); ++slot) {
    const uint32_t id = vocabulary.get_id(slot);
    if (id >= field.size) continue;
    if (encoder.kind == format::EncoderKind::Integers) {
      encoder.integers.emplace_back(vocabulary.get_integer(slot), id);
    } else if (encoder.kind == format::EncoderKind::Numbers) {
      encoder.numbers.emplace_back(format::bit_cast<double>(vocabulary.get_integer(slot)), id);
    } else {
      const format::ByteRange text = vocabulary.get_text(slot);
      encoder.strings.emplace_back(std::string(text.bytes, text.bytes + text.size), id);
    }
  }
  const auto by_id = [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second < b.second : a.first < b.first;
  };
  std::sort(encoder.strings.begin(), encoder.strings.end(), by_id);
  std::sort(encoder.integers.begin(), encoder.integers.end(), by_id);
  // Stable, because the keys of a corrupt file may be NaN, which `by_id` does not order.
  std::ranges::stable_sort(encoder.numbers, {}, &std::pair<double, uint32_t>::second);
}

}  // namespace edgefm::serialize
