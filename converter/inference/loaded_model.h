// The host's wrapper around the runtime. All scoring on the host uses it.
#pragma once

#include <string>
#include <vector>

#include "base/aligned_bytes.h"
#include "base/error.h"
#include "edgefm/edgefm.h"
#include "model/row_batch.h"
#include "serialize/image.h"

namespace edgefm::inference {

// Throws an Error with the status's text.
void require_success(edgefm_status status);

// Nulls `values` if all are 1, and `fields` if they are in order or unused, which selects the
// runtime's fastest kernels.
edgefm_row omit_default_arrays(edgefm_row row, uint32_t field_count);

// An image that the runtime has opened. Copies share the bytes, and threads may share one.
class LoadedModel {
 public:
  // Migrates an image of an earlier format version.
  // Throws an Error that starts with `name` if the runtime refuses the image.
  LoadedModel(serialize::Image image, const std::string& name);
  static LoadedModel from_file(const std::string& path);

  const serialize::Image& image() const { return image_; }
  // Of the image that was given, before any migration.
  uint32_t get_source_format_version() const { return source_format_version_; }
  const edgefm_info& info() const { return info_; }
  const edgefm_model* get() const { return &model_; }
  edgefm_model* get() { return &model_; }

 private:
  uint32_t source_format_version_;
  serialize::Image image_;
  edgefm_model model_{};
  edgefm_info info_{};
};

// The runtime rejected the row with index row(). The caller adds the file and line.
class RowError : public Error {
 public:
  RowError(size_t row, edgefm_status status) : Error(edgefm_status_text(status)), row_(row) {}
  size_t row() const { return row_; }

 private:
  size_t row_;
};

enum class Output { kPrediction, kRaw };

// Scores batches, with scratch of its own: one for each thread. The model must outlive it.
class BatchScorer {
 public:
  explicit BatchScorer(const LoadedModel& model);

  // Both throw a RowError for the first row that the runtime refuses.
  void score(const edgefm_row* rows, size_t count, Output output, float* scores);
  std::vector<float> score(const model::RowBatch& rows, Output output);

 private:
  const LoadedModel* model_;
  AlignedBytes scratch_;
};

}  // namespace edgefm::inference
