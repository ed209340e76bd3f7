// xLearn's own score function on parsed rows, without the sigmoid. Its model has no optimizer
// state between the weights, which is its fastest layout.
#include <memory>
#include <string>
#include <vector>

#include "base/output_file.h"
#include "peers/peers.h"
#include "support/temp_dir.h"

// The package's library exports these, but comes without headers.
// NOLINTBEGIN(readability-identifier-naming)
namespace xLearn {

struct Node {
  uint32_t field;
  uint32_t feature;
  float value;
};

class Model {
 public:
  explicit Model(const std::string& path);
  void free_model();

 private:
  [[maybe_unused]] uint64_t member_storage_[64];
};

// Neither reads members of its own.
struct FMScore {
  float CalcScore(const std::vector<Node>* row, Model& model, float norm);
};
struct FFMScore {
  float CalcScore(const std::vector<Node>* row, Model& model, float norm);
};

}  // namespace xLearn
// NOLINTEND(readability-identifier-naming)

namespace edgefm::benchmarks {
namespace {

std::string serialize_model(const Workload& workload) {
  const model::FloatModel& model = workload.model;
  const std::vector<float>& linear = model.tables[*model.fields[0].linear].values;
  const std::vector<float>& factors = model.tables[*model.fields[0].factors].values;
  const uint32_t k = workload.shape.k;
  const size_t padding = (4 - k % 4) % 4;

  std::string file;
  const auto append = [&](const auto* values, size_t count) {
    file += make_bytes_view(values, count * sizeof(*values));
  };
  for (const std::string name : {model.ffm_fields == 0 ? "fm" : "ffm", "cross-entropy"}) {
    const size_t length = name.size();
    append(&length, 1);
    file += name;
  }
  const auto features = static_cast<uint32_t>(linear.size());
  const auto padded_size = static_cast<uint32_t>(factors.size() / k * (k + padding));
  const uint32_t counts[] = {features, model.ffm_fields, k, 1, features, padded_size};
  append(counts, std::size(counts));
  append(linear.data(), features);
  append(&model.bias, 1);
  for (size_t first = 0; first < factors.size(); first += k) {
    append(&factors[first], k);
    file.append(padding * sizeof(float), '\0');
  }
  return file;
}

template <typename Scorer>
Score make_scorer(const Workload& workload) {
  const testing::TempDir directory;
  const std::shared_ptr<xLearn::Model> model(
      new xLearn::Model(directory.write("model", serialize_model(workload))),
      [](xLearn::Model* loaded) {
        loaded->free_model();
        delete loaded;
      });
  std::vector<std::vector<xLearn::Node>> rows(workload.rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].reserve(workload.entries);
    for (uint32_t f = 0; f < workload.entries; ++f)
      rows[i].push_back({f, workload.row(i).ids[f], 1});
  }
  return [model, rows = std::move(rows)](size_t first, size_t count, float* scores) {
    for (size_t i = 0; i < count; ++i) scores[i] = Scorer().CalcScore(&rows[first + i], *model, 1);
  };
}

}  // namespace

void add_xlearn(const Workload& workload, const Settings& /*settings*/, Contenders& contenders) {
  if (workload.shape.kind == Kind::kDeepFm) return;
  contenders.push_back({&workload, "xLearn", "raw f32", 1,
                        workload.shape.kind == Kind::kFm
                            ? make_scorer<xLearn::FMScore>(workload)
                            : make_scorer<xLearn::FFMScore>(workload)});
}

}  // namespace edgefm::benchmarks
