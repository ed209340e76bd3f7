// Every command that writes, under each kind of write failure.
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <map>

#include "helpers.h"
#include "support/sample_models.h"

namespace edgefm::testing {
namespace {

using CommandLine = std::vector<std::string>;
using Files = std::map<std::string, std::string>;

// Inputs are named in.*, and outputs out.*.
std::vector<CommandLine> list_writing_commands() {
  return {{"convert", "in.efm", "--rows", "in.ratings", "--items", "in.items", "--compatible-with",
           "in.deployed", "--precision", "f32", "-o", "out.efm", "--report", "out.html"},
          {"train", "fm", "in.rows", "--epochs", "1", "--validation", "0", "-q", "-o", "out.efm"},
          {"train", "rfgf", "in.ratings", "--users", "in.users", "--items", "in.items", "--test",
           "in.test", "--epochs", "1", "-k", "2", "-q", "-o", "out.efm"},
          {"embed", "in.efm", "-o", "out.c"},
          {"new-user", "in.deployed", "--ratings", "in.own", "--save-state", "out.state"}};
}

std::vector<CommandLine> list_printing_commands() {
  return {{"score", "in.efm", "in.ratings"},
          {"eval", "in.efm", "in.ratings"},
          {"rank", "in.efm", "in.ratings"},
          {"explain", "in.efm", "in.ratings"},
          {"inspect", "in.efm"}};
}

// A directory with the inputs, and with outputs of an earlier run.
class WorkingDirectory {
 public:
  WorkingDirectory() {
    const std::string ratings = "user,item,rating\n100,100,4\n100,101,2\n101,100,5\n101,102,1\n";
    const std::string model =
        copy_image_bytes(testing::get_sample_model("rfgf").packed(format::Precision::F32));
    for (const char* name : {"in.efm", "in.deployed"}) before_[name] = model;
    for (const char* name : {"in.ratings", "in.test"}) before_[name] = ratings;
    for (const char* name : {"out.efm", "out.html", "out.state"}) before_[name] = "old";
    before_["out.c"] = "/* Written by `edgefm embed`. Do not edit. */ old";
    before_["in.rows"] = "1 0:1 2:1\n0 1:1 2:1\n1 0:1 3:1\n0 1:1 3:1\n";
    before_["in.users"] = "user,gender\n100,F\n101,M\n102,F\n";
    before_["in.items"] = "item,genre\n100,War\n101,War\n102,Drama\n";
    before_["in.own"] = "item,rating\n100,4\n";
    for (const auto& [name, contents] : before_) dir_.write(name, contents);
  }

  testing::CommandResult run(const CommandLine& command,
                             const std::function<void()>& prepare) const {
    return run_edgefm(command, [&] {
      std::filesystem::current_path(dir_.path());
      prepare();
    });
  }

  // Those that are new, or differ from the start. A lost file is empty.
  Files find_changed_files() const {
    Files changed;
    for (const auto& file : before_) changed[file.first];
    for (const auto& entry : std::filesystem::directory_iterator(dir_.path())) {
      changed[entry.path().filename()] = read_file(entry.path());
    }
    for (const auto& [name, contents] : before_) {
      if (changed[name] == contents) changed.erase(name);
    }
    return changed;
  }

  const TempDir& dir() const { return dir_; }

