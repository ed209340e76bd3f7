// Converts a trained model to an .efm and measures the error, for `edgefm convert` and for Python.
#pragma once

#include <string>

#include "convert/conversion.h"
#include "convert/options.h"
#include "evaluate/sample.h"
#include "model/float_model.h"

namespace edgefm::convert {

// These write no file; see report/conversion_output.h. They throw an Error if the model does not
// give the expected predictions, or if no candidate satisfies the limits.
Conversion convert(model::FloatModel model, const ConvertOptions& options,
                   evaluate::Sample sample = {});
Conversion convert_file(const std::string& source_path, const ConvertOptions& options,
                        evaluate::Sample sample = {});

// For an .efm that is open. `source_path` is its file, which no output may replace, or is empty.
// `items` replace its catalogue.
Conversion convert_loaded(const inference::LoadedModel& model, const std::string& source_path,
                          const ConvertOptions& options, evaluate::Sample sample = {},
                          std::optional<model::Catalogue> items = {});

}  // namespace edgefm::convert
