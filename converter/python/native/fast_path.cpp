#include "native/fast_path.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ranges>

#include "evaluate/rank_file.h"
#include "native/exclusions.h"
#include "native/plain_encoder.h"
#include "native/plain_entries.h"

namespace edgefm::python {
namespace {

// Whether `object` is a plain scalar, or a vector of them.
bool holds_plain_scalars(PyObject* object) {
  io::Value value;
  const std::optional<ArrayView> vector = view_plain_vector(object);
  if (!vector) return read_plain_scalar(object, value);
  return !holds_objects(*vector) ||
         std::ranges::all_of(std::views::iota(size_t{0}, vector->rows.size),
                             [&](size_t index) { return read_element(*vector, index, 0, value); });
}

// Returns false if `options.exclude` is not a flat collection, or has ids to warn about.
bool find_excluded_indices(const Model& model, const inference::Ranker& ranker,
                           const FastOptions& options, std::vector<uint32_t>& indices) {
  indices.clear();
  if (options.exclude == Py_None) return true;
  nb::object ids = nb::borrow(options.exclude);
  if (PyAnySet_CheckExact(ids.ptr())) ids = nb::list(ids);
  if (!holds_plain_scalars(ids.ptr())) return false;
  Exclusions exclusions(model, ranker);
  exclusions.set_ids(ids);
  indices = exclusions.get_shared_indices();
  return options.ignores_unknown || exclusions.describe_unmatched().empty();
}

template <typename Integer>
void write_integer_id(const std::string& id, void* ids, size_t index) {
  std::from_chars(id.data(), id.data() + id.size(), static_cast<Integer*>(ids)[index]);
}

// Returns ranking_type(items, scores), with one row in each array.
nb::object make_ranking(const inference::Ranker& ranker, std::span<const edgefm_ranked> best,
                        nb::handle ranking_type) {
  // By ItemIdType.
  constexpr std::array kIdTypes = {NumpyType::kInt64, NumpyType::kUint64, NumpyType::kObject};
  const NumpyType id_type = kIdTypes.at(std::to_underlying(ranker.get_item_id_type()));
  const NewArray items(id_type, {1, std::ssize(best)});
  const NewArray scores(NumpyType::kFloat32, {1, std::ssize(best)});
  for (size_t index = 0; index < best.size(); ++index) {
    static_cast<float*>(scores.data)[index] = best[index].score;
    const std::string id = ranker.item_id(best[index].index);
    if (id_type == NumpyType::kInt64) {
      write_integer_id<int64_t>(id, items.data, index);
    } else if (id_type == NumpyType::kUint64) {
      write_integer_id<uint64_t>(id, items.data, index);
    } else {
      // NumPy initializes the elements of an object array to null.
      static_cast<PyObject**>(items.data)[index] = to_str(id).release().ptr();
    }
  }
  return ranking_type(items.object, scores.object);
}

}  // namespace

// The buffers and caches of one call.
struct FastPath::Workspace {
  explicit Workspace(const Model& shared_model)
      : model(&shared_model),
        row_table(shared_model, features::TableContent::kRows),
        context_table(shared_model, features::TableContent::kContexts),
        entries(shared_model),
        scratch(std::max(edgefm_scratch_size(shared_model.loaded.get()),
                         edgefm_batch_scratch_size(shared_model.loaded.get()))) {}

  // Fills `block`. `table` is one of the two below.
  bool read_rows(PyObject* rows, PlainTable& table, const FastOptions& options) {
    if (!block.unknown.empty() || !block.unknown.imputed_counts.empty()) block.unknown = {};
    if (!PyDict_CheckExact(rows) && !is_plain_sequence(rows)) {
      return entries.is_sparse_matrix(rows) &&
             entries.read_sparse_rows(rows, options.fields, block);
    }
    if (model->fields.empty()) return entries.read_dense_rows(rows, options.fields, block);
    std::optional<PlainEncoder>& encoder = options.encoded ? id_encoder : value_encoder;
    if (!encoder) encoder.emplace(*model, options.encoded);
    return table.view_rows(rows) && encoder->encode_rows(table, block);
  }

  // Scores `block`. The runtime gives a row the same bits alone as in a batch.
  edgefm_status score_rows(bool raw, float* scores) {
    const edgefm_model* const runtime = model->loaded.get();
    const std::vector<edgefm_row>& rows = block.views;
    if (rows.size() == 1) {
      const auto score_row = raw ? edgefm_score_raw : edgefm_score;
      return score_row(runtime, rows.data(), scratch.data(), scratch.size(), scores);
    }
    std::optional<nb::gil_scoped_release> released;
    if (rows.size() >= kMinRowCountToReleaseGil) released.emplace();
    const auto score_batch = raw ? edgefm_score_batch_raw : edgefm_score_batch;
    return score_batch(runtime, rows.data(), rows.size(), scratch.data(), scratch.size(), scores);
  }

