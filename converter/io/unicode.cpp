#include "io/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "io/words.h"

namespace edgefm::io {
namespace {

std::string map_code_points(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  return length >= 0 ? std::string(bytes, bytes + length) : std::string(text);
}

}  // namespace

bool is_ascii(std::string_view text) {
  constexpr size_t kStride = 128;  // a fixed trip count is vectorized at -O2
  char combined_bits = 0;
  for (; text.size() >= kStride; text.remove_prefix(kStride)) {
    for (size_t i = 0; i < kStride; ++i) combined_bits |= text[i];
  }
  for (const char byte : text) combined_bits |= byte;
  return (combined_bits & 0x80) == 0;
}

bool is_valid_utf8(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  const utf8proc_ssize_t size = std::ssize(text);
  for (utf8proc_ssize_t index = 0; index < size;) {
    // Skips eight ASCII bytes at a time.
    if (uint64_t word = 0; size - index >= 8) {
      std::memcpy(&word, bytes + index, sizeof(word));
      if ((word & 0x8080808080808080) == 0) {
        index += 8;
        continue;
      }
    }
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length =
        bytes[index] < 0x80 ? 1 : utf8proc_iterate(bytes + index, size - index, &code_point);
    if (length < 0) return false;
    index += length;
  }
  return true;
}

std::string normalize_unicode(std::string_view text, UnicodeForm form) {
  if (form == UnicodeForm::kNfd) return map_code_points(text, UTF8PROC_DECOMPOSE);
  return map_code_points(text,
                         UTF8PROC_COMPOSE | (form == UnicodeForm::kNfkc ? UTF8PROC_COMPAT : 0));
}

std::string fold_case_and_form(std::string_view text) {
  if (!is_ascii(text)) {
    return map_code_points(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
  }
  std::string folded(text);
  std::ranges::transform(folded, folded.begin(), to_ascii_lower);
  return folded;
}

}  // namespace edgefm::io
