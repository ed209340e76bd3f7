// score_encoded MODEL [--raw]: scores the output of encode_rows, from standard input.
#include <cstdio>
#include <iostream>

#include "inference/loaded_model.h"

using namespace edgefm;

int main(int argc, char** argv) try {
  const bool raw = argc == 3 && argv[2] == std::string("--raw");
  if (argc != 2 && !raw) fail("usage: score_encoded MODEL [--raw]");
  const inference::LoadedModel model = inference::LoadedModel::from_file(argv[1]);
  model::RowBatch rows;
  for (size_t count = 0; std::cin >> count; rows.end_row()) {
    for (; count != 0; --count) {
      uint16_t field = 0;
      uint32_t id = 0;
      float value = 0;
      if (!(std::cin >> field >> id >> value)) fail("row {} is truncated", rows.size() + 1);
      rows.add_entry(field, id, value);
    }
  }
  for (const float score : inference::BatchScorer(model).score(
           rows, raw ? inference::Output::kRaw : inference::Output::kPrediction)) {
    std::printf("%.9g\n", score);
  }
  std::fprintf(stderr, "scored on the %s path\n", edgefm_path_name(edgefm_get_path(model.get())));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
