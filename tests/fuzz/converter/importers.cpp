// Whatever an importer accepts must pack into a model that the runtime opens.
#include <filesystem>

#include "convert/compatibility.h"
#include "fuzz/converter/memory_file.h"
#include "importers/import.h"
#include "report/inspect.h"
#include "support/sample_models.h"
#include "support/temp_dir.h"

namespace edgefm::fuzz {
namespace {

void require_opens(const serialize::Image& image) {
  edgefm_model model;
  require(edgefm_open(&model, image.data(), image.size) == EDGEFM_OK, "a packed model opens");
}

bool run_importer(std::string_view input) {
  const MemoryFile file(input);
  return try_run([&] {
    require_opens(serialize::pack(importers::import_model(file.path()).model,
                                  {testing::kAllPrecisions.at(input.size() % 4), {}, {}, true}));
  });
}

// Runs the host code of convert, inspect, rank and explain on an untrusted .efm.
bool run_efm(std::string_view input) {
  const serialize::Image image = repair_header(input);
  return try_run([&] {
    const inference::LoadedModel loaded(image, "model");
    require(!report::format_inspection_text(loaded).empty() &&
                !report::format_inspection_json(loaded).empty(),
            "inspect prints");
    convert::require_compatible(loaded, loaded, "model");
    require_opens(serialize::pack(serialize::unpack(loaded.image()),
                                  {testing::kAllPrecisions.at(image.data()[16] % 4)}));
  });
}

std::vector<std::string> read_trainer_files(std::string_view prefix) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(EDGEFM_FIXTURES "/trainers")) {
    const std::filesystem::path& path = entry.path();
    if (path.filename().string().starts_with(prefix) && path.extension() != ".expected") {
      files.push_back(testing::read_file(path));
    }
  }
  return files;
}

}  // namespace

std::vector<Target> get_importer_targets() {
  return {{"libfm", run_importer, [] { return read_trainer_files("libfm"); }},
          {"libffm", run_importer, [] { return read_trainer_files("libffm"); }},
          {"xlearn", run_importer, [] { return read_trainer_files("xlearn"); }},
          {"efm", run_efm, make_model_seeds}};
}

}  // namespace edgefm::fuzz
