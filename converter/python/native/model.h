#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "features/field_columns.h"
#include "features/unknown_counts.h"
#include "inference/entry_texts.h"
#include "inference/loaded_model.h"
#include "model/row_batch.h"
#include "native/bindings.h"

namespace edgefm::python {

// A loaded model and its cached field metadata.
struct Model {
  struct Field {
    edgefm_field_info info;
    edgefm_encoder_info encoder;
    // Column names. The last two are null for a field without such a column.
    nb::object name;
    nb::object length_column;
    nb::object weight_column;

    bool takes_one_value() const {
      return info.kind == EDGEFM_FIELD_CATEGORY ||
             (info.kind == EDGEFM_FIELD_DENSE && info.size == 1);
    }
  };

  explicit Model(inference::LoadedModel loaded_model);

  inference::LoadedModel loaded;
  std::vector<Field> fields;  // empty where ids are global

  // Caches the column match of the last table, since the next usually has the same columns. Guarded
  // by the GIL.
  struct ColumnMatch {
    std::vector<std::string> names;
    features::TableContent content;
    std::vector<features::FieldColumns> fields;
  };
  mutable std::optional<ColumnMatch> last_column_match;
};

// Consecutive rows: in `views` if they needed no encoding, and otherwise in `batch`.
struct Block {
  std::vector<edgefm_row> views;
  std::vector<uint32_t> ids;  // for views to point into
  model::RowBatch batch;
  features::UnknownCounts unknown;             // of all blocks read so far
  std::optional<inference::EntryTexts> texts;  // of `batch`, if the caller has set it

  // For `ids` that has one id for each of `field_count` fields in each row.
  void view_one_hot_rows(size_t row_count, size_t field_count) {
    views.resize(row_count);
    for (size_t row = 0; row < row_count; ++row) {
      views[row] = {&ids[row * field_count], nullptr, nullptr, static_cast<uint32_t>(field_count)};
    }
  }
};

inline constexpr size_t kBlockRowCount = 512;
// For fewer rows, reacquiring the GIL from a busy thread would take far longer than the scoring.
inline constexpr size_t kMinRowCountToReleaseGil = 16;

// The caller's rows, read in place.
class Input {
 public:
  Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  size_t size() const { return size_; }
  // The number of rows whose cells and entries stay in the cache.
  virtual size_t get_block_row_count() const { return kBlockRowCount; }
  // Ascending: the fields that a table with named columns supplies.
  virtual std::optional<std::vector<uint32_t>> get_named_fields() const { return std::nullopt; }

  // Any number of threads may read at once, with or without the GIL. A ValueError counts its row
  // from `first`.
  virtual void read(size_t first, size_t count, Block& block) const = 0;

 protected:
  size_t size_ = 0;
};

// Encoded rows, with a description of the unknown and missing values in them.
struct Rows {
  model::RowBatch batch;
  std::string unknown;
  std::optional<std::vector<uint32_t>> named_fields;  // as in Input
  inference::EntryTexts texts;                        // only on request
};

// Calls add_column(field, name, width) for each table column that a matrix holds, from left to
// right; it returns the column's index. Fails if a matrix cannot hold the model's fields.
std::vector<features::FieldColumns> lay_out_matrix(
    const Model& model, const std::function<size_t(uint32_t, const char*, size_t)>& add_column);

// In the functions below, the model must outlive the input.

// A mapping from names to columns. `content` is "rows", "contexts" or "items", and `options` is
// None or a dict for ReadOptions.
std::unique_ptr<Input> make_column_input(const Model& model, nb::handle columns, bool encoded,
                                         std::string_view content, nb::handle options);
// The fields' columns side by side, a list being padded to its maximum length.
std::unique_ptr<Input> make_matrix_input(const Model& model, nb::handle matrix, bool encoded);
// For global ids: matrices and vectors side by side, in which column j is feature j.
std::unique_ptr<Input> make_dense_input(const Model* model, const nb::list& parts,
                                        const std::optional<Vector<uint16_t>>& fields);
// Compressed sparse rows. Without a model, unknown entries are not counted.
std::unique_ptr<Input> make_sparse_input(const Model* model, const Vector<int64_t>& starts,
                                         const Vector<uint32_t>& ids, const Vector<float>& values,
                                         const std::optional<Vector<uint16_t>>& fields);

}  // namespace edgefm::python
