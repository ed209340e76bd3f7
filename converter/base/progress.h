#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace edgefm::inline base {

// A progress line on standard error, erased on destruction. It appears only on a terminal, after a
// short delay. Not thread-safe.
class Progress {
 public:
  // Shows a percentage of `total`; or, where that is 0, a count of `unit`.
  explicit Progress(std::string label, uint64_t total = 0, std::string unit = "rows");
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  // On a terminal these read the clock, so call them for each block of work, not for each row.
  void set(uint64_t done);
  void advance(uint64_t increment = 1) { set(done_ + increment); }

  // Erases the line so that other output can be written. The next update redraws it.
  void erase();

 private:
  std::string label_;
  std::string unit_;
  uint64_t total_;
  uint64_t done_ = 0;
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace edgefm::inline base