  // After read_rows(context, context_table): whether the context and the items have all fields.
  bool has_all_fields(PyObject* context) {
    const bool is_table =
        !model->fields.empty() && (PyDict_CheckExact(context) || is_list_or_tuple(context));
    if (!is_table || !context_table.has_named_columns()) return true;
    context_fields.assign_range(context_table.get_fields() |
                                std::views::transform(&features::FieldColumns::field));
    return evaluate::check_context_fields(model->loaded, context_fields, ranker->item_fields(), "")
        .empty();
  }

  const Model* model;
  PlainTable row_table;
  PlainTable context_table;
  PlainEntries entries;
  std::optional<PlainEncoder> value_encoder;
  std::optional<PlainEncoder> id_encoder;
  Block block;
  AlignedBytes scratch;

  nb::object ranker_source;  // the _native.Ranker that `ranker` is a fork of, which owns the items
  std::optional<inference::Ranker> ranker;
  std::vector<uint32_t> context_fields;
  std::vector<uint32_t> excluded_indices;
};

// Holds a workspace of the pool for its lifetime.
class FastPath::WorkspaceLease {
 public:
  explicit WorkspaceLease(FastPath& owner) : pool_(&owner.idle_workspaces_) {
    if (pool_->empty()) {
      pool_->reserve(++owner.workspace_count_);  // so that the destructor cannot throw
      workspace_ = std::make_unique<Workspace>(*owner.model_);
    } else {
      workspace_ = std::move(pool_->back());
      pool_->pop_back();
    }
  }
  WorkspaceLease(const WorkspaceLease&) = delete;
  WorkspaceLease& operator=(const WorkspaceLease&) = delete;
  ~WorkspaceLease() { pool_->push_back(std::move(workspace_)); }

  Workspace& get_workspace() const { return *workspace_; }

 private:
  std::vector<std::unique_ptr<Workspace>>* pool_;
  std::unique_ptr<Workspace> workspace_;
};

FastPath::FastPath(const Model& model)
    : model_(&model), is_rating_model_(features::is_rating_model(model.loaded)) {}

FastPath::~FastPath() = default;

nb::object FastPath::predict(PyObject* rows, const FastOptions& options, std::string& unknown) {
  const WorkspaceLease lease(*this);
  Workspace& workspace = lease.get_workspace();
  if (!workspace.read_rows(rows, workspace.row_table, options)) return {};
  const Block& block = workspace.block;
  NewArray scores(NumpyType::kFloat32, {std::ssize(block.views)});
  if (workspace.score_rows(options.raw, static_cast<float*>(scores.data)) != EDGEFM_OK) return {};
  if (!block.unknown.empty() && !options.ignores_unknown) {
    unknown = block.unknown.describe(model_->loaded, "rows");
  }
  return std::move(scores.object);
}

nb::object FastPath::rank(PyObject* context, nb::handle ranker, const FastOptions& options,
                          nb::handle ranking_type) {
  const WorkspaceLease lease(*this);
  Workspace& workspace = lease.get_workspace();
  if (!ranker.is(workspace.ranker_source)) {
    workspace.ranker.emplace(nb::cast<const inference::Ranker&>(ranker).fork());
    workspace.ranker_source = nb::borrow(ranker);
  }
  nb::object rows = nb::borrow(context);
  if (is_rating_model_ && holds_plain_scalars(context)) {  // bare user ids
    rows = nb::dict();
    rows[model_->fields[0].name] = nb::handle(context);
  } else if (is_rating_model_ && !PyDict_CheckExact(context)) {
    return {};
  }
  const Block& block = workspace.block;
  if (!workspace.read_rows(rows.ptr(), workspace.context_table, options) ||
      block.views.size() != 1 || (!block.unknown.empty() && !options.ignores_unknown) ||
      !workspace.has_all_fields(rows.ptr()) ||
      !find_excluded_indices(*model_, *workspace.ranker, options, workspace.excluded_indices)) {
    return {};
  }
  const auto output = options.raw ? inference::Output::kRaw : inference::Output::kPrediction;
  std::span<const edgefm_ranked> best;
  {
    const nb::gil_scoped_release released;
    best = workspace.ranker->rank(block.views[0], options.top, output, workspace.excluded_indices);
  }
  return make_ranking(*workspace.ranker, best, ranking_type);
}

}  // namespace edgefm::python
