// Library messages name options in command-line syntax. Python translates them with these
// functions.
#pragma once

#include <string>
#include <string_view>

namespace edgefm::options {

// "min-count" becomes "min_count".
std::string to_python_keyword(std::string_view option_name);

// Replaces each option of the conversion and training tables with its Python argument: --min-count
// becomes `min_count`. Quoted text, parts of paths and other programs' options stay unchanged.
std::string translate_to_python(std::string_view message);

}  // namespace edgefm::options
