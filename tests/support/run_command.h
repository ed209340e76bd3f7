#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace edgefm::testing {

struct CommandResult {
  int status = 0;  // 128 plus the signal's number, if one ended it
  std::string out;
  std::string err;
};

// Runs a program, with no shell, and waits for it: run_command({EDGEFM_COMMAND, "score", ...}).
// `prepare` runs in the new process just before the program, to set limits or redirect streams.
CommandResult run_command(std::vector<std::string> arguments, std::string_view input = "",
                          const std::function<void()>& prepare = {});

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Parses whitespace-separated numbers. Throws if `text` contains anything else.
std::vector<double> parse_all_numbers(const std::string& text);

}  // namespace edgefm::testing
