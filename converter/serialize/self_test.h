// The self-test that a file stores for edgefm_self_test: its inputs, then the runtime's results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "format.h"
#include "model/float_model.h"

namespace edgefm::serialize {

// The results in these are zero until record_self_test.
struct SelfTestPlan {
  std::vector<format::TestRow> rows;
  std::vector<format::TestEncoding> encodings;
  model::RowBatch context;
  std::vector<format::TestItem> items;  // empty without a catalogue
};

// Empty unless the model has test rows. Its inputs are those rows, constants and bucket edges, so
// it adds no user data to the file.
SelfTestPlan plan_self_test(const model::FloatModel& model);

// Runs the self-test of a file that lacks only its checksum, and writes the results into it.
void record_self_test(uint8_t* file, size_t size);

}  // namespace edgefm::serialize
