#include "convert/width_planner.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <ranges>

#include "base/parallel.h"
#include "model/shared_rows.h"
#include "serialize/mixed_table.h"
#include "serialize/pack_fields.h"
#include "serialize/pack_table.h"
#include "serialize/table_formats.h"

namespace edgefm::convert {
namespace {

constexpr uint64_t kMinSavedBytes = 128;  // by a table, against plain int8
// The range of the search for the cost of a byte, as powers of two.
constexpr double kMinCostExponent = -80;
constexpr double kMaxCostExponent = 80;
constexpr int kBisectionCount = 24;

}  // namespace

WidthPlanner::WidthPlanner(const model::FloatModel& model, const serialize::PackPlan& plan) {
  const std::optional<serialize::TableFormats> formats =
      serialize::select_mixed_formats(model, plan);
  if (!formats) return;
  // A ranking reads every shared item row, however rare it is in the sample.
  const std::optional<uint32_t> item_field = model.catalogue && model.catalogue->shares_rows
                                                 ? model::find_shared_field(model)
                                                 : std::nullopt;
  for (uint32_t index = 0; index < model.fields.size(); ++index) {
    const uint32_t table = model.fields[index].factors.value_or(0);
    if (tables_.contains(table) || (item_field && model.fields[*item_field].factors == table))
      continue;
    const serialize::TableSource source = serialize::make_factor_source(model, *formats, index);
    TableErrors& errors = tables_[table];
    errors.width = model.tables[table].cols;
    errors.rows.resize(model.tables[table].rows);
    parallel_for(0, errors.rows.size(), 4096, [&](size_t first, size_t count) {
      for (auto row = static_cast<uint32_t>(first); row < first + count; ++row) {
        errors.rows[row] = serialize::measure_width_errors(source, row);
        for (float& error : errors.rows[row]) error *= plan.calibration->get_importance(table, row);
      }
    });
  }
}

uint64_t WidthPlanner::allocate_widths(double byte_cost, serialize::RowWidths& widths) const {
  uint64_t total_size = 0;
  for (const auto& [index, table] : tables_) {
    const auto row_count = static_cast<uint32_t>(table.rows.size());
    std::vector<uint8_t>& codes = widths[index];
    codes.assign(row_count, format::kZeroBits);
    for (uint32_t row = 0; row < row_count; ++row) {
      const auto compute_cost = [&](uint32_t code) {
        return table.rows[row][code] + byte_cost * format::count_mixed_row_bytes(table.width, code);
      };
      for (uint8_t code = 1; code < format::kWidthCodeCount; ++code) {
        if (compute_cost(code) < compute_cost(codes[row])) codes[row] = code;
      }
    }
    const uint64_t mixed_size = serialize::count_mixed_leading_bytes(row_count) +
                                serialize::count_directory_bytes(row_count) +
                                serialize::count_mixed_rows_bytes(table.width, codes);
    const uint64_t plain_size = format::kTableLeadingPadding +
                                uint64_t{row_count} * format::compute_fixed_point_stride(
                                                          format::Precision::Int8, table.width);
    const bool is_mixed = mixed_size + kMinSavedBytes <= plain_size;
    if (!is_mixed) widths.erase(index);
    total_size += is_mixed ? mixed_size : plain_size;
  }
  return total_size;
}

serialize::RowWidths WidthPlanner::select_widths(uint64_t extra_bytes) const {
  serialize::RowWidths widths;
  double sufficient = kMaxCostExponent;
  const uint64_t max_size = allocate_widths(std::exp2(sufficient), widths) + extra_bytes;
  if (extra_bytes == 0) return widths;
  double insufficient = kMinCostExponent;
  for (int step = 0; step < kBisectionCount; ++step) {
    const double exponent = (sufficient + insufficient) / 2;
    (allocate_widths(std::exp2(exponent), widths) <= max_size ? sufficient : insufficient) =
        exponent;
  }
  allocate_widths(std::exp2(sufficient), widths);
  return widths;
}

serialize::RowWidths WidthPlanner::widen_rows(serialize::RowWidths widths,
                                              uint64_t extra_bytes) const {
  // For a widened row, a patch also has commands, and the rest of its block's directory.
  constexpr uint32_t kPatchOverheadBytes = 12;
  struct Widening {
    double gain_per_byte = 0;
    uint8_t* stored_code = nullptr;
    uint8_t code = 0;
    uint32_t added_bytes = 0;
  };
  std::vector<Widening> widenings;
  for (auto& [index, codes] : widths) {
    if (!tables_.contains(index)) continue;
    const TableErrors& table = tables_.at(index);
    for (auto&& [old_code, errors] : std::views::zip(codes, table.rows)) {
      Widening best;
      for (uint8_t code = old_code + 1; code < format::kWidthCodeCount; ++code) {
        const uint32_t row_bytes = format::count_mixed_row_bytes(table.width, code);
        const double gain =
            double{errors[old_code] - errors[code]} / (row_bytes + kPatchOverheadBytes);
        if (gain <= best.gain_per_byte) continue;
        best = {gain, &old_code, code,
                row_bytes - format::count_mixed_row_bytes(table.width, old_code)};
      }
      if (best.stored_code != nullptr) widenings.push_back(best);
    }
  }
  std::ranges::stable_sort(widenings, std::greater(), &Widening::gain_per_byte);
  for (const Widening& widening : widenings) {
    if (widening.added_bytes > extra_bytes) break;
    extra_bytes -= widening.added_bytes;
    *widening.stored_code = widening.code;
  }
  return widths;
}

}  // namespace edgefm::convert
