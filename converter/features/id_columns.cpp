#include "features/id_columns.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "features/dictionary_column.h"
#include "features/learned_field.h"
#include "io/rating_columns.h"

namespace edgefm::features {
namespace {

// A column's distinct ids as text, where "" is missing, and each row's index into them.
struct IdTexts {
  std::vector<std::string> texts;
  std::vector<uint32_t> indices;
};

IdTexts read_id_texts(const DictionaryColumn& cells) {
  cells.require_exact_ids();
  if (cells.column().has_lists()) cells.fail_at(0, "an id cannot be a list");
  DistinctValues distinct = cells.distinct();
  IdTexts ids{std::move(distinct.strings), std::vector<uint32_t>(cells.size())};
  for (const int64_t integer : distinct.integers) ids.texts.push_back(std::to_string(integer));
  const auto missing_index = static_cast<uint32_t>(ids.texts.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    ids.indices[row] = std::min(distinct.value_indices[cells.code(row)], missing_index);
  }
  if (std::ranges::contains(ids.indices, missing_index)) ids.texts.emplace_back();
  return ids;
}

template <typename Key>
std::optional<uint32_t> find_sorted(const std::vector<std::pair<Key, uint32_t>>& vocabulary,
                                    const Key& value) {
  const auto found = std::partition_point(vocabulary.begin(), vocabulary.end(),
                                          [&](const auto& entry) { return entry.first < value; });
  if (found == vocabulary.end() || found->first != value) return std::nullopt;
  return found->second;
}

uint32_t get_unknown_id(const model::Field& field) {
  return field.unknown_id.value_or(field.size - 1);
}

// Each row's id. `resolve_unknown` gives that of each distinct raw id that `encoder` lacks.
std::vector<uint32_t> look_up_ids(
    model::Encoder encoder, const DictionaryColumn& cells,
    const std::function<uint32_t(const std::string&)>& resolve_unknown) {
  std::ranges::sort(encoder.integers);
  std::ranges::sort(encoder.strings);
  IdTexts texts = read_id_texts(cells);
  std::map<int64_t, uint32_t> resolved_integers;  // "07" and "7" are one integer
  std::vector<uint32_t> ids;
  for (const std::string& raw : texts.texts) {
    const std::optional<int64_t> integer =
        encoder.kind == format::EncoderKind::Integers ? io::parse_integer(raw) : std::nullopt;
    std::optional<uint32_t> id =
        integer ? find_sorted(encoder.integers, *integer) : find_sorted(encoder.strings, raw);
    if (!id && integer) {
      const auto [resolved, is_new] = resolved_integers.try_emplace(*integer);
      if (is_new) resolved->second = resolve_unknown(raw);
      id = resolved->second;
    }
    ids.push_back(id ? *id : resolve_unknown(raw));
  }
  for (uint32_t& code : texts.indices) code = ids[code];
  return std::move(texts.indices);
}

void reject_non_integer_id(const std::string& field_name, const DictionaryColumn& all,
                           const std::vector<DictionaryColumn>& sources) {
  const std::vector<std::string> ids = all.distinct().strings;
  const std::optional<size_t> non_integer_index = io::find_non_integer_id(ids);
  for (size_t i = 0; non_integer_index && i < sources.size(); ++i) {
    if (const std::optional<size_t> row = sources[i].find_row(ids[*non_integer_index])) {
      sources[i].fail_at(*row, std::format("{} is not a whole number, as nearly all the ids are; "
                                           "correct it, or keep ids as text with --category {}",
                                           quote_excerpt(ids[*non_integer_index]), field_name));
    }
  }
}

}  // namespace

IndexedIds index_ids(const std::string& field_name, const std::vector<IdColumn>& columns,
                     bool may_be_text) {
  // One column with each source's distinct ids.
  std::vector<std::string> all_texts;
  IndexedIds result;
  std::vector<DictionaryColumn> sources;
  for (const IdColumn& source : columns) {
    IdTexts ids =
        read_id_texts(sources.emplace_back(*source.table, source.table->columns[source.column]));
    for (uint32_t& index : ids.indices) index += static_cast<uint32_t>(all_texts.size());
    result.ids.push_back(std::move(ids.indices));
    all_texts.append_range(std::views::as_rvalue(ids.texts));
  }
  std::vector<uint32_t> codes(all_texts.size());
  std::iota(codes.begin(), codes.end(), 0);
  const io::Table all_ids{.name = std::format("{}: the distinct ids", columns[0].table->name)};
  const DictionaryColumn all_cells(all_ids,
                                   io::make_text_column(field_name, all_texts, std::move(codes)));
  if (!may_be_text) {
    reject_non_integer_id(field_name, all_cells, sources);
    all_cells.require_unambiguous_categories("--category");
  }
  LearnedField learned = learn_field(all_cells, Role::kCategory, 1);
  result.field = std::move(learned.field);
  const size_t known_count =
      result.field.encoder.integers.size() + result.field.encoder.strings.size();
  for (size_t column = 0; column < columns.size(); ++column) {
    std::vector<uint32_t>& ids = result.ids[column];
    for (size_t row = 0; row < ids.size(); ++row) {
      ids[row] = learned.entries.ids[ids[row]];
      if (ids[row] >= known_count) sources[column].fail_at(row, "the id is missing");
    }
  }
  return result;
}

std::vector<std::vector<uint32_t>> append_ids(model::Field& field,
                                              const std::vector<IdColumn>& columns) {
  std::vector<std::vector<uint32_t>> ids;
  for (const IdColumn& column : columns) {
    const DictionaryColumn cells(*column.table, column.table->columns[column.column]);
    const auto append_id = [&](const std::string& raw) {
      const std::optional<int64_t> integer = io::parse_integer(raw);
      const bool has_text = field.encoder.kind == format::EncoderKind::Strings;
      if (raw.empty() || (!has_text && !integer)) {
        cells.fail_at(cells.find_row(raw).value_or(0),
                      raw.empty() ? "the id is missing"
                                  : std::format("{} is not a whole number, as the model's ids are",
                                                quote_excerpt(raw)));
      }
      if (has_text) {
        field.encoder.strings.emplace_back(raw, field.size);
      } else {
        field.encoder.integers.emplace_back(*integer, field.size);
      }
      return field.size++;
    };
    ids.push_back(look_up_ids(field.encoder, cells, append_id));
  }
  return ids;
}

void require_distinct_side_ids(const IdColumn& source, const std::vector<uint32_t>& ids,
                               uint32_t id_count) {
  std::vector<bool> seen(id_count);
  for (size_t row = 0; row < ids.size(); ++row) {
    if (seen[ids[row]]) {
      const DictionaryColumn cells(*source.table, source.table->columns[source.column]);
      cells.fail_at(row, std::format("the id {} has an earlier row; join several values with |",
                                     quote_excerpt(cells.text(cells.code(row)))));
    }
    seen[ids[row]] = true;
  }
}

std::vector<uint32_t> encode_ids(const model::Field& field, const IdColumn& column) {
  return look_up_ids(field.encoder,
                     DictionaryColumn(*column.table, column.table->columns[column.column]),
                     [&](const std::string& /*raw*/) { return get_unknown_id(field); });
}

std::optional<UnknownIds> find_unknown_ids(const model::Field& field, const IdColumn& column,
                                           const std::vector<uint32_t>& ids) {
  const auto first = std::ranges::find(ids, get_unknown_id(field));
  if (first == ids.end()) return std::nullopt;
  const DictionaryColumn cells(*column.table, column.table->columns[column.column]);
  const auto row = static_cast<size_t>(first - ids.begin());
  return UnknownIds{static_cast<size_t>(std::count(first, ids.end(), *first)), row,
                    cells.text(cells.code(row))};
}

}  // namespace edgefm::features
