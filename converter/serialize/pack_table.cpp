#include "serialize/pack_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "checksum.h"
#include "quantize/quantize_mixed_row.h"
#include "quantize/quantize_row.h"
#include "serialize/id_maps.h"
#include "serialize/mixed_table.h"
#include "table_rows.h"

namespace edgefm::serialize {
namespace {

// The approximate number of bytes written between calls to notify_stored().
constexpr uint32_t kStepBytes = 1U << 18U;

float get_linear_weight(const TableSource& source, uint32_t id) {
  return source.linear != nullptr ? *source.linear->row(id) : 0;
}

bool are_source_rows_equal(const TableSource& source, uint32_t a, uint32_t b) {
  const model::Matrix* factors = source.factors;
  return get_linear_weight(source, a) == get_linear_weight(source, b) &&
         (factors == nullptr || std::equal(factors->row(a), factors->row(a + 1), factors->row(b)));
}

uint32_t find_most_frequent_row(const TableSource& source) {
  std::vector<std::pair<uint32_t, uint32_t>> hashes(source.field->get_row_count());
  for (uint32_t id = 0; id < source.field->get_row_count(); ++id) {
    const model::Matrix* factors = source.factors;
    uint32_t hash = format::bit_cast<uint32_t>(get_linear_weight(source, id));
    if (factors != nullptr) {
      hash = format::xxhash32(reinterpret_cast<const uint8_t*>(factors->row(id)),
                              factors->cols * sizeof(float), hash);
    }
    hashes[id] = {hash, id};
  }
  std::sort(hashes.begin(), hashes.end());
  size_t best = 0;
  size_t longest = 0;
  for (size_t start = 0, i = 0; i < hashes.size(); ++i) {
    if (hashes[i].first != hashes[start].first) start = i;
    if (i - start > longest) {
      best = start;
      longest = i - start;
    }
  }
  return hashes[best].second;
}

struct Compaction {
  std::vector<uint32_t> id_map;
  std::vector<uint32_t> source_rows;  // of each stored row
};

// Returns nothing where every source row is stored and no id map is needed.
std::optional<Compaction> compact_rows(const TableSource& source, uint32_t stride) {
  const model::Field& field = *source.field;
  const bool needs_map = !field.sparse_ids.empty();
  if (!needs_map && !source.compact) return std::nullopt;
  Compaction result{{}, {needs_map ? 0 : find_most_frequent_row(source)}};
  std::vector<uint32_t> ids;
  for (uint32_t row = needs_map ? 1 : 0; row < field.get_row_count(); ++row) {
    if (source.compact && are_source_rows_equal(source, row, result.source_rows[0])) continue;
    result.source_rows.push_back(row);
    ids.push_back(field.get_id(row));
  }
  result.id_map = (needs_map ? build_sparse_id_map : build_id_bitmap)(ids, field.size);
  const uint64_t size =
      result.source_rows.size() * uint64_t{stride} + result.id_map.size() * sizeof(uint32_t);
  if (!needs_map && size >= field.size * uint64_t{stride}) return std::nullopt;
  return result;
}

// An id's factors in stored order. `buffer` keeps its zero padding from call to call.
const float* arrange_factors(const TableSource& source, uint32_t id, std::vector<float>& buffer) {
  if (source.factors == nullptr) return nullptr;
  const float* from = source.factors->row(id);
  const uint32_t fields = std::max(source.ffm_fields, 1U);
  const uint32_t k = source.factors->cols / fields;
  if (source.factor_scale == 1 && !source.zeroed_ffm_field &&
      (source.ffm_fields == 0 || k == format::kFfmGroup))
    return from;
  for (uint32_t field = 0; field < fields; ++field) {
    for (uint32_t d = 0; d < k; ++d) {
      buffer[quantize::compute_ffm_position(fields, field, d)] =
          *from++ * (field == source.zeroed_ffm_field ? 0 : source.factor_scale);
    }
  }
  return buffer.data();
}

quantize::RowStatistics get_row_statistics(const TableSource& source, uint32_t row) {
  if (source.calibration != nullptr)
    return source.calibration->get_statistics(source.table_index, row);
  return {source.feedback ? &*source.feedback : nullptr};
}

format::Table make_mixed_table(const TableSource& source, uint32_t offset, uint32_t id_map) {
  return {offset,
          format::kMixedStride,
          source.factors->cols,
          id_map,
          format::Precision::Int8,
          source.fold,
          !source.field->sparse_ids.empty(),
          true};
}

// `destination` may be null. `buffer` is as for arrange_factors.
float write_mixed_row(const TableSource& source, uint32_t row, uint32_t code,
                      std::vector<float>& buffer, uint8_t* destination) {
  return quantize::quantize_mixed_row(
      make_mixed_table(source, 0, 0), *source.fixed_point, arrange_factors(source, row, buffer),
      get_linear_weight(source, row), get_row_statistics(source, row), code, destination);
}

format::Table pack_mixed_table(const TableSource& source, WeightsLayout& layout) {
  const uint32_t width = source.factors->cols;
  if (source.row_widths->size() != source.field->get_row_count() ||
      std::ranges::max(*source.row_widths) >= format::kWidthCodeCount) {
    fail("row_widths needs a code below 4 for each of the {} rows of table {}",
         source.field->get_row_count(), source.table_index);
  }
  // A row that compaction removes takes at least its header and its directory entry.
  std::optional<Compaction> compaction =
      compact_rows(source, format::kMixedHeaderBytes + format::kMixedStride);
  const uint32_t id_map = compaction ? layout.add(std::move(compaction->id_map), 4) : 0;
  std::vector<uint32_t> source_rows(source.field->get_row_count());
  std::iota(source_rows.begin(), source_rows.end(), 0);
  if (compaction) source_rows = std::move(compaction->source_rows);
  std::vector<uint8_t> codes;
  codes.reserve(source_rows.size());
  for (const uint32_t row : source_rows) codes.push_back((*source.row_widths)[row]);
  // Many ids share this row, but its width is that for one of them.
  if (compaction) codes[0] = format::kEightBits;

  const auto row_count = static_cast<uint32_t>(codes.size());
  const uint32_t lead = count_mixed_leading_bytes(row_count);
  const uint64_t size =
      uint64_t{lead} + count_directory_bytes(row_count) + count_mixed_rows_bytes(width, codes);
  auto fill = [source, width, lead, source_rows = std::move(source_rows),
               codes = std::move(codes)](uint8_t* block) {
    uint8_t* const directory = block + lead;
    format::store(directory - format::kTableLeadingPadding, source.fixed_point->units);
    write_mixed_directory(width, codes, directory);
    std::vector<float> buffer(width);
    for (size_t row = 0; row < codes.size(); ++row) {
      write_mixed_row(source, source_rows[row], codes[row], buffer,
                      directory + format::locate_mixed_row(directory, width, row).offset);
    }
  };
  return make_mixed_table(source, layout.add(size, 4, std::move(fill)) + lead, id_map);
}

}  // namespace

void require_finite_weights(const std::vector<float>& weights, float factor) {
  bool finite = true;
  for (const float weight : weights) finite &= std::isfinite(weight * factor);
  if (!finite) fail("the weights are so large that they overflow: training may have diverged");
}

std::array<float, format::kWidthCodeCount> measure_width_errors(const TableSource& source,
                                                                uint32_t row) {
  std::vector<float> buffer(source.factors->cols);
  std::array<float, format::kWidthCodeCount> errors{};
  for (uint32_t code = 0; code < errors.size(); ++code)
    errors[code] = write_mixed_row(source, row, code, buffer, nullptr);
  return errors;
}

format::Table pack_table(const TableSource& source, WeightsLayout& layout) {
  if (source.factor_scale > 1) require_finite_weights(source.factors->values, source.factor_scale);
  if (source.row_widths != nullptr) return pack_mixed_table(source, layout);
  uint32_t width = source.factors != nullptr ? source.factors->cols : 0;
  if (source.ffm_fields != 0)
    width = format::round_up(width, source.ffm_fields * format::kFfmGroup);
  const bool is_fixed_point = source.fixed_point.has_value();
  const uint32_t stride = is_fixed_point
                              ? format::compute_fixed_point_stride(source.precision, width)
                              : format::compute_row_stride(source.precision, width);
  const bool is_sparse = !source.field->sparse_ids.empty();
  const auto make_table = [&](uint32_t offset, uint32_t id_map) {
    return format::Table(offset, stride, width, id_map, source.precision, source.fold, is_sparse,
                         is_fixed_point);
  };

  std::optional<Compaction> compaction = compact_rows(source, stride);
  const uint32_t id_map = compaction ? layout.add(std::move(compaction->id_map), 4) : 0;
  std::vector<uint32_t> ids =
      compaction ? std::move(compaction->source_rows) : std::vector<uint32_t>();
  const uint64_t rows = compaction ? ids.size() : source.field->get_row_count();

  // The lead holds any units and the first row's header, and keeps factors naturally aligned.
  const uint32_t lead =
      is_fixed_point ? format::kTableLeadingPadding : format::round_up(-format::kScaleOffset, 4);
  auto fill = [source, rows, lead, table = make_table(0, 0), ids = std::move(ids),
               &layout](uint8_t* block) {
    const auto get_source_row = [&](uint32_t row) { return ids.empty() ? row : ids[row]; };
    const auto get_row_address = [&](uint32_t row) {
      return block + lead + size_t{row} * table.stride();
    };
    std::vector<float> buffer(table.width());
    std::memset(block, 0, lead);
    if (source.fixed_point) format::store(block, source.fixed_point->units);
    for (uint32_t row = 0, stored_ids = 0; row < rows;) {
      const uint32_t end = std::min<uint64_t>(row + kStepBytes / table.stride() + 1, rows);
      std::fill(get_row_address(row), get_row_address(end), 0);
      for (; row < end; ++row) {
        const uint32_t id = get_source_row(row);
        const float* const factors = arrange_factors(source, id, buffer);
        const float linear = get_linear_weight(source, id);
        if (source.fixed_point) {
          quantize::quantize_fixed_point_row(table, *source.fixed_point, factors, linear,
                                             get_row_address(row), get_row_statistics(source, id));
        } else {
          quantize::quantize_row(table, factors, linear, get_row_address(row),
                                 get_row_statistics(source, id));
        }
      }
      const uint32_t next_id = row < rows ? get_source_row(row) : source.field->get_row_count();
      layout.notify_stored(source.factors, stored_ids, next_id);
      layout.notify_stored(source.linear, std::exchange(stored_ids, next_id), next_id);
    }
  };
  return make_table(layout.add_uninitialized(lead + rows * stride, 4, std::move(fill)) + lead,
                    id_map);
}

}  // namespace edgefm::serialize
