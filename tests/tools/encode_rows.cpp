// encode_rows MODEL ROWS: prints each row as its number of entries, then "field id value" for each.
#include <cstdio>

#include "features/row_reader.h"

using namespace edgefm;

int main(int argc, char** argv) try {
  if (argc != 3) fail("usage: encode_rows MODEL ROWS");
  const inference::LoadedModel model = inference::LoadedModel::from_file(argv[1]);
  features::RowReader reader(model, argv[2]);
  for (features::RowChunk chunk; reader.next(chunk);) {
    for (size_t index = 0; index < chunk.rows.size(); ++index) {
      const edgefm_row row = chunk.rows[index];
      std::printf("%u", row.count);
      for (uint32_t i = 0; i < row.count; ++i) {
        std::printf(" %u %u %.9g", row.fields[i], row.ids[i], row.values[i]);
      }
      std::printf("\n");
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
