#pragma once

#include <doctest/doctest.h>

#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "convert/convert.h"
#include "options/convert_options.h"
#include "support/run_command.h"
#include "support/temp_dir.h"

namespace edgefm::testing {

using testing::contains;
using testing::read_file;
using testing::TempDir;

using Flags = std::vector<std::pair<std::string, std::string>>;

inline testing::CommandResult run_edgefm(std::vector<std::string> arguments,
                                         const std::function<void()>& prepare = {}) {
  arguments.insert(arguments.begin(), EDGEFM_COMMAND);
  return testing::run_command(std::move(arguments), "", prepare);
}

inline std::string get_fixture_path(const std::string& name) {
  return EDGEFM_FIXTURES "/trainers/" + name;
}

inline convert::ConvertOptions parse_convert_options(const Flags& flags) {
  convert::ConvertOptions options;
  for (const auto& [name, value] : flags) options::set_convert_option(options, name, value);
  return options;
}

inline std::string copy_image_bytes(const serialize::Image& image) {
  return {image.data(), image.data() + image.size};
}

inline std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace edgefm::testing

#define CHECK_THROWS_ERROR(expression, expected_text) \
  CHECK_THROWS_WITH_AS(expression, doctest::Contains(expected_text), edgefm::Error)