 private:
  TempDir dir_;
  Files before_;
};

// The files that a command writes when it succeeds.
const Files& get_expected_outputs(const CommandLine& command) {
  static std::map<CommandLine, Files> cache;
  const auto [outputs, is_new] = cache.try_emplace(command);
  if (is_new) {
    const WorkingDirectory directory;
    const testing::CommandResult result = directory.run(command, [] {});
    REQUIRE_MESSAGE(result.status == 0, result.err);
    outputs->second = directory.find_changed_files();
    REQUIRE(!outputs->second.empty());
  }
  return outputs->second;
}

void redirect_stdout(const char* path, int flags) {
  dup2(open(path, O_WRONLY | flags), STDOUT_FILENO);
}

void redirect_stdout_to_closed_pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::abort();
  close(ends[0]);
  dup2(ends[1], STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_DFL);
}

// Has the kernel send this process a signal at the first such event on the path.
void send_signal_on_event(const char* path, uint32_t event, int signal) {
  const int watch = inotify_init();
  inotify_add_watch(watch, path, event);
  fcntl(watch, F_SETOWN, getpid());
  fcntl(watch, F_SETSIG, signal);
  fcntl(watch, F_SETFL, O_ASYNC);
  std::signal(signal, SIG_DFL);
}

TEST_CASE("a command that exceeds the file size limit reports it and changes no file") {
  for (const CommandLine& command : list_writing_commands()) {
    INFO(command[0], " ", command[1]);
    size_t largest = 0;
    for (const auto& file : get_expected_outputs(command))
      largest = std::max(largest, file.second.size());
    const WorkingDirectory directory;
    const auto result = directory.run(command, [&] {
      const rlimit size_limit{largest - 1, largest - 1};
      setrlimit(RLIMIT_FSIZE, &size_limit);
      redirect_stdout("/dev/null", 0);
    });
    CHECK(result.status == 1);
    CHECK(contains(result.err, "cannot write"));
    CHECK(directory.find_changed_files().empty());
  }
}

TEST_CASE("an interrupt leaves the old files, or once writing has begun, complete new ones") {
  constexpr std::array<int, 3> kSignals{SIGINT, SIGTERM, SIGHUP};
  size_t signal_index = 0;
  for (const CommandLine& command : list_writing_commands()) {
    INFO(command[0], " ", command[1]);
    const int signal = kSignals.at(signal_index++ % kSignals.size());
    const WorkingDirectory directory;
    CHECK(directory.run(command, [&] { send_signal_on_event(".", IN_ACCESS, signal); }).status ==
          128 + signal);
    CHECK(directory.find_changed_files().empty());
    CHECK(directory.run(command, [&] { send_signal_on_event(".", IN_CREATE, signal); }).status ==
          128 + signal);
    CHECK((directory.find_changed_files() == get_expected_outputs(command)));
  }
}

TEST_CASE("a closed pipe loses no output file, and a full standard output is a failure") {
  for (const CommandLine& command : list_writing_commands()) {
    INFO(command[0], " ", command[1]);
    const WorkingDirectory directory;
    directory.run(command, redirect_stdout_to_closed_pipe);
    CHECK((directory.find_changed_files() == get_expected_outputs(command)));
  }
  const WorkingDirectory directory;
  for (const CommandLine& command : list_printing_commands()) {
    INFO(command[0]);
    CHECK(directory.run(command, redirect_stdout_to_closed_pipe).status == 128 + SIGPIPE);
    const auto result = directory.run(command, [] { redirect_stdout("/dev/full", 0); });
    CHECK(result.status == 1);
    CHECK(contains(result.err, "standard output: cannot write: No space left"));
  }
  CHECK(directory.find_changed_files().empty());
}

TEST_CASE("no output of any command may be one of its inputs, even through a link") {
  const WorkingDirectory directory;
  const std::string link = directory.dir().path("link.c");
  bool symbolic = false;
  for (const CommandLine& command : list_writing_commands()) {
    for (size_t output = 0; output < command.size(); ++output) {
      for (const std::string& input : command) {
        if (command[output].rfind("out.", 0) != 0 || input.rfind("in.", 0) != 0) continue;
        INFO(command[0], ": ", command[output], " as ", input);
        symbolic = !symbolic;
        symbolic ? std::filesystem::create_symlink(input, link)
                 : std::filesystem::create_hard_link(directory.dir().path(input), link);
        CommandLine clashing = command;
        clashing[output] = link;
        CHECK(contains(directory.run(clashing, [] {}).err, "would overwrite the input"));
        std::filesystem::remove(link);
      }
    }
  }
  const auto result =
      directory.run(list_printing_commands()[0], [] { redirect_stdout("in.ratings", O_APPEND); });
  CHECK(contains(result.err, "standard output goes to this input"));
  CHECK(directory.find_changed_files().empty());
}

}  // namespace
}  // namespace edgefm::testing
