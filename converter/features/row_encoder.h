// Raw values to rows on the host, through the runtime's own encoders. Files and tables in memory
// both use it, so each rule for lists, missing values and alternative text forms is applied here or
// in ValueReader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/encoded_id_cache.h"
#include "features/unknown_counts.h"
#include "features/value_reader.h"
#include "inference/entry_texts.h"
#include "inference/loaded_model.h"
#include "io/value.h"

namespace edgefm::features {

// A field rejected a value. The message names field and value; the caller adds the location.
class ValueError : public Error {
 public:
  ValueError(size_t row, const std::string& cause) : Error(cause), row_(row) {}
  size_t row() const { return row_; }

 private:
  size_t row_;
};

// A list, or one scalar. Scalar text may represent a list, as "Comedy|Drama" does.
struct Cell {
  std::span<const io::Value> values;
  bool is_list = false;
};

// One field's cells in a row.
struct FieldCells {
  Cell values;
  std::optional<Cell> weights{};
  std::optional<Cell> length{};
};

// For a model with per-field ids, which must outlive it. One for each thread. Call start(), then
// for each row add_text() or add_cells() for each field and end_row(), and then finish().
class RowEncoder {
 public:
  // With `encoded`, values are ids and scaled numbers, so vocabularies and scaling do not apply.
  RowEncoder(const inference::LoadedModel& model, bool encoded);

  ValueReader& get_reader(uint32_t field) { return fields_[field].reader; }
  const ValueReader& get_reader(uint32_t field) const { return fields_[field].reader; }
  void set_weight_decimal(uint32_t field, io::Decimal decimal) {
    fields_[field].weight_decimal = decimal;
  }

  // `texts` is null, or is replaced with the input's text of each entry.
  void start(model::RowBatch& rows, UnknownCounts& unknown, inference::EntryTexts* texts = nullptr);
  // A file's cell, untrimmed.
  void add_text(uint32_t field, std::string_view cell);
  void add_cells(uint32_t field, const FieldCells& cells);
  // A category's id that is already known.
  void add_id(uint32_t field, uint32_t id);
  void end_row() { rows_->ends.push_back(entry_count_); }
  void finish();

 private:
  struct FieldState {
    ValueReader reader;
    io::Decimal weight_decimal = io::Decimal::kUndetermined;
  };

  std::span<const io::Value> get_items(ValueReader& reader, const Cell& cell);
  void read_weights(uint32_t field, const Cell& cell, size_t item_count);
  // Returns whether every value was known.
  bool add_values(uint32_t field, std::span<const io::Value> values, const float* weights);
  edgefm_entries encode_values(uint32_t field, const float* weights);
  void record_texts(uint32_t field, std::span<const io::Value> values, size_t entry_count);
  void count_unknown(uint32_t field, std::span<const io::Value> values,
                     const edgefm_entries& entries);
  std::optional<size_t> find_failed_value(uint32_t field, edgefm_status status) const;
  std::string format_encoding_error(uint32_t field, std::span<const io::Value> values,
                                    edgefm_status status) const;
  [[noreturn]] void fail_in_field(uint32_t field, std::string_view cause) const;

  const inference::LoadedModel* model_;
  std::vector<FieldState> fields_;

  model::RowBatch* rows_ = nullptr;
  UnknownCounts* unknown_ = nullptr;
  inference::EntryTexts* texts_ = nullptr;
  size_t entry_count_ = 0;
  std::vector<io::Value> items_;
  std::vector<float> weights_;
  std::vector<edgefm_value> runtime_values_;
  EncodedIdCache id_cache_;
};

// Empty where ids are global.
std::vector<std::string> field_names(const inference::LoadedModel& model);

}  // namespace edgefm::features
