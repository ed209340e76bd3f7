// Every call to the operating system that the standard library lacks. platform_posix.cpp and
// platform_windows.cpp implement them. A returned int is an error number of <cerrno>, or 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <optional>
#include <string_view>

namespace edgefm::inline base::platform {

// Releases the physical pages of the range. It stays mapped, but its contents may be lost.
void release_pages(void* bytes, size_t size);
// For a large table that is read at random, which would otherwise miss the TLB at each row.
void prefer_huge_pages(void* bytes, size_t size);

// As strptime, with English month names in every locale. Returns the end of the match, or null.
const char* scan_time_fields(const char* text, const char* format, std::tm& fields);
// The same for a zone's offset, such as "+01:00".
const char* scan_utc_offset(const char* text, int& seconds);
std::tm convert_to_utc(std::time_t seconds);

int get_process_id();

bool is_terminal(std::FILE* stream);
// Disables the translation of line endings, where the system has any.
void set_binary_mode(std::FILE* stream);
// A name of standard input in the file system, or "".
const char* get_standard_input_path();

struct StreamStatus {
  bool is_directory = false;
  std::optional<uint64_t> size;     // of a regular file
  bool is_standard_output = false;  // whether standard output goes to the same regular file
};

// These four bypass the stream's buffer.
int get_stream_status(std::FILE* stream, StreamStatus& status);
// Blocks until there is at least one byte. `read_count` is 0 at the end of the file.
int read_available(std::FILE* stream, void* bytes, size_t count, size_t& read_count);
bool is_empty_pipe(std::FILE* stream);
int seek_stream(std::FILE* stream, uint64_t position);

int check_write_access(const std::filesystem::path& path);
// Fails with EEXIST if `path` exists. On POSIX, if `replaced_path` exists, the new file gets its
// owner and permissions.
int create_file(const std::filesystem::path& path, const std::filesystem::path& replaced_path,
                int& descriptor);
int open_for_writing(const std::filesystem::path& path, int& descriptor);
// Closes `descriptor` on failure too.
int write_and_close(int descriptor, std::string_view bytes, bool should_sync);
// Makes a rename in `directory` durable, where the system allows that.
int sync_directory(const std::filesystem::path& directory);

// Between these calls, signals that would terminate the process are only recorded. The second
// raises the recorded one. Handlers belong to the process, so only one thread may be between them.
void defer_termination_signals();
void restore_termination_signals();

}  // namespace edgefm::inline base::platform
