// Rows given as a dense matrix, for a model with global ids. The matrix is read in place, and each
// block is compressed to its non-zero entries.
#include <algorithm>
#include <cmath>
#include <optional>

#include "features/row_encoder.h"
#include "io/line_reader.h"
#include "io/numbers.h"
#include "native/column_import.h"
#include "native/model.h"

namespace edgefm::python {
namespace {

// Null becomes NaN, which the runtime rejects.
std::optional<float> convert_to_float(const io::Value& value) {
  if (value.is_text()) return io::parse_float(trim_whitespace(value.get_text()));
  if (value.type == io::Value::Type::kDatetime) return std::nullopt;
  return static_cast<float>(value.to_double());
}

class DenseInput final : public Input {
 public:
  DenseInput(const Model* model, const nb::list& parts,
             const std::optional<Vector<uint16_t>>& fields)
      : model_(model) {
    for (const nb::handle part : parts) {
      const std::string name = std::to_string(width_);
      const ObjectName object_name =
          parts.size() == 1 ? ObjectName("rows", false) : ObjectName(name);
      const auto& column = parts_.emplace_back(import_column(part, storage_, object_name).column);
      if (column.list_offsets != nullptr)
        fail("{} holds lists, not numbers", object_name.describe());
      if (parts_.size() > 1 && column.size() != size_) fail("the columns differ in length");
      size_ = column.size();
      width_ += column.fixed_list_size.value_or(1);
    }
    if (fields) fields_ = copy_to_vector(*fields);
    if (fields && fields_.size() != width_) fail("`fields` must have a number for each column");
  }

  size_t get_block_row_count() const override {
    constexpr size_t kBlockCellCount = size_t{1} << 15U;
    return std::clamp<size_t>(kBlockCellCount / std::max<size_t>(width_, 1), 1, kBlockRowCount);
  }

  void read(size_t first, size_t count, Block& block) const override {
    model::RowBatch& entries = block.batch;
    entries.values.resize(count * width_);
    entries.ids.resize(count * width_);
    entries.fields.resize(fields_.empty() ? 0 : count * width_);
    size_t column = 0;
    for (const io::TableColumn& part : parts_) {
      copy_cells(part, column, first, count, entries.values.data() + column);
      column += part.fixed_list_size.value_or(1);
    }
    block.views.resize(count);
    for (size_t row = 0; row < count; ++row) block.views[row] = compress_row(entries, row * width_);
    if (model_ == nullptr || fields_.empty()) return;
    for (const edgefm_row& row : block.views) {
      block.unknown.count_ids(model_->loaded, row.ids, row.fields, row.count);
    }
  }

 private:
  // Writes rows `width_` apart.
  void copy_cells(const io::TableColumn& part, size_t first_column, size_t first, size_t count,
                  float* cells) const {
    const size_t part_width = part.fixed_list_size.value_or(1);
    const auto copy = [&](const auto& load_cell) {
      for (size_t row = 0; row < count; ++row) {
        for (size_t item = 0; item < part_width; ++item) {
          cells[row * width_ + item] = load_cell(row, item);
        }
      }
    };
    const io::ValueArray array = part.values;
    const ptrdiff_t item_stride = part.item_stride;
    if (array.is_numeric() && array.validity == nullptr && !part.dictionary) {
      return array.visit_numeric_type([&]<typename Number>(Number) {
        copy([&](size_t row, size_t item) {
          const ptrdiff_t offset = static_cast<ptrdiff_t>(item) * item_stride;
          return static_cast<float>(array.load_element<Number>(first + row, offset));
        });
      });
    }
    copy([&](size_t row, size_t item) {
      const auto value = part.get_value(first + row, static_cast<ptrdiff_t>(item) * item_stride);
      if (const std::optional<float> number = convert_to_float(value)) return *number;
      throw features::ValueError(row,
                                 std::format("column {}: {} is not a number", first_column + item,
                                             quote_excerpt(io::format_value(value))));
    });
  }

  // Moves the non-zero cells of the row at `offset` to its front.
  edgefm_row compress_row(model::RowBatch& entries, size_t offset) const {
    float* values = entries.values.data() + offset;
    uint32_t* ids = entries.ids.data() + offset;
    const size_t width = width_;
    uint32_t count = 0;
    for (uint32_t column = 0; column < width; ++column) {
      const float value = values[column];
      values[count] = value;
      ids[count] = column;
      count += value != 0 ? 1 : 0;
    }
    uint16_t* fields = fields_.empty() ? nullptr : entries.fields.data() + offset;
    for (uint32_t entry = 0; fields != nullptr && entry < count; ++entry) {
      fields[entry] = fields_[ids[entry]];
    }
    const bool is_binary = std::all_of(values, values + count, [](float x) { return x == 1; });
    return {ids, is_binary ? nullptr : values, fields, count};
  }

  const Model* model_;
  ColumnStorage storage_;
  std::vector<io::TableColumn> parts_;
  std::vector<uint16_t> fields_;  // by column; empty if fields do not matter
  size_t width_ = 0;
};

}  // namespace

std::unique_ptr<Input> make_dense_input(const Model* model, const nb::list& parts,
                                        const std::optional<Vector<uint16_t>>& fields) {
  return std::make_unique<DenseInput>(model, parts, fields);
}

}  // namespace edgefm::python
