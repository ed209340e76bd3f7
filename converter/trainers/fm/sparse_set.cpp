#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "features/sparse_reader.h"
#include "format.h"
#include "trainers/fm/sparse_scaling.h"
#include "trainers/fm/training_set.h"
#include "trainers/fm/warm_start.h"

namespace edgefm::fm {
namespace {

struct SparseFile {
  std::string name;
  model::RowBatch rows{};
  std::vector<uint64_t> lines{};

  RowErrorHandler make_error_handler() const {
    return
        [this](size_t row, std::string_view cause) { io::fail_at_line(name, lines[row], cause); };
  }
};

// As when the model scores such rows, entry i is in field i.
void number_fields_by_position(SparseFile& file, uint32_t field_count, Architecture architecture) {
  model::RowBatch& rows = file.rows;
  size_t entry = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].count != field_count) {
      io::fail_at_line(
          file.name, file.lines[row],
          std::format("the row has {} entries and the first training row has {}; {} needs "
                      "fields, so give every row one entry for each field, or use libffm "
                      "rows or CSV",
                      rows[row].count, field_count, get_architecture_name(architecture)));
    }
    for (uint32_t field = 0; field < field_count; ++field) {
      rows.fields[entry++] = static_cast<uint16_t>(std::min(field, format::kMaxFields));
    }
  }
}

// Rows without fields need `field_count` entries, by default as many as the first has.
SparseFile read_sparse_file(io::LineReader lines, Architecture architecture,
                            std::optional<uint32_t> field_count) {
  SparseFile file{lines.name()};
  features::SparseReader reader(std::move(lines), features::Labels::kRequired);
  for (features::RowChunk chunk; reader.next(chunk);) {
    features::append_rows(chunk.rows, file.rows);
    file.lines.append_range(chunk.lines);
  }
  if (file.rows.ids.empty()) fail("{}: there are no entries", file.name);
  if (architecture == Architecture::kFm) {
    std::ranges::fill(file.rows.fields, 0);
  } else if (!reader.has_fields()) {
    number_fields_by_position(file, field_count.value_or(file.rows[0].count), architecture);
  }
  return file;
}

// Each id's feature, in memory that does not depend on the gaps between the ids.
class FeatureIndex {
 public:
  FeatureIndex(uint32_t last_id, size_t entry_count)
      : by_id_(last_id / 8 <= entry_count ? size_t{last_id} + 1 : 0, format::kNone) {}

  // kNone until assigned.
  uint32_t& get_feature(uint32_t id) {
    if (id < by_id_.size()) return by_id_[id];
    return scattered_.try_emplace(id, format::kNone).first->second;
  }

 private:
  std::vector<uint32_t> by_id_;
  std::unordered_map<uint32_t, uint32_t> scattered_;
};

// Returns the feature of `id`, which is new if the id has none yet.
uint32_t assign_feature(uint32_t id, uint32_t field, FeatureIndex& index, TrainingSet& set) {
  uint32_t& feature = index.get_feature(id);
  if (feature == format::kNone) {
    feature = set.examples.feature_count++;
    set.origins.push_back({.id = id, .entry_field = field});
  }
  return feature;
}

// Leaves out the ids and fields that have no weights.
void append_sparse_validation_rows(TrainingSet& set, FeatureIndex& index,
                                   const TrainOptions& options, bool requires_classes) {
  Examples& examples = set.examples;
  const auto* path = std::get_if<std::string>(&*options.validation_rows);
  if (path == nullptr) fail("the training rows are sparse, so the validation rows must be too");
  io::LineReader lines(*path);
  if (!features::holds_sparse_rows(lines)) {
    fail("{}: the training rows are sparse, so the validation rows must be too", lines.name());
  }
  const SparseFile file =
      read_sparse_file(std::move(lines), options.architecture, examples.field_count);
  if (requires_classes) require_class_labels(file.rows.labels, file.make_error_handler());
  for (size_t row_index = 0; row_index < file.rows.size(); ++row_index) {
    const edgefm_row row = file.rows[row_index];
    for (uint32_t entry = 0; entry < row.count; ++entry) {
      const uint32_t id = row.ids[entry];
      const uint16_t field = row.fields[entry];
      const bool has_weights = index.get_feature(id) != format::kNone ||
                               (set.is_warm_start() && id < set.outline.fields[0].size);
      if (!has_weights || field >= examples.field_count) continue;
      examples.rows.add_entry(field, assign_feature(id, field, index, set), row.values[entry]);
    }
    examples.rows.end_row();
  }
  examples.rows.labels.append_range(file.rows.labels);
  examples.validation_row_count = file.rows.size();
}

