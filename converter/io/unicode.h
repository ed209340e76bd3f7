// UTF-8 validation and case folding, by utf8proc.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace edgefm::io {

bool is_ascii(std::string_view text);
bool is_valid_utf8(std::string_view text);

enum class UnicodeForm : uint8_t { kNfc, kNfd, kNfkc };
// Invalid UTF-8 is returned unchanged.
std::string normalize_unicode(std::string_view text, UnicodeForm form);

// Equal for texts that differ only in letter case or Unicode normalization form.
std::string fold_case_and_form(std::string_view text);

}  // namespace edgefm::io
