#include "importers/import.h"

#include <array>
#include <filesystem>
#include <new>
#include <utility>

#include "base/error.h"
#include "format.h"
#include "importers/importers.h"

namespace edgefm::importers {
namespace {

constexpr std::string_view kSupportedFormatsMessage =
    "convert reads libFM, libffm and xLearn models, and f32 .efm files";

bool is_efm(io::InputFile& file) {
  const std::string_view start = file.peek(format::kHeaderOffset);
  return start.size() == format::kHeaderOffset && format::ModelBufferHasIdentifier(start.data());
}

Source reject_efm_stream(io::InputFile& file) {
  fail("{}: an .efm source must be a regular file", file.name());
}

// Zip (PyTorch and Keras), HDF5 and pickle.
bool is_framework_checkpoint(io::InputFile& file) {
  const std::string_view start = file.peek(4);
  return start == "PK\3\4" || start == "\x89HDF" ||
         (start.size() == 4 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5);
}

Source read_text_source(io::InputFile file) {
  struct TextFormat {
    bool (*test)(std::string_view);
    Source (*read)(ModelText&);
  };
  constexpr std::array<TextFormat, 3> kFormats{{{is_libfm_text, read_libfm_text},
                                                {is_libffm_text, read_libffm_text},
                                                {is_xlearn_text, read_xlearn_text}}};
  ModelText text(std::move(file));
  while (text.next_line()) {
    for (const TextFormat& candidate : kFormats) {
      if (!candidate.test(text.rest())) continue;
      Source source = candidate.read(text);
      source.size = text.bytes_read();
      return source;
    }
    if (!text.is_blank_or_comment()) {
      text.fail("{} is not the start of a model; {}", quote_excerpt(text.rest()),
                kSupportedFormatsMessage);
    }
  }
  text.fail("the file ends before any model starts");
}

Source read_source(io::InputFile file) {
  struct BinaryFormat {
    bool (*test)(io::InputFile&);
    Source (*read)(io::InputFile&);
  };
  constexpr std::array<BinaryFormat, 3> kFormats{{{is_efm, reject_efm_stream},
                                                  {is_xlearn_binary, read_xlearn_binary},
                                                  {is_libffm_binary, read_libffm_binary}}};
  if (file.peek(1).empty()) fail("{}: the file is empty", file.name());
  for (const BinaryFormat& candidate : kFormats) {
    if (!candidate.test(file)) continue;
    if (!file.size()) fail("{}: a binary model must be a file, not a pipe", file.name());
    Source source = candidate.read(file);
    source.size = *file.size();
    return source;
  }
  if (is_framework_checkpoint(file)) {
    fail(
        "{}: byte 0: this is an archive or a framework's checkpoint. Unpack it, or load the model "
        "in Python and call edgefm.convert; {}",
        file.name(), kSupportedFormatsMessage);
  }
  // LineReader reports UTF-16 and gzip more precisely; their signatures start with these bytes.
  const std::string_view start = file.peek(64);
  if (start.find('\0') != std::string_view::npos && start.find_first_of("\xff\xfe\x1f") != 0) {
    fail("{}: byte 0: not the header of a model; {}", file.name(), kSupportedFormatsMessage);
  }
  return read_text_source(std::move(file));
}

}  // namespace

bool is_efm_file(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  io::InputFile file(path);
  return is_efm(file);
}

Source import_model(const std::string& path) {
  io::InputFile file(path);
  const std::string name = file.name();
  try {
    Source source = read_source(std::move(file));
    source.name = name;
    return source;
  } catch (const std::bad_alloc&) {
    fail("{}: there is not enough memory for its weights, which take 4 bytes each", name);
  }
}

}  // namespace edgefm::importers
