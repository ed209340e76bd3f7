#include <numeric>

#include "features/row_bindings.h"

namespace edgefm::features {
namespace {

// Assigns field i to entry i. As in the C API, a row without fields has one entry per field.
void assign_positional_fields(uint32_t field_count, const std::string& file, RowChunk& chunk) {
  model::RowBatch& rows = chunk.rows;
  for (size_t row = 0; row < rows.size(); ++row) {
    const uint32_t count = rows[row].count;
    if (count != 0 && count != field_count) {
      io::fail_at_line(
          file, chunk.lines[row],
          std::format("{} entries for a model of {} fields; write them as field:id:value", count,
                      field_count));
    }
    const auto end = rows.fields.begin() + static_cast<ptrdiff_t>(rows.ends[row]);
    std::iota(end - count, end, uint16_t{0});
  }
}

}  // namespace

RowBinding bind_sparse_rows(const inference::LoadedModel& model, const SparseReader& reader,
                            const RowOptions& options) {
  const uint32_t field_count = model.info().field_count;
  const bool by_position = !reader.has_fields() && field_count > 1;
  const auto parse = [&model, &reader, by_position, field_count](const io::TextBlock& block,
                                                                 RowChunk& chunk) {
    reader.parse(block, chunk);
    if (by_position) assign_positional_fields(field_count, reader.lines().name(), chunk);
    const model::RowBatch& rows = chunk.rows;
    chunk.unknown.count_ids(model, rows.ids.data(), rows.fields.data(), rows.ids.size());
  };
  return {parse, reader.has_labels() && options.labels != Labels::kIgnored};
}

}  // namespace edgefm::features
