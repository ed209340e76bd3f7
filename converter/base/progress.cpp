#include "base/progress.h"

#include <algorithm>
#include <cstdio>
#include <format>
#include <utility>

#include "base/platform.h"

namespace edgefm::inline base {
namespace {

constexpr std::chrono::milliseconds kProgressDelay{400};
constexpr std::chrono::milliseconds kProgressInterval{100};
constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string label, uint64_t total, std::string unit)
    : label_(std::move(label)),
      unit_(std::move(unit)),
      total_(total),
      on_terminal_(platform::is_terminal(stderr)),
      next_update_(std::chrono::steady_clock::now() + kProgressDelay) {}

void Progress::set(uint64_t done) {
  done_ = done;
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_update_) return;
  next_update_ = now + kProgressInterval;
  const std::string amount = total_ == 0
                                 ? std::format("{} {}", done, unit_)
                                 : std::format("{}%", std::min(done, total_) * 100 / total_);
  std::fprintf(stderr, "%s%s: %s", kEraseLine, label_.c_str(), amount.c_str());
  visible_ = true;
}

void Progress::erase() {
  if (visible_) std::fputs(kEraseLine, stderr);
  visible_ = false;
}

}  // namespace edgefm::inline base
