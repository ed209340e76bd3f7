#include "convert/shortlist.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "catalogue_layout.h"
#include "convert/mlp_estimate.h"
#include "evaluate/contexts.h"
#include "evaluate/top_overlap.h"
#include "inference/ranker.h"

namespace edgefm::convert {
namespace {

constexpr uint32_t kTopCount = evaluate::TopItems::kCount;
constexpr double kMinOverlap = 0.99;

// Returns how many contexts take about `pair_count` evaluations of the MLP, within the limits.
size_t limit_context_count(size_t item_count, size_t pair_count, size_t min, size_t max) {
  return std::clamp(pair_count / item_count, min, max);
}

// Compares a two-stage model's top items with those of scoring every item with the same weights.
class OverlapEvaluator {
 public:
  OverlapEvaluator(const serialize::Image& image, const ShortlistTest& test,
                   const ConvertOptions& options)
      : contexts_(&test.contexts) {
    const inference::LoadedModel packed(image, "the packed model");
    inference::Ranker ranker(packed, &test.items);
    for (size_t context = 0; context < contexts_->size(); ++context) {
      options.check_interrupt();
      expected_.push_back(ranker.rank(test.contexts[context], kTopCount, inference::Output::kRaw));
    }
  }

  double measure(const serialize::Image& image) const {
    const inference::LoadedModel packed(image, "the packed model");
    inference::Ranker ranker(packed);
    double match_count = 0;
    double total = 0;
    for (size_t context = 0; context < contexts_->size(); ++context) {
      for (const edgefm_ranked& item :
           ranker.rank((*contexts_)[context], kTopCount, inference::Output::kRaw)) {
        match_count += static_cast<double>(
            std::ranges::count(expected_[context], item.index, &edgefm_ranked::index));
        ++total;
      }
    }
    return match_count / total;
  }

 private:
  const model::RowBatch* contexts_;
  std::vector<std::vector<edgefm_ranked>> expected_;
};

// A longer shortlist contains every shorter one, so the overlap never decreases with the length.
uint32_t find_min_length(const serialize::Image& image, const OverlapEvaluator& evaluator,
                         uint32_t max_length) {
  const auto is_sufficient = [&](uint32_t length) {
    return evaluator.measure(serialize::replace_shortlist_length(image, length)) >= kMinOverlap;
  };
  uint32_t low = std::min(kTopCount, max_length);
  uint32_t high = low;
  while (!is_sufficient(high)) {
    if (high == max_length) {
      fail("--shortlist auto: no length up to {} keeps 99% of the top ten; omit --shortlist",
           max_length);
    }
    low = high + 1;
    high = std::min(2 * high, max_length);
  }
  while (low < high) {
    const uint32_t middle = std::midpoint(low, high);
    if (is_sufficient(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return high;
}

}  // namespace

std::optional<ShortlistTest> fit_first_stage(model::FloatModel& model, const model::RowBatch& rows,
                                             const ConvertOptions& options) {
  if (options.selects_shortlist_length || options.shortlist_length.value_or(0) != 0) {
    if (model.mlp.layers.empty()) fail("--shortlist is for DeepFM, and this model has no MLP");
    if (!model.catalogue) fail("--shortlist needs --items");
  }
  if (!model.catalogue) return std::nullopt;
  model::Catalogue& items = *model.catalogue;
  const size_t item_count = items.rows.size();
  items.shortlist_length =
      options.selects_shortlist_length
          ? static_cast<uint32_t>(std::min<size_t>(item_count, format::kMaxShortlistLength))
          : options.shortlist_length.value_or(items.shortlist_length);
  if (items.shortlist_length == 0) return std::nullopt;
  if (items.shortlist_length > format::kMaxShortlistLength) {
    fail("--shortlist {} exceeds the limit of {}", items.shortlist_length,
         format::kMaxShortlistLength);
  }
  if (rows.size() < 2) fail("--shortlist needs at least 2 rows, so that one can be held out");

  const size_t test_count = limit_context_count(item_count, 2'000'000, 100, 1000);
  const size_t fit_count = limit_context_count(item_count, 1'000'000, 64, 250);
  const model::RowBatch contexts = evaluate::extract_contexts(model, rows, rows, 2 * test_count);
  const size_t fit_stride = 2 * std::max<size_t>(contexts.size() / 2 / fit_count, 1);
  ShortlistTest test{items, {}};
  model::RowBatch fit_contexts;
  for (size_t i = 0; i < contexts.size(); ++i) {
    if (i % 2 == 1) test.contexts.add_row(contexts[i]);
    if (i % fit_stride == 0) fit_contexts.add_row(contexts[i]);
  }
  fit_mlp_estimate(model, fit_contexts, options);
  return test;
}

ShortlistAccuracy finalize_shortlist(serialize::Image& image, const ShortlistTest& test,
                                     const ConvertOptions& options) {
  const OverlapEvaluator evaluator(image, test, options);
  uint32_t length = test.items.shortlist_length;
  if (options.selects_shortlist_length) {
    length = find_min_length(image, evaluator, length);
    image = serialize::replace_shortlist_length(image, length);
  }
  return {length, evaluator.measure(image), test.contexts.size()};
}

}  // namespace edgefm::convert
