#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace edgefm::io {

// A file or a pipe, read from start to end. Every failure is an Error that starts with name(). Each
// read is a system call, so use a large `count`.
class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& path);

  const std::string& name() const { return name_; }
  // Unknown for a pipe.
  std::optional<uint64_t> size() const { return size_; }
  // The offset of the next byte to be read.
  uint64_t position() const { return position_; }

  // The next `count` bytes, which stay unread. Fewer only at the end. Valid until the next call.
  std::string_view peek(size_t count);
  // Returns the number of bytes read: fewer than `count` only at the end.
  size_t read(void* bytes, size_t count);
  // Fails with the end-of-file offset if fewer than `count` bytes remain.
  void read_exactly(void* bytes, size_t count);
  // Reads the available bytes, blocking only until there is one. Returns 0 at the end of the file.
  size_t read_some(void* bytes, size_t count);
  // Whether a read would block on an empty pipe.
  bool would_block() const;
  // Fails on a pipe.
  void seek(uint64_t position);

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };

  size_t read_from_system(void* bytes, size_t count);

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  std::optional<uint64_t> size_;
  uint64_t position_ = 0;
  std::string peeked_;
};

}  // namespace edgefm::io