// Makes `field` span its present ids and those of `origins`. If most ids are unused, only those in
// use have table rows.
void extend_id_field(std::vector<FeatureOrigin>& origins, model::Field& field) {
  auto ids = origins | std::views::transform(&FeatureOrigin::id) | std::ranges::to<std::vector>();
  const bool was_sparse = !field.sparse_ids.empty();
  for (uint32_t row = was_sparse ? 1 : 0; row < field.get_row_count(); ++row) {
    ids.push_back(field.get_id(row));
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  field.size = std::max(field.size, std::min(ids.back(), format::kNone - 1) + 1);
  if (!was_sparse && ids.back() <= 4 * ids.size() + 1024) return;
  if (ids.back() == format::kNone) {
    // This id alone is past the field's size, so it takes the weights of an unused id.
    ids.pop_back();
    uint32_t unused_id = format::kNone - 1;
    while (std::ranges::binary_search(ids, unused_id)) --unused_id;
    ids.insert(std::ranges::lower_bound(ids, unused_id), unused_id);
    field.unknown_id = std::ranges::find(origins, format::kNone, &FeatureOrigin::id)->id =
        unused_id;
  }
  field.sparse_ids = std::move(ids);
}

// For a warm start: reads rows that have the fields of the initial model.
SparseFile read_continuing_file(io::LineReader lines, const TrainOptions& options,
                                uint32_t field_count) {
  SparseFile file = read_sparse_file(std::move(lines), options.architecture, field_count);
  for (size_t index = 0; index < file.rows.size(); ++index) {
    const edgefm_row row = file.rows[index];
    for (const uint16_t field : std::span(row.fields, row.count)) {
      if (field < field_count) continue;
      io::fail_at_line(file.name, file.lines[index],
                       std::format("the row has field {}, but --init-model has fields 0 to {}",
                                   field, field_count - 1));
    }
  }
  if (const std::optional<uint32_t> unknown_id = options.initial_model->fields[0].unknown_id) {
    std::ranges::replace(file.rows.ids, format::kNone, *unknown_id);
  }
  return file;
}

// An MLP reads its input by field, so DeepFM has them, each spanning all the ids.
void add_sparse_fields(const TrainOptions& options, TrainingSet& set) {
  const model::FloatModel* const initial = options.initial_model.get();
  model::Field field = initial != nullptr ? initial->fields[0] : model::Field();
  extend_id_field(set.origins, field);
  field.name.clear();
  const bool deep = options.architecture == Architecture::kDeepFm;
  set.outline.fields.assign(deep ? std::min(set.examples.field_count, format::kMaxFields) : 1,
                            field);
  set.outline.id_space = deep ? format::IdSpace::PerField : format::IdSpace::Global;
  set.shares_tables = true;
  if (initial != nullptr) features::extend_tables(initial->fields, set.outline);
}

}  // namespace

TrainingSet make_sparse_training_set(io::LineReader lines, const TrainOptions& options) {
  TrainingSet set = start_training_set(lines.name(), options);
  Examples& examples = set.examples;
  const model::FloatModel* const initial = options.initial_model.get();
  if (initial != nullptr) {
    examples.field_count =
        std::max(initial->ffm_fields, static_cast<uint32_t>(initial->fields.size()));
  }
  SparseFile file = initial != nullptr
                        ? read_continuing_file(std::move(lines), options, examples.field_count)
                        : read_sparse_file(std::move(lines), options.architecture, std::nullopt);
  set.task = choose_task(file.rows.labels, options, file.make_error_handler());
  examples.field_count = std::max(examples.field_count, std::ranges::max(file.rows.fields) + 1U);
  FeatureIndex index(std::ranges::max(file.rows.ids), file.rows.ids.size());
  examples.rows = std::move(file.rows);
  for (auto&& [id, field] : std::views::zip(examples.rows.ids, examples.rows.fields)) {
    id = assign_feature(id, field, index, set);
  }
  add_sparse_fields(options, set);
  if (options.validation_rows) {
    append_sparse_validation_rows(set, index, options,
                                  !options.task && set.task == format::Task::Classification);
  }
  standardize_sparse_values(set, options);
  return set;
}

}  // namespace edgefm::fm
