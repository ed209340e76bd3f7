// Checks converter/base/platform.h on the system that it is built for, in the current directory.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/platform.h"

namespace {

namespace platform = edgefm::platform;

void require_true(bool condition, int line) {
  if (condition) return;
  std::printf("the check at line %d failed\n", line);
  std::exit(1);
}
#define REQUIRE(condition) require_true(condition, __LINE__)

void check_files() {
  const char* const path = "platform_layer.bin";
  const std::string contents =
      "a\nb\r\n\x1A"
      "c";  // which text mode would change
  std::remove(path);
  int descriptor = -1;
  REQUIRE(platform::check_write_access(path) == ENOENT);
  REQUIRE(platform::create_file(path, "absent", descriptor) == 0);
  REQUIRE(platform::write_and_close(descriptor, contents, true) == 0);
  REQUIRE(platform::create_file(path, "absent", descriptor) == EEXIST);
  REQUIRE(platform::check_write_access(path) == 0 && platform::sync_directory(".") == 0);

  std::FILE* const stream = std::fopen(path, "rb");
  REQUIRE(stream != nullptr);
  platform::StreamStatus status;
  REQUIRE(platform::get_stream_status(stream, status) == 0 && status.size == contents.size());
  REQUIRE(!status.is_directory && !status.is_standard_output && !platform::is_terminal(stream));
  std::string bytes(20, '\0');
  size_t read_count = 0;
  REQUIRE(platform::seek_stream(stream, 1) == 0 && !platform::is_empty_pipe(stream));
  REQUIRE(platform::read_available(stream, bytes.data(), bytes.size(), read_count) == 0);
  REQUIRE(bytes.substr(0, read_count) == contents.substr(1));
  REQUIRE(platform::read_available(stream, bytes.data(), 1, read_count) == 0 && read_count == 0);
  std::fclose(stream);
  std::remove(path);
}

void check_times() {
  std::tm fields = platform::convert_to_utc(951782400);
  REQUIRE(fields.tm_year == 100 && fields.tm_mon == 1 && fields.tm_mday == 29);
  const char* const date = "13 Feb 2024 09:30";
  REQUIRE(platform::scan_time_fields(date, "%d %b %Y", fields) == date + 11);
  REQUIRE(fields.tm_year == 124 && fields.tm_mon == 1 && fields.tm_mday == 13);
  REQUIRE(platform::scan_time_fields("09:30", "%H:%M:%S", fields) == nullptr);
  REQUIRE(platform::scan_time_fields("9:30 PM", "%I:%M %p", fields) != nullptr &&
          fields.tm_hour == 21);
  int seconds = 0;
  REQUIRE(platform::scan_utc_offset(" -05:30", seconds) != nullptr && seconds == -19800);
  REQUIRE(platform::scan_utc_offset("+0100", seconds) != nullptr && seconds == 3600);
  REQUIRE(platform::scan_utc_offset("noon", seconds) == nullptr);
}

}  // namespace

int main() {
  platform::defer_termination_signals();
  check_files();
  platform::restore_termination_signals();
  check_times();
  return 0;
}
