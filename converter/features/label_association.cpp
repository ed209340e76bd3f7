#include "features/label_association.h"

#include <algorithm>
#include <cmath>

#include "features/label_scale.h"
#include "features/moments.h"

namespace edgefm::features {
namespace {

// `expected` and `variance` describe the explained sum of squares under independence. The constant
// allows for its long tail at few degrees of freedom.
double subtract_chance(double explained, double expected, double variance) {
  return explained - expected - 4 * std::sqrt(variance) - 8;
}

}  // namespace

std::vector<float> standardize_targets(std::span<const float> labels, format::Task task) {
  const LabelScale classes{task, 0, 1, {}};
  std::vector<float> targets;
  targets.reserve(labels.size());
  Moments moments;
  for (const float label : labels)
    moments.add(targets.emplace_back(classes.normalize_label(label)));
  const double scale = moments.deviation() > 0 ? 1 / moments.deviation() : 0;
  for (float& target : targets) target = static_cast<float>((target - moments.mean()) * scale);
  return targets;
}

// A one-way analysis of variance within each group of the context.
double score_partition(std::span<const float> targets, const RowPartition& bins,
                       const RowPartition* context) {
  struct Sums {
    double count = 0;
    double sum = 0;
  };
  struct GroupSums : Sums {
    double second = 0;  // central moments, times the count
    double fourth = 0;
  };
  const auto get_group = [&](size_t row) { return context != nullptr ? context->indices[row] : 0; };
  std::vector<GroupSums> groups(context != nullptr ? context->size : 1);
  for (size_t row = 0; row < targets.size(); ++row) {
    groups[get_group(row)].count += 1;
    groups[get_group(row)].sum += targets[row];
  }
  std::vector<Sums> cells(groups.size() * bins.size);
  for (size_t row = 0; row < targets.size(); ++row) {
    GroupSums& group = groups[get_group(row)];
    const double residual = targets[row] - group.sum / group.count;
    group.second += residual * residual;
    group.fourth += residual * residual * residual * residual;
    Sums& cell = cells[size_t{get_group(row)} * bins.size + bins.indices[row]];
    cell.count += 1;
    cell.sum += residual;
  }

  double explained = 0;
  double expected = 0;
  double variance = 0;
  for (size_t index = 0; index < groups.size(); ++index) {
    const GroupSums& group = groups[index];
    if (group.count < 2) continue;
    double cell_count = 0;
    double inverse_counts = 0;
    for (const Sums& cell : std::span(cells).subspan(index * bins.size, bins.size)) {
      if (cell.count == 0) continue;
      explained += cell.sum * cell.sum / cell.count;
      cell_count += 1;
      inverse_counts += 1 / cell.count;
    }
    const double noise = group.second / (group.count - 1);
    // Rare positives and heavy tails widen the distribution where cells are small.
    const double cumulant = std::max(group.fourth / group.count - 3 * noise * noise, 0.0);
    expected += (cell_count - 1) * noise;
    variance += 2 * (cell_count - 1) * noise * noise +
                cumulant * std::max(inverse_counts - cell_count * cell_count / group.count, 0.0);
  }
  return subtract_chance(explained, expected, variance);
}

LinearFit fit_line(std::span<const float> targets, std::span<const double> values) {
  Moments moments;
  for (const double value : values) {
    if (!std::isnan(value)) moments.add(value);
  }
  const auto get_centered = [&](size_t row) {
    return std::isnan(values[row]) ? 0 : values[row] - moments.mean();
  };
  double squares = 0;
  double products = 0;
  for (size_t row = 0; row < targets.size(); ++row) {
    squares += get_centered(row) * get_centered(row);
    products += get_centered(row) * targets[row];
  }
  const double slope = squares > 0 ? products / squares : 0;
  LinearFit fit{subtract_chance(slope * products, 1, 2), {}};
  fit.residuals.reserve(targets.size());
  for (size_t row = 0; row < targets.size(); ++row) {
    fit.residuals.push_back(static_cast<float>(targets[row] - slope * get_centered(row)));
  }
  return fit;
}

}  // namespace edgefm::features
