#include "importers/model_text.h"

#include <algorithm>
#include <cmath>

#include "io/numbers.h"

namespace edgefm::importers {
namespace {

constexpr uint64_t kLinesPerProgressStep = 4096;

bool is_word_separator(char c) { return c == ' ' || c == '\t'; }

// Trainers print at most six significant digits, and two of an exponent. Some numbers therefore
// cannot be the start of a longer one.
bool is_complete_number(std::string_view number) {
  if (const size_t exponent = number.find('e'); exponent != std::string_view::npos) {
    return number.size() - exponent == 4;
  }
  if (number.front() == '-') number.remove_prefix(1);
  const size_t first_digit = number.find_first_not_of("0.");
  return first_digit != std::string_view::npos && number.front() == '0' &&
         number.size() - first_digit >= 6;
}

}  // namespace

ModelText::ModelText(io::InputFile file)
    : lines_(std::move(file)),
      progress_("reading " + lines_.name(), lines_.file().size().value_or(0), "bytes") {}

bool ModelText::next_line() {
  std::string_view line;
  const bool found = lines_.next(line);
  rest_ = trim_whitespace(line);
  may_be_truncated_ = !rest_.empty() && lines_.is_final_newline_missing() &&
                      !is_word_separator(line.back()) &&
                      !is_complete_number(line.substr(line.find_last_of(" \t") + 1));
  if (may_be_truncated_) {
    // Only the last line can be truncated. peek() may move the buffer, so copy the line first.
    line_copy_ = rest_;
    rest_ = line_copy_;
    may_be_truncated_ = lines_.peek(1).empty();
  }
  if (lines_.line_number() % kLinesPerProgressStep == 0) progress_.set(bytes_read());
  return found;
}

bool ModelText::next_content_line() {
  while (next_line()) {
    if (!is_blank_or_comment()) return true;
  }
  return false;
}

std::string_view ModelText::read_word() {
  const auto length = static_cast<size_t>(
      std::find_if(rest_.begin(), rest_.end(), is_word_separator) - rest_.begin());
  const std::string_view word = rest_.substr(0, length);
  rest_ = trim_whitespace(rest_.substr(length));
  return word;
}

void ModelText::expect_word(std::string_view word) {
  if (rest_.empty()) fail("the file is cut short: it ends before \"{}\"", word);
  if (const std::string_view found = read_word(); found != word) {
    fail("expected \"{}\", found {}", word, quote_excerpt(found));
  }
}

uint32_t ModelText::read_weights(std::vector<float>& weights, uint32_t count) {
  const char* const end = rest_.data() + rest_.size();
  uint32_t weight_count = 0;
  for (const char* cursor = rest_.data(); cursor != end && *cursor != '#'; ++weight_count) {
    float weight = 0;
    const char* number_end = io::scan_real(cursor, end, weight);
    const bool is_number =
        number_end != nullptr && (number_end == end || is_word_separator(*number_end));
    if (!is_number || !std::isfinite(weight)) {
      rest_ = {cursor, static_cast<size_t>(end - cursor)};
      if (!is_number) fail("{} is not a number", quote_excerpt(read_word()));
      fail("the weight {} is not finite, so training diverged", quote_excerpt(read_word()));
    }
    weights.push_back(weight);
    cursor = std::find_if_not(number_end, end, is_word_separator);
  }
  rest_ = {};
  if (weight_count == 0) fail("a weight is missing; the file may be cut short");
  if (count != 0 && weight_count != count) {
    fail("expected {} weights, found {}; the file is cut short or damaged", count, weight_count);
  }
  if (may_be_truncated_) {
    fail(
        "the file stops without a line break, so its last number may be cut short; if the file is "
        "whole, add one");
  }
  return weight_count;
}

void ModelText::reserve(std::vector<float>& weights, uint64_t count) const {
  weights.reserve(std::min(count, lines_.file().size().value_or(0) / 2));
}

model::Matrix make_matrix(std::vector<float> values, uint32_t cols) {
  model::Matrix matrix;
  matrix.rows = cols == 0 ? 0 : static_cast<uint32_t>(values.size() / cols);
  matrix.cols = cols;
  matrix.values = std::move(values);
  return matrix;
}

}  // namespace edgefm::importers
