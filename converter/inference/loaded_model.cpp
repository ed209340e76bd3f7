#include "inference/loaded_model.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "bits.h"
#include "format.h"
#include "serialize/migrate.h"

namespace edgefm::inference {

void require_success(edgefm_status status) {
  if (status != EDGEFM_OK) fail("{}", edgefm_status_text(status));
}

edgefm_row omit_default_arrays(edgefm_row row, uint32_t field_count) {
  bool ones = true;
  bool in_order = row.count == field_count;
  for (uint32_t i = 0; i < row.count; ++i) {
    ones &= row.values[i] == 1.0F;
    in_order &= row.fields[i] == i;
  }
  if (ones) row.values = nullptr;
  if (in_order || field_count == 0) row.fields = nullptr;
  // A batch of empty rows has a null `fields` array, but null means one entry for each field.
  static constexpr uint16_t kNoFields = 0;
  if (row.count == 0) row.fields = &kNoFields;
  return row;
}

LoadedModel::LoadedModel(serialize::Image image, const std::string& name)
    : source_format_version_(serialize::read_format_version(image).value_or(0)) {
  try {
    image_ = serialize::migrate(std::move(image));
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
  edgefm_status status = edgefm_open(&model_, image_.data(), image_.size);
  if (status == EDGEFM_OK) status = edgefm_get_info(&model_, &info_);
  if (status != EDGEFM_OK) fail("{}: {}", name, edgefm_status_text(status));
}

// Read, not mapped: a mapping would crash the process if someone overwrote the file.
LoadedModel LoadedModel::from_file(const std::string& path) {
  std::error_code error;
  const uintmax_t file_size = std::filesystem::file_size(path, error);
  if (error) fail("{}: {}", path, error.message());
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](size_t size) {
    const auto bytes = std::make_shared<AlignedBytes>(size);
    file.seekg(0).read(reinterpret_cast<char*>(bytes->data()), static_cast<std::streamsize>(size));
    if (!file) fail("{}: {}", path, std::strerror(errno));
    return serialize::Image{{bytes, bytes->data()}, size};
  };

  // Reads the header first, so that a large file of another format is rejected without reading it.
  serialize::Image image = read(std::min<uintmax_t>(file_size, format::kHeaderEnd));
  if (const auto version = serialize::read_format_version(image);
      file_size > image.size && version && *version <= format::kVersion) {
    const auto declared_size =
        format::load<uint32_t>(image.data() + format::kChecksumOffset - sizeof(uint32_t));
    if (declared_size > image.size && declared_size <= format::kMaxFileSize) {
      image = read(std::min<uintmax_t>(file_size, declared_size));
    }
  }
  return {std::move(image), path};
}

BatchScorer::BatchScorer(const LoadedModel& model)
    : model_(&model), scratch_(edgefm_batch_scratch_size(model.get())) {}

void BatchScorer::score(const edgefm_row* rows, size_t count, Output output, float* scores) {
  const auto score_batch = output == Output::kRaw ? edgefm_score_batch_raw : edgefm_score_batch;
  const auto run = [&](size_t first, size_t size) {
    return score_batch(model_->get(), rows + first, size, scratch_.data(), scratch_.size(),
                       scores + first);
  };
  if (run(0, count) == EDGEFM_OK) return;
  for (size_t row = 0; row < count; ++row) {
    if (const edgefm_status status = run(row, 1); status != EDGEFM_OK) throw RowError(row, status);
  }
}

std::vector<float> BatchScorer::score(const model::RowBatch& rows, Output output) {
  std::vector<edgefm_row> views(rows.size());
  for (size_t i = 0; i < views.size(); ++i) {
    views[i] = omit_default_arrays(rows[i], model_->info().field_count);
  }
  std::vector<float> scores(views.size());
  score(views.data(), views.size(), output, scores.data());
  return scores;
}

}  // namespace edgefm::inference
