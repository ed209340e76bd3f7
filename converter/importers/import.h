// Imports the model files of libFM, libffm and xLearn.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "importers/trainer_settings.h"
#include "model/float_model.h"

namespace edgefm::importers {

struct Source {
  std::string name;   // for messages
  uint64_t size = 0;  // bytes read; 0 for a model that was never a file
  // Its norm powers are those that apply if the trainer normalized.
  model::FloatModel model;
  // The trainer settings that are consistent with the file. An absent `clamp` must come from the
  // user; an absent `normalize` does not affect scores. Empty if `model` is already complete.
  std::vector<TrainerSettings> possibilities;
  // The trainer can also print a classifier's raw scores, or their signs.
  bool prints_raw_scores = false;
  // The file parses as a linear model, but could be an FM or FFM truncated before its factors.
  bool may_lack_factors = false;
  // The file records no feature count, so only rows can show that it is truncated.
  bool may_lack_features = false;
  // If not empty, why the file may be incomplete. Conversion then requires expected predictions.
  std::string ambiguity;
  std::vector<std::string> notes;  // for the user
};

// Whether `path` is a regular file that has the identifier of an .efm.
bool is_efm_file(const std::string& path);

// Recognizes libFM, libffm and xLearn models by their content.
Source import_model(const std::string& path);

}  // namespace edgefm::importers
