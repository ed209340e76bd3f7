// Catalogues and the ranking of contexts.
#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "base/parallel.h"
#include "evaluate/rank_file.h"
#include "features/items.h"
#include "inference/new_user.h"
#include "native/exclusions.h"
#include "native/imported_table.h"
#include "native/model.h"
#include "native/options.h"

namespace edgefm::python {
namespace {

// The results of consecutive contexts.
struct RankedContexts {
  std::vector<edgefm_ranked> items;
  std::vector<uint32_t> counts;  // by context
  features::UnmatchedIds unmatched;
};

// Returns the distinct ids of the ranked items and their type; then for each context and rank an
// index into those ids and a score; then the shape. Padding has the index len(ids) and a NaN score.
nb::tuple make_ranking_arrays(const inference::Ranker& ranker,
                              const std::vector<RankedContexts>& tasks, size_t context_count) {
  constexpr uint32_t kPadding = UINT32_MAX;
  size_t width = 0;
  for (const RankedContexts& task : tasks) {
    for (const uint32_t count : task.counts) width = std::max<size_t>(width, count);
  }
  std::vector<uint32_t> id_indices(context_count * width, kPadding);
  std::vector<float> scores(id_indices.size(), NAN);
  // One more than each item's index in `ids`. An array is faster, unless few items are ranked.
  const bool is_dense = 16 * id_indices.size() >= ranker.item_count();
  std::vector<uint32_t> dense_ends(is_dense ? ranker.item_count() : 0);
  std::unordered_map<uint32_t, uint32_t> sparse_ends;
  nb::list ids;
  size_t row_offset = 0;
  for (const RankedContexts& task : tasks) {
    const edgefm_ranked* item = task.items.data();
    for (const uint32_t count : task.counts) {
      for (size_t cell = row_offset; cell < row_offset + count; ++cell, ++item) {
        uint32_t& end = is_dense ? dense_ends[item->index] : sparse_ends[item->index];
        if (end == 0) {
          ids.append(to_str(ranker.item_id(item->index)));
          end = static_cast<uint32_t>(ids.size());
        }
        id_indices[cell] = end - 1;
        scores[cell] = item->score;
      }
      row_offset += width;
    }
  }
  std::ranges::replace(id_indices, kPadding, static_cast<uint32_t>(ids.size()));
  constexpr std::array kIdTypeNames = {"int64", "uint64", "text"};
  return nb::make_tuple(ids, kIdTypeNames.at(std::to_underlying(ranker.get_item_id_type())),
                        to_numpy(std::move(id_indices)), to_numpy(std::move(scores)),
                        nb::make_tuple(context_count, width));
}

// The item indices to exclude, for each context of a task.
using TaskExclusions = std::span<std::vector<uint32_t>>;

// Calls rank_task(ranker, first context, exclusions, visit) on several threads. That passes each
// context's results to `visit`, in order.
template <typename RankTask>
nb::tuple rank_in_parallel(const inference::Ranker& ranker, size_t context_count,
                           Exclusions& exclusions, unsigned threads, const RankTask& rank_task) {
  exclusions.check_context_count(context_count);
  const size_t task_size = ranker.get_contexts_per_task();
  std::vector<RankedContexts> tasks(context_count / task_size + 1);
  {
    const nb::gil_scoped_release released;
    inference::Ranker shared_ranker = ranker.fork();
    shared_ranker.exclude(exclusions.get_shared_indices());
    parallel_for(threads, context_count, task_size, [&](size_t first, size_t count) {
      inference::Ranker task_ranker = shared_ranker.fork();
      RankedContexts task;
      std::vector<std::vector<uint32_t>> excluded(count);
      size_t context = first;
      try {
        for (; context < first + count; ++context)
          exclusions.find_context_indices(context, excluded[context - first], task.unmatched);
        context = first;
        rank_task(task_ranker, first, excluded, [&](std::span<const edgefm_ranked> best) {
          task.items.append_range(best);
          task.counts.push_back(static_cast<uint32_t>(best.size()));
          ++context;
        });
      } catch (const Error& error) {
        fail("context {}: {}", context, error.what());
      }
      tasks[first / task_size] = std::move(task);
    });
  }
  for (const RankedContexts& task : tasks) exclusions.add_unmatched(task.unmatched);
  return make_ranking_arrays(ranker, tasks, context_count);
}

nb::tuple rank_encoded_rows(const inference::Ranker& ranker, const Rows& rows,
                            Exclusions& exclusions, uint32_t top, bool raw, unsigned threads) {
  const inference::Output output = raw ? inference::Output::kRaw : inference::Output::kPrediction;
  return rank_in_parallel(ranker, rows.batch.size(), exclusions, threads,
                          [&](inference::Ranker& task_ranker, size_t row, TaskExclusions excluded,
                              const inference::ResultVisitor& visit) {
                            std::vector<inference::RankedContext> contexts;
                            for (const auto& indices : excluded)
                              contexts.emplace_back(rows.batch[row++], indices);
                            task_ranker.rank_each(contexts, top, output, visit);
                          });
}

nb::tuple rank_new_users(const inference::Ranker& ranker,
                         const std::vector<const inference::NewUser*>& users,
                         Exclusions& exclusions, bool include_rated, uint32_t top, bool raw,
                         unsigned threads) {
  // With the GIL, since another thread may add ratings.
  std::vector<std::vector<float>> vectors;
  std::vector<std::vector<uint32_t>> rated_indices(users.size());
  for (const inference::NewUser* user : users) {
    if (!include_rated) rated_indices[vectors.size()] = user->find_rated_items(ranker);
    vectors.push_back(user->vector());
  }
  const inference::Output output = raw ? inference::Output::kRaw : inference::Output::kPrediction;
  return rank_in_parallel(
      ranker, users.size(), exclusions, threads,
      [&](inference::Ranker& task_ranker, size_t user, TaskExclusions excluded,
          const inference::ResultVisitor& visit) {
        for (std::vector<uint32_t>& indices : excluded) {
          indices.append_range(rated_indices[user]);
          visit(task_ranker.rank_for_new_user(vectors[user++], top, output, indices));
        }
      });
}

nb::tuple rank_similar_items(const inference::Ranker& ranker, const std::vector<std::string>& ids,
                             Exclusions& exclusions, uint32_t top, unsigned threads) {
  std::vector<uint32_t> indices;
  indices.reserve(ids.size());
  for (const std::string& id : ids) indices.push_back(ranker.require_item(id));
  return rank_in_parallel(
      ranker, ids.size(), exclusions, threads,
      [&](inference::Ranker& task_ranker, size_t query, TaskExclusions excluded,
          const inference::ResultVisitor& visit) {
        for (const std::vector<uint32_t>& excluded_indices : excluded)
          visit(task_ranker.rank_similar(indices[query++], top, excluded_indices));
      });
}

// Returns the column's key in `columns`.
nb::object find_id_column_key(const Model& model, nb::handle columns, const std::string& id_name,
                              nb::handle options) {
  ColumnStorage storage;
  ImportedTable source(columns, "items", storage);
  const io::TableLayout layout = id_name.empty() ? source.sample_layout() : source.make_layout();
  return nb::borrow(source.get_key(features::find_item_id_column(
      model.loaded, layout, id_name, ReadOptions(options).rating_columns)));
}

model::Catalogue make_catalogue(nb::handle ids, const Rows& rows) {
  ColumnStorage storage;
  const io::TableColumn column = import_column(ids, storage, {"item_ids", false}).column;
  if (column.size() != rows.batch.size() || column.has_lists()) {
    fail("the {} items need distinct ids, one each: pass item_ids", rows.batch.size());
  }
  return {features::read_item_ids(column), rows.batch};
}

std::pair<model::Catalogue, nb::str> read_catalogue(const Model& model,
                                                    const std::filesystem::path& source,
                                                    const std::string& id_column, bool encoded,
                                                    nb::handle options) {
  const ReadOptions read_options(options);
  features::RowOptions row_options;
  row_options.label_column = id_column;
  row_options.encoded = encoded;
  row_options.rating_columns = read_options.rating_columns;
  row_options.text_format = read_options.text_format;
  std::string notes;
  model::Catalogue items = features::read_items(model.loaded, source.string(), row_options, &notes);
  return {std::move(items), to_str(notes)};
}

}  // namespace

void bind_ranking(nb::module_& module) {
  using namespace nb::literals;
  module.def("find_item_id_column", &find_id_column_key, "model"_a, "columns"_a, "id_name"_a,
             "options"_a.none());

  module.def("require_catalogue",
             [](const Model& model) { inference::require_catalogue(model.loaded); });

  nb::class_<model::Catalogue>(module, "Items")
      .def_static("of_rows", &make_catalogue)
      .def_static("of_source", &read_catalogue, "model"_a, "source"_a, "id_column"_a, "encoded"_a,
                  "options"_a.none())
      .def_static("by_default",
                  [](const Model& model) { return features::make_default_items(model.loaded); });

  nb::class_<inference::Ranker>(module, "Ranker")
      .def(
          "__init__",
          [](inference::Ranker* ranker, const Model& model, const model::Catalogue* items) {
            new (ranker) inference::Ranker(model.loaded, items);
          },
          "model"_a, "items"_a.none(), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("check_context_fields",
           [](const inference::Ranker& ranker, const Model& model, const Rows& contexts) {
             if (!contexts.named_fields) return to_str("");
             return to_str(evaluate::check_context_fields(model.loaded, *contexts.named_fields,
                                                          ranker.item_fields(), "contexts"));
           })
      .def("rank", &rank_encoded_rows)
      .def("rank_similar", &rank_similar_items)
      .def("rank_new_users", &rank_new_users);

  nb::class_<Exclusions>(module, "Exclusions")
      .def(nb::init<const Model&, const inference::Ranker&>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>())
      .def("set_ids", &Exclusions::set_ids)
      .def("set_sparse_rows", &Exclusions::set_sparse_rows)
      .def("add_pairs", &Exclusions::add_pairs)
      .def("add_user_items", &Exclusions::add_user_items)
      .def("describe_unmatched",
           [](const Exclusions& exclusions) { return to_str(exclusions.describe_unmatched()); });
}

}  // namespace edgefm::python
