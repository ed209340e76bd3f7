#include "io/input_file.h"

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/platform.h"

namespace edgefm::io {

void InputFile::Close::operator()(std::FILE* file) const {
  if (file != stdin) static_cast<void>(std::fclose(file));
}

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb")) {
  platform::StreamStatus status;
  if (const int code = file_ ? platform::get_stream_status(file_.get(), status) : errno; code != 0)
    fail("{}: {}", name_, std::strerror(code));
  if (status.is_directory) fail("{}: {}", name_, std::strerror(EISDIR));
  // After `>> FILE`, results would be read back as rows until the disk was full.
  if (status.is_standard_output)
    fail("{}: standard output goes to this input; choose another file for it", name_);
  size_ = status.size;
  platform::set_binary_mode(file_.get());
}

size_t InputFile::read_from_system(void* bytes, size_t count) {
  size_t read_count = 0;
  if (const int code = platform::read_available(file_.get(), bytes, count, read_count); code != 0)
    fail("{}: byte {}: {}", name_, position_, std::strerror(code));
  return read_count;
}

std::string_view InputFile::peek(size_t count) {
  while (peeked_.size() < count) {
    const size_t old_size = peeked_.size();
    peeked_.resize(count);
    peeked_.resize(old_size + read_from_system(&peeked_[old_size], count - old_size));
    if (peeked_.size() == old_size) break;
  }
  return std::string_view(peeked_).substr(0, count);
}

size_t InputFile::read_some(void* bytes, size_t count) {
  const size_t read_count = peeked_.empty() ? read_from_system(bytes, count)
                                            : peeked_.copy(static_cast<char*>(bytes), count);
  peeked_.erase(0, read_count);
  position_ += read_count;
  return read_count;
}

size_t InputFile::read(void* bytes, size_t count) {
  size_t total = 0;
  while (total < count) {
    const size_t read_count = read_some(static_cast<char*>(bytes) + total, count - total);
    if (read_count == 0) break;
    total += read_count;
  }
  return total;
}

void InputFile::read_exactly(void* bytes, size_t count) {
  const size_t read_count = read(bytes, count);
  if (read_count < count) {
    fail("{}: the file is cut short: it ends at byte {}, and at least {} more should follow", name_,
         position_, count - read_count);
  }
}

bool InputFile::would_block() const {
  return !size_ && peeked_.empty() && platform::is_empty_pipe(file_.get());
}

void InputFile::seek(uint64_t position) {
  if (const int code = platform::seek_stream(file_.get(), position); code != 0) {
    fail("{}: this must be a file that can be read twice: {}", name_, std::strerror(code));
  }
  peeked_.clear();
  position_ = position;
}

}  // namespace edgefm::io
