#include "io/line_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <format>

namespace edgefm::io {
namespace {

// Small enough that a block and the rows parsed from it fit in the per-core cache.
constexpr size_t kReadBytes = size_t{128} << 10U;

struct BinaryFormat {
  std::string_view signature;  // the file's first bytes
  const char* description;
};
constexpr BinaryFormat kBinaryFormats[] = {
    {{"\xFF\xFE\0\0", 4}, "UTF-32 text; save it as UTF-8"},
    {"\xFF\xFE", "UTF-16 text; save it as UTF-8"},
    {"\xFE\xFF", "UTF-16 text; save it as UTF-8"},
    {"\x1F\x8B", "compressed with gzip; decompress it, or pipe it in through zcat"},
    {"BZh91AY&SY", "compressed with bzip2; decompress it, or pipe it in through bzcat"},
    {"\xFD\x37zXZ", "compressed with xz; decompress it, or pipe it in through xzcat"},
    {"\x28\xB5\x2F\xFD", "compressed with Zstandard; decompress it, or pipe it in through zstdcat"},
    {"\x04\x22\x4D\x18", "compressed with LZ4; decompress it, or pipe it in through lz4cat"},
    {"7z\xBC\xAF", "a compressed 7z archive; extract it"},
    {"PK\x03", "an Excel workbook (xlsx) or another zip archive (npz); save the rows as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook (xls); save the rows as CSV"},
    {"PAR1\x15", "Parquet; save the rows as CSV, or load them in Python"},
    {{"ARROW1\0", 7}, "Arrow IPC (Feather); save the rows as CSV, or load them in Python"},
    {"\xFF\xFF\xFF\xFF", "an Arrow IPC stream; save the rows as CSV, or load them in Python"},
    {"Obj\x01", "Avro; save the rows as CSV"},
    {"\x93NUMPY", "a NumPy array (npy); save the rows as CSV, or load them in Python"},
    {"\x89HDF", "HDF5; save the rows as CSV, or load them in Python"},
    {"\x80\x02", "a Python pickle; save the rows as CSV, or load them in Python"},
    {"\x80\x03", "a Python pickle; save the rows as CSV, or load them in Python"},
    {"\x80\x04", "a Python pickle; save the rows as CSV, or load them in Python"},
    {"\x80\x05", "a Python pickle; save the rows as CSV, or load them in Python"},
    {"SQLite format 3", "an SQLite database; export the rows as CSV"},
    {"MATLAB 5.0 MAT", "a MATLAB file; save the rows as CSV"},
    {"%PDF-", "a PDF document; save the rows as CSV"},
};

size_t count_newlines(std::string_view text) {
  constexpr size_t kStride = 128;  // a fixed count of byte-wide sums becomes vector code at -O2
  size_t count = 0;
  for (; text.size() >= kStride; text.remove_prefix(kStride)) {
    uint8_t in_stride = 0;
    for (size_t i = 0; i < kStride; ++i) in_stride += text[i] == '\n' ? 1 : 0;
    count += in_stride;
  }
  return count + static_cast<size_t>(std::ranges::count(text, '\n'));
}

}  // namespace

void fail_at_line(const std::string& file, uint64_t line, std::string_view cause) {
  fail("{}: line {}: {}", file, line, cause);
}

void LineReader::check_file_signature() {
  const std::string start(file_.peek(3));
  for (const auto& [signature, format] : kBinaryFormats) {
    // A pipe may have only one short line ready, so more is read only after a partial match.
    if (!start.empty() && signature.substr(0, 3) == start.substr(0, signature.size()) &&
        file_.peek(signature.size()) == signature) {
      base::fail("{}: the file is {}", name(), format);
    }
  }
  if (start == "\xEF\xBB\xBF") {
    std::array<char, 3> mark{};
    file_.read_exactly(mark.data(), mark.size());
  }
}

// Until the first LF in the file, replaces each CR that is followed by more data with LF. `from` is
// the buffer offset of the bytes just read.
void LineReader::normalize_cr_line_endings(size_t from) {
  seen_line_feed_ = std::memchr(&buffer_[from], '\n', end_ - from) != nullptr;
  if (seen_line_feed_) return;
  const auto first =
      buffer_.begin() + static_cast<ptrdiff_t>(from > complete_end_ ? from - 1 : from);
  std::replace(first, buffer_.begin() + static_cast<ptrdiff_t>(end_ - 1), '\r', '\n');
}

bool LineReader::fill() {
  if (buffer_.empty()) check_file_signature();
  if (begin_ != 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  complete_end_ -= begin_;
  begin_ = 0;

  const auto fail_at_offset = [this](size_t offset, std::string_view cause) {
    fail_at_line(name(), line_number_ + count_newlines({buffer_.data(), offset}) + 1, cause);
  };
  while (!at_end_) {
    if (buffer_.size() < end_ + kReadBytes) buffer_.resize(end_ + kReadBytes);
    const size_t from = end_;
    end_ += file_.read_some(&buffer_[from], kReadBytes);
    if (end_ == from) {
      at_end_ = true;
      if (end_ == complete_end_) break;
      is_final_newline_missing_ = buffer_[end_ - 1] != '\r';
      buffer_[end_++] = '\n';
    } else if (!seen_line_feed_) {
      normalize_cr_line_endings(from);
    }

    const std::string_view new_bytes(&buffer_[from], end_ - from);
    if (const size_t zero = new_bytes.find('\0'); zero != std::string_view::npos) {
      fail_at_offset(from + zero, "a zero byte; this is not a UTF-8 text file");
    }
    if (from - complete_end_ + std::min(new_bytes.find('\n'), new_bytes.size()) > kMaxLineBytes) {
      fail_at_offset(complete_end_,
                     std::format("longer than the limit of {} MiB", kMaxLineBytes >> 20U));
    }
    if (const size_t last = new_bytes.rfind('\n'); last != std::string_view::npos) {
      complete_end_ = from + last + 1;
      return true;
    }
  }
  return false;
}

bool LineReader::next_block(TextBlock& block) {
  if (begin_ == complete_end_ && !fill()) return false;
  block.text = buffered();
  block.first_line = line_number_ + 1;
  line_number_ += count_newlines(block.text);
  begin_ = complete_end_;
  return true;
}

std::string_view LineReader::peek(size_t count) {
  size_t size = 0;
  for (; count > 0 && size < kMaxLineBytes; --count) {
    if (size == buffered().size() && !fill()) break;
    size = buffered().find('\n', size) + 1;
  }
  return buffered().substr(0, size);
}

}  // namespace edgefm::io
