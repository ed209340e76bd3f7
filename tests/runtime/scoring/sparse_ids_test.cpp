// Tables that store rows only for the ids in use.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "checksum.h"
#include "model/reference_scorer.h"
#include "support/path_tester.h"
#include "support/random_model.h"

namespace edgefm::testing {
namespace {

constexpr uint32_t kSparseRowCount = 301;
constexpr uint32_t kLargestFieldSize = 0xFFFFFFFF;

model::Matrix generate_sparse_table(uint32_t column_count, std::mt19937& random) {
  model::Matrix table(kSparseRowCount, column_count);
  std::normal_distribution<float> normal(0, 0.3F);
  std::generate(table.values.begin() + column_count, table.values.end(),
                [&] { return normal(random); });
  return table;
}

// With `id_mask` of few bits the ids cluster in one bucket of the map.
model::FloatModel generate_sparse_model(uint32_t ffm_fields, uint32_t id_mask) {
  std::mt19937 random(id_mask + ffm_fields);
  model::Matrix linear = generate_sparse_table(1, random);
  model::Matrix factors = generate_sparse_table(4 * std::max(ffm_fields, 1U), random);
  model::FloatModel model =
      model::make_global_model(std::move(linear), std::move(factors), ffm_fields);
  std::set<uint32_t> ids{0, kLargestFieldSize - 1};
  while (ids.size() + 1 < kSparseRowCount) ids.insert(random() & id_mask);
  model::Field& field = model.fields[0];
  field.sparse_ids.assign(ids.begin(), ids.end());
  field.size = kLargestFieldSize;
  field.unknown_id = kLargestFieldSize - 1;
  return model;
}

// Each listed id, beside its successor, which is mostly unlisted, and another listed id.
model::RowBatch generate_sparse_rows(const model::Field& field) {
  model::RowBatch rows;
  for (size_t i = 0; i < field.sparse_ids.size(); ++i) {
    rows.add_entry(0, field.sparse_ids[i], 1);
    rows.add_entry(1, field.sparse_ids[i] + 1, 1);
    rows.add_entry(2, field.sparse_ids[i * 7 % field.sparse_ids.size()], i % 2 == 0 ? 1 : 0.5F);
    rows.end_row();
  }
  return rows;
}

std::vector<double> compute_raw_scores(const model::FloatModel& model,
                                       const model::RowBatch& rows) {
  std::vector<double> scores(rows.size());
  for (size_t row = 0; row < rows.size(); ++row)
    scores[row] = model::compute_reference_raw(model, rows[row]);
  return scores;
}

// The same model and rows with each id replaced by its row, found by a linear search.
std::vector<double> score_with_dense_ids(model::FloatModel model, model::RowBatch rows) {
  const std::vector<uint32_t> ids = std::exchange(model.fields[0].sparse_ids, {});
  model.fields[0].size = kSparseRowCount;
  model.fields[0].unknown_id.reset();
  for (uint32_t& id : rows.ids) {
    const auto found = std::ranges::find(ids, std::min(id, kLargestFieldSize - 1));
    id = found == ids.end() ? 0 : static_cast<uint32_t>(found - ids.begin() + 1);
  }
  return compute_raw_scores(model, rows);
}

}  // namespace

TEST_CASE("sparse ids score as the same rows under dense ids do") {
  for (const uint32_t ffm_fields : {0U, 3U}) {
    for (const uint32_t id_mask : {0x7FFFFFFFU, 0x3FFU}) {
      const model::FloatModel model = generate_sparse_model(ffm_fields, id_mask);
      const model::RowBatch rows = generate_sparse_rows(model.fields[0]);
      const std::vector<double> expected = score_with_dense_ids(model, rows);
      CHECK(compute_raw_scores(model, rows) == expected);

      for (const auto& [precision, tolerance] :
           {std::pair{format::Precision::F32, 1e-5}, {format::Precision::Int8, 0.02}}) {
        const serialize::Image image =
            serialize::pack(model, {.precision = precision, .compact_ids = ffm_fields != 0});
        CHECK(image.size < 20000);
        const std::vector<double> unpacked_scores =
            compute_raw_scores(serialize::unpack(image), rows);
        for (const inference::LoadedModel& loaded : load_on_every_path(image)) {
          const std::vector<float> scores =
              inference::BatchScorer(loaded).score(rows, inference::Output::kRaw);
          double max_error = 0;
          for (size_t row = 0; row < rows.size(); ++row) {
            max_error = std::max({max_error, std::abs(scores[row] - expected[row]),
                                  std::abs(unpacked_scores[row] - expected[row])});
          }
          CHECK(max_error < tolerance);
        }
      }
    }
  }
}

TEST_CASE("a file lists the features that it requires, and an unknown one is rejected") {
  const serialize::Image image =
      serialize::pack(generate_sparse_model(0, 0x3FF), {format::Precision::F16});
  constexpr size_t kFeaturesOffset = format::kChecksumEnd;
  CHECK(format::load<uint32_t>(image.data() + kFeaturesOffset) ==
        static_cast<uint32_t>(format::Feature::SparseIds));

  AlignedBytes later(image.size);
  std::memcpy(later.data(), image.data(), image.size);
  later.data()[kFeaturesOffset + 3] |= 0x80U;
  edgefm_model model;
  CHECK(edgefm_open(&model, later.data(), image.size) == EDGEFM_ERROR_CHECKSUM);
  const uint32_t checksum = format::compute_file_checksum(later.data(), image.size);
  std::memcpy(later.data() + format::kChecksumOffset, &checksum, sizeof(checksum));
  CHECK(edgefm_open(&model, later.data(), image.size) == EDGEFM_ERROR_UNKNOWN_FEATURE);
  CHECK(edgefm_open_verified(&model, later.data(), image.size) == EDGEFM_ERROR_UNKNOWN_FEATURE);
}

}  // namespace edgefm::testing
