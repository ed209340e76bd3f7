#include "features/row_reader.h"

#include <utility>

#include "features/row_bindings.h"
#include "features/row_encoder.h"
#include "io/rating_columns.h"

namespace edgefm::features {
namespace {

io::TableOptions make_table_options(const inference::LoadedModel& model, const RowOptions& options,
                                    io::LineReader& lines) {
  using RowPolicy = io::TableOptions::RowPolicy;
  io::TableOptions table{io::TableOptions::Header::kDetect};
  if (is_rating_model(model)) {
    table = options.allows_field_subset ? io::make_side_table_options(lines)
                                        : io::make_rating_table_options();
  }
  if (!options.separator.empty()) table.separator = options.separator;
  table.text_format = options.text_format;
  table.names.append_range(field_names(model));
  table.names.push_back(get_label_name(model));
  for (const std::string& name :
       {options.label_column, options.rating_columns.user, options.rating_columns.item}) {
    if (!name.empty() && !io::parse_column_position(name)) table.names.push_back(name);
  }
  if (options.labels == Labels::kKeys) {
    table.names.insert(table.names.end(), {"id", "item_id", "item", "label"});
  } else if (options.keeps_empty_rows) {
    table.row_policy = *options.keeps_empty_rows ? RowPolicy::kKeepEmpty : RowPolicy::kSkipEmpty;
  } else {
    table.row_policy =
        options.labels == Labels::kRequired ? RowPolicy::kSkipEmpty : RowPolicy::kKeepAll;
  }
  return table;
}

}  // namespace

// Exactly one member is set.
struct RowReader::Source {
  std::optional<SparseReader> sparse;
  std::optional<io::TableReader> table;
};

RowReader::RowReader(const inference::LoadedModel& model, const std::string& path,
                     const RowOptions& options)
    : model_(&model), source_(std::make_unique<Source>()) {
  io::LineReader file(path);
  if (file.peek(1).empty()) fail("{}: the file is empty: it has no rows", file.name());
  RowBinding binding;
  const bool global_ids = model.info().id_space == EDGEFM_IDS_GLOBAL;
  if (options.separator.empty() && holds_sparse_rows(file, global_ids)) {
    binding =
        bind_sparse_rows(model, source_->sparse.emplace(std::move(file), options.labels), options);
  } else {
    const io::TableOptions table_options = make_table_options(model, options, file);
    io::TableReader& table = source_->table.emplace(std::move(file), table_options);
    binding = global_ids ? bind_dense_rows(model, table, options)
                         : bind_field_rows(model, table, options);
  }
  parser_ = std::move(binding.parser);
  has_labels_ = binding.has_labels;
  fields_ = std::move(binding.fields);
}

RowReader::~RowReader() = default;

const io::LineReader& RowReader::lines() const {
  return source_->sparse ? source_->sparse->lines() : source_->table->lines();
}

bool RowReader::next_block(io::TextBlock& block) {
  return source_->sparse ? source_->sparse->next_block(block) : source_->table->next_block(block);
}

bool RowReader::next(RowChunk& chunk) {
  while (next_block(block_)) {
    parser_(block_, chunk);
    unknown_.add(chunk.unknown);
    if (!chunk.rows.empty()) return true;
  }
  return false;
}

std::vector<float> RowReader::score(inference::BatchScorer& scorer, const RowChunk& chunk,
                                    inference::Output output) const {
  try {
    return scorer.score(chunk.rows, output);
  } catch (const inference::RowError& error) {
    io::fail_at_line(lines().name(), chunk.lines[error.row()], error.what());
  }
}

}  // namespace edgefm::features
