#include "evaluate/rank_file.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "base/platform.h"
#include "base/progress.h"
#include "features/exclusions.h"
#include "features/field_columns.h"
#include "features/items.h"
#include "features/prefetching_reader.h"
#include "features/row_encoder.h"
#include "inference/ranker.h"
#include "io/record_splitter.h"
#include "model/history.h"

namespace edgefm::evaluate {
namespace {

// State that the threads share. A task has few contexts, since each scans all items.
struct RankingJob {
  const RankRequest& request;
  const std::string& file_name;
  features::PrefetchingReader contexts;
  const inference::Ranker& ranker;
  const features::ExcludedPairs* pairs;  // may be null
  const std::function<void(std::string_view)>& write;
  Progress* progress;
  uint64_t next_context = 0;
  uint64_t matched_context_count = 0;  // whose user has pairs
};

class RankingTask final : public PipelineTask {
 public:
  explicit RankingTask(RankingJob& job) : job_(&job), ranker_(job.ranker.fork()) {}

  bool would_block() const override { return job_->contexts.would_block(); }

  bool read() override {
    const auto rows = job_->contexts.claim_rows(ranker_.get_contexts_per_task(), prefetch_);
    const features::RowChunk& chunk = job_->contexts.get_chunk();
    batch_.clear();
    excluded_.clear();
    first_context_ = job_->next_context;
    job_->next_context += rows.size();
    for (const size_t next : rows) {
      batch_.rows.add_row(chunk.rows[next]);
      batch_.lines.push_back(chunk.lines[next]);
      excluded_.emplace_back();
      if (job_->pairs == nullptr) continue;
      if (const auto* items = job_->pairs->find_items(io::Value::from_text(chunk.keys[next]))) {
        excluded_.back() = *items;
        ++job_->matched_context_count;
      }
    }
    return !rows.empty();
  }

  void process() override {
    if (prefetch_.valid()) std::exchange(prefetch_, {}).wait();
    text_.clear();
    std::vector<inference::RankedContext> contexts;
    for (size_t row = 0; row < batch_.rows.size(); ++row)
      contexts.emplace_back(batch_.rows[row], excluded_[row]);
    size_t row = 0;
    const auto format_results = [&](std::span<const edgefm_ranked> best) {
      append_results(first_context_ + row, best);
      ++row;
    };
    try {
      ranker_.rank_each(contexts, job_->request.top, job_->request.output, format_results);
    } catch (const Error& error) {
      io::fail_at_line(job_->file_name, batch_.lines[row], error.what());
    }
  }

  void write() override {
    if (first_context_ == 0) job_->write(kHeader);
    job_->write({text_.data(), text_.size()});
    if (job_->progress != nullptr) job_->progress->advance(batch_.rows.size());
  }

  static constexpr std::string_view kHeader = "context,rank,item,score\n";

 private:
  // Avoids std::format, which takes longer for ten results than a pruned scan does.
  void append_results(uint64_t context, std::span<const edgefm_ranked> best) {
    const std::string context_cell = std::to_string(context) + ',';
    std::array<char, kMaxNumberLength> digits{};
    uint32_t rank = 0;
    for (const edgefm_ranked& item : best) {
      text_ += context_cell;
      text_.append(digits.data(),
                   std::to_chars(digits.data(), digits.data() + digits.size(), ++rank).ptr);
      text_ += ',';
      text_ += get_item_cell(item.index);
      text_ += ',';
      text_.append(digits.data(), write_number(digits.data(), item.score));
      text_ += '\n';
    }
  }

  // Most results are a few popular items, so their cells are cached.
  const std::string& get_item_cell(uint32_t index) {
    auto& [cached_index, cell] = item_cells_[index % item_cells_.size()];
    if (cached_index != index) cell = io::format_csv_cell(ranker_.item_id(index));
    cached_index = index;
    return cell;
  }

