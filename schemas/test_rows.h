// Reading the self-test rows of a valid file.
#pragma once

#include <cstdint>

#include "format.h"
#include "table_rows.h"

namespace edgefm::format {

// Limits that let a device run the self-test on its stack.
constexpr uint32_t kMaxTestEntries = 8;  // of one TestEncoding
constexpr uint32_t kMaxTestItems = 3;

inline double get_test_number(const TestEncoding& test) {
  return bit_cast<double>(uint64_t{test.number_high()} << 32U | test.number_low());
}

inline uint32_t test_row_count(const Deployment* section) {
  return section != nullptr && section->test_rows() != nullptr ? section->test_rows()->size() : 0;
}

// `Row` is edgefm_row, which the schema does not know.
template <typename Row>
Row test_row(const Deployment& section, uint32_t index) {
  const uint32_t begin = index == 0 ? 0 : section.test_rows()->Get(index - 1)->end();
  return {section.test_ids()->data() + begin, section.test_values()->data() + begin,
          section.test_fields()->data() + begin, section.test_rows()->Get(index)->end() - begin};
}

template <typename Row>
Row get_test_context(const Deployment& section) {
  const Entries& context = *section.test_context();
  return {context.ids()->data(), context.values()->data(), context.fields()->data(),
          context.ids()->size()};
}

}  // namespace edgefm::format
