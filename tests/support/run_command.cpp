#include "support/run_command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iterator>
#include <sstream>
#include <stdexcept>

#include "support/temp_dir.h"

namespace edgefm::testing {

CommandResult run_command(std::vector<std::string> arguments, std::string_view input,
                          const std::function<void()>& prepare) {
  const TempDir streams;
  const std::string in = streams.write("in", input);
  const std::string out = streams.write("out", "");
  const std::string err = streams.write("err", "");
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();

  constexpr int kCannotRun = 127;
  const pid_t child = fork();
  if (child == 0) {
    dup2(open(in.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(out.c_str(), O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(open(err.c_str(), O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    if (prepare) prepare();
    execvp(argv[0], argv.data());
    _exit(kCannotRun);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child ||
      (WIFEXITED(status) && WEXITSTATUS(status) == kCannotRun)) {
    throw std::runtime_error("cannot run " + arguments[0]);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out),
          read_file(err)};
}

std::vector<double> parse_all_numbers(const std::string& text) {
  std::istringstream stream(text);
  std::vector<double> numbers(std::istream_iterator<double>(stream), {});
  if (!stream.eof()) throw std::runtime_error("not only numbers: " + text.substr(0, 200));
  return numbers;
}

}  // namespace edgefm::testing
