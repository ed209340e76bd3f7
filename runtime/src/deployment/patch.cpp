// The reader of the patches that schemas/patch_format.h defines.
#include "base/optimize_for_size.h"
// optimize_for_size.h must be the first include: it sets -Os on Cortex-M.
#include "edgefm/patch.h"

#include <algorithm>
#include <new>

#include "patch_format.h"
#include "storage/checksum_stream.h"
#include "storage/storage.h"

namespace edgefm::runtime {
namespace {

using format::PatchCommand;
using format::PatchHeader;

constexpr uint32_t kPageSize = EDGEFM_PATCH_PAGE_SIZE;

class __attribute__((may_alias)) PatchReader {
 public:
  PatchReader(const edgefm_storage& source, const edgefm_storage& target)
      : source_(source), target_(target) {}

  edgefm_status feed(const uint8_t* bytes, size_t size) {
    if (phase_ < Phase::kHeader || phase_ >= Phase::kFinished) return EDGEFM_ERROR_BAD_STATE;
    for (size_t i = 0; i < size && status_ == EDGEFM_OK; ++i) status_ = consume(bytes[i]);
    return status_;
  }

  edgefm_status finish() {
    if (phase_ == Phase::kFinished) return status_;
    if (const edgefm_status status = feed(nullptr, 0)) return status;
    status_ = write_last_page();
    if (status_ == EDGEFM_OK) phase_ = Phase::kFinished;
    return status_;
  }

 private:
  // What the next byte belongs to. The values make an uninitialized state unlikely to be valid.
  enum Phase : uint32_t { kHeader = 0x50'41'54'00, kCommand, kDistance, kLiteral, kFinished };

  edgefm_status consume(uint8_t byte) {
    if (phase_ == Phase::kHeader) {
      reinterpret_cast<uint8_t*>(&header_)[length_] = byte;
      return ++length_ == sizeof(header_) ? check_header() : edgefm_status{EDGEFM_OK};
    }
    if (phase_ == Phase::kLiteral) {
      if (length_ == 1) phase_ = Phase::kCommand;
      page_[get_page_fill()] = byte;
      return advance(1);
    }
    if (shift_ == 28 && byte > 0xF) return EDGEFM_ERROR_BAD_PATCH;
    number_ = (shift_ == 0 ? 0 : number_) | (byte & 0x7FU) << shift_;
    shift_ = byte < 0x80 ? 0 : shift_ + 7;
    if (shift_ != 0) return EDGEFM_OK;
    if (phase_ == Phase::kCommand) return start_command();
    source_position_ += format::decode_zigzag(number_);
    phase_ = Phase::kCommand;
    return copy_from_source();
  }

  edgefm_status check_header() {
    if (header_.magic != PatchHeader::kMagic) return EDGEFM_ERROR_BAD_PATCH;
    if (header_.version != PatchHeader::kVersion) return EDGEFM_ERROR_FORMAT_VERSION;
    FilePrefix prefix;
    if (const edgefm_status status = read_file_prefix(source_, prefix)) return status;
    if (prefix.header.file_size() != header_.source_size ||
        prefix.header.checksum() != header_.source_checksum) {
      return EDGEFM_ERROR_OTHER_MODEL;
    }
    phase_ = Phase::kCommand;
    return header_.target_size > target_.size ? EDGEFM_ERROR_BUFFER_TOO_SMALL : EDGEFM_OK;
  }

  edgefm_status start_command() {
    length_ = number_ >> format::kPatchCommandBits;
    if (length_ == 0 || length_ > header_.target_size - output_.get_size())
      return EDGEFM_ERROR_BAD_PATCH;
    switch (PatchCommand{number_ % (1U << format::kPatchCommandBits)}) {
      case PatchCommand::kLiteral:
        phase_ = Phase::kLiteral;
        return EDGEFM_OK;
      case PatchCommand::kSeek:
        phase_ = Phase::kDistance;
        return EDGEFM_OK;
      case PatchCommand::kCopy:
        return copy_from_source();
    }
    return EDGEFM_ERROR_BAD_PATCH;
  }

