#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <array>
#include <atomic>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <memory>
#include <vector>

#include "base/platform.h"

namespace edgefm::inline base::platform {
namespace {

constexpr std::array kDeferredSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};

struct SignalState {
  std::atomic<int> pending_signal = 0;
  std::array<struct sigaction, kDeferredSignals.size()> previous_actions{};
};

SignalState& get_signal_state() {
  static constinit SignalState state;
  return state;
}

// Calls madvise on the pages that lie entirely within [bytes, bytes + size).
void advise_pages(void* bytes, size_t size, int advice) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, bytes, size) != nullptr) madvise(bytes, size / page * page, advice);
}

// Gives a new file the owner, group, access control list and mode of the file that it replaces.
// Only a privileged process can assign another owner, or a group that it does not belong to.
void copy_permissions([[maybe_unused]] const std::filesystem::path& old_path,
                      const struct stat& old_status, int descriptor) {
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  mode_t mode = old_status.st_mode & ACCESSPERMS;
  if (::fchown(descriptor, old_status.st_uid, old_status.st_gid) != 0 &&
      ::fchown(descriptor, kSameOwner, old_status.st_gid) != 0) {
    // The new group gets only the access that its members had as other users.
    mode = (mode & ~mode_t{S_IRWXG}) | (mode & S_IRWXO) << 3U;
  }
#ifdef __linux__
  constexpr const char* kAclAttribute = "system.posix_acl_access";
  std::vector<char> acl(XATTR_SIZE_MAX);
  const ssize_t acl_size = ::getxattr(old_path.c_str(), kAclAttribute, acl.data(), acl.size());
  if (acl_size > 0) {
    ::fsetxattr(descriptor, kAclAttribute, acl.data(), static_cast<size_t>(acl_size), 0);
  } else {
    ::fremovexattr(descriptor, kAclAttribute);  // inherited from the directory
  }
#endif
  ::fchmod(descriptor, mode);
}

}  // namespace

void release_pages(void* bytes, size_t size) { advise_pages(bytes, size, MADV_DONTNEED); }

void prefer_huge_pages([[maybe_unused]] void* bytes, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  if (size >= size_t{4} << 20U) advise_pages(bytes, size, MADV_HUGEPAGE);
#endif
}

const char* scan_time_fields(const char* text, const char* format, std::tm& fields) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  fields = {};
  return strptime_l(text, format, &fields, c_locale);
}

const char* scan_utc_offset(const char* text, int& seconds) {
  std::tm fields{};
  const char* const end = scan_time_fields(text, "%z", fields);
  seconds = static_cast<int>(fields.tm_gmtoff);
  return end;
}

std::tm convert_to_utc(std::time_t seconds) {
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  return fields;
}

int get_process_id() { return ::getpid(); }

bool is_terminal(std::FILE* stream) { return ::isatty(fileno(stream)) != 0; }

void set_binary_mode(std::FILE* /*stream*/) {}

const char* get_standard_input_path() { return "/dev/stdin"; }

int get_stream_status(std::FILE* stream, StreamStatus& status) {
  struct stat file{};
  if (::fstat(fileno(stream), &file) != 0) return errno;
  status.is_directory = S_ISDIR(file.st_mode);
  if (!S_ISREG(file.st_mode)) return 0;
  status.size = file.st_size;
  struct stat output{};
  status.is_standard_output = fileno(stream) != STDOUT_FILENO &&
                              ::fstat(STDOUT_FILENO, &output) == 0 &&
                              output.st_dev == file.st_dev && output.st_ino == file.st_ino;
  return 0;
}

int read_available(std::FILE* stream, void* bytes, size_t count, size_t& read_count) {
  for (;;) {
    const ssize_t result = ::read(fileno(stream), bytes, count);
    if (result >= 0) {
      read_count = static_cast<size_t>(result);
      return 0;
    }
    if (errno != EINTR) return errno;
  }
}

bool is_empty_pipe(std::FILE* stream) {
  pollfd request{fileno(stream), POLLIN, 0};
  return ::poll(&request, 1, 0) == 0;
}

int seek_stream(std::FILE* stream, uint64_t position) {
  return ::lseek(fileno(stream), static_cast<off_t>(position), SEEK_SET) < 0 ? errno : 0;
}

int check_write_access(const std::filesystem::path& path) {
  return ::access(path.c_str(), W_OK) != 0 ? errno : 0;
}

int create_file(const std::filesystem::path& path, const std::filesystem::path& replaced_path,
                int& descriptor) {
  struct stat old_status{};
  const bool replaces_file = ::stat(replaced_path.c_str(), &old_status) == 0;
  descriptor =
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces_file ? 0600 : 0666);
  if (descriptor < 0) return errno;
  if (replaces_file) copy_permissions(replaced_path, old_status, descriptor);
  return 0;
}

int open_for_writing(const std::filesystem::path& path, int& descriptor) {
  descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  return descriptor < 0 ? errno : 0;
}

int write_and_close(int descriptor, std::string_view bytes, bool should_sync) {
  int code = 0;
  while (!bytes.empty() && code == 0) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno != EINTR) {
      code = errno;
    }
  }
  if (code == 0 && should_sync && ::fsync(descriptor) != 0) code = errno;
  if (::close(descriptor) != 0 && code == 0) code = errno;
  return code;
}

// A write-only directory cannot be opened, and some file systems answer EINVAL because they do not
// sync directories.
int sync_directory(const std::filesystem::path& directory) {
  const int descriptor = ::open(directory.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const int code = write_and_close(descriptor, {}, true);
  return code == EINVAL ? 0 : code;
}

// A signal mask would not do: it covers one thread, and the signal would go to another.
void defer_termination_signals() {
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  // SIGXFSZ is dropped, so that the process reports EFBIG instead.
  action.sa_handler = [](int signal) {
    if (signal != SIGXFSZ) get_signal_state().pending_signal = signal;
  };
  for (size_t i = 0; i < kDeferredSignals.size(); ++i)
    sigaction(kDeferredSignals[i], &action, &get_signal_state().previous_actions[i]);
}

void restore_termination_signals() {
  SignalState& state = get_signal_state();
  for (size_t i = 0; i < kDeferredSignals.size(); ++i)
    sigaction(kDeferredSignals[i], &state.previous_actions[i], nullptr);
  if (const int signal = state.pending_signal.exchange(0); signal != 0) std::raise(signal);
}

}  // namespace edgefm::inline base::platform
