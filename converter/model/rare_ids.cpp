#include "model/rare_ids.h"

#include <algorithm>
#include <span>

#include "base/error.h"

namespace edgefm::model {
namespace {

template <typename Visit>
void for_each_table(const Field& field, Visit visit) {
  for (const auto& table : {field.factors, field.linear, field.first_layer}) {
    if (table) visit(*table);
  }
}

// Sets the rare rows to zero (kDrop) or to their mean weighted by `counts` (kMerge).
void pool_rows(Matrix& table, const std::vector<uint32_t>& counts, uint32_t min_count,
               RareIds policy) {
  constexpr double kUnseenWeight = 1e-6;  // it matters only if no rare row was seen
  std::vector<double> sum(table.cols);
  double total = policy == RareIds::kDrop ? 1 : 0;
  for (uint32_t id = 0; id < table.rows && policy == RareIds::kMerge; ++id) {
    if (counts[id] >= min_count) continue;
    const double weight = counts[id] + kUnseenWeight;
    for (uint32_t d = 0; d < table.cols; ++d) sum[d] += weight * table.row(id)[d];
    total += weight;
  }
  for (uint32_t id = 0; id < table.rows; ++id) {
    if (counts[id] >= min_count) continue;
    for (uint32_t d = 0; d < table.cols; ++d) table.row(id)[d] = static_cast<float>(sum[d] / total);
  }
}

}  // namespace

IdCounts::IdCounts(const FloatModel& model) : model_(&model) {
  for (const Matrix& table : model.tables) counts_.emplace_back(table.rows);
  for (const Field& field : model.fields) {
    const Encoder& encoder = field.encoder;
    const bool has_default = encoder.on_missing == format::Rule::Substitute;
    for_each_table(field, [&](uint32_t table) {
      std::vector<uint32_t>& counts = counts_[table];
      if (field.kind == format::FieldKind::Dense)
        std::fill(counts.begin(), counts.end(), UINT32_MAX);
      for (const auto& id : {field.unknown_id, encoder.fill_id,
                             has_default ? std::optional(encoder.missing_id) : std::nullopt}) {
        if (id && *id < field.size) counts[field.find_row(*id)] = UINT32_MAX;
      }
    });
  }
}

void IdCounts::add(const RowBatch& rows) {
  row_count_ += rows.size();
  for (size_t i = 0; i < rows.ids.size(); ++i) {
    const size_t field = model_->id_space == format::IdSpace::Global ? 0 : rows.fields[i];
    if (field >= model_->fields.size() || rows.ids[i] >= model_->fields[field].size) continue;
    for_each_table(model_->fields[field], [&](uint32_t table) {
      uint32_t& count = counts_[table][model_->fields[field].find_row(rows.ids[i])];
      if (count != UINT32_MAX) ++count;
    });
  }
}

std::string pool_rare_ids(FloatModel& model, const IdCounts& counts, uint32_t min_count,
                          RareIds policy) {
  if (model.recommender) {
    fail("--min-count would break RFGF's explanations; add --drop-extras, or use --keep-items");
  }
  for (size_t table = 0; table < model.tables.size(); ++table) {
    pool_rows(model.tables[table], counts.get_table_counts(table), min_count, policy);
  }

  // The counted rows underestimate how often new rows have rare ids. Leave-one-out corrects that:
  // without one row, its ids that were seen exactly `min_count` times would be rare too.
  uint64_t ids = 0;
  uint64_t rare = 0;
  double uses = 0;
  double borderline_uses = 0;
  std::vector<bool> counted(model.tables.size());
  for (const Field& field : model.fields) {
    const std::optional<uint32_t> table = field.factors ? field.factors : field.linear;
    if (!table || counted[*table]) continue;
    counted[*table] = true;
    for (const uint32_t count : counts.get_table_counts(*table)) {
      ++ids;
      rare += count < min_count ? 1 : 0;
      uses += count < min_count ? count : 0;
      borderline_uses += count == min_count ? count : 0;
    }
  }
  const double per_hundred = 100.0 / static_cast<double>(counts.row_count());
  return std::format(
      "{} {} of {} ids. 100 of these rows hold {:.1f} such ids, but 100 new rows will hold about "
      "{:.1f}.",
      policy == RareIds::kMerge ? "Merged" : "Dropped", rare, ids, uses * per_hundred,
      (uses + borderline_uses) * per_hundred);
}

RowBatch hold_out_rows(const FloatModel& model, const IdCounts& counts, uint32_t min_count,
                       RowBatch rows) {
  const auto get_counts = [&](const Field& field) -> std::span<const uint32_t> {
    const std::optional<uint32_t> table = field.factors ? field.factors : field.linear;
    return table ? counts.get_table_counts(*table) : std::span<const uint32_t>();
  };
  std::vector<std::optional<uint32_t>> rare_ids;
  for (const Field& field : model.fields) {
    const std::span<const uint32_t> row_counts = get_counts(field);
    std::optional<uint32_t>& rare_id = rare_ids.emplace_back();
    for (uint32_t row = field.sparse_ids.empty() ? 0 : 1; row < row_counts.size() && !rare_id;
         ++row) {
      if (row_counts[row] < min_count && field.get_id(row) != field.padding_id) {
        rare_id = field.get_id(row);
      }
    }
  }
  for (size_t i = 0; i < rows.ids.size(); ++i) {
    const size_t index = model.id_space == format::IdSpace::Global ? 0 : rows.fields[i];
    if (index >= model.fields.size()) continue;
    const Field& field = model.fields[index];
    const std::optional<uint32_t> rare_id = rare_ids[index];
    if (rare_id && rows.ids[i] < field.size &&
        get_counts(field)[field.find_row(rows.ids[i])] == min_count) {
      rows.ids[i] = *rare_id;
    }
  }
  return rows;
}

uint32_t count_compacted_rows(const Matrix& table) {
  const auto are_rows_equal = [&](uint32_t a, uint32_t b) {
    return std::equal(table.row(a), table.row(a) + table.cols, table.row(b));
  };
  // The Boyer-Moore majority vote takes one pass and constant memory.
  uint32_t candidate = 0;
  uint32_t vote_count = 0;
  for (uint32_t id = 0; id < table.rows; ++id) {
    if (vote_count == 0) candidate = id;
    vote_count = are_rows_equal(id, candidate) ? vote_count + 1 : vote_count - 1;
  }
  uint32_t stored = 1;
  for (uint32_t id = 0; id < table.rows; ++id) stored += are_rows_equal(id, candidate) ? 0 : 1;
  return stored;
}

}  // namespace edgefm::model
