// Reading a vocabulary in the layout of encoders.fbs, for the runtime and for unpacking.
#pragma once

#include <cstdint>

#include "bits.h"
#include "format.h"
#include "key_hash.h"

namespace edgefm::format {

constexpr uint32_t kVocabularyPadding = 2;

// Unlike load(), this is never a call of memcpy on a target without unaligned loads.
template <typename T, size_t kAlignment>
EDGEFM_INLINE T load_aligned(const uint8_t* bytes) {
  struct __attribute__((packed, aligned(kAlignment), may_alias)) Stored {
    T value;
  };
  return reinterpret_cast<const Stored*>(bytes)->value;
}

// edgefm_open has validated the header, but not the arrays. Every index and offset from those is
// checked here, except ids, which the caller compares with its field's size. All loads are aligned.
struct VocabularyView {
  const VocabularyHeader* header;

  // Whether get_text or get_integer can return the keys.
  EDGEFM_INLINE bool has_keys() const { return header->layout() != VocabularyLayout::Fingerprints; }

  // kNone for an empty slot.
  uint32_t get_id(uint32_t slot) const {
    if (header->slot_size() == 0) return header->first_id() + slot;
    const uint32_t id = load_word(get_slot(slot) + header->key_size()) & header->id_mask();
    return id != header->id_mask() ? id : kNone;
  }

  // Empty if the stored offsets are invalid.
  ByteRange get_text(uint32_t slot) const {
    // Selects without a branch, which a small vocabulary would often mispredict.
    const uint32_t first_mask = slot == 0 ? ~0U : 0;
    const uint32_t text_offset = header->slots() + header->count() * header->slot_size();
    const uint32_t previous_end = load_word(get_slot(slot - 1 - first_mask));
    const uint32_t start = (text_offset & first_mask) | (previous_end & ~first_mask);
    const uint32_t end = load_word(get_slot(slot));
    if (start > end || end > header->size()) return {get_bytes(), 0};
    return {get_bytes() + start, end - start};
  }

  int64_t get_integer(uint32_t slot) const {
    const bool is_range = header->layout() == VocabularyLayout::IntegerRange;
    return static_cast<int64_t>(get_base() + (is_range ? slot : load_distance(slot)));
  }

  // These return kNone for an absent key. The first is only for the layout Fingerprints.
  EDGEFM_INLINE uint32_t find_id_by_fingerprint(const KeyHash& hash) const {
    const size_t slot = find_slot(hash);
    return __builtin_expect(slot < header->count(), 1) ? match_fingerprint(slot, hash) : kNone;
  }

  EDGEFM_INLINE uint32_t find_text_id(ByteRange text) const {
    const KeyHash hash = hash_text(text, header->seed());
    const uint32_t slot = find_slot(hash);
    if (slot >= header->count()) return kNone;
    if (!has_keys()) return match_fingerprint(slot, hash);
    const ByteRange stored = get_text(slot);
    const bool is_equal =
        stored.size == text.size &&
        (text.size == 0 || __builtin_memcmp(stored.bytes, text.bytes, text.size) == 0);
    return is_equal ? get_id(slot) : kNone;
  }

  EDGEFM_INLINE uint32_t find_integer_id(int64_t integer) const {
    const uint64_t distance = static_cast<uint64_t>(integer) - get_base();
    if (header->layout() == VocabularyLayout::IntegerRange) {
      return distance < header->count() ? get_id(static_cast<uint32_t>(distance)) : kNone;
    }
    const uint32_t slot = find_slot(hash_integer(distance, header->seed()));
    return slot < header->count() && load_distance(slot) == distance ? get_id(slot) : kNone;
  }

 private:
  // Both load from an even address.
  EDGEFM_INLINE static uint32_t load_half_word(const uint8_t* bytes) {
    return load_aligned<uint16_t, 2>(bytes);
  }
  EDGEFM_INLINE static uint32_t load_word(const uint8_t* bytes) {
    return load_aligned<uint32_t, 2>(bytes);
  }

  EDGEFM_INLINE const uint8_t* get_bytes() const {
    return reinterpret_cast<const uint8_t*>(header);
  }
  EDGEFM_INLINE const uint8_t* get_slot(size_t slot) const {
    return get_bytes() + header->slots() + slot * header->slot_size();
  }
  EDGEFM_INLINE uint64_t get_base() const {
    return join_words(header->base_low(), header->base_high());
  }

  EDGEFM_INLINE uint32_t match_fingerprint(size_t slot, const KeyHash& hash) const {
    const uint8_t* const stored = get_slot(slot);
    if (__builtin_expect(load_word(stored) != hash.fingerprint, 0)) return kNone;
    return load_word(stored + sizeof(uint32_t)) & header->id_mask();
  }

  uint64_t load_distance(uint32_t slot) const {
    uint64_t distance = 0;
    for (uint32_t end = header->key_size(); end != 0; end -= sizeof(uint16_t)) {
      distance = distance << 16U | load_half_word(get_slot(slot) + end - sizeof(uint16_t));
    }
    return distance;
  }

  // The only slot that can hold the key. The result is not checked against `count`.
  EDGEFM_INLINE size_t find_slot(const KeyHash& hash) const {
    const size_t bucket = reduce_to_range(hash.bucket, header->bucket_count());
    const uint32_t pilot =
        load_half_word(get_bytes() + sizeof(*header) + bucket * sizeof(uint16_t));
    const size_t position = compute_position(hash.position, pilot, header->position_count());
    if (__builtin_expect(position < header->count(), 1)) return position;
    return load_word(get_bytes() + header->slots() -
                     sizeof(uint32_t) * (header->position_count() - position));
  }
};

}  // namespace edgefm::format
