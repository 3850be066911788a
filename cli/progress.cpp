#include "progress.h"

#include <unistd.h>

#include <utility>

#include "display.h"
#include "output.h"

namespace freshet::cli {
namespace {

constexpr std::chrono::milliseconds kProgressPeriod{250};
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string name, uint64_t total_bytes)
    : name_(std::move(name)),
      total_bytes_(total_bytes),
      next_showing_(isatty(STDERR_FILENO) != 0 ? Clock::now() + kProgressPeriod : Clock::time_point::max()) {}

void Progress::advance(uint64_t bytes) {
  bytes_ += bytes;
  if (Clock::now() < next_showing_) return;
  next_showing_ = Clock::now() + kProgressPeriod;
  is_shown_ = true;
  const std::string share = total_bytes_ >= bytes_ && total_bytes_ != 0
                                ? " (" + std::to_string(bytes_ * 100 / total_bytes_) + "%)"
                                : "";
  write_message(std::string(kEraseLine) + "reading " + printable(name_) + ": " +
                std::to_string(bytes_ / 1'000'000) + " MB" + share);
}

void Progress::erase() {
  if (std::exchange(is_shown_, false)) write_message(kEraseLine);
}

}  // namespace freshet::cli
