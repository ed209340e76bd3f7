#include "io/prediction_reader.h"

#include <array>
#include <cmath>
#include <utility>

namespace edgefm::io {
namespace {

constexpr std::array<const char*, 8> kPredictionNames{
    "prediction", "predictions", "predicted", "pred", "y_pred", "probability", "proba", "score"};

TableReader open_predictions(const std::string& path) {
  LineReader lines(path);
  TableOptions options{TableOptions::Header::kDetect};
  options.names.assign(kPredictionNames.begin(), kPredictionNames.end());
  // "0,53" is one number here. If it is really two, validation against the model fails.
  for (std::string_view text = lines.peek(8); !text.empty();) {
    const std::string_view line = trim_whitespace(pop_line(text));
    if (line.starts_with(',')) break;  // an unnamed index
    if (parse_number(line, Decimal::kComma) && !parse_number(line) && line.back() != ',')
      options.separator = ";";
  }
  return TableReader(std::move(lines), options);
}

}  // namespace

PredictionReader::PredictionReader(const std::string& path) : table_(open_predictions(path)) {
  const TableLayout& layout = table_.layout();
  if (layout.column_count <= 1) return;
  for (const char* name : kPredictionNames) {
    if (const std::optional<size_t> column = layout.find_column(name)) {
      column_ = *column;
      return;
    }
  }
  layout.column("prediction",
                "give one number on each line, or give the column of predictions that name");
}

std::optional<double> PredictionReader::next() {
  const TableCursor* const row = table_.next();
  if (row == nullptr) return std::nullopt;
  line_number_ = row->line_number();
  return is_any_of(row->get_cell(column_), {"nan", "-nan"}) ? NAN : row->number(column_);
}

}  // namespace edgefm::io
