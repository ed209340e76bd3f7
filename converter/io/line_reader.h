#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "io/input_file.h"

namespace edgefm::io {

// Fails with "FILE: line N: CAUSE".
[[noreturn]] void fail_at_line(const std::string& file, uint64_t line, std::string_view cause);

// Complete lines, each ending in '\n', that another thread can parse.
struct TextBlock {
  std::string text;
  uint64_t first_line = 0;
};

// Streams a text file. Skips a byte-order mark, accepts LF, CRLF or CR line endings, and appends a
// missing final one. Rejects binary, compressed and UTF-16 files with an error that names the
// format.
class LineReader {
 public:
  static constexpr size_t kMaxLineBytes = size_t{16} << 20U;

  explicit LineReader(InputFile file) : file_(std::move(file)) {}
  explicit LineReader(const std::string& path) : file_(path) {}

  const InputFile& file() const { return file_; }
  const std::string& name() const { return file_.name(); }
  // The one-based number of the last line read.
  uint64_t line_number() const { return line_number_; }
  // Whether the file stopped in the middle of its last line. Known once that line is read.
  bool is_final_newline_missing() const { return is_final_newline_missing_; }

  // The next line, blank or not, without its ending. Valid until the next call.
  bool next(std::string_view& line) {
    if (begin_ == complete_end_ && !fill()) return false;
    std::string_view lines = buffered();
    line = pop_line(lines);
    begin_ = complete_end_ - lines.size();
    ++line_number_;
    return true;
  }

  // The next lines: about 128 KiB of a file, or the available data of a pipe.
  bool next_block(TextBlock& block);
  bool would_block() const { return begin_ == complete_end_ && !at_end_ && file_.would_block(); }

  // The next `count` complete lines, which stay unread. Fewer at the end, or past kMaxLineBytes.
  // Valid until the next call.
  std::string_view peek(size_t count);

  // Fails at the last line read.
  template <typename... Args>
  [[noreturn]] void fail(std::format_string<Args...> cause, Args&&... args) const {
    fail_at_line(name(), line_number_, std::format(cause, std::forward<Args>(args)...));
  }

 private:
  std::string_view buffered() const { return {buffer_.data() + begin_, complete_end_ - begin_}; }
  // Buffers at least one more whole line, unless the file has ended.
  bool fill();
  void check_file_signature();
  void normalize_cr_line_endings(size_t from);

  InputFile file_;
  std::vector<char> buffer_;
  // [begin_, complete_end_) holds the unread complete lines, and [complete_end_, end_) a partial
  // line.
  size_t begin_ = 0;
  size_t complete_end_ = 0;
  size_t end_ = 0;
  uint64_t line_number_ = 0;
  bool seen_line_feed_ = false;
  bool at_end_ = false;
  bool is_final_newline_missing_ = false;
};

}  // namespace edgefm::io
