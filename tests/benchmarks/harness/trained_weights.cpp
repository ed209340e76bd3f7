
#include <algorithm>
#include <filesystem>
#include <format>
#include <iterator>

#include "harness/workload.h"
#include "inference/loaded_model.h"
#include "serialize/pack.h"
#include "support/run_command.h"

namespace edgefm::benchmarks {
namespace {

// As libsvm rows with one numbering of all ids. The workload's random model draws the labels.
std::string generate_labeled_rows(const Workload& workload, const std::vector<uint32_t>& ids) {
  const inference::LoadedModel teacher(serialize::pack(workload.model, {format::Precision::Int8}),
                                       "teacher");
  inference::BatchScorer scorer(teacher);
  testing::Random random(3);
  std::string text;
  for (size_t first = 0; first < ids.size(); first += workload.entries) {
    const edgefm_row row{&ids[first], nullptr, nullptr, workload.entries};
    float probability = 0;
    scorer.score(&row, 1, inference::Output::kPrediction, &probability);
    text += random.uniform(0, 1) < probability ? '1' : '0';
    uint32_t first_id = 0;
    for (uint32_t f = 0; f < row.count; first_id += workload.shape.sizes[f++]) {
      std::format_to(std::back_inserter(text), " {}:1", first_id + row.ids[f]);
    }
    text += '\n';
  }
  return text;
}

void train(const Shape& shape, const std::string& rows, const std::string& path) {
  const testing::CommandResult result = testing::run_command(
      {EDGEFM_COMMAND, "train", "deepfm", "-", "-o", path, "--validation", "0", "--epochs",
       shape.zipf ? "1" : "3", "-k", std::to_string(shape.k), "--hidden", join(shape.hidden, ",")},
      rows);
  if (result.status != 0) base::fail("{}", result.err);
}

}  // namespace

void use_trained_weights(Workload& workload, const std::string& directory) {
  const Shape& shape = workload.shape;
  if (directory.empty() || shape.kind != Kind::kDeepFm) return;
  const size_t rows = std::max<size_t>(workload.rows, 1 << 16);
  const std::vector<uint32_t> ids = generate_ids(shape, rows);
  const std::string path = std::format("{}/deepfm-{}-{}-k{}-{}.efm", directory, shape.sizes.size(),
                                       shape.sizes[1], shape.k, join(shape.hidden, "-"));
  if (!std::filesystem::exists(path)) {
    std::filesystem::create_directories(directory);
    train(shape, generate_labeled_rows(workload, ids), path);
  }
  const model::FloatModel trained =
      serialize::unpack(inference::LoadedModel::from_file(path).image());

  model::FloatModel& model = workload.model;
  model.bias = trained.bias;
  model.mlp = trained.mlp;
  uint32_t first_id = 0;
  for (size_t f = 0; f < model.fields.size(); first_id += shape.sizes[f++]) {
    // An id absent from the training rows copies the weights of an id that is present.
    std::vector<uint32_t> sources(shape.sizes[f]);
    for (size_t id = 0; id < sources.size(); ++id)
      sources[id] = ids[id % rows * workload.entries + f];
    for (size_t i = f; i < ids.size(); i += workload.entries) sources[ids[i]] = ids[i];
    for (const auto table : {&model::Field::factors, &model::Field::linear}) {
      const model::Matrix& from = trained.tables[*(trained.fields[f].*table)];
      model::Matrix& to = model.tables[*(model.fields[f].*table)];
      for (size_t id = 0; id < sources.size(); ++id) {
        std::copy_n(from.row(first_id + sources[id]), to.cols, to.row(id));
      }
    }
  }
}

}  // namespace edgefm::benchmarks
