// Opening models, and scoring and explaining rows.
#include "native/model.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "base/parallel.h"
#include "base/text_table.h"
#include "features/row_chunk.h"
#include "features/row_encoder.h"
#include "inference/explain.h"
#include "inference/rating_explanation.h"
#include "native/arrow_column.h"
#include "native/description.h"
#include "report/json_text.h"
#include "serialize/pack.h"

namespace edgefm::python {
namespace {

// About 1 ms of work per task, which amortizes the cost of waking a thread.
size_t get_rows_per_task(const edgefm_info& info, size_t block_row_count) {
  if (info.kind == EDGEFM_KIND_DEEPFM) return block_row_count;
  return (info.kind == EDGEFM_KIND_FFM ? 8 : 32) * block_row_count;
}

nb::object make_optional_name(const char* name) {
  return *name == '\0' ? nb::object() : nb::object(to_str(name));
}

// Calls `use(first, block)` for each block of the given rows, and names the row that fails.
template <typename Use>
features::UnknownCounts for_each_block(const Input& input, size_t begin, size_t count,
                                       const Use& use, bool records_texts = false) {
  Block block;
  if (records_texts) block.texts.emplace();
  const size_t block_row_count = input.get_block_row_count();
  for (size_t first = begin; first < begin + count; first += block_row_count) {
    try {
      input.read(first, std::min(block_row_count, begin + count - first), block);
      use(first, block);
    } catch (const features::ValueError& error) {
      fail("row {}: {}", first + error.row(), error.what());
    } catch (const inference::RowError& error) {
      fail("row {}: {}", first + error.row(), error.what());
    }
  }
  return std::move(block.unknown);
}

std::string describe_unknown(const features::UnknownCounts& unknown, const Model* model) {
  return unknown.empty() ? "" : unknown.describe(model->loaded, "rows");
}

nb::tuple predict(const Model& model, const Input& input, bool raw, unsigned threads) {
  const inference::Output output = raw ? inference::Output::kRaw : inference::Output::kPrediction;
  std::vector<float> scores(input.size());
  const auto score_range = [&](size_t begin, size_t count) {
    inference::BatchScorer scorer(model.loaded);
    return for_each_block(input, begin, count, [&](size_t first, const Block& block) {
      if (!block.views.empty()) {
        return scorer.score(block.views.data(), block.views.size(), output, &scores[first]);
      }
      const std::vector<float> part = scorer.score(block.batch, output);
      std::copy(part.begin(), part.end(), &scores[first]);
    });
  };

  features::UnknownCounts unknown;
  if (input.size() < kMinRowCountToReleaseGil) {
    unknown = score_range(0, input.size());
  } else {
    const nb::gil_scoped_release released;
    const size_t rows_per_task =
        get_rows_per_task(model.loaded.info(), input.get_block_row_count());
    std::vector<features::UnknownCounts> task_counts(input.size() / rows_per_task + 1);
    parallel_for(threads, input.size(), rows_per_task, [&](size_t first, size_t count) {
      task_counts[first / rows_per_task] = score_range(first, count);
    });
    for (const features::UnknownCounts& counts : task_counts) unknown.add(counts);
  }
  return nb::make_tuple(to_numpy(std::move(scores)), to_str(describe_unknown(unknown, &model)));
}

Rows encode(const Model* model, const Input& input, bool records_texts, unsigned threads) {
  // One task needs no copy of its rows.
  const size_t rows_per_task =
      threads == 1 ? std::max<size_t>(input.size(), 1) : 4 * input.get_block_row_count();
  std::vector<features::RowChunk> chunks(input.size() / rows_per_task + 1);
  parallel_for(threads, input.size(), rows_per_task, [&](size_t first, size_t count) {
    features::RowChunk chunk;
    const auto append_block = [&](size_t, Block& block) {
      for (const edgefm_row& row : block.views) chunk.rows.add_row(row);
      if (!block.views.empty()) return;
      features::append_rows(block.batch, chunk.rows);
      if (block.texts) chunk.texts.append_range(*block.texts);
    };
    chunk.unknown = for_each_block(input, first, count, append_block, records_texts);
    chunks[first / rows_per_task] = std::move(chunk);
  });
  features::RowChunk& all = chunks.front();
  for (const features::RowChunk& chunk : std::span(chunks).subspan(1)) {
    features::append_rows(chunk.rows, all.rows);
    all.texts.append_range(chunk.texts);
    all.unknown.add(chunk.unknown);
  }
  return {std::move(all.rows), describe_unknown(all.unknown, model), input.get_named_fields(),
          std::move(all.texts)};
}

nb::tuple get_first_entries(const Rows& rows, size_t max_row_count) {
  const model::RowBatch& batch = rows.batch;
  const size_t count = std::min(max_row_count, batch.size());
  const size_t end = count == 0 ? 0 : batch.ends[count - 1];
  return nb::make_tuple(
      to_numpy(std::vector<int64_t>(batch.ends.data(), batch.ends.data() + count)),
      to_numpy(std::vector(batch.fields.data(), batch.fields.data() + end)),
      to_numpy(std::vector(batch.ids.data(), batch.ids.data() + end)),
      to_numpy(std::vector(batch.values.data(), batch.values.data() + end)));
}

// As a JSON array. `raw` has the runtime's raw score for each row.
std::string explain(const Model& model, const Rows& rows, const Vector<float>& raw,
                    size_t pair_count) {
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  const auto add = [&](const auto& explanation) {
    all.push_back(inference::make_explanation_json(explanation));
  };
  std::optional<inference::Explainer> explainer;
  if (!inference::can_explain_ratings(model.loaded))
    explainer.emplace(serialize::unpack(model.loaded.image()));
  for (size_t row = 0; row < rows.batch.size(); ++row) {
    if (explainer) {
      add(explainer->explain(rows.batch[row], pair_count, raw(row),
                             inference::get_row_texts(rows.texts, rows.batch, row)));
    } else {
      add(inference::explain_rating(model.loaded, rows.batch[row]));
    }
  }
  return report::format_json_line(all);
}

nb::dict get_model_info(const Model& model) {
  constexpr std::array kKinds = {"linear", "fm", "ffm", "deepfm"};
  constexpr std::array kLinks = {"identity", "logistic", "probit"};
  const edgefm_info& info = model.loaded.info();
  nb::dict result;
  result["kind"] = kKinds.at(info.kind);
  result["task"] = info.task == EDGEFM_TASK_REGRESSION ? "regression" : "classification";
  result["link"] = kLinks.at(info.link);
  result["global_ids"] = info.id_space == EDGEFM_IDS_GLOBAL;
  result["field_count"] = info.field_count;
  result["feature_count"] = info.feature_count;
  result["factor_count"] = info.factor_count;
  result["file_size"] = info.file_size;
  result["scratch_size"] = edgefm_scratch_size(model.loaded.get());
  result["kernel_path"] = edgefm_path_name(edgefm_get_path(model.loaded.get()));
  return result;
}

nb::list get_model_fields(const Model& model) {
  constexpr std::array kKinds = {"category", "list", "dense"};
  const auto or_none = [](const nb::object& name) { return name.is_valid() ? name : nb::none(); };
  nb::list result;
  for (const Model::Field& field : model.fields) {
    result.append(nb::make_tuple(field.name, kKinds.at(field.info.kind), field.info.size,
                                 field.encoder.kind != EDGEFM_ENCODER_NONE,
                                 or_none(field.length_column), or_none(field.weight_column)));
  }
  return result;
}

}  // namespace

Model::Model(inference::LoadedModel loaded_model) : loaded(std::move(loaded_model)) {
  if (loaded.info().id_space == EDGEFM_IDS_GLOBAL) return;
  fields.resize(loaded.info().field_count);
  for (uint32_t index = 0; index < fields.size(); ++index) {
    Field& field = fields[index];
    edgefm_status status = edgefm_get_field(loaded.get(), index, &field.info);
    if (status == EDGEFM_OK) status = edgefm_get_encoder(loaded.get(), index, &field.encoder);
    if (status != EDGEFM_OK) fail("field {}: {}", index, edgefm_status_text(status));
    field.name = to_str(field.info.name);
    field.length_column = make_optional_name(field.encoder.length_column);
    field.weight_column = make_optional_name(field.encoder.weight_column);
  }
}

void bind_model(nb::module_& module) {
  using namespace nb::literals;
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

  nb::class_<Input>(module, "Input")
      .def_static("of_columns", &make_column_input, "model"_a, "columns"_a, "encoded"_a,
                  "content"_a = "rows", "options"_a = nb::none(), nb::keep_alive<0, 1>())
      .def_static("of_dense_columns", &make_dense_input, "model"_a.none(), "parts"_a,
                  "fields"_a.none(), nb::keep_alive<0, 1>())
      .def_static("of_matrix", &make_matrix_input, nb::keep_alive<0, 1>())
      .def_static("of_entries", &make_sparse_input, "model"_a.none(), "starts"_a, "ids"_a,
                  "values"_a, "fields"_a.none(), nb::keep_alive<0, 1>());

  nb::class_<Rows>(module, "Rows")
      .def("__len__", [](const Rows& rows) { return rows.batch.size(); })
      .def_prop_ro("unknown", [](const Rows& rows) { return to_str(rows.unknown); })
      .def("entries", &get_first_entries);
  module.def("encode", &encode, "model"_a.none(), "input"_a, "records_texts"_a = false,
             "threads"_a = 1, WithoutGil());

  nb::class_<ArrowColumn>(module, "ArrowColumn")
      .def(nb::init<nb::handle>())
      .def("to_list", &ArrowColumn::convert_to_list)
      .def("split_fields", &ArrowColumn::split_fields);

  nb::class_<Model>(module, "Model")
      .def_static("of_file",
                  [](const std::filesystem::path& path) {
                    return Model(inference::LoadedModel::from_file(path.string()));
                  })
      .def_static("of_bytes",
                  [](const nb::bytes& bytes) {
                    const auto copy = std::make_shared<AlignedBytes>(bytes.size());
                    std::copy_n(bytes.c_str(), bytes.size(), copy->data());
                    return Model({{{copy, copy->data()}, bytes.size()}, "the bytes"});
                  })
      .def_static("of_description",
                  [](nb::handle description) {
                    return Model({serialize::pack(read_description(description), {}), "the model"});
                  })
      .def("image",
           [](const Model& model) {
             return nb::bytes(model.loaded.image().data(), model.loaded.info().file_size);
           })
      .def("info", &get_model_info)
      .def("fields", &get_model_fields)
      .def("takes_ratings",
           [](const Model& model) { return features::is_rating_model(model.loaded); })
      .def("predict", &predict)
      .def("score",
           [](const Model& model, const Rows& rows, bool raw) {
             const inference::Output output =
                 raw ? inference::Output::kRaw : inference::Output::kPrediction;
             try {
               return to_numpy(inference::BatchScorer(model.loaded).score(rows.batch, output));
             } catch (const inference::RowError& error) {
               fail("row {}: {}", error.row(), error.what());
             }
           })
      .def("explain", &explain, WithoutGil());
}

}  // namespace edgefm::python
