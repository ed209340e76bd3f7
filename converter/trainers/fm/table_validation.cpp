#include "trainers/fm/table_validation.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/error.h"
#include "features/sparse_reader.h"
#include "features/trained_encoders.h"
#include "trainers/fm/table_targets.h"

namespace edgefm::fm {
namespace {

io::Table read_validation_table(const TrainOptions& options) {
  if (const auto* table = std::get_if<io::Table>(&*options.validation_rows)) return *table;
  io::LineReader lines(std::get<std::string>(*options.validation_rows));
  if (options.separator.empty() && features::holds_sparse_rows(lines)) {
    fail("{}: the training rows are a table, so the validation rows must be too", lines.name());
  }
  return io::read_training_table(std::move(lines), options.label, options.separator,
                                 options.text_format);
}

// From ids by field to features.
void append_as_features(const model::RowBatch& encoded, const std::vector<model::Field>& fields,
                        model::RowBatch& rows) {
  std::vector<uint32_t> first_features{0};
  for (const model::Field& field : fields)
    first_features.push_back(first_features.back() + field.size);
  for (size_t index = 0; index < encoded.size(); ++index) {
    const edgefm_row row = encoded[index];
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      const uint16_t field = row.fields[entry];
      rows.add_entry(field, first_features[field] + row.ids[entry], row.values[entry]);
    }
    rows.end_row();
  }
}

}  // namespace

void append_table_validation_rows(TrainingSet& set, std::string_view weight_name,
                                  const TrainOptions& options) {
  const io::Table table = read_validation_table(options);
  const io::TableLayout layout = io::get_validated_layout(table);
  const features::DictionaryColumn label_cells(
      table, table.columns[layout.column(set.outline.label_name)]);
  const std::vector<float> labels = read_row_labels(label_cells);
  if (labels.empty()) fail("{}: there are no rows to validate on", table.name);
  if (!options.task && set.task == format::Task::Classification) {
    require_class_labels(labels, make_error_handler(label_cells));
  }

  Examples& examples = set.examples;
  if (const auto column = weight_name.empty() ? std::nullopt : layout.find_column(weight_name)) {
    examples.sample_weights.append_range(
        read_sample_weights(features::DictionaryColumn(table, table.columns[*column])));
  } else if (!weight_name.empty()) {
    options.log(std::format("{} has no column {}, so its rows have equal weights", table.name,
                            quote_excerpt(weight_name)));
    examples.sample_weights.insert(examples.sample_weights.end(), labels.size(), 1.0F);
  }
  append_as_features(features::encode_table(set.outline.fields, table), set.outline.fields,
                     examples.rows);
  examples.rows.labels.append_range(labels);
  examples.validation_row_count = labels.size();
}

}  // namespace edgefm::fm
