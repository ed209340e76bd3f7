#include "base/output_file.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <list>
#include <mutex>
#include <system_error>

#include "base/error.h"
#include "base/platform.h"

namespace edgefm::inline base {
namespace {

[[noreturn]] void throw_write_error(const std::string& path, int code) {
  fail("{}: cannot write: {}", path, std::generic_category().message(code));
}

// The file that `path` names once all symbolic links are followed, whether or not it exists.
// Renaming onto a link would replace the link itself.
std::filesystem::path resolve_destination(const std::string& path) {
  constexpr int kMaxLinkCount = 40;
  std::filesystem::path resolved = std::filesystem::absolute(path);
  for (int link_count = 0; link_count < kMaxLinkCount; ++link_count) {
    std::error_code error;
    resolved = std::filesystem::weakly_canonical(resolved, error);
    if (error) throw_write_error(path, error.default_error_condition().value());
    // weakly_canonical stops at a link whose target does not exist.
    const std::filesystem::path target = std::filesystem::read_symlink(resolved, error);
    if (error) return resolved;
    resolved = resolved.parent_path() / target;
  }
  throw_write_error(path, ELOOP);
}

void check_write_result(const std::string& path, int code) {
  if (code != 0) throw_write_error(path, code);
}

bool is_device_or_pipe(const std::string& path) {
  std::error_code ignored_error;
  return std::filesystem::is_other(path, ignored_error);
}

// Defers the signals that would terminate the process before it removes its temporary files.
class ScopedSignalDeferral {
 public:
  ScopedSignalDeferral() { platform::defer_termination_signals(); }
  ScopedSignalDeferral(const ScopedSignalDeferral&) = delete;
  ScopedSignalDeferral& operator=(const ScopedSignalDeferral&) = delete;
  ~ScopedSignalDeferral() { platform::restore_termination_signals(); }

 private:
  // Handlers belong to the process, so threads take turns.
  static std::mutex& get_mutex() {
    static std::mutex mutex;
    return mutex;
  }

  std::lock_guard<std::mutex> lock_{get_mutex()};
};

// A temporary file in the destination's directory, removed unless publish() renames it.
class StagedFile {
 public:
  explicit StagedFile(const std::string& path)
      : path_(path), destination_(resolve_destination(path)) {}
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() {
    std::error_code ignored_error;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored_error);
  }

  void write(std::string_view contents) {
    int descriptor = -1;
    for (unsigned attempt = 0; temporary_.empty(); ++attempt) {
      const std::filesystem::path name =
          destination_.parent_path() /
          std::format(".edgefm-{}-{}.tmp", platform::get_process_id(), attempt);
      const int code = platform::create_file(name, destination_, descriptor);
      if (code == EEXIST) continue;
      check_write_result(path_, code);
      temporary_ = name;
    }
    check_write_result(path_, platform::write_and_close(descriptor, contents, true));
  }

  void publish() {
    std::error_code error;
    std::filesystem::rename(temporary_, destination_, error);
    check_write_result(path_, error.default_error_condition().value());
    temporary_.clear();
  }

  void sync_directory() const {
    check_write_result(path_, platform::sync_directory(destination_.parent_path()));
  }

 private:
  std::string path_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
};

}  // namespace

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
  std::vector<std::filesystem::path> claimed;
  for (const std::string& path : outputs) {
    if (path.empty() || is_device_or_pipe(path)) continue;
    const std::filesystem::path destination = resolve_destination(path);
    std::error_code ignored_error;
    for (const std::string& input : inputs) {
      if (std::filesystem::equivalent(destination,
                                      input == "-" ? platform::get_standard_input_path() : input,
                                      ignored_error)) {
        fail("{}: the output would overwrite the input {}; choose another name", path, input);
      }
    }
    for (const std::filesystem::path& other : claimed) {
      if (other == destination) fail("{}: two outputs have this name", path);
    }
    claimed.push_back(destination);
    if (std::filesystem::is_directory(destination, ignored_error)) throw_write_error(path, EISDIR);
    check_write_result(path, platform::check_write_access(destination.parent_path()));
    if (const int code = platform::check_write_access(destination); code != ENOENT)
      check_write_result(path, code);
  }
}

void write_outputs(const std::vector<OutputFile>& files, const std::vector<std::string>& inputs) {
  std::vector<std::string> paths;
  for (const OutputFile& file : files) {
    if (file.path.empty()) fail("the output file has no name");
    paths.push_back(file.path);
  }
  check_outputs(paths, inputs);

  // Writes to devices and pipes can block, so they happen before signals are blocked.
  for (const OutputFile& file : files) {
    if (!is_device_or_pipe(file.path)) continue;
    int descriptor = -1;
    check_write_result(file.path, platform::open_for_writing(file.path, descriptor));
    check_write_result(file.path, platform::write_and_close(descriptor, file.contents, false));
  }

  const ScopedSignalDeferral deferred_signals;
  std::list<StagedFile> staged;
  for (const OutputFile& file : files) {
    if (!is_device_or_pipe(file.path)) staged.emplace_back(file.path).write(file.contents);
  }
  for (StagedFile& file : staged) file.publish();
  for (const StagedFile& file : staged) file.sync_directory();
}

void write_stdout(std::string_view text) {
  platform::set_binary_mode(stdout);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw_write_error("standard output", errno);
  }
}

}  // namespace edgefm::inline base
