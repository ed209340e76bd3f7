#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace edgefm::features {

// A direct-mapped cache from cell text to encoded id. Categories repeat, and a cache hit takes a
// fraction of the time of parsing and encoding its value again.
class EncodedIdCache {
 public:
  // Holds the entire text, so equal keys imply equal values.
  struct Key {
    uint64_t front = 0;
    uint64_t back = 0;
    uint32_t tag = 0;  // field and length; never 0
  };

  // Returns nullopt for text that is empty or too long for a key.
  static std::optional<Key> make_key(uint32_t field, std::string_view text) {
    const size_t size = text.size();
    const uint32_t tag = make_tag(field, size);
    if (size == 0 || size > kMaxTextLength) return std::nullopt;
    if (size >= 8) return load_ends<uint64_t>(text, tag);
    if (size >= 4) return load_ends<uint32_t>(text, tag);
    return size >= 2 ? load_ends<uint16_t>(text, tag) : load_ends<uint8_t>(text, tag);
  }

  const uint32_t* find(const Key& key) const {
    if (slots_.empty()) return nullptr;
    const Slot& slot = slots_[get_slot_index(key)];
    return slot.front == key.front && slot.back == key.back && slot.tag == key.tag ? &slot.id
                                                                                   : nullptr;
  }

  void insert(const Key& key, uint32_t id) {
    if (slots_.empty()) {
      if (++insert_count_ < kMinInsertCount) return;
      slots_.resize(size_t{1} << kSlotBits);
    }
    slots_[get_slot_index(key)] = {key.front, key.back, key.tag, id};
  }

 private:
  static constexpr size_t kMaxTextLength = 16;
  static constexpr uint32_t kSlotBits = 13;
  static constexpr size_t kMinInsertCount = 1024;  // the table is not allocated for a few rows

  struct Slot {
    uint64_t front;
    uint64_t back;
    uint32_t tag;
    uint32_t id;
  };

  static uint32_t make_tag(uint32_t field, size_t length) {
    return field << 8U | static_cast<uint32_t>(length);
  }

  // The two words may overlap.
  template <typename Word>
  static Key load_ends(std::string_view text, uint32_t tag) {
    Word front = 0;
    Word back = 0;
    std::memcpy(&front, text.data(), sizeof(Word));
    std::memcpy(&back, text.data() + text.size() - sizeof(Word), sizeof(Word));
    return {front, back, tag};
  }

  static size_t get_slot_index(const Key& key) {
    constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;
    const uint64_t mixed = (key.front ^ uint64_t{key.tag} << 40U) * kGolden;
    return ((mixed ^ mixed >> 32U) + key.back) * kGolden >> (64 - kSlotBits);
  }

  std::vector<Slot> slots_;
  size_t insert_count_ = 0;
};

}  // namespace edgefm::features
