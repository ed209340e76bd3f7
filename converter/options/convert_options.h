// The options of `edgefm convert` and of Python's `convert`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "convert/options.h"

namespace edgefm::options {

// Both front ends pass its value as text.
struct ConvertOption {
  std::string_view group;
  std::string_view name;        // without the leading dashes
  std::string_view value_name;  // empty for a flag, whose value is "true" or "false"
  std::string_view help;
  void (*set)(convert::ConvertOptions& options, const std::string& value);
};

const std::vector<ConvertOption>& get_convert_options();

// Takes a name and value in command-line syntax: ("max-size", "64KB"), ("clamp", "1,5").
// Throws an Error for an unknown name or an invalid value.
void set_convert_option(convert::ConvertOptions& options, std::string_view name,
                        const std::string& value);

}  // namespace edgefm::options
