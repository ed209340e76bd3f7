#include "serialize/patch_writer.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "bits.h"
#include "format.h"
#include "patch_format.h"

namespace edgefm::serialize {
namespace {

using FileBytes = std::span<const uint8_t>;
using format::PatchCommand;

const format::Header& get_file_header(const Image& image) {
  return *reinterpret_cast<const format::Header*>(image.data() + format::kHeaderOffset);
}

uint32_t count_leb128_bytes(uint32_t number) {
  return (static_cast<uint32_t>(std::bit_width(number | 1U)) + 6) / 7;
}

// A hash table of the source's positions, by the kKeySize bytes there.
class SourceIndex {
 public:
  static constexpr uint32_t kKeySize = sizeof(uint64_t);

  explicit SourceIndex(FileBytes source) {
    // A larger file has only every `step`th position indexed, which bounds the table at 128 MB.
    constexpr size_t kMaxKeyCount = size_t{1} << 24U;
    const size_t step = source.size() / kMaxKeyCount + 1;
    positions_.resize(2 * (source.size() / step));
    for (size_t position = 0; position + kKeySize <= source.size(); position += step) {
      uint32_t& slot = positions_[compute_slot(&source[position])];
      if (slot == 0) slot = static_cast<uint32_t>(position);
    }
  }

  // The bytes at the result may differ from `key`.
  uint32_t find_position(const uint8_t* key) const { return positions_[compute_slot(key)]; }

 private:
  size_t compute_slot(const uint8_t* key) const {
    const uint64_t hash = format::load<uint64_t>(key) * 0x9E3779B97F4A7C15U >> 32U;
    return static_cast<size_t>(hash * positions_.size() >> 32U);
  }

  std::vector<uint32_t> positions_;
};

// A greedy matcher. A match's shift is its source position minus its target position, modulo 2^32.
class PatchWriter {
 public:
  PatchWriter(FileBytes source, FileBytes target)
      : source_(source), target_(target), index_(source) {}

  void append_commands(std::string& patch) {
    for (uint32_t position = 0; position < target_.size();) {
      const Match match = find_best_match(position);
      if (match.saved_size <= 0) {
        ++position;
        continue;
      }
      append_literal(match.start, patch);
      append_copy(match, patch);
      position = written_end_;
    }
    append_literal(static_cast<uint32_t>(target_.size()), patch);
  }

 private:
  // A match of this length is taken without a search, and its shift is likely to recur.
  static constexpr uint32_t kLongMatchLength = 32;

  struct Match {
    uint32_t shift;
    uint32_t start;  // in the target
    uint32_t length;
    int64_t saved_size;
  };

  bool is_equal_at(uint32_t position, uint32_t shift) const {
    return position + shift < source_.size() && source_[position + shift] == target_[position];
  }

  Match measure_match(uint32_t position, uint32_t shift) const {
    uint32_t end = position;
    while (end < target_.size() && end - position < format::kMaxPatchCommandLength / 2 &&
           is_equal_at(end, shift)) {
      ++end;
    }
    uint32_t start = position;
    while (end != position && start > written_end_ &&
           end - start < format::kMaxPatchCommandLength && is_equal_at(start - 1, shift)) {
      --start;
    }
    // The command and that of the next literal take a byte each. A new shift may be a coincidence,
    // which costs a second seek to return from.
    int64_t cost = 2;
    if (shift != shift_) {
      cost += int64_t{count_leb128_bytes(format::encode_zigzag(shift - shift_))} *
              (shift == long_match_shift_ ? 1 : 2);
    }
    return {shift, start, end - start, end - start - cost};
  }

  Match find_best_match(uint32_t position) const {
    Match best = measure_match(position, shift_);
    if (best.length >= kLongMatchLength) return best;
    const auto try_shift = [&](uint32_t shift) {
      const Match match = measure_match(position, shift);
      if (match.saved_size > best.saved_size) best = match;
    };
    try_shift(long_match_shift_);
    if (position + SourceIndex::kKeySize <= target_.size())
      try_shift(index_.find_position(&target_[position]) - position);
    return best;
  }

  static void append_number(uint32_t number, std::string& patch) {
    for (; number >= 0x80; number >>= 7U) patch.push_back(static_cast<char>(number | 0x80U));
    patch.push_back(static_cast<char>(number));
  }

  void append_command(PatchCommand command, uint32_t length, std::string& patch) {
    append_number(length << format::kPatchCommandBits | static_cast<uint32_t>(command), patch);
    written_end_ += length;
  }

  void append_literal(uint32_t end, std::string& patch) {
    while (written_end_ != end) {
      const FileBytes bytes = target_.subspan(
          written_end_, std::min(end - written_end_, format::kMaxPatchCommandLength));
      append_command(PatchCommand::kLiteral, static_cast<uint32_t>(bytes.size()), patch);
      patch.append(bytes.begin(), bytes.end());
    }
  }

  void append_copy(const Match& match, std::string& patch) {
    const bool seeks = match.shift != shift_;
    append_command(seeks ? PatchCommand::kSeek : PatchCommand::kCopy, match.length, patch);
    if (seeks) append_number(format::encode_zigzag(match.shift - shift_), patch);
    shift_ = match.shift;
    if (match.length >= kLongMatchLength) long_match_shift_ = shift_;
  }

  FileBytes source_;
  FileBytes target_;
  SourceIndex index_;
  uint32_t written_end_ = 0;  // the commands so far produce the target up to this position
  uint32_t shift_ = 0;
  uint32_t long_match_shift_ = 0;
};

}  // namespace

std::string compute_patch(const Image& source, const Image& target) {
  const format::PatchHeader header{
      format::PatchHeader::kMagic,         format::PatchHeader::kVersion,
      get_file_header(source).file_size(), get_file_header(source).checksum(),
      get_file_header(target).file_size(), get_file_header(target).checksum()};
  std::string patch(reinterpret_cast<const char*>(&header), sizeof(header));
  PatchWriter({source.data(), header.source_size}, {target.data(), header.target_size})
      .append_commands(patch);
  return patch;
}

}  // namespace edgefm::serialize
