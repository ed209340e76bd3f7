// A detector and a reader for each format; import.cpp lists them. A detector consumes no input, and
// also accepts a corrupt file so that the reader can report the error.
#pragma once

#include <string_view>

#include "importers/import.h"
#include "importers/model_text.h"
#include "io/input_file.h"

namespace edgefm::importers {

// A test consumes nothing, and accepts a damaged file too, so that the reader can name the damage.
bool is_libffm_binary(io::InputFile& file);
bool is_xlearn_binary(io::InputFile& file);
Source read_libffm_binary(io::InputFile& file);
Source read_xlearn_binary(io::InputFile& file);

// These start at the file's first line of content.
bool is_libfm_text(std::string_view line);
bool is_libffm_text(std::string_view line);
bool is_xlearn_text(std::string_view line);
Source read_libfm_text(ModelText& text);
Source read_libffm_text(ModelText& text);
Source read_xlearn_text(ModelText& text);

}  // namespace edgefm::importers