  RankingJob* job_;
  features::PrefetchingReader::DeferredChunk prefetch_;
  std::array<std::pair<std::optional<uint32_t>, std::string>, 1024> item_cells_;
  inference::Ranker ranker_;
  features::RowChunk batch_;
  std::vector<std::span<const uint32_t>> excluded_;  // item indices, for each row of `batch_`
  uint64_t first_context_ = 0;
  std::string text_;
};

std::optional<model::Catalogue> choose_items(const inference::LoadedModel& model,
                                             const RankRequest& request, std::string& notes) {
  if (!request.items.empty()) {
    features::RowOptions options = request.options;
    options.label_column = request.id_column;
    options.rating_columns.are_optional = !request.excluded_pairs.empty();
    return features::read_items(model, request.items, options, &notes);
  }
  try {
    return features::make_default_items(model);
  } catch (const Error& error) {
    fail("{}: {}", request.model, error.what());
  }
}

std::string describe_overridden_fields(const features::RowReader& contexts,
                                       const inference::Ranker& ranker) {
  const std::vector<std::string> names = features::field_names(contexts.model());
  std::string notes;
  for (const uint32_t field : contexts.fields()) {
    if (!std::ranges::binary_search(ranker.item_fields(), field)) continue;
    notes += std::format("{}: {} is taken from the items, not from its column here\n",
                         contexts.lines().name(), quote_excerpt(names.at(field)));
  }
  return notes;
}

}  // namespace

std::string check_context_fields(const inference::LoadedModel& model,
                                 std::span<const uint32_t> context_fields,
                                 std::span<const uint16_t> item_fields, std::string_view source) {
  std::string notes;
  edgefm_field_info info{};
  for (uint32_t field = 0; edgefm_get_field(model.get(), field, &info) == EDGEFM_OK; ++field) {
    if (std::ranges::binary_search(context_fields, field) ||
        std::ranges::binary_search(item_fields, field)) {
      continue;
    }
    const std::optional<uint32_t> alternative = model::find_alternative_field(field);
    if (alternative && features::has_history(model)) {
      if (std::ranges::binary_search(context_fields, *alternative)) continue;
      fail("{}: no column is named {} or \"history\"", source, quote_excerpt(info.name));
    }
    if (info.kind != EDGEFM_FIELD_LIST) {
      fail("{}: no column is named {}, and the items do not have that field either", source,
           quote_excerpt(info.name));
    }
    notes += std::format("{}: {} is in neither contexts nor items, so its list is empty\n", source,
                         quote_excerpt(info.name));
  }
  return notes;
}

std::string rank_rows(const RankRequest& request,
                      const std::function<void(std::string_view)>& write) {
  if (std::ranges::count(std::array{request.contexts, request.items, request.excluded_pairs}, "-") >
      1) {
    fail(
        "contexts and items cannot both come from standard input, nor either with --exclude-pairs");
  }
  const inference::LoadedModel model = inference::LoadedModel::from_file(request.model);
  std::string notes;
  const std::optional<model::Catalogue> items = choose_items(model, request, notes);
  inference::Ranker ranker(model, items ? &*items : nullptr);
  features::RowOptions options = request.options;
  options.allows_field_subset = true;
  std::optional<features::ExcludedPairs> pairs;
  if (!request.excluded_pairs.empty()) {
    pairs.emplace(model, ranker).read_file(request.excluded_pairs, options.rating_columns);
    options.labels = features::Labels::kUserKeys;
    options.rating_columns = pairs->get_context_column_names(options.rating_columns);
  }
  features::RowReader contexts(model, request.contexts, options);
  const std::string& file = contexts.lines().name();
  if (!contexts.fields().empty()) {
    notes += check_context_fields(model, contexts.fields(), ranker.item_fields(), file);
  }
  notes += describe_overridden_fields(contexts, ranker);
  notes += features::exclude_ids(ranker, request.excluded).describe("--exclude");

  Progress progress("Ranking", 0, "contexts");
  // No progress indicator is shown if the results go to the terminal.
  RankingJob job{request,
                 file,
                 features::PrefetchingReader(contexts),
                 ranker,
                 pairs ? &*pairs : nullptr,
                 write,
                 !platform::is_terminal(stdout) ? &progress : nullptr};
  run_ordered_pipeline(request.threads, [&job] { return std::make_unique<RankingTask>(job); });
  if (job.next_context == 0) write(RankingTask::kHeader);
  if (pairs) notes += pairs->describe_unmatched(job.next_context, job.matched_context_count);
  return notes + contexts.unknown().describe(model, file);
}

}  // namespace edgefm::evaluate
