#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/progress.h"
#include "io/line_reader.h"

namespace edgefm::importers {

// A cursor over a model saved as text: lines of words and weights.
class ModelText {
 public:
  explicit ModelText(io::InputFile file);

  // Both return false at the end of the file, where rest() is empty.
  bool next_line();
  bool next_content_line();  // skips blank lines and comments

  // The unread part of the line, without leading and trailing whitespace.
  std::string_view rest() const { return rest_; }
  bool is_blank_or_comment() const { return rest_.empty() || rest_.front() == '#'; }
  uint64_t bytes_read() const { return lines_.file().position(); }

  std::string_view read_word();
  // Consumes the next word, such as a weight's label, and fails unless it equals `word`.
  void expect_word(std::string_view word);
  // Appends the line's remaining numbers to `weights` and returns their count, which must equal
  // `count` unless that is 0.
  uint32_t read_weights(std::vector<float>& weights, uint32_t count);
  // Reserves `count` weights, limited to the number that the file's size allows.
  void reserve(std::vector<float>& weights, uint64_t count) const;

  template <typename... Args>
  [[noreturn]] void fail(std::format_string<Args...> cause, Args&&... args) const {
    lines_.fail(cause, std::forward<Args>(args)...);
  }

 private:
  io::LineReader lines_;
  Progress progress_;
  std::string_view rest_;
  std::string line_copy_;
  bool may_be_truncated_ = false;  // the file ends with this line's last word
};

// Reshapes `values` into rows of `cols` elements.
model::Matrix make_matrix(std::vector<float> values, uint32_t cols);

}  // namespace edgefm::importers