  edgefm_status copy_from_source() {
    if (uint64_t{source_position_} + length_ > header_.source_size) return EDGEFM_ERROR_BAD_PATCH;
    edgefm_status status = EDGEFM_OK;
    while (length_ != 0 && status == EDGEFM_OK) {
      const uint32_t size = std::min(length_, kPageSize - get_page_fill());
      status = read_storage(source_, source_position_, page_ + get_page_fill(), size);
      if (status == EDGEFM_OK) status = advance(size);
    }
    return status;
  }

  uint32_t get_page_fill() const { return output_.get_size() % kPageSize; }

  // Accounts for `size` more bytes in the page, and writes a full page unless it is the last.
  edgefm_status advance(uint32_t size) {
    output_.append(page_ + get_page_fill(), size);
    source_position_ += size;
    length_ -= size;
    if (get_page_fill() != 0 || output_.get_size() == header_.target_size) return EDGEFM_OK;
    return write_page(output_.get_size() - kPageSize);
  }

  edgefm_status write_page(uint32_t offset) const {
    // With a shorter length in its header, a model would be complete before the last page.
    const auto file_size =
        format::load<uint32_t, 4>(page_ + format::kChecksumOffset - sizeof(uint32_t));
    if (offset == 0 && file_size != header_.target_size) return EDGEFM_ERROR_BAD_PATCH;
    const uint32_t size = std::min(kPageSize, target_.size - offset);
    return target_.write(target_.context, offset, page_, size) == 0 ? EDGEFM_OK : EDGEFM_ERROR_IO;
  }

  edgefm_status write_last_page() {
    if (phase_ != Phase::kCommand || shift_ != 0 || output_.get_size() != header_.target_size)
      return EDGEFM_ERROR_BAD_PATCH;
    if (!output_.matches(header_.target_checksum)) return EDGEFM_ERROR_CHECKSUM;
    const uint32_t last_index = (header_.target_size - 1) % kPageSize;
    std::fill(page_ + last_index + 1, page_ + kPageSize, 0xFF);
    return write_page(header_.target_size - 1 - last_index);
  }

  edgefm_storage source_;
  edgefm_storage target_;
  Phase phase_ = Phase::kHeader;
  edgefm_status status_ = EDGEFM_OK;
  PatchHeader header_{};
  uint32_t number_ = 0;  // the bits of an LEB128 number so far
  uint32_t shift_ = 0;   // of its next bits
  uint32_t length_ =
      0;  // the bytes that the command has yet to produce, or those of `header_` read
  uint32_t source_position_ = 0;
  ChecksumStream output_{};
  uint8_t page_[kPageSize]{};
};
static_assert(sizeof(PatchReader) <= sizeof(edgefm_patch));

}  // namespace
}  // namespace edgefm::runtime

using edgefm::runtime::PatchReader;

edgefm_status edgefm_patch_begin(edgefm_patch* patch, const edgefm_storage* serving,
                                 const edgefm_storage* spare) {
  if (patch == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  if (serving == nullptr || spare == nullptr || serving->read == nullptr ||
      spare->write == nullptr) {
    __builtin_memset(patch, 0, sizeof(*patch));
    return EDGEFM_ERROR_NULL_ARGUMENT;
  }
  new (patch) PatchReader(*serving, *spare);
  return EDGEFM_OK;
}

edgefm_status edgefm_patch_feed(edgefm_patch* patch, const void* bytes, size_t size) {
  if (patch == nullptr || (bytes == nullptr && size != 0)) return EDGEFM_ERROR_NULL_ARGUMENT;
  return reinterpret_cast<PatchReader*>(patch)->feed(static_cast<const uint8_t*>(bytes), size);
}

edgefm_status edgefm_patch_finish(edgefm_patch* patch) {
  if (patch == nullptr) return EDGEFM_ERROR_NULL_ARGUMENT;
  return reinterpret_cast<PatchReader*>(patch)->finish();
}
