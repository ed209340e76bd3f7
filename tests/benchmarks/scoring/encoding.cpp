// From a row of C strings to an FM's prediction.
#include <format>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "harness/results.h"
#include "harness/timing.h"
#include "peers/peers.h"
#include "scoring/scoring.h"
#include "serialize/fingerprints.h"
#include "serialize/pack.h"

namespace edgefm::benchmarks {
namespace {

constexpr uint32_t kEncodedFields = 10;

// The workload's model, with a table and a vocabulary for each field. `values` is by global id.
model::FloatModel make_encoded_model(const Workload& workload,
                                     const std::vector<std::string>& values) {
  model::FloatModel model = workload.model;
  model.id_space = format::IdSpace::PerField;
  model.fields.clear();
  model.tables.clear();
  const model::Field& features = workload.model.fields[0];
  uint32_t first_id = 0;
  for (const uint32_t size : workload.shape.sizes) {
    const auto add_rows = [&](uint32_t table) {
      const model::Matrix& all = workload.model.tables[table];
      model::Matrix rows(size, all.cols);
      std::copy_n(all.row(first_id), rows.values.size(), rows.row(0));
      return model.add_table(std::move(rows));
    };
    model::Field& field = model.fields.emplace_back();
    field.size = size;
    field.factors = add_rows(*features.factors);
    field.linear = add_rows(*features.linear);
    field.fm_group = 0;
    field.encoder.kind = format::EncoderKind::Strings;
    for (uint32_t id = 0; id < size; ++id)
      field.encoder.strings.emplace_back(values[first_id + id], id);
    first_id += size;
  }
  return model;
}

Score make_string_scorer(const model::FloatModel& source, const std::vector<const char*>& cells) {
  const inference::LoadedModel model(serialize::pack(source, {format::Precision::Int8}),
                                     "encoding");
  const auto scratch = std::make_shared<AlignedBytes>(edgefm_scratch_size(model.get()));
  return [model, scratch, &cells](size_t first, size_t count, float* predictions) {
    EDGEFM_ENTRIES(entries, kEncodedFields);
    const char* const* cell = &cells[first * kEncodedFields];
    edgefm_status status = EDGEFM_OK;
    for (size_t row = 0; row < count; ++row) {
      edgefm_entries_clear(&entries);
      for (uint32_t field = 0; field < kEncodedFields; ++field) {
        edgefm_encode_text(model.get(), field, *cell++, &entries);
      }
      status |= edgefm_entries_score(model.get(), &entries, scratch->data(), scratch->size(),
                                     predictions + row);
    }
    if (status != EDGEFM_OK) base::fail("edgefm rejected a row");
  };
}

}  // namespace

void time_encoding(const Settings& settings) {
  const Workload workload({"encoding", Kind::kFm, testing::get_small_field_sizes(), 16});
  std::vector<std::string> values;
  values.reserve(workload.model.fields[0].size);  // the maps point into it
  std::vector<std::unordered_map<std::string_view, uint32_t>> maps(kEncodedFields);
  for (uint32_t field = 0; field < kEncodedFields; ++field) {
    for (uint32_t id = 0; id < workload.shape.sizes[field]; ++id) {
      const auto global_id = static_cast<uint32_t>(values.size());
      maps[field].emplace(values.emplace_back(std::format("f{}-value-{}", field, id)), global_id);
    }
  }
  std::vector<std::string> inputs;
  for (const uint32_t id : workload.ids) inputs.push_back(values[id]);
  std::vector<const char*> cells;
  for (const std::string& input : inputs) cells.push_back(input.c_str());

  model::FloatModel model = make_encoded_model(workload, values);
  const Score score_by_text = make_string_scorer(model, cells);
  std::vector<uint32_t> fields(kEncodedFields);
  std::iota(fields.begin(), fields.end(), 0);
  serialize::drop_vocabulary_text(model, fields);

  // The Eigen loop reads the ids that the maps have just written to the start of this copy.
  Workload looked_up = workload;
  Contenders eigen_loop;
  add_eigen_loop(looked_up, settings, eigen_loop);
  const auto score_by_maps = [&](size_t first, size_t count, float* predictions) {
    const char* const* cell = &cells[first * kEncodedFields];
    uint32_t* id = looked_up.ids.data();
    for (size_t row = 0; row < count; ++row) {
      for (const auto& map : maps) *id++ = map.find(*cell++)->second;
    }
    eigen_loop.front().score(0, count, predictions);
  };

  Contenders contenders = {{&workload, "edgefm", "int8", 1, make_string_scorer(model, cells)},
                           {&workload, "edgefm", "int8 with text", 1, score_by_text},
                           {&workload, "std::unordered_map", "f32", 1, score_by_maps}};
  check_agreement(contenders, 0);
  time_interleaved(contenders, settings.rounds);
  print_results(contenders, settings);
}

}  // namespace edgefm::benchmarks
