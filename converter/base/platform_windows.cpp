#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <sys/stat.h>
#include <windows.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "base/platform.h"

namespace edgefm::inline base::platform {
namespace {

// The C library's counts are ints.
constexpr size_t kMaxTransferSize = size_t{1} << 30U;

HANDLE get_handle(std::FILE* stream) {
  return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
}

std::atomic<bool>& get_interrupt_flag() {
  static constinit std::atomic<bool> is_interrupted = false;
  return is_interrupted;
}

BOOL WINAPI record_interrupt(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
  get_interrupt_flag() = true;
  return TRUE;
}

}  // namespace

// Both are only hints. Large pages need a privilege on Windows.
void release_pages(void* /*bytes*/, size_t /*size*/) {}
void prefer_huge_pages(void* /*bytes*/, size_t /*size*/) {}

const char* scan_time_fields(const char* text, const char* format, std::tm& fields) {
  fields = {};
  // get_time accepts a text that ends before the format does, so the text gets a terminator.
  std::istringstream stream(std::string(text) + '\x01');
  stream.imbue(std::locale::classic());
  return stream >> std::get_time(&fields, format) ? text + std::streamoff(stream.tellg()) : nullptr;
}

const char* scan_utc_offset(const char* text, int& seconds) {
  text += std::strspn(text, " \t");
  if (*text != '+' && *text != '-') return nullptr;
  for (const char* format : {"%H:%M", "%H%M", "%H"}) {
    std::tm fields{};
    if (const char* const end = scan_time_fields(text + 1, format, fields)) {
      seconds = (*text == '-' ? -60 : 60) * (fields.tm_hour * 60 + fields.tm_min);
      return end;
    }
  }
  return nullptr;
}

std::tm convert_to_utc(std::time_t seconds) {
  std::tm fields{};
  gmtime_s(&fields, &seconds);
  return fields;
}

int get_process_id() { return _getpid(); }

bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(get_handle(stream), &mode) != 0;
}

void set_binary_mode(std::FILE* stream) { _setmode(_fileno(stream), _O_BINARY); }

const char* get_standard_input_path() { return ""; }

int get_stream_status(std::FILE* stream, StreamStatus& status) {
  if (GetFileType(get_handle(stream)) != FILE_TYPE_DISK) return 0;
  BY_HANDLE_FILE_INFORMATION file{};
  // A readable handle can lack the right to query it. The stream's size is then unknown.
  if (GetFileInformationByHandle(get_handle(stream), &file) == 0) return 0;
  status.is_directory = (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  status.size = uint64_t{file.nFileSizeHigh} << 32U | file.nFileSizeLow;
  BY_HANDLE_FILE_INFORMATION output{};
  status.is_standard_output = GetFileInformationByHandle(get_handle(stdout), &output) != 0 &&
                              output.dwVolumeSerialNumber == file.dwVolumeSerialNumber &&
                              output.nFileIndexHigh == file.nFileIndexHigh &&
                              output.nFileIndexLow == file.nFileIndexLow;
  return 0;
}

int read_available(std::FILE* stream, void* bytes, size_t count, size_t& read_count) {
  const int result =
      _read(_fileno(stream), bytes, static_cast<unsigned>(std::min(count, kMaxTransferSize)));
  if (result < 0) return errno;
  read_count = static_cast<size_t>(result);
  return 0;
}

bool is_empty_pipe(std::FILE* stream) {
  DWORD byte_count = 0;
  return PeekNamedPipe(get_handle(stream), nullptr, 0, nullptr, &byte_count, nullptr) != 0 &&
         byte_count == 0;
}

int seek_stream(std::FILE* stream, uint64_t position) {
  if (GetFileType(get_handle(stream)) != FILE_TYPE_DISK) return ESPIPE;
  return _lseeki64(_fileno(stream), static_cast<int64_t>(position), SEEK_SET) < 0 ? errno : 0;
}

int check_write_access(const std::filesystem::path& path) {
  return _waccess(path.c_str(), W_OK) != 0 ? errno : 0;
}

int create_file(const std::filesystem::path& path, const std::filesystem::path& /*replaced_path*/,
                int& descriptor) {
  descriptor = _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                      _S_IREAD | _S_IWRITE);
  return descriptor < 0 ? errno : 0;
}

int open_for_writing(const std::filesystem::path& path, int& descriptor) {
  descriptor = _wopen(path.c_str(), _O_WRONLY | _O_BINARY | _O_NOINHERIT);
  return descriptor < 0 ? errno : 0;
}

int write_and_close(int descriptor, std::string_view bytes, bool should_sync) {
  int code = 0;
  while (!bytes.empty() && code == 0) {
    const int written = _write(descriptor, bytes.data(),
                               static_cast<unsigned>(std::min(bytes.size(), kMaxTransferSize)));
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else {
      code = errno;
    }
  }
  if (code == 0 && should_sync && _commit(descriptor) != 0) code = errno;
  if (_close(descriptor) != 0 && code == 0) code = errno;
  return code;
}

// Windows has no call for this; NTFS journals a rename.
int sync_directory(const std::filesystem::path& /*directory*/) { return 0; }

void defer_termination_signals() { SetConsoleCtrlHandler(record_interrupt, TRUE); }

void restore_termination_signals() {
  SetConsoleCtrlHandler(record_interrupt, FALSE);
  if (get_interrupt_flag().exchange(false)) std::raise(SIGINT);
}

}  // namespace edgefm::inline base::platform
