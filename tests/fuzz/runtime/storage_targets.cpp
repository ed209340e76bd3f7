// Fuzzes the patch reader, and a model that is read through a callback.
#include <algorithm>

#include "edgefm/patch.h"
#include "fuzz/target.h"
#include "serialize/patch_writer.h"
#include "support/external_coverage.h"
#include "support/sample_models.h"
#include "support/simulated_flash.h"

namespace edgefm::fuzz {
namespace {

constexpr size_t kServingModelCount = 4;

const std::vector<serialize::Image>& get_serving_models() {
  static const std::vector<serialize::Image> images = [] {
    std::vector<serialize::Image> packed;
    packed.reserve(kServingModelCount);
    for (const format::Precision precision : testing::kAllPrecisions)
      packed.push_back(testing::get_sample_model("field_fm").packed(precision));
    return packed;
  }();
  return images;
}

bool run_patch(std::string_view input) {
  if (input.empty()) return false;
  const auto selector = static_cast<uint8_t>(input[0]);
  testing::SimulatedFlash serving(get_serving_models()[selector % kServingModelCount]);
  testing::SimulatedFlash spare(5000);
  const edgefm_storage source = serving.get_storage();
  const edgefm_storage target = spare.get_storage();
  edgefm_patch patch;
  require(edgefm_patch_begin(&patch, &source, &target) == EDGEFM_OK, "an update begins");
  const size_t part_size = selector / kServingModelCount + 1;
  edgefm_status first_failure = EDGEFM_OK;
  for (size_t offset = 1; offset < input.size(); offset += part_size) {
    const edgefm_status status =
        edgefm_patch_feed(&patch, &input[offset], std::min(part_size, input.size() - offset));
    require(first_failure == EDGEFM_OK || status == first_failure, "a failure persists");
    first_failure = status;
  }
  const bool succeeded = edgefm_patch_finish(&patch) == EDGEFM_OK;
  require(serving.written_size == 0, "the serving slot is only read");
  require(spare.written_size <= spare.bytes.size(), "no byte is written twice");
  edgefm_model model;
  require((edgefm_open(&model, spare.bytes.data(), spare.bytes.size()) == EDGEFM_OK) == succeeded,
          "the spare slot opens exactly after success");
  return succeeded;
}

std::vector<std::string> make_patch_seeds() {
  std::vector<std::string> seeds;
  for (const serialize::Image& target : get_serving_models()) {
    for (const serialize::Image& source : get_serving_models())
      seeds.push_back(static_cast<char>(seeds.size()) + serialize::compute_patch(source, target));
  }
  return seeds;
}

bool run_external(std::string_view input) {
  testing::SimulatedFlash flash(repair_header(input));
  return testing::call_all_external_functions(flash.get_storage());
}

}  // namespace

std::vector<Target> get_storage_targets() {
  return {{"patch", run_patch, make_patch_seeds}, {"external", run_external, make_model_seeds}};
}

}  // namespace edgefm::fuzz
